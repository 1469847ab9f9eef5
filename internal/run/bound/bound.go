// Package bound knows every Go slice of the process that a flow has bound.
//
// A flow works on a copy of a bound slice, and writes the copy back when it finishes.
// If Braid meanwhile writes the slice for someone else, the copy is out of date:
//
//	a, b := flow.Bind(f, data), flow.Bind(g, data)
//	f.Do(setFirstHalf(a))
//	g.Do(setSecondHalf(b))
//	f.Finish(ctx) // writes data, and so marks b as overwritten
//	g.Finish(ctx) // fails, where it would have undone the first half
//
// Only elements count, so flows may share a slice if they use separate parts of it. A binding keeps
// three lists of elements, and a write by someone else means something different for each:
//
//	used    by the ops submitted so far     a flow's write-back there fails the binding's flow
//	copied  read from the slice so far      a download there counts like a write-back
//	ahead   read though no op needs it yet  a write there fails the flow only if an op comes to use it
//
// Any goroutine may call anything. One mutex guards the registry and those lists. It is not held
// while a slice is written; whoever needs to see all of a write waits for that with the mutex
// released. No other lock is taken under it. Only a build with the race detector starts goroutines.
package bound

import (
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"
	"weak"

	"github.com/braid-gpu/braid/internal/plan"
)

// A Slice is one binding of Go memory, which is not empty, to an array.
type Slice struct {
	Buffer *plan.Buffer // of the array
	Whole  Area         // the memory of all its elements
	host   plan.HostArray

	entry   entry
	cleanup runtime.Cleanup // removes the entry if the binding is collected

	// These can be read without the registry's mutex.
	overwritten atomic.Bool            // in elements that the ops have used
	stale       atomic.Pointer[[]Area] // overwritten after they were read ahead; replaced, never changed

	// The registry's mutex guards these.
	used   Set        // by the ops that were submitted; the flow alone adds to it, so it may ask SurelyHas without the mutex
	copied []plan.Box // that the flow has read
	ahead  []plan.Box // that it has set out to read, though no op may need them
	watch  raceWatch
}

// Register lists memory as bound to a whole array, until Release is called or the result is collected.
func Register(host plan.HostArray, array *plan.View) *Slice {
	s := &Slice{Buffer: array.Buffer, Whole: AreaOf(host, array), host: host}
	s.used = s.NewSet()
	s.entry = entry{start: addressOf(host.Bytes), class: bits.Len(uint(len(host.Bytes))), slice: weak.Make(s)}
	s.cleanup = runtime.AddCleanup(s, remove, s.entry)
	insert(s.entry)
	return s
}

// Release gives the memory back to the user. The flow must not read it afterwards.
func (s *Slice) Release() {
	s.cleanup.Stop()
	remove(s.entry)
	registry.mu.Lock()
	defer registry.mu.Unlock()
	s.watch.wait()
}

// Area returns the memory of a view of the array.
func (s *Slice) Area(v *plan.View) Area { return AreaOf(s.host, v) }

func (s *Slice) areaOfBox(box plan.Box) Area { return s.Area(s.Buffer.Part(box)) }

// Overlaps reports whether any of some elements of the array has memory of an area.
func (s *Slice) Overlaps(elements plan.ViewSet, area Area) bool {
	return s.anyBoxOverlaps(elements.Boxes, area) || s.anyViewOverlaps(elements.Others, area)
}

func (s *Slice) anyBoxOverlaps(boxes []plan.Box, area Area) bool {
	return slices.ContainsFunc(boxes, func(box plan.Box) bool { return s.areaOfBox(box).Overlaps(area) })
}

func (s *Slice) anyViewOverlaps(views []*plan.View, area Area) bool {
	return slices.ContainsFunc(views, func(v *plan.View) bool { return s.Area(v).Overlaps(area) })
}

// IsShared reports whether any of the memory has another binding.
func (s *Slice) IsShared() bool { return len(Overlapping(s.Whole)) > 1 }

// Use says that an op of the flow uses a view. If that is news, it first waits for any
// write to the slice that is under way, so that the op sees all of that.
func (s *Slice) Use(v *plan.View) {
	if s.used.SurelyHas(v) {
		return
	}
	lockBetweenWrites([]Area{s.Whole})
	defer registry.mu.Unlock()
	s.used.Add(v)
}

// Copied says that the flow has read a box of the slice.
func (s *Slice) Copied(box plan.Box) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	if !anyContains(s.copied, box) {
		s.copied = appendBounded(s.copied, box)
		s.watch.start(s.areaOfBox(box))
	}
}

// ReadAhead says that the flow is about to read a box that may have more than its ops use.
func (s *Slice) ReadAhead(box plan.Box) {
	if s.used.surelyHasBox(box) {
		return
	}
	lockBetweenWrites([]Area{s.areaOfBox(box)})
	defer registry.mu.Unlock()
	if !anyContains(s.ahead, box) {
		s.ahead = appendBounded(s.ahead, box)
	}
}

// Overwritten reports whether Braid has written memory that the flow's ops had used, or
// memory of some views that it had read ahead.
func (s *Slice) Overwritten(views []*plan.View) bool {
	if s.overwritten.Load() {
		return true
	}
	return slices.ContainsFunc(s.staleAreas(), func(area Area) bool { return s.anyViewOverlaps(views, area) })
}

func (s *Slice) staleAreas() []Area {
	if stale := s.stale.Load(); stale != nil {
		return *stale
	}
	return nil
}

// noteWrite says that Braid is about to write an area. It needs the registry's mutex.
func (s *Slice) noteWrite(area Area) {
	s.watch.wait()
	if s.used.Overlaps(area) {
		s.overwritten.Store(true)
		return
	}
	if !s.anyBoxOverlaps(s.ahead, area) {
		return
	}
	known := s.staleAreas()
	if len(known) == maxParts {
		s.overwritten.Store(true)
		return
	}
	stale := append(slices.Clone(known), area)
	s.stale.Store(&stale)
}

// maxParts is how many boxes or areas a list holds.
const maxParts = 64

// anyContains reports whether one of some boxes, which may overlap, contains another.
func anyContains(boxes []plan.Box, box plan.Box) bool {
	return slices.ContainsFunc(boxes, func(known plan.Box) bool { return known.Contains(box) })
}

// appendBounded returns a list of boxes that also covers another. A full list grows its last box instead.
func appendBounded(boxes []plan.Box, box plan.Box) []plan.Box {
	if len(boxes) < maxParts {
		return append(boxes, box)
	}
	boxes[maxParts-1] = box.Hull(boxes[maxParts-1])
	return boxes
}

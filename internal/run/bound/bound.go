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
package bound

import (
	"cmp"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/braid-gpu/braid/internal/plan"
)

// A Slice is one binding of Go memory, which is not empty, to an array.
type Slice struct {
	View   *plan.View // the whole array
	memory []byte

	entry       entry
	cleanup     runtime.Cleanup
	overwritten atomic.Bool            // in elements that the ops have used
	stale       atomic.Pointer[[]Area] // overwritten after they were read ahead; replaced, never changed
	watch       raceWatch

	// Guarded by the registry's mutex.
	used   []plan.Box // by the ops that were submitted
	copied []plan.Box // that the flow has read
	ahead  []plan.Box // that it has set out to read, though no op may need them
}

// An entry lists a Slice without keeping it, or its flow's memory, alive.
type entry struct {
	start uintptr
	class int // the memory is shorter than 1<<class bytes, and at least half that
	slice weak.Pointer[Slice]
}

var registry struct {
	count atomic.Int64

	mu sync.Mutex
	// The entries of each class, by address. Within a class, those that can reach an address are next to each other.
	classes [bits.UintSize][]entry
	writes  map[*write]bool // that are under way
}

// A write is one call of WriteBack.
type write struct {
	areas []Area
	ended chan struct{}
}

// Register lists memory as bound to an array, until Release is called or the result is collected.
func Register(memory []byte, array *plan.View) *Slice {
	s := &Slice{View: array, memory: memory}
	s.entry = entry{addressOf(memory), bits.Len(uint(len(memory))), weak.Make(s)}
	s.cleanup = runtime.AddCleanup(s, remove, s.entry)

	registry.mu.Lock()
	defer registry.mu.Unlock()
	class := &registry.classes[s.entry.class]
	*class = slices.Insert(*class, firstFrom(*class, s.entry.start), s.entry)
	registry.count.Add(1)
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

func remove(e entry) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	class := &registry.classes[e.class]
	for i := firstFrom(*class, e.start); i < len(*class) && (*class)[i].start == e.start; i++ {
		if (*class)[i] == e {
			*class = slices.Delete(*class, i, i+1)
			registry.count.Add(-1)
			return
		}
	}
}

// firstFrom returns the position of the first entry that starts at an address or after it.
func firstFrom(class []entry, address uintptr) int {
	i, _ := slices.BinarySearchFunc(class, address, func(e entry, at uintptr) int { return cmp.Compare(e.start, at) })
	return i
}

// Overlapping returns the bindings that have some of the memory.
func Overlapping(memory []byte) []*Slice {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	return overlapping(memory)
}

func overlapping(memory []byte) (found []*Slice) {
	start, end := addressOf(memory), endOf(memory)
	for class, entries := range &registry.classes {
		if len(entries) == 0 {
			continue
		}
		earliest := start - min(start, 1<<class)
		for _, e := range entries[firstFrom(entries, earliest):firstFrom(entries, end)] {
			if s := e.slice.Value(); s != nil && meet(s.memory, memory) {
				found = append(found, s)
			}
		}
	}
	return found
}

// Area returns the memory of a box of the array.
func (s *Slice) Area(box plan.Box) Area {
	v, _ := s.View.Sub(box) // a flow's boxes all come from views of the array
	return areaOf(s.memory, v)
}

// Overlaps reports whether any of some boxes of the array has memory of an area.
func (s *Slice) Overlaps(boxes []plan.Box, area Area) bool {
	return slices.ContainsFunc(boxes, func(box plan.Box) bool { return s.Area(box).Overlaps(area) })
}

// SetUsed takes the boxes that the flow's ops use. It first waits for any write to the
// slice that is under way, so that the ops see all of that.
func (s *Slice) SetUsed(boxes []plan.Box) {
	lockBetweenWrites([]Area{Whole(s.memory)})
	defer registry.mu.Unlock()
	s.used = append(s.used[:0], boxes...)
}

// maxParts is how many boxes or areas a list tells apart.
const maxParts = 64

func has(boxes []plan.Box, box plan.Box) bool {
	return slices.ContainsFunc(boxes, func(known plan.Box) bool { return known.Contains(box) })
}

// with returns a list of boxes that also covers another.
func with(boxes []plan.Box, box plan.Box) []plan.Box {
	if len(boxes) < maxParts {
		return append(boxes, box)
	}
	boxes[maxParts-1] = box.Hull(boxes[maxParts-1])
	return boxes
}

// Copied says that the flow has read a box of the slice.
func (s *Slice) Copied(box plan.Box) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	if !has(s.copied, box) {
		s.copied = with(s.copied, box)
		s.watch.start(s.Area(box))
	}
}

// ReadAhead says that the flow is about to read a box that may have more than its ops use.
func (s *Slice) ReadAhead(box plan.Box) {
	lockBetweenWrites([]Area{s.Area(box)})
	defer registry.mu.Unlock()
	if !has(s.ahead, box) {
		s.ahead = with(s.ahead, box)
	}
}

// IsShared reports whether any of the memory has another binding.
func (s *Slice) IsShared() bool { return len(Overlapping(s.memory)) > 1 }

// Overwritten reports whether Braid has written memory that the flow's ops had used, or
// memory of some boxes that it had read ahead.
func (s *Slice) Overwritten(boxes []plan.Box) bool {
	if s.overwritten.Load() {
		return true
	}
	stale := s.stale.Load()
	return stale != nil && slices.ContainsFunc(*stale, func(area Area) bool { return s.Overlaps(boxes, area) })
}

// lockBetweenWrites locks the registry at a moment when no write near some areas is under way.
func lockBetweenWrites(areas []Area) {
	for {
		registry.mu.Lock()
		w := writeNear(areas)
		if w == nil {
			return
		}
		registry.mu.Unlock()
		<-w.ended
	}
}

func writeNear(areas []Area) *write {
	for w := range registry.writes {
		for _, area := range areas {
			if slices.ContainsFunc(w.areas, func(other Area) bool { return meet(area.hull(), other.hull()) }) {
				return w
			}
		}
	}
	return nil
}

// WriteBack calls store, which writes some areas of bound slices, unless check returns an
// error. No other writing back near those areas comes between the two.
func WriteBack(areas []Area, check, store func() error) error {
	lockBetweenWrites(areas)
	if err := check(); err != nil {
		registry.mu.Unlock()
		return err
	}
	for _, area := range areas {
		for _, s := range overlapping(area.hull()) {
			s.noteWrite(area)
		}
	}
	w := &write{areas, make(chan struct{})}
	if registry.writes == nil {
		registry.writes = map[*write]bool{}
	}
	registry.writes[w] = true
	registry.mu.Unlock()

	defer func() {
		registry.mu.Lock()
		defer registry.mu.Unlock()
		delete(registry.writes, w)
		close(w.ended)
	}()
	return store()
}

// Downloading must be called before a download writes a user's slice. It spoils only
// what flows have read already, since an event may put the rest of their work after it.
func Downloading(memory []byte) {
	if registry.count.Load() == 0 {
		return
	}
	registry.mu.Lock()
	defer registry.mu.Unlock()
	for _, s := range overlapping(memory) {
		if s.Overlaps(s.copied, Whole(memory)) {
			s.noteWrite(Whole(memory))
		}
	}
}

// noteWrite needs the registry's mutex.
func (s *Slice) noteWrite(area Area) {
	s.watch.wait()
	var stale []Area
	if known := s.stale.Load(); known != nil {
		stale = *known
	}
	switch {
	case s.Overlaps(s.used, area):
		s.overwritten.Store(true)
	case !s.Overlaps(s.ahead, area):
	case len(stale) == maxParts:
		s.overwritten.Store(true)
	default:
		stale = append(slices.Clone(stale), area)
		s.stale.Store(&stale)
	}
}

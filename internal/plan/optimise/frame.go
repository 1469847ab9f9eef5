package optimise

// This file deals with a rotation whose copies cover only part of their arrays.
//
// The copied box is the interior. The elements outside it that the loop uses, such as
// the border that a stencil reads, are an array's frame. Arrays that trade buffers with
// each other form a ring, and one array of a ring may have a frame. It needs that frame
// in every buffer of the ring, since it has each of them in turn.
//
// Other work may be using any element that the loop leaves alone, and may be reading any
// that the loop only reads. So the frame cannot go into the buffers of the ring's other
// arrays. Each of those gets a stand-in, which is a temporary of the same shape. In
//
//	repeat { next[1:9] = smooth(a[0:10]); a[1:9] = next[1:9] }
//
// a trades buffers with a stand-in that has been given a[0] and a[9], and next[1:9] is
// written once, after the loop. Nothing writes a[0], a[9], next[0] or next[9].

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// findFrame sets the frame of an array, and returns an error unless that can follow it from buffer to buffer.
func (r *rotation) findFrame(a *rotatedArray) error {
	touches := slices.Concat(r.footprints(a.buffer)...)
	for _, t := range touches {
		outside := plan.BoxSet{t.Box}.Without(a.interior)
		a.frame = a.frame.Union(outside)
		if t.Access&ir.Writes != 0 {
			a.changing = a.changing.Union(outside)
		}
		if len(a.frame) > r.limits.MaxBorderBoxes {
			return fmt.Errorf("the loop uses too many separate parts of %s beyond what is copied; copy all of it", r.name(a.buffer))
		}
	}
	if a.private {
		return nil
	}
	// What may change is copied into the array's own buffer, changed or not. That is harmless if the
	// loop is sure to use it, as other work can then at most read it. The race detector is stricter.
	uses := touches
	if simt.DetectsRaces {
		uses = writesOf(touches)
	}
	if doubtful := uncertain(a.changing, uses); len(doubtful) > 0 {
		return r.doubtfulWrite(a, doubtful[0])
	}
	// To read an element for nothing is harmless, except that the race detector would report it.
	if doubtful := uncertain(a.frame, touches); simt.DetectsRaces && len(doubtful) > 0 {
		return fmt.Errorf("the loop may not read %s%v, and the race detector would report a copy of that if other work writes it",
			r.name(a.buffer), doubtful[0])
	}
	return nil
}

// doubtfulWrite describes the first task that may or may not write a box of an array's frame.
func (r *rotation) doubtfulWrite(a *rotatedArray, box plan.Box) error {
	for node, touches := range r.footprints(a.buffer) {
		for _, t := range writesOf(touches) {
			if !t.Box.Overlaps(box) {
				continue
			}
			task, name, part := title(r.loop.Body.Nodes[node]), r.name(a.buffer), t.Box.Intersect(box)
			if t.Atomic {
				return fmt.Errorf("%v may use %s%v atomically, and so may other work; keep those elements in another array", task, name, part)
			}
			return fmt.Errorf("%v may or may not write %s%v, which is not copied, so other work could be using it; "+
				"write it unconditionally, over a range of just those elements", task, name, part)
		}
	}
	panic("optimise: a frame changes, but nothing writes it")
}

// shareFrames tells each array which one of its ring has a frame, and returns an error if two do.
func (r *rotation) shareFrames() error {
	for _, a := range r.arrays {
		if len(a.frame) > 0 {
			a.framed = a
		}
	}
	for range r.swaps { // each round spreads the news by at least one swap
		for _, s := range r.swaps {
			dst, src := r.array(s.dst), r.array(s.src)
			if dst.framed != nil && src.framed != nil && dst.framed != src.framed {
				return fmt.Errorf("both %s and %s are used beyond what is copied; copy all that the loop uses",
					r.name(dst.framed.buffer), r.name(src.framed.buffer))
			}
			dst.framed = cmp.Or(dst.framed, src.framed)
			src.framed = dst.framed
		}
	}
	return nil
}

// hostsFrame reports whether the buffer that an array brings to its ring must hold another's frame.
func (a *rotatedArray) hostsFrame() bool { return a.framed != nil && a.framed != a }

func (a *rotatedArray) needsStandIn() bool { return a.hostsFrame() && !a.private }

// checkStandIns returns an error unless the stand-ins that a rotation needs are worth their memory.
func (r *rotation) checkStandIns(options Options) error {
	bytes := 0
	for _, a := range r.arrays {
		if a.needsStandIn() {
			bytes += a.buffer.Bytes
		}
	}
	passes := r.limits.RepayingPasses
	if r.loop.Cond == nil {
		passes = min(passes, r.loop.Count)
	}
	switch {
	case bytes == 0:
		return nil
	case options.NoSpareMemory:
		return errors.New("trading buffers would need another array, which does not fit")
	case passes*r.bytes() < r.limits.StandInCopies*bytes:
		return errors.New("trading buffers would need another whole array, which costs more than these copies do")
	}
	return nil
}

// addStandIns gives the ring of each array that needs one a temporary in place of its own buffer.
func (o *optimiser) addStandIns(r *rotation) {
	for _, a := range r.arrays {
		if !a.needsStandIn() {
			continue
		}
		whole := a.buffer.Part(a.buffer.Shape)
		a.first = o.newTemp(r.site, "stand-in", whole.Elem, whole.Extents[:whole.Rank]...).Buffer
		a.first.NeedsNoZeros = true
		o.report.alias(a.first, a.buffer)
	}
}

// carry returns the copies that take what changes in a frame along to its array's next buffer.
func (r *rotation) carry(s swap, now arrangement) plan.Seq {
	framed := r.array(s.dst).framed
	switch {
	case framed == nil:
		return nil
	case framed.buffer == s.dst:
		return copies(framed.changing, now[s.src], now[s.dst])
	case framed.buffer == s.src:
		return copies(framed.changing, now[s.dst], now[s.src])
	}
	return nil
}

func writesOf(touches []plan.BoxUse) []plan.BoxUse {
	return slices.DeleteFunc(slices.Clone(touches), func(t plan.BoxUse) bool { return t.Access&ir.Writes == 0 })
}

// uncertain returns the elements that no certain use covers.
func uncertain(e plan.BoxSet, touches []plan.BoxUse) plan.BoxSet {
	for _, t := range touches {
		if t.Certain {
			e = e.Without(t.Box)
		}
	}
	return e
}

// copies returns the tasks that copy some elements from one buffer to another of the same shape.
func copies(e plan.BoxSet, dst, src *plan.Buffer) (tasks plan.Seq) {
	for _, box := range e {
		tasks = append(tasks, &plan.Copy{Dst: dst.Part(box), Src: src.Part(box)})
	}
	return tasks
}

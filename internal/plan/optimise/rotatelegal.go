package optimise

// This file says when a copy in a loop's body may become a swap. The list below is complete:
// rotatecost.go only says whether a legal rotation is worth it. docs/loops.md has the same list for users.
//
// The interior is the elements that the copy covers. An array's border is the elements outside the
// interior that the loop may use. Arrays that trade buffers, directly or through others, form a cycle.
// An array is private if it is a temporary that nothing outside the loop uses.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/plan"
)

// rotationConditions is all that must hold of a copy, given the swaps before it in the body.
// They are checked in order, so each may rely on those before it.
var rotationConditions = []swapCondition{
	// The two arrays can stand for each other.
	arraysAreAlike,

	// Little needs what the copy would have left in its source.
	sourceIsMostlyOverwritten,

	// Nothing can tell that an array is in another buffer, and it can be put back after the loop.
	keepsEarlierStaleSourcesRestorable,
	forBothArrays(
		holdsNoCondition,
		isHiddenFromHostFunctions,
		isNotSharedUnderLocks,
		interiorWritesAreHarmless,
		borderIsKnown,
		borderWritesAreHarmless,
		borderReadsAreHarmless,
		hasOneInterior,
	),
	cycleHasOneBorder,
}

// A swapCondition returns nil if it holds of the last swap of a rotation. Otherwise it returns the reason that Explain gives.
type swapCondition func(r *rotation, s swap) error

// An arrayCondition is likewise about one of the two arrays of that swap.
type arrayCondition func(r *rotation, s swap, a *rotatedArray) error

// checkLegal returns the first reason why the last swap must stay a copy, or nil.
func (r *rotation) checkLegal() error {
	last := r.swaps[len(r.swaps)-1]
	for _, condition := range rotationConditions {
		if err := condition(r, last); err != nil {
			return err
		}
	}
	return nil
}

// forBothArrays returns the condition that some others hold of the destination and of the source.
func forBothArrays(conditions ...arrayCondition) swapCondition {
	return func(r *rotation, s swap) error {
		for _, a := range [...]*rotatedArray{r.array(s.dst), r.array(s.src)} {
			for _, condition := range conditions {
				if err := condition(r, s, a); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// arraysAreAlike requires two different arrays of one shape and size, and a copy between the same box of each.
//
// Trading buffers moves no element. So after a[0:8] = next[1:9], it would leave each one a place too far along.
// Nor may bools trade with other bytes, which a fault would leave in them.
func arraysAreAlike(r *rotation, s swap) error {
	dst, src := r.inShape(s.copy.Dst), r.inShape(s.copy.Src)
	if s.dst == s.src || !areSameBox(dst, src) || src.HidesBools {
		return errors.New("it is not between the same elements of two arrays of one shape")
	}
	return nil
}

// sourceIsMostlyOverwritten requires that the loop needs few elements of the source's interior, since those must still be copied.
// It needs all that it is not sure to overwrite before it reads them; see rotateneed.go.
//
// In repeat { next += f(a); a = next }, the addition would otherwise find the old elements of a in next.
func sourceIsMostlyOverwritten(r *rotation, s swap) error {
	if !s.keepsLittle() {
		return r.describeNeed(s)
	}
	return nil
}

// needsRestoring reports whether a swap leaves stale elements that something could see after the
// loop. Those are then restored by a copy from the swap's destination.
func (r *rotation) needsRestoring(s swap) bool {
	return len(s.source.stale) > 0 && !r.array(s.src).private
}

// keepsEarlierStaleSourcesRestorable requires that the source is not the destination of an earlier swap that needs restoring.
//
// In repeat { b = f(c); a = b; c = a }, b is restored from a. A second swap would leave a stale as well.
func keepsEarlierStaleSourcesRestorable(r *rotation, s swap) error {
	for _, earlier := range r.swaps[:len(r.swaps)-1] {
		if earlier.dst == s.src && r.needsRestoring(earlier) {
			return fmt.Errorf("%s would then give up its buffer too, so what is left in %s would be lost; make that a Temp that only this loop uses",
				r.name(earlier.dst), r.name(earlier.src))
		}
	}
	return nil
}

// holdsNoCondition requires that the loop's condition is not an element of the array.
//
// The test between passes reads one address, which in every other pass would belong to another array.
func holdsNoCondition(r *rotation, _ swap, a *rotatedArray) error {
	if cond := r.original.Cond; cond != nil && cond.Buffer == a.buffer {
		return fmt.Errorf("%s holds the condition", r.name(a.buffer))
	}
	return nil
}

// isHiddenFromHostFunctions requires that the array is a temporary, if the loop holds a host function at any depth.
//
// The function could download the array on another stream, and would get whatever is in its own buffer just then.
func isHiddenFromHostFunctions(r *rotation, _ swap, a *rotatedArray) error {
	if !a.buffer.IsTemp() && plan.Contains[*plan.Host](r.original) {
		return fmt.Errorf("a host function could use %s, which is not a Temp", r.name(a.buffer))
	}
	return nil
}

// isNotSharedUnderLocks requires that the array is private, if the loop holds a kernel that uses sync/atomic.
//
// Other work could then use even the elements that the loop does, under a lock, and would look for them in the array's own buffer.
func isNotSharedUnderLocks(r *rotation, _ swap, a *rotatedArray) error {
	mayLock := false
	plan.Walk(r.original, func(t plan.Task) { mayLock = mayLock || plan.IsSequential(t) })
	if mayLock && !a.private {
		return fmt.Errorf("a kernel uses sync/atomic, through which it could share %s with other work", r.name(a.buffer))
	}
	return nil
}

// interiorWritesAreHarmless requires, only under the race detector, that the loop is sure to write
// each element of the interior that it may write. A private array is exempt.
//
// Those elements are stored in the array's own buffer after the loop, changed or not. No other work
// can be writing one, since the copy reads it. But some could be reading it, and the detector would report that.
func interiorWritesAreHarmless(r *rotation, _ swap, a *rotatedArray) error {
	if a.private || !simt.DetectsRaces {
		return nil
	}
	if doubtful := withoutAll(a.written, withoutAll(a.written, a.unsure)); len(doubtful) > 0 {
		return fmt.Errorf("the loop may or may not write %s%v, and the race detector would report storing that if other work reads it",
			r.name(a.buffer), doubtful[0])
	}
	return nil
}

// borderIsKnown requires that the array's border has few enough boxes for [loopFacts.findBorder] to have found all of it.
//
// A part of the border that was missed would be left behind in the array's own buffer.
func borderIsKnown(r *rotation, _ swap, a *rotatedArray) error {
	if len(a.border) > r.limits.MaxBorderBoxes {
		return fmt.Errorf("the loop uses too many separate parts of %s beyond what is copied; copy all of it", r.name(a.buffer))
	}
	return nil
}

// borderWritesAreHarmless requires that the loop is sure to read or write, without atomics, each element
// of the border that it may write. Under the race detector it must be sure to write it. A private array is exempt.
//
// Those elements follow the array from buffer to buffer, and are stored in its own, changed or not. That is harmless
// if other work can at most read them. But in repeat { …; if rare { a[0] = 1 } }, other work may be writing
// a[0] while rare is false, and its value would be overwritten with an old one.
func borderWritesAreHarmless(r *rotation, _ swap, a *rotatedArray) error {
	if a.private || len(a.writtenBorder) == 0 {
		return nil
	}
	uses := slices.Concat(r.footprints(a.buffer)...)
	if simt.DetectsRaces {
		uses = filtered(uses, plan.BoxUse.Writes)
	}
	if doubtful := withoutCertain(a.writtenBorder, uses); len(doubtful) > 0 {
		return r.describeDoubtfulWrite(a, doubtful[0])
	}
	return nil
}

// describeDoubtfulWrite names the first task that may or may not write a box of an array's border.
func (r *rotation) describeDoubtfulWrite(a *rotatedArray, box plan.Box) error {
	name := r.name(a.buffer)
	for node, uses := range r.footprints(a.buffer) {
		for _, u := range uses {
			if !u.Writes() || !u.Box.Overlaps(box) {
				continue
			}
			part := u.Box.Intersect(box)
			if u.Atomic {
				return fmt.Errorf("%v may use %s%v atomically, and so may other work; keep those elements in another array", r.title(node), name, part)
			}
			return fmt.Errorf("%v may or may not write %s%v, which is not copied, so other work could be using it; "+
				"write it unconditionally, over a range of just those elements", r.title(node), name, part)
		}
	}
	panic("optimise: a border is written, but by no task")
}

// borderReadsAreHarmless requires, only under the race detector, that the loop is sure to use all of
// the border. A private array is exempt.
//
// The whole border is read before the loop. If the loop reads a[0] only on some condition, other work
// may be writing it. The value would go unused, but the detector would report the read.
func borderReadsAreHarmless(r *rotation, _ swap, a *rotatedArray) error {
	if a.private || !simt.DetectsRaces {
		return nil
	}
	if doubtful := withoutCertain(a.border, slices.Concat(r.footprints(a.buffer)...)); len(doubtful) > 0 {
		return fmt.Errorf("the loop may not read %s%v, and the race detector would report a copy of that if other work writes it",
			r.name(a.buffer), doubtful[0])
	}
	return nil
}

// hasOneInterior requires that all the swaps of an array cover the same box.
//
// A swap takes the whole buffer. With a[0:5] = b[0:5] and a[5:10] = c[5:10], the second would take away what the first had brought.
func hasOneInterior(r *rotation, s swap, a *rotatedArray) error {
	if a.interior != s.interior {
		return fmt.Errorf("another copy covers a different part of %s", r.name(a.buffer))
	}
	return nil
}

// cycleHasOneBorder requires that at most one array of a cycle has a border.
//
// Every buffer of the cycle must hold that border. If the loop reads both a[0] and next[0], and copies only [1:9], one buffer cannot hold both.
func cycleHasOneBorder(r *rotation, _ swap) error {
	if r.twoBorders != nil {
		return fmt.Errorf("both %s and %s are used beyond what is copied; copy all that the loop uses",
			r.name(r.twoBorders[0].buffer), r.name(r.twoBorders[1].buffer))
	}
	return nil
}

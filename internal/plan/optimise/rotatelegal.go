package optimise

// This file says when a copy in a loop's body may become a swap. The list below is complete:
// rotatecost.go only says whether a legal rotation is worth it. docs/optimiser.md has the same list for users.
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

	// Nothing needs what the copy would have left in its source.
	sourceHasNextUser,
	nextUserReadsNothing,
	nextUserCoversInterior,
	nextUserSurelyWrites,

	// Nothing can tell that an array is in another buffer, and it can be put back after the loop.
	keepsEarlierStaleSourcesRestorable,
	forBothArrays(
		holdsNoCondition,
		isHiddenFromHostFunctions,
		isNotSharedUnderLocks,
		borderIsKnown,
		borderWritesAreHarmless,
		borderReadsAreHarmless,
		hasOneInterior,
	),
	staleSourceIsRestorable,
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

// sourceHasNextUser requires that some other task of the body uses the source's interior.
//
// In repeat { a = initial; update(a) }, a swap would give initial the updated buffer, and the second pass would start from that.
func sourceHasNextUser(r *rotation, s swap) error {
	if s.nextUser == s.node {
		return fmt.Errorf("nothing in the loop writes %s, so every pass needs it", r.name(s.src))
	}
	return nil
}

// nextUserReadsNothing requires that the next task to use the source's interior, in this pass or the next, reads none of it.
//
// In repeat { next += f(a); a = next }, the addition would find the old elements of a in next.
func nextUserReadsNothing(r *rotation, s swap) error {
	readsInterior := func(u plan.BoxUse) bool { return u.Reads() && u.Box.Overlaps(s.interior) }
	if slices.ContainsFunc(r.footprints(s.src)[s.nextUser], readsInterior) {
		return fmt.Errorf("%v reads %s before all of that is overwritten; if it needs what was copied, read %s",
			r.title(s.nextUser), r.name(s.src), r.name(s.dst))
	}
	return nil
}

// nextUserCoversInterior requires that this one task may write all of the source's interior.
//
// In repeat { next[1:9] = f(a); a[0:10] = next[0:10] }, next[0] would change with every trade of buffers.
func nextUserCoversInterior(r *rotation, s swap) error {
	unwritten := plan.BoxSet{s.interior}
	for _, u := range r.footprints(s.src)[s.nextUser] {
		unwritten = unwritten.Without(u.Box)
	}
	if len(unwritten) > 0 {
		name := r.name(s.src)
		return fmt.Errorf("%v is the next to write %s, but leaves out %s%v; copy only what it writes", r.title(s.nextUser), name, name, unwritten[0])
	}
	return nil
}

// nextUserSurelyWrites requires proof that it writes all of it in every pass, whatever the data.
//
// In repeat { if a[i] > 0 { next[i] = f(a[i]) }; a = next }, an element that is skipped would go back to an older value.
func nextUserSurelyWrites(r *rotation, s swap) error {
	if doubtful := withoutCertain(plan.BoxSet{s.interior}, r.footprints(s.src)[s.nextUser]); len(doubtful) > 0 {
		name := r.name(s.src)
		if l := asFusable(r.body.Nodes[s.nextUser].Task); l != nil && l.Prefix != nil {
			return fmt.Errorf("%v writes %s over a Prefix, and so perhaps not all of it; copy with a kernel over that Prefix", r.title(s.nextUser), name)
		}
		return fmt.Errorf("%v writes %s, but Braid cannot prove that it writes all of %s%v; "+
			"use one kernel with an index for each dimension, which always stores at those indices", r.title(s.nextUser), name, name, s.interior)
	}
	return nil
}

// needsRestoring reports whether a swap leaves a stale source that something could see after the
// loop. Such a source is then restored by a copy from the swap's destination.
func (r *rotation) needsRestoring(s swap) bool {
	return s.leavesSourceStale() && !r.array(s.src).private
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

// staleSourceIsRestorable requires, of a swap that needs restoring, that the rest of the pass writes none of the destination's interior.
//
// After repeat { next = f(a); a = next; a += 1 }, next must hold what a did before the addition, and no buffer would.
func staleSourceIsRestorable(r *rotation, s swap) error {
	if !r.needsRestoring(s) {
		return nil
	}
	writesInterior := func(u plan.BoxUse) bool { return u.Writes() && u.Box.Overlaps(s.interior) }
	for node := s.node + 1; node < len(r.body.Nodes); node++ {
		if slices.ContainsFunc(r.footprints(s.dst)[node], writesInterior) {
			return fmt.Errorf("%v may change %s afterwards, so what is left in %s would be lost; make that a Temp that only this loop uses",
				r.title(node), r.name(s.dst), r.name(s.src))
		}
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

// withoutCertain returns the elements of a set that no certain use covers.
func withoutCertain(elements plan.BoxSet, uses []plan.BoxUse) plan.BoxSet {
	for _, u := range uses {
		if u.Certain {
			elements = elements.Without(u.Box)
		}
	}
	return elements
}

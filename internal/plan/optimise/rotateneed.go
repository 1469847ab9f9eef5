package optimise

// This file finds which elements a swap must still copy.
//
// A swap leaves its source with the destination's old elements. That does no harm where the loop overwrites
// them before it reads them. The rest are kept: they are copied back in each pass, which pays if they are few.
//
//	repeat { next[1:9] = f(a)                     phase 0: B[1:9] = f(A)
//	         next[0] = g(a)           becomes              B[0] = g(A)
//	         a[0:10] = next[0:10]                          A[5] = B[5]; A[9] = B[9]      next is now in A
//	         a[5] += 1 }                                   B[5] += 1
//
// Here next[9] is kept because nothing writes it. And next[5] is kept because, if the loop
// ends with this pass, next must be restored from a, which by then has another value there.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A fate says what the loop does with some elements of an array, from a node of its body on.
// Those that are in neither set are overwritten, unread, before the pass ends.
type fate struct {
	// needed is those whose values may matter.
	needed plan.BoxSet
	// stale is those that the next pass overwrites unread. Their values matter only if there is none.
	stale plan.BoxSet
	// chief is what makes the most of them needed.
	chief need
}

// A need is a reason why the values of some elements matter.
type need struct {
	kind     needKind
	node     int // of the body
	elements plan.BoxSet
}

type needKind int

const (
	isRead          needKind = iota // the node may read them
	mayBeSkipped                    // the node may write them, but is not sure to
	isNeverWritten                  // no node writes them; the node is the first to write others, or −1
	copyIsDisturbed                 // the node may change the elements that they would be restored from
)

// add notes a need, and returns the rest of a set.
func (f *fate) add(n need, from plan.BoxSet) (rest plan.BoxSet) {
	f.needed = f.needed.Union(n.elements)
	f.stale = withoutAll(f.stale, n.elements)
	if sizeOf(n.elements) > sizeOf(f.chief.elements) {
		f.chief = n
	}
	return withoutAll(from, n.elements)
}

// fateOf follows some elements of an array once round the loop, from the node after a given one.
func (l *loopFacts) fateOf(b *plan.Buffer, elements plan.BoxSet, after int) (f fate) {
	footprints := l.footprints(b)
	pending := elements // neither needed nor overwritten so far
	firstWriter := -1
	for distance := 1; distance < len(footprints) && len(pending) > 0; distance++ {
		node := (after + distance) % len(footprints)
		if node == 0 {
			f.stale = pending
		}
		writes := filtered(footprints[node], plan.BoxUse.Writes)
		pending = f.add(need{isRead, node, usedBy(filtered(footprints[node], plan.BoxUse.Reads), pending)}, pending)
		if firstWriter < 0 && len(usedBy(writes, pending)) > 0 {
			firstWriter = node
		}
		pending = withoutCertain(pending, writes)
		pending = f.add(need{mayBeSkipped, node, usedBy(writes, pending)}, pending)
		if len(pending) > l.limits.MaxBorderBoxes {
			break // it is always right to take the rest as needed
		}
	}
	f.add(need{isNeverWritten, firstWriter, pending}, nil)
	return f
}

// fateOfSource returns that of the elements which a copy at some node reads.
func (l *loopFacts) fateOfSource(s swap) fate {
	f := l.fateOf(s.src, plan.BoxSet{s.interior}, s.node)
	if l.isPrivate(s.src) {
		return f
	}
	footprints := l.footprints(s.dst)
	for node := s.node + 1; node < len(footprints); node++ {
		f.add(need{copyIsDisturbed, node, usedBy(filtered(footprints[node], plan.BoxUse.Writes), f.stale)}, nil)
	}
	return f
}

// keepsLittle reports whether the elements that a swap must still copy are few enough for it to pay.
func (s swap) keepsLittle() bool {
	limits := target.RotationAroundBorders()
	return len(s.source.needed) <= limits.MaxKeptBoxes && sizeOf(s.source.needed) <= s.interior.Size()/limits.ElementsPerKept
}

// describeNeed says why a swap would keep most of what it keeps, and what to change.
func (l *loopFacts) describeNeed(s swap) error {
	n := s.source.chief
	src, dst := l.name(s.src), l.name(s.dst)
	switch {
	case len(s.source.needed) > 1 && sizeOf(s.source.needed) <= s.interior.Size()/target.RotationAroundBorders().ElementsPerKept:
		return fmt.Errorf("too many separate parts of %s, such as %s%v, would still have to be copied; have the loop overwrite those, or make it a Temp",
			src, src, n.elements[0])
	case n.kind == isRead:
		return fmt.Errorf("%v reads %s before all of that is overwritten; if it needs what was copied, read %s", l.title(n.node), src, dst)
	case n.kind == copyIsDisturbed:
		return fmt.Errorf("%v may change much of %s afterwards, so what is left in %s would be lost; make that a Temp that only this loop uses",
			l.title(n.node), dst, src)
	case n.kind == isNeverWritten && n.node < 0:
		return fmt.Errorf("nothing in the loop writes %s, so every pass needs it", src)
	case n.kind == isNeverWritten:
		return fmt.Errorf("%v is the next to write %s, but leaves out %s%v; copy only what it writes", l.title(n.node), src, src, n.elements[0])
	}
	if launch := asFusable(l.body.Nodes[n.node].Task); launch != nil && launch.Prefix != nil {
		return fmt.Errorf("%v writes %s over a Prefix, and so perhaps not all of it; copy with a kernel over that Prefix", l.title(n.node), src)
	}
	remedy := "use a kernel with an index for each dimension, which always stores at those indices"
	if takesAggregates(l.body.Nodes[n.node].Task, s.src) {
		remedy += "; store every field, and fill any padding of the struct with fields too"
	}
	return fmt.Errorf("%v writes %s, but Braid cannot prove that it writes all of %s%v; %s", l.title(n.node), src, src, n.elements.Hull(), remedy)
}

// takesAggregates reports whether a task is a launch that sees the elements of a buffer as structs or arrays.
func takesAggregates(t plan.Task, b *plan.Buffer) bool {
	launch, isLaunch := t.(*plan.Launch)
	if !isLaunch {
		return false
	}
	for param, arg := range launch.Args {
		if arg.View != nil && arg.View.Buffer == b && launch.Code.IR.Params[param].IsAggregate() {
			return true
		}
	}
	return false
}

// usedBy returns the elements of a set that some uses may access.
func usedBy(uses []plan.BoxUse, elements plan.BoxSet) plan.BoxSet {
	unused := elements
	for _, u := range uses {
		unused = unused.Without(u.Box)
	}
	return withoutAll(elements, unused)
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

// withoutAll returns the elements of a set that another lacks, in few boxes.
func withoutAll(elements, holes plan.BoxSet) plan.BoxSet {
	for _, hole := range holes {
		elements = elements.CompactWithout(hole)
	}
	return elements
}

// sizeOf returns the number of elements in a set.
func sizeOf(elements plan.BoxSet) int {
	size := 0
	for _, box := range elements {
		size += box.Size()
	}
	return size
}

package frontend

// This file represents pointers, slices and function values, which the IR does not have.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A ref is a pointer, slice, string, error, function, Mat, Vol, Vol4 or Thread.
//
// Every load and store in the IR names the parameter that it accesses, which is how Braid
// knows exactly what a kernel reads and writes. So a ref has no address. It has the set of
// places that it may lead to, and some words, all of type I64, that say at run time which
// of those it leads to and where within it. For a kernel.Mat[[4]float32] named m, the
// slice m.Row(y)[x][1:] is
//
//	targets  the place of m
//	row y, column x, offset 4, step 0, length 3, capacity 3
//
// Every kind of ref has all the words. Most are constant or unused, and fold away.
//
// Values share refs, so a ref is changed only while it is being made; see [ref.clone].
type ref struct {
	targets []*place
	placeID *ir.Value // the ID of the target that it leads to, or 0 if it is nil

	// These are the indices of an element of an array parameter; see [ref.indices].
	vol, plane, row, column *ir.Value

	// offset is in bytes, from the start of that element or of any other place.
	offset *ir.Value

	// fields is what is known at compile time of the offset.
	fields fieldPath

	// step is 1 if the next element of the slice or array is in the next
	// column, and 0 if it is at a greater offset in the same one.
	step *ir.Value

	length, capacity            *ir.Value // of a slice
	vols, planes, rows, columns *ir.Value // the extents of a Mat, Vol or Vol4
}

// refWords is the number of words in a ref.
const refWords = 13

// words points to each word of r, for code that treats them all alike.
func (r *ref) words() [refWords]**ir.Value {
	return [...]**ir.Value{
		&r.placeID,
		&r.vol, &r.plane, &r.row, &r.column, &r.offset, &r.step,
		&r.length, &r.capacity,
		&r.vols, &r.planes, &r.rows, &r.columns,
	}
}

// indices returns those of the element that r leads to in an array of some rank.
// An array of one dimension has only columns, and one of two has rows as well.
func (r *ref) indices(rank int) []*ir.Value {
	all := []*ir.Value{r.vol, r.plane, r.row, r.column}
	return all[len(all)-rank:]
}

// isAlwaysNil reports whether r is known to be nil at compile time.
func (r *ref) isAlwaysNil() bool { return len(r.targets) == 0 }

// clone returns a copy of r whose words may be changed.
func (r *ref) clone() *ref {
	c := *r
	return &c
}

// withLength returns a slice that starts where r does, and has n as its length and capacity.
func (r *ref) withLength(n *ir.Value) *ref {
	s := r.clone()
	s.length = n
	s.capacity = n
	return s
}

// nilRef returns a ref that leads nowhere, and whose words are all zero.
func (f *frame) nilRef() *ref {
	r := new(ref)
	zero := f.integer(0)
	for _, word := range r.words() {
		*word = zero
	}
	return r
}

// refTo returns a pointer to the start of a place.
func (f *frame) refTo(p *place) *ref {
	r := f.nilRef()
	r.targets = []*place{p}
	r.placeID = f.integer(p.id)
	r.fields.isKnown = true
	return r
}

// addTarget makes r, which is still being made, lead to p when cond holds.
func (f *frame) addTarget(r *ref, p *place, cond *ir.Value) {
	f.checkSize()
	r.targets = append(r.targets, p)
	r.placeID = f.choose(cond, f.integer(p.id), r.placeID)
}

// addTargets makes r, which is still being made, equal to other when cond holds.
func (f *frame) addTargets(r, other *ref, cond *ir.Value) {
	r.targets = append(r.targets, other.targets...)
	for i, word := range r.words() {
		*word = f.choose(cond, *other.words()[i], *word)
	}
}

// leadsTo emits a test of whether r leads to p.
func (f *frame) leadsTo(r *ref, p *place) *ir.Value { return f.equals(r.placeID, f.integer(p.id)) }

// nonNil emits a check that r is not nil, and returns r.
func (f *frame) nonNil(r *ref) *ref {
	f.check(ir.CheckNil, "", r.placeID)
	return r
}

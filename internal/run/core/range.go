package core

import (
	"cmp"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Range is the inside of braid.Range.
type Range struct {
	box    plan.Box
	prefix *plan.Prefix // nil unless a count on the device says how many of the indices there are
	err    error
}

var (
	errTooManyDimensions = errs.Invalid("a range has at most %d dimensions", ir.MaxRank)
	errTooLarge          = errs.Invalid("the size of the range overflows")
)

// NewRange returns a range that carries an error if box is too large.
func NewRange(box plan.Box) Range {
	if box.Size() > plan.MaxSize {
		return Range{box: box, err: errTooLarge}
	}
	return Range{box: box}
}

// Box returns the indices, and an error if they cannot be used or are only those that a prefix may have.
func (r Range) Box() (plan.Box, error) {
	if r.err == nil && r.prefix != nil {
		return r.box, errPrefixAsBox
	}
	return r.box, r.err
}

// Times returns the range with the dimensions of r and then those of s.
func (r Range) Times(s Range) Range {
	switch {
	case r.box.Rank+s.box.Rank > ir.MaxRank:
		return Range{err: errTooManyDimensions}
	case r.err != nil:
		return r
	case s.err != nil:
		return s
	}
	box := r.box
	copy(box.Lo[box.Rank:], s.box.Lo[:s.box.Rank])
	copy(box.Hi[box.Rank:], s.box.Hi[:s.box.Rank])
	box.Rank += s.box.Rank
	return NewRange(box).withPrefixOf(r, s)
}

// Inner leaves out n indices at both ends of each dimension.
func (r Range) Inner(n int) Range {
	if n < 0 {
		r.err = errs.Invalid("Inner(%d) is negative", n)
		return r
	}
	if r.prefix != nil {
		r.err = cmp.Or(r.err, errInnerOfPrefix)
		return r
	}
	for dim := range r.box.Rank {
		if n > r.box.Extent(dim)/2 {
			r.box.Hi[dim] = r.box.Lo[dim]
		} else {
			r.box.Lo[dim] += n
			r.box.Hi[dim] -= n
		}
	}
	return r
}

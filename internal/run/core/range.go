package core

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Range is the inside of braid.Range.
type Range struct {
	box plan.Box
	err error
}

var (
	errTooManyDimensions = errs.Invalid("a range has at most %d dimensions", ir.MaxRank)
	errTooLarge          = errs.Invalid("the size of the range overflows")
)

// NewRange returns a range that carries an error if box is too large.
func NewRange(box plan.Box) Range {
	if box.Size() > plan.MaxSize {
		return Range{box, errTooLarge}
	}
	return Range{box: box}
}

// Box returns the indices, and an error if they cannot be used.
func (r Range) Box() (plan.Box, error) { return r.box, r.err }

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
	copy(r.box.Lo[r.box.Rank:], s.box.Lo[:s.box.Rank])
	copy(r.box.Hi[r.box.Rank:], s.box.Hi[:s.box.Rank])
	r.box.Rank += s.box.Rank
	return NewRange(r.box)
}

// Inner leaves out n indices at both ends of each dimension.
func (r Range) Inner(n int) Range {
	if n < 0 {
		r.err = errs.Invalid("Inner(%d) is negative", n)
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

package braid

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A Range is a box of indices in up to four dimensions. The zero Range has no
// dimensions and one index, like a scalar array.
type Range core.Range

// Span returns the indices lo ≤ i < hi, of which there are none if hi ≤ lo.
func Span(lo, hi int) Range {
	return Range(core.NewRange(plan.Box{Rank: 1, Lo: [ir.MaxRank]int{lo}, Hi: [ir.MaxRank]int{hi}}))
}

// Box returns the range that has the dimensions of each span in turn.
func Box(spans ...Range) Range {
	var box core.Range
	for _, s := range spans {
		box = box.Times(core.Range(s))
	}
	return Range(box)
}

// Inner returns r without n indices at both ends of every dimension.
func (r Range) Inner(n int) Range { return Range(core.Range(r).Inner(n)) }

func (r Range) indices() plan.Box {
	box, _ := core.Range(r).Box()
	return box
}

// Rank returns the number of dimensions.
func (r Range) Rank() int { return r.indices().Rank }

// Len returns the number of indices.
func (r Range) Len() int { return r.indices().Size() }

// Bounds returns the span of a dimension, which is empty if r has no such dimension.
func (r Range) Bounds(dim int) (lo, hi int) {
	box := r.indices()
	if dim < 0 || dim >= box.Rank {
		return 0, 0
	}
	return box.Lo[dim], box.Hi[dim]
}

// String returns the spans, as in "[1:99, 0:8]", or says why the range is not valid.
func (r Range) String() string {
	box, err := core.Range(r).Box()
	if err != nil {
		return fmt.Sprintf("invalid range (%v)", err)
	}
	return box.String()
}

package braid

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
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

// Prefix returns the first indices of r in row-major order, as many as the one element of count
// says when a kernel is about to run over them. The kernel may change the count meanwhile.
// Its time follows the count, and one that is negative or above r.Len() is a [*Fault].
//
// In a [Box], a prefix of one dimension shortens that dimension: Box(Prefix(rows, n), cols) has n rows.
// One of several dimensions must come first, and a range can have only one prefix. It has no
// [Range.Inner] and makes no [Array.View]. Its Len and Bounds are those of all the indices that it may have.
func Prefix[T Integer](r Range, count *Array[T]) Range {
	return Range(core.Range(r).Prefix(count.inside(), isSigned[T](), errs.Caller()))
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

// String returns the spans, as in "[1:99, 0:8]" or "[Prefix(1:99), 0:8]", or says why the range is not valid.
func (r Range) String() string {
	box, prefix, err := core.Range(r).Indices()
	if err != nil {
		return fmt.Sprintf("invalid range (%v)", err)
	}
	return prefix.Spell(box)
}

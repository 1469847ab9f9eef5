// Package scan computes prefix sums on a device.
//
// Integer sums wrap. Float sums are grouped in a fixed tree, so they may round
// differently from a loop's, but have the same bits on every device. As in a loop,
// adding a value that is not negative never lowers the sum, and adding zero leaves
// it as it is. So the sums of weights can be searched, to draw samples.
package scan

//go:generate go tool braid gen

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/kernel"
)

// Inclusive returns an op that sets dst[i] to src[0] + … + src[i].
//
// The arrays must have as many elements as each other and no gaps; they are taken
// in row-major order. They may overlap. The op needs temporary memory for a seventh
// of the elements, and for all of them too if the arrays overlap but are not the same.
func Inclusive[T kernel.Number](dst, src *braid.Array[T]) braid.Op {
	return scan(dst, src, true).Named("scan.Inclusive")
}

// Exclusive is like [Inclusive], but leaves out src[i], so dst[0] is 0.
func Exclusive[T kernel.Number](dst, src *braid.Array[T]) braid.Op {
	return scan(dst, src, false).Named("scan.Exclusive")
}

func scan[T kernel.Number](dst, src *braid.Array[T], inclusive bool) braid.Op {
	// This launch has no indices. It fails if an array is nil, broken or has gaps.
	checkArrays := func() braid.Op { return scanRunsOp(braid.Span(0, 0), dst, src, src, inclusive) }
	if dst.Len() != src.Len() {
		err := fmt.Errorf("%w: dst has %d elements and src has %d", braid.ErrInvalid, dst.Len(), src.Len())
		return braid.Seq(checkArrays(), braid.Fail(err))
	}
	to, from := (*core.TypedArray[T])(dst).Untyped().Shape(), (*core.TypedArray[T])(src).Untyped().Shape()
	if isShifted := to != nil && from != nil && to.Overlaps(from) && to.Offset != from.Offset; isShifted {
		// One index would overwrite what another has yet to read.
		saved := braid.Temp[T](from.Extents[:from.Rank]...)
		return braid.Seq(checkArrays(), braid.Copy(saved, src), prefixSums(dst, saved, inclusive))
	}
	return prefixSums(dst, src, inclusive)
}

// run is how many neighbouring elements one index adds up. Longer runs put a GPU's
// neighbouring threads further apart in memory, and shorter ones need more levels.
const run = 8

// prefixSums totals each run but the last, scans the totals in the same way, and
// then scans each run from the total before it.
func prefixSums[T kernel.Number](dst, src *braid.Array[T], inclusive bool) braid.Op {
	runs := (src.Len() + run - 1) / run
	totals := braid.Temp[T](max(runs-1, 0))
	var accumulate braid.Op
	if totals.Len() > 1 {
		accumulate = prefixSums(totals, totals, true)
	}
	return braid.Seq(totalRunsOp(totals.Range(), totals, src), accumulate, scanRunsOp(braid.Span(0, runs), dst, src, totals, inclusive))
}

//braid:kernel
func totalRuns[T kernel.Number](i kernel.Index, totals, src []T) {
	totals[i] = totalOf(src[i*run : i*run+run])
}

func totalOf[T kernel.Number](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

//braid:kernel
func scanRuns[T kernel.Number](i kernel.Index, dst, src, totals []T, inclusive bool) {
	var before, after T // the sums at the two ends of the run
	if i > 0 {
		before = totals[i-1]
	}
	isLast := i >= len(totals)
	if !isLast && isFloat[T]() {
		after = totals[i]
	}
	first := i * run
	if first+run > len(src) {
		scanRun(dst[first:], src[first:], inclusive, func(part T) T { return before + part })
		return
	}
	// Loading a whole run before storing any of it lets a GPU use vectors, even in place.
	results := (*[run]T)(dst[first : first+run])
	whole := [run]T(src[first:])
	total := totalOf(whole[:])
	if isLast {
		after = before + total
	}
	scanRun(whole[:], whole[:], inclusive, func(part T) T { return between(before, after, part, total) })
	*results = whole
}

// scanRun sets each element of dst to place(part), where part is the sum of the run up to it.
func scanRun[T kernel.Number](dst, src []T, inclusive bool, place func(part T) T) {
	var sum T
	for i, v := range src {
		part := sum
		sum += v
		if inclusive {
			part = sum
		}
		dst[i] = place(part)
	}
}

// between returns before + part, for a run that adds total to before and ends at after.
//
// With floats, after was rounded by another route than before + total, so the two
// may differ: the run could rise to 2.9, and the next start from 2.8999999. So the
// result is kept on the side of after that part is of total, and is after itself
// once part is the total. That moves it by no more than the rounding error of after.
func between[T kernel.Number](before, after, part, total T) T {
	sum := before + part
	if !isFloat[T]() {
		return sum
	}
	sum = choose(part <= total, choose(sum > after, after, sum), sum)
	return choose(part >= total, choose(sum < after, after, sum), sum)
}

func isFloat[T kernel.Number]() bool { return T(1)/2 != 0 }

// choose takes one instruction on a GPU, where && and || would branch.
func choose[T kernel.Number](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

// Package scan computes prefix sums on a device.
//
// Integer sums wrap. Float sums are grouped in a fixed tree, so they may round
// differently from a loop's, but have the same bits on every device.
package scan

//go:generate go tool braid gen

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// Inclusive returns an op that sets dst[i] to src[0] + … + src[i].
//
// The arrays must have as many elements as each other and no gaps; they are taken
// in row-major order. They may be the same, but must not otherwise overlap. The op
// needs temporary memory for a seventh of the elements.
func Inclusive[T kernel.Number](dst, src *braid.Array[T]) braid.Op {
	return prefixSums(dst, src, true).Named("scan.Inclusive")
}

// Exclusive is like [Inclusive], but leaves out src[i], so dst[0] is 0.
func Exclusive[T kernel.Number](dst, src *braid.Array[T]) braid.Op {
	return prefixSums(dst, src, false).Named("scan.Exclusive")
}

// run is how many neighbouring elements one index adds up. Longer runs put a GPU's
// neighbouring threads further apart in memory, and shorter ones need more levels.
const run = 8

// prefixSums totals each run but the last, scans the totals in the same way, and
// then scans each run from the total before it.
func prefixSums[T kernel.Number](dst, src *braid.Array[T], inclusive bool) braid.Op {
	n := src.Len()
	if dst.Len() != n {
		unusable := scanRunsOp(braid.Span(0, 0), dst, src, src, inclusive) // a nil or broken array says so itself
		return braid.Seq(unusable, braid.Fail(fmt.Errorf("%w: dst has %d elements and src has %d", braid.ErrInvalid, dst.Len(), n)))
	}
	runs := (n + run - 1) / run
	totals := braid.Temp[T](max(runs-1, 0))
	var accumulate braid.Op
	if totals.Len() > 1 {
		accumulate = prefixSums(totals, totals, true)
	}
	return braid.Seq(totalRunsOp(totals.Range(), totals, src), accumulate, scanRunsOp(braid.Span(0, runs), dst, src, totals, inclusive))
}

//braid:kernel
func totalRuns[T kernel.Number](i kernel.Index, totals, src []T) {
	var sum T
	for _, v := range src[i*run : i*run+run] {
		sum += v
	}
	totals[i] = sum
}

//braid:kernel
func scanRuns[T kernel.Number](i kernel.Index, dst, src, totals []T, inclusive bool) {
	var before T
	if i > 0 {
		before = totals[i-1]
	}
	first := i * run
	if first+run > len(src) {
		scanRun(dst[first:], src[first:], before, inclusive)
		return
	}
	// Loading a whole run before storing any of it lets a GPU use vectors, even in place.
	whole := [run]T(src[first:])
	scanRun(dst[first:first+run], whole[:], before, inclusive)
}

func scanRun[T kernel.Number](dst, src []T, before T, inclusive bool) {
	var sum T
	for i, v := range src {
		upTo := sum
		if sum += v; inclusive {
			upTo = sum
		}
		dst[i] = before + upTo
	}
}

package scan

// This file defines the tree in which values are added, and has the kernels that go through it level by level.
//
// The values are cut into runs, and the last is padded with zeros. The totals of the runs are scanned
// in the same way, which gives the sum at the end of each run. With runs of 4, and not 16:
//
//	values    1  2  3  4 |  5  6  7  8 |  9  0  0  0
//	totals            10 |          26 |           9
//	ends              10 |          36 |          45
//	sums      1  3  6 10 | 15 21 28 36 | 45

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// runLength is how many neighbouring values are added one after another.
const runLength = 16

// last is the position of the last value in a run.
const last = runLength - 1

// byRuns scans arrays without gaps that are the same or do not overlap, with two kernels for each level of the tree.
func byRuns[T summand](dst, src *braid.Array[T], count library.Count, inclusive bool) braid.Op {
	runs := braid.Span(0, library.CeilDiv(src.Len(), runLength))
	if runs.Len() <= 1 {
		return scanRunsOp(runs, dst, src, library.Scratch[T](0), count.Array, inclusive)
	}
	ends := library.Scratch[T](runs.Len())
	return braid.Seq(
		totalRunsOp(runs, ends, src, count.Array),
		byRuns(ends, ends, library.All(), true),
		scanRunsOp(runs, dst, src, ends, count.Array, inclusive),
	)
}

//braid:kernel
func totalRuns[T summand](i kernel.Index, totals, src []T, count []int) {
	totals[i] = totalOf(runOf(src, i, count))
}

//braid:kernel
func scanRuns[T summand](i kernel.Index, dst, src, ends []T, count []int, inclusive bool) {
	values := runOf(src, i, count)
	total := totalOf(values)
	scanRun(runOf(dst, i, count), values, total, boundsOf(ends, i, total), inclusive)
}

// runOf returns those values of run i that count.
func runOf[T summand](array []T, i int, count []int) []T {
	n := library.Length(len(array), count)
	return array[min(i*runLength, n):min((i+1)*runLength, n)]
}

func totalOf[T summand](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

// A bounds is the sums at the two ends of a run.
type bounds[T summand] struct{ before, after T }

// boundsOf returns the bounds of run i, which has some total. If there are no ends, it is the only run.
func boundsOf[T summand](ends []T, i int, total T) bounds[T] {
	if i >= len(ends) {
		return bounds[T]{0, total}
	}
	b := bounds[T]{after: ends[i]}
	if i > 0 {
		b.before = ends[i-1]
	}
	return b
}

// scanRun sets sums to those of a run's values, which may be the same slice.
func scanRun[T summand](sums, values []T, total T, b bounds[T], inclusive bool) {
	var part T // the sum within the run
	previous := b.before
	for j, v := range values {
		part += v
		sum := choose(j == last, b.after, b.sumAt(part, total))
		sums[j] = choose(inclusive, sum, previous)
		previous = sum
	}
}

// sumAt returns before + part, for a run that has some total.
//
// With floats, after was rounded by another route than before + total, so the two
// may differ: the run could rise to 2.9, and the next start from 2.8999999. So the
// result is kept on the side of after that part is of total, and is after itself
// once part is the total. That moves it by no more than the rounding error of after.
func (b bounds[T]) sumAt(part, total T) T {
	sum := b.before + part
	if !isFloat[T]() {
		return sum
	}
	sum = choose(sum > b.after, choose(part <= total, b.after, sum), sum)
	return choose(sum < b.after, choose(part >= total, b.after, sum), sum)
}

func isFloat[T summand]() bool { return T(1)/2 != 0 }

// choose takes one instruction on a GPU, where && and || would branch.
func choose[T summand](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

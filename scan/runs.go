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

// A run is runLength neighbouring values.
type run[T summand] = [runLength]T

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
	values := runAt(src, i*runLength, library.Length(len(src), count))
	totals[i] = totalOf(&values)
}

//braid:kernel
func scanRuns[T summand](i kernel.Index, dst, src, ends []T, count []int, inclusive bool) {
	first, n := i*runLength, library.Length(min(len(dst), len(src)), count)
	if first >= n {
		return
	}
	values := runAt(src, first, n)
	accumulate(&values)
	scanRun(&values, boundsOf(ends, i, values[last]), inclusive)
	if first+runLength <= n {
		*(*run[T])(dst[first:]) = values
		return
	}
	for j, v := range &values {
		if first+j < n {
			dst[first+j] = v
		}
	}
}

// runAt returns the run that starts at an element, where only the first n of src count.
func runAt[T summand](src []T, first, n int) (values run[T]) {
	if first+runLength <= n {
		return run[T](src[first:])
	}
	for j := range values {
		if first+j < n {
			values[j] = src[first+j]
		}
	}
	return values
}

func totalOf[T summand](values *run[T]) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

// accumulate replaces values with their parts, which are their sums within the run. The last part is the total.
func accumulate[T summand](values *run[T]) {
	var part T
	for j, v := range values {
		part += v
		values[j] = part
	}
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

// scanRun replaces the parts of a run with its sums.
func scanRun[T summand](parts *run[T], b bounds[T], inclusive bool) {
	total, previous := parts[last], b.before
	for j, part := range parts {
		sum := choose(j == last, b.after, b.sumAt(part, total))
		parts[j] = choose(inclusive, sum, previous)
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
	overshoots := choose(part <= total, sum > b.after, false)
	fallsShort := choose(part >= total, sum < b.after, false)
	return choose(choose(overshoots, true, fallsShort), b.after, sum)
}

func isFloat[T summand]() bool { return T(1)/2 != 0 }

// choose takes one instruction on a GPU, where && and || would branch.
func choose[T summand | bool](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

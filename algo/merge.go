package algo

// This file sorts short rows. In each pass every key works out its own place, so the keys need not cooperate.
//
// The first pass sorts runs of a few keys: each counts those that go before it. A later pass merges pairs of
// runs: each key searches the other run of its pair, and adds its place there to that in its own.
//
//	before    2 5 7 | 1 5 6          the 7 is number 2 of its run, and 3 keys of the other go before it
//	after     1 2 5   5 6 7          so it is number 5

import (
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// firstRun is the length of the runs of the first pass.
const firstRun = 16

// byMerging returns the op that sorts rows of n keys in n log² n steps.
func (s sorter[K, P]) byMerging() braid.Op {
	merges := bits.Len(uint(library.CeilDiv(s.cols, firstRun) - 1))
	return s.inPasses(1+merges, func(number int, dst, src records[K, P]) braid.Op {
		if number == 0 {
			return sortRunsOp(s.counted(), dst.keys, src.keys, dst.payloads, src.payloads, s.order, s.count.Array)
		}
		return mergeRunsOp(s.counted(), dst.keys, src.keys, dst.payloads, src.payloads, s.order, s.count.Array, firstRun<<(number-1))
	})
}

//braid:kernel
func sortRuns[K, P word](row, j kernel.Index, dst, src kernel.Mat[K], dstPayloads, srcPayloads kernel.Mat[P], o order[K], count []int) {
	keys := src.Row(row)
	rank := o.rank(keys[j])
	first := j &^ (firstRun - 1)
	place := first
	for i := first; i < min(first+firstRun, library.Length(len(keys), count)); i++ {
		if goesBefore(o.rank(keys[i]), rank, i < j) {
			place++
		}
	}
	dst.Set(row, place, keys[j])
	if srcPayloads.Rows() > 0 {
		dstPayloads.Set(row, place, srcPayloads.At(row, j))
	}
}

// mergeRuns takes runs whose length is a power of two.
//
//braid:kernel
func mergeRuns[K, P word](row, j kernel.Index, dst, src kernel.Mat[K], dstPayloads, srcPayloads kernel.Mat[P], o order[K], count []int, length int) {
	keys := src.Row(row)
	rank := o.rank(keys[j])
	own := j &^ (length - 1)
	other := own ^ length
	low, high := other, min(other+length, library.Length(len(keys), count))
	for low < high {
		middle := (low + high) >> 1
		if goesBefore(o.rank(keys[middle]), rank, other < own) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	place := min(own, other) + (j - own) + (low - other)
	dst.Set(row, place, keys[j])
	if srcPayloads.Rows() > 0 {
		dstPayloads.Set(row, place, srcPayloads.At(row, j))
	}
}

// goesBefore reports whether a key of some rank goes before one of another, given whether it is before that now.
func goesBefore[K word](rank, other K, isBefore bool) bool {
	if isBefore {
		return rank <= other
	}
	return rank < other
}

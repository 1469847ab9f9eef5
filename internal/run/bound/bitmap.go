package bound

// This file has sets of offsets, with a bit for each.

import (
	"iter"
	"math/bits"
)

// A bitmap has offset i if bit i%64 of word i/64 is set.
type bitmap []uint64

const wordBits = 64

func newBitmap(length int) bitmap { return make(bitmap, (length+wordBits-1)/wordBits) }

// set adds the offsets from start up to end.
func (b bitmap) set(start, end int) {
	for start < end {
		first := start % wordBits
		length := min(end-start, wordBits-first)
		b[start/wordBits] |= ^uint64(0) >> (wordBits - length) << first
		start += length
	}
}

func (b bitmap) count() (offsets int) {
	for _, word := range b {
		offsets += bits.OnesCount64(word)
	}
	return offsets
}

// next returns the first offset from start on that is in the set, or that is not. It returns end if none comes before that.
func (b bitmap) next(start, end int, inSet bool) int {
	for start < end {
		word := b[start/wordBits]
		if !inSet {
			word = ^word
		}
		if rest := word >> (start % wordBits); rest != 0 {
			return min(start+bits.TrailingZeros64(rest), end)
		}
		start += wordBits - start%wordBits
	}
	return end
}

// runs yields the start and end of each stretch of offsets that the set has between two others.
func (b bitmap) runs(start, end int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := b.next(start, end, true); from < end; {
			to := b.next(from, end, false)
			if !yield(from, to) {
				return
			}
			from = b.next(to, end, true)
		}
	}
}

package cpu

// This file divides the pieces of a job among the goroutines that work on it.
//
// Each goroutine has a share, which is a range of consecutive pieces, and takes them from the
// front. That touches only its own cache line. Once its share is empty, it steals the back half of
// another, and that becomes its share. Here the second of three goroutines has run out:
//
//	at first    0 1 2 3 4 | 5 6 7 8 9 | 10 11 12 13 14
//	later           2 3 4 |           |    11 12 13 14
//	stolen          2 3 4 |     13 14 |    11 12
//
// So where the work is even, a goroutine gets the same pieces in each launch of a loop, and finds
// their data in its core's cache. A share whose goroutine never comes is stolen bit by bit.

import "sync/atomic"

// cacheLineBytes is how far apart two variables must be for cores to write them without
// slowing each other. Some processors have lines of this size, and others fetch theirs in pairs.
const cacheLineBytes = 128

// A share is the pieces that one goroutine has yet to start.
//
// Its fields are accessed atomically, except by [shares.divide]. Plain stores let
// a core fetch the lines of all the shares at once, and atomic ones would take turns.
type share struct {
	pieces  uint64 // see packRange
	claimed uint32 // 1 once a goroutine has made the share its own
	_       [cacheLineBytes - 12]byte
}

// packRange makes one word of the pieces from ≤ number < to, so that both ends change together.
func packRange(from, to int) uint64 { return uint64(to)<<32 | uint64(from) }

func unpackRange(word uint64) (from, to int) { return int(uint32(word)), int(word >> 32) }

// claim makes the share the caller's own, and reports whether it was nobody's.
func (s *share) claim() bool { return atomic.CompareAndSwapUint32(&s.claimed, 0, 1) }

func (s *share) isClaimed() bool { return atomic.LoadUint32(&s.claimed) != 0 }

// takeFirst removes the first piece, unless the share is empty.
func (s *share) takeFirst() (number int, ok bool) {
	for {
		word := atomic.LoadUint64(&s.pieces)
		from, to := unpackRange(word)
		if from == to {
			return 0, false
		}
		if atomic.CompareAndSwapUint64(&s.pieces, word, packRange(from+1, to)) {
			return from, true
		}
	}
}

// takeBackHalf removes the later half of the pieces, rounded up, unless the share is empty.
func (s *share) takeBackHalf() (from, to int, ok bool) {
	for {
		word := atomic.LoadUint64(&s.pieces)
		first, end := unpackRange(word)
		if first == end {
			return 0, 0, false
		}
		middle := first + (end-first)/2
		if atomic.CompareAndSwapUint64(&s.pieces, word, packRange(first, middle)) {
			return middle, end, true
		}
	}
}

// shares has a share for each goroutine that may work on a job.
type shares []share

// divide gives the shares equal parts of so many pieces, and leaves them
// unclaimed. No other goroutine may be using them.
func (all shares) divide(pieces int) {
	each := pieces / len(all)
	longer := pieces % len(all) // how many have one piece more
	from := 0
	for i := range all {
		to := from + each
		if i < longer {
			to++
		}
		all[i].pieces = packRange(from, to)
		all[i].claimed = 0
		from = to
	}
}

// claim makes a share the caller's own: the preferred one if it
// can, and otherwise any but the first, which is the queue's.
func (all shares) claim(preferred int) (own int, ok bool) {
	if preferred < len(all) && all[preferred].claim() {
		return preferred, true
	}
	for i := len(all) - 1; i > 0; i-- {
		if !all[i].isClaimed() && all[i].claim() {
			return i, true
		}
	}
	return 0, false
}

// steal moves pieces of another share to the caller's own, which must be
// empty, and takes the first of them. It fails if all shares are empty.
func (all shares) steal(own int) (number int, ok bool) {
	victim := own
	for range len(all) - 1 {
		victim++
		if victim == len(all) {
			victim = 0
		}
		if from, to, ok := all[victim].takeBackHalf(); ok {
			atomic.StoreUint64(&all[own].pieces, packRange(from+1, to))
			return from, true
		}
	}
	return 0, false
}

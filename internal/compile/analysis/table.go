package analysis

// This file bounds what is loaded from a table. With
//
//	var step = [4]int{-1, 0, 0, 1}
//
// step[k] lies in [−1, 1], so the check of x[i+step[k]] can be proved, and the sum computed in 32 bits.

import "github.com/braid-gpu/braid/internal/compile/ir"

// maxScannedScalars bounds how much of a table is looked at for one load, since proofs are made on the way to a launch.
const maxScannedScalars = 256

// loadedFrom returns an interval for an integer of type t that is loaded from a table, at an offset in some interval.
// It counts every aligned scalar there, whichever field of the table's elements that belongs to.
func loadedFrom(table *ir.Param, t ir.Type, offsets interval) interval {
	if offsets.isEmpty() {
		return nothing
	}
	size := int64(t.Size())
	offsets = offsets.intersect(interval{0, int64(table.Bytes) - size}) // a check has excluded the others
	if offsets.isEmpty() {
		return nothing
	}
	if (offsets.hi-offsets.lo)/size >= maxScannedScalars {
		return anyOf(t)
	}
	loaded := nothing
	for offset := offsets.lo / size * size; offset <= offsets.hi; offset += size {
		loaded = loaded.union(exactly(int64(table.At(t, int(offset)))))
	}
	return loaded
}

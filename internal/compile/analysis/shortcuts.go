package analysis

// This file finds, once for a kernel, what lets most of its launches do without their zones, or share them.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// FillsRange reports whether the footprint of an array with some pattern is always the kernel's range:
// each index uses only its own element, and is sure to store to it, or to load from it if nothing is stored.
func FillsRange(k *ir.Kernel, param int, pattern Pattern, access ir.Access) bool {
	strongest := ir.Load
	if access&ir.Writes != 0 {
		strongest = ir.Store
	}
	return pattern&Element != 0 && alwaysRuns(k, func(v *ir.Value) bool { return v.Op == strongest && v.Param == param })
}

// PlainUse reports whether a kernel stores to an array without an atomic, and whether it keeps its indices
// apart there: each index of the kernel is the same index of the array in every Load and Store, as in f.At(q, y, x).
func PlainUse(k *ir.Kernel, param int) (stores, keepsApart bool) {
	var accesses []*ir.Value
	for v := range k.Instrs() {
		if accessesArray(k, v) && v.Param == param && v.Op != ir.Atomic {
			accesses = append(accesses, v)
			stores = stores || v.Op == ir.Store
		}
	}
	var isFollowed [ir.MaxRank]bool
	for position := range k.Params[param].Rank {
		for dim := range k.Rank {
			strays := func(v *ir.Value) bool { return v.Args[position].Op != ir.Index || v.Args[position].Imm != uint64(dim) }
			isFollowed[dim] = isFollowed[dim] || !slices.ContainsFunc(accesses, strays)
		}
	}
	return stores, !slices.Contains(isFollowed[:k.Rank], false)
}

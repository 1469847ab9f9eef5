package analysis

// This file says what a kernel may do to each of its parameters.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Accesses returns the access to each parameter. A reduction always writes its
// target and never reads it. Any atomic operation counts as both a read and a write.
func Accesses(k *ir.Kernel) []ir.Access {
	accesses := make([]ir.Access, len(k.Params))
	for param, p := range k.Params {
		if p.Role == ir.Reduction {
			accesses[param] = ir.Writes
		}
	}
	for v := range k.Instrs() {
		if v.Op.ReadsParam() {
			accesses[v.Param] |= ir.Reads
		}
		if v.Op.WritesParam() {
			accesses[v.Param] |= ir.Writes
		}
	}
	return accesses
}

// Constant reports, for each parameter, whether its memory stays the same while the kernel runs.
func Constant(k *ir.Kernel) []bool {
	isConstant := slices.Repeat([]bool{true}, len(k.Params))
	if k.HasSequentialAtomics() { // so another launch may hand it new data
		for param, p := range k.Params {
			isConstant[param] = !p.Role.IsContended()
		}
	}
	for written, access := range Accesses(k) {
		if access&ir.Writes == 0 {
			continue
		}
		for param := range isConstant {
			if k.MayAlias(written, param) {
				isConstant[param] = false
			}
		}
	}
	return isConstant
}

// AccessByIndex returns what a kernel does to an array at its own indices, and what
// at any others. Unlike Accesses, it counts an atomic load as only a read.
func AccessByIndex(k *ir.Kernel, param int) (own, stray ir.Access) {
	for v := range k.Instrs() {
		if !accessesArray(k, v) || v.Param != param {
			continue
		}
		if startsWithOwnIndices(k, v) {
			own |= accessOf(v)
		} else {
			stray |= accessOf(v)
		}
	}
	return own, stray
}

// accessOf returns what a Load, Store or Atomic does to memory.
func accessOf(v *ir.Value) ir.Access {
	switch {
	case v.Op == ir.Store:
		return ir.Writes
	case v.Op == ir.Load, v.Op == ir.Atomic && v.Text == "load":
		return ir.Reads
	}
	return ir.Reads | ir.Writes
}

// accessesArray reports whether v is a Load, Store or Atomic of a parameter that is an array.
func accessesArray(k *ir.Kernel, v *ir.Value) bool {
	isAccess := v.Op.ReadsParam() || v.Op.WritesParam()
	return isAccess && k.Params[v.Param].Role == ir.Array
}

// startsWithOwnIndices reports whether the first indices by which v locates an element are
// the kernel's, in order. In a kernel over (i, j) that holds of x[i][j] and x[i][j][c], and not of x[i].
func startsWithOwnIndices(k *ir.Kernel, v *ir.Value) bool {
	if k.Params[v.Param].Rank < k.Rank {
		return false
	}
	for dim, index := range v.Args[:k.Rank] {
		if index.Op != ir.Index || index.Imm != uint64(dim) {
			return false
		}
	}
	return true
}

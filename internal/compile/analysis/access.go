// Package analysis answers questions about a kernel: what it accesses, where its loops are, and which of its checks can fail.
package analysis

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Accesses returns the access to each parameter. A reduction always writes its
// target and never reads it.
func Accesses(k *ir.Kernel) []ir.Access {
	accesses := make([]ir.Access, len(k.Params))
	for i, p := range k.Params {
		if p.Role == ir.Reduction {
			accesses[i] = ir.Writes
		}
	}
	for v := range k.Instrs() {
		switch v.Op {
		case ir.Load:
			accesses[v.Param] |= ir.Reads
		case ir.Store, ir.Clear:
			accesses[v.Param] |= ir.Writes
		case ir.Atomic:
			accesses[v.Param] |= ir.Reads | ir.Writes
		}
	}
	return accesses
}

// Constant reports, for each parameter, whether its memory stays the same while the kernel runs.
func Constant(k *ir.Kernel) []bool {
	constant := slices.Repeat([]bool{true}, len(k.Params))
	for p, access := range Accesses(k) {
		for q := 0; q < len(constant) && access&ir.Writes != 0; q++ {
			constant[q] = constant[q] && !k.MayAlias(p, q)
		}
	}
	return constant
}

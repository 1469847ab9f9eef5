// Package passes rewrites kernels.
package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// Tidy returns k simplified and with its locals in registers, or an error if it is not valid.
func Tidy(k *ir.Kernel) (*ir.Kernel, error) {
	k = Promote(Simplify(k))
	return k, k.Verify()
}

// Simplify returns a simplified copy of k.
func Simplify(k *ir.Kernel) *ir.Kernel { return simplified(k.Clone()) }

// simplified simplifies k in place and returns it.
func simplified(k *ir.Kernel) *ir.Kernel {
	simplify(k)
	return k
}

package analysis

// This file says how a kernel uses atomic operations.

import "github.com/braid-gpu/braid/internal/compile/ir"

// UsedAtomics returns the atomic operations whose old value is an argument of some instruction.
func UsedAtomics(k *ir.Kernel) map[*ir.Value]bool {
	used := map[*ir.Value]bool{}
	for v := range k.Instrs() {
		for _, arg := range v.Args {
			if arg.Op == ir.Atomic {
				used[arg] = true
			}
		}
	}
	return used
}

// AccessesAtomically reports whether any access to a parameter is atomic.
func AccessesAtomically(k *ir.Kernel, param int) bool {
	for v := range k.Instrs() {
		if v.Op == ir.Atomic && v.Param == param {
			return true
		}
	}
	return false
}

// OnlyAdds reports whether a parameter is an array of integers of 32 or 64 bits
// to which the kernel adds atomically, and with which it does nothing else.
func OnlyAdds(k *ir.Kernel, param int) bool {
	p := k.Params[param]
	if p.Role != ir.Array || !p.Type.IsInt() || p.Size() < ir.I32.Size() {
		return false
	}
	adds := false
	for v := range k.Instrs() {
		if !v.Op.HasLocation() || v.Param != param {
			continue
		}
		if v.Op != ir.Atomic || v.Text != "add" {
			return false
		}
		adds = true
	}
	return adds
}

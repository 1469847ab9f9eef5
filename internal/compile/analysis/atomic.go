package analysis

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

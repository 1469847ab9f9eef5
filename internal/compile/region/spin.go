package region

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Spins returns the atomic operations with which a thread may be waiting for another: those whose result
// is used, in a loop that has no count. It errs towards more, and includes the retries of lock-free code.
func (t *Tree) Spins() map[*ir.Value]bool {
	used := analysis.UsedAtomics(t.Kernel)
	if len(used) == 0 {
		return nil
	}
	spins := map[*ir.Value]bool{}
	for node := range t.Body.Nodes() {
		loop, isUncounted := node.(*Loop)
		if !isUncounted {
			continue
		}
		for inner := range loop.Body.Nodes() {
			code, isCode := inner.(*Code)
			if !isCode {
				continue
			}
			for _, v := range code.Instrs {
				if used[v] {
					spins[v] = true
				}
			}
		}
	}
	return spins
}

package analysis

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/target"
)

// callWeight stands for the instructions of a library function, which is inlined at each call.
var callWeight = target.ScalarPasses().CallCost

// Weight estimates the size of a kernel's machine code, in instructions.
func Weight(k *ir.Kernel) int { return k.Values + callWeight*k.Count(ir.Call) }

// Weight estimates the size of the machine code for one pass of the loop, in instructions.
func (l Loop) Weight() int {
	weight := 0
	for _, b := range l.Blocks {
		for _, v := range b.Instrs {
			weight++
			if v.Op == ir.Call {
				weight += callWeight
			}
		}
	}
	return weight
}

// Package emulate runs a kernel's IR on the CPU, in place of its Go function.
//
// The CPU normally calls the function, while the IR says what that reads and writes.
// The two agree only if the function's source is what was compiled. Where a program
// cannot confirm that, it runs the IR alone: slowly, but with the results of a GPU.
package emulate

import (
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// Code returns the code of a kernel that calls none of its Go functions.
func Code(k *ir.Kernel) *plan.Code {
	var combiners []func(total, part []byte)
	for _, p := range k.Params {
		if p.Combiner != nil {
			combiners = append(combiners, func(total, part []byte) { combine(p, total, fieldsOf(p, part)) })
		}
	}
	return plan.NewCode(k, func(c *plan.Chunk) { runChunk(k, c) }, combiners...)
}

// runChunk does the work of a chunk. A fault is a panic, as it is in Go.
func runChunk(k *ir.Kernel, c *plan.Chunk) {
	w := newWorld(k, c)
	args := w.args()
	if k.Threaded {
		c.Threads(w.clearShared, func(h simt.Handle) {
			runAt(c, interp.New(k, args, w.seenBy(h.Thread())))
		})
		return
	}
	machine := interp.New(k, args, w)
	if k.Rank == 0 {
		runAt(c, machine)
		return
	}
	last := k.Rank - 1
	for c.Next() { // a row at a time
		for ; c.Index[last] < c.End; c.Index[last]++ {
			runAt(c, machine)
		}
	}
}

// runAt runs a machine for the index or the thread that a chunk is at.
func runAt(c *plan.Chunk, machine *interp.Machine) {
	failure := machine.Run(c.Index)
	if failure == nil {
		return
	}
	fault := c.Launch.Code.Fault(failure.Instr, failure.Reason)
	fault.Index = c.Position()
	panic(fault)
}

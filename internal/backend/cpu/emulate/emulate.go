// Package emulate runs a kernel's IR on the CPU, in place of its Go function.
//
// The CPU normally calls the function, while the IR says what that reads and writes.
// The two agree only if the function's source is what was compiled. Where a program
// cannot confirm that, and no row loop can run, it interprets the IR: slowly, but with the results of a GPU.
package emulate

import (
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Code returns the code of a kernel that calls none of its Go functions.
func Code(k *ir.Kernel) *plan.Code {
	var combiners []func(total, part []byte)
	for _, p := range k.Passed() {
		if p.Combiner != nil {
			combiners = append(combiners, func(total, part []byte) { combine(k, &p, total, part) })
		}
	}
	return plan.NewCode(k, runChunk, combiners...)
}

// combine adds a chunk's part of one of a kernel's reductions to the total of those before it.
func combine(k *ir.Kernel, p *ir.Param, total, part []byte) {
	combined := interp.NewTotal(p)
	panicIfFault(k, combined.AddEncoded(total))
	panicIfFault(k, combined.AddEncoded(part))
	combined.Encode(total)
}

// panicIfFault takes what a combiner of a kernel has returned.
func panicIfFault(k *ir.Kernel, fault *interp.Fault) {
	if fault != nil {
		panic(&errs.Fault{Kernel: k.Name, File: fault.Instr.Pos.File, Line: fault.Instr.Pos.Line, Reason: fault.Reason})
	}
}

// runChunk does the work of a chunk. A fault is a panic, as it is in Go.
func runChunk(c *plan.Chunk) {
	k := c.Launch.Code.IR
	w := newWorld(k, c)
	defer w.yieldTotals()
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

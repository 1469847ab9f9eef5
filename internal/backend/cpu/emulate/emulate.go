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
	return plan.NewCode(k, Variants{Single: k}.Run, combiners...)
}

// Variants are the forms of a launch's kernel to run.
type Variants struct {
	Single *ir.Kernel // does one index or thread
	Jammed *ir.Kernel // does Lanes neighbouring indices at once; may be nil
	Lanes  int
}

// Run does the work of a chunk. A fault is a panic, as it is in Go.
func (v Variants) Run(c *plan.Chunk) {
	k := v.Single
	w := newWorld(k, c)
	args := w.args()
	if k.Threaded {
		c.Threads(w.clearShared, func(h simt.Handle) { step(interp.New(k, args, w.of(h.Thread())), c) })
		return
	}
	single := interp.New(k, args, w)
	if k.Rank == 0 {
		step(single, c)
		return
	}
	var jammed *interp.Machine
	if v.Jammed != nil {
		jammed = interp.New(v.Jammed, args, w)
	}
	for c.Next() {
		index := &c.Index[k.Rank-1]
		for ; jammed != nil && c.End-*index >= v.Lanes; *index += v.Lanes {
			step(jammed, c)
		}
		for ; *index < c.End; *index++ {
			step(single, c)
		}
	}
}

// step runs a machine at the chunk's position.
func step(m *interp.Machine, c *plan.Chunk) {
	failure := m.Run(c.Index)
	if failure == nil {
		return
	}
	fault := c.Launch.Code.Fault(failure.Instr, failure.Reason)
	fault.Index = c.Position()
	if rank := c.Launch.Code.IR.Rank; rank > 0 {
		fault.Index[rank-1] += int(failure.Instr.Imm) // the lane
	}
	if c.Launch.Parts != nil {
		c.Part = failure.Instr.Pos.Part
	}
	panic(fault)
}

package frontend

// This file decides which local variables are accumulators.
//
// A reduction in a local variable says that the order of its values is free. The IR keeps
// that for later passes, by a parameter whose role is Accumulator:
//
//	var sum kernel.Sum[float32]        clear sum
//	for _, v := range row {
//		sum.Add(v)                     reduce sum v
//	}
//	y[i] = sum.Value()                 total sum 0
//
// An accumulator has no bytes to load or store. So every such variable starts as one, and
// becomes ordinary local memory if the kernel turns out to use it in another way, as by copying it.

import (
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// declareLocal returns the place of a variable that holds plain data.
func (f *frame) declareLocal(name string, t types.Type) *place {
	p := f.declareMemoryOrAccumulator(name, t)
	p.pos = f.userPos()
	return p
}

func (f *frame) declareMemoryOrAccumulator(name string, t types.Type) *place {
	memory := aggregate(ir.Param{Name: name, Role: ir.Local}, t)
	_, inKernel := f.entry.(*kernelEntry)
	if !inKernel || !gotype.IsReduction(t) {
		return f.declareParam(memory)
	}
	accumulator, err := f.accumulatorParam(name, t)
	if err != nil || accumulator.Combiner != nil && !accumulator.Combiner.IsFunction() {
		return f.declareParam(memory) // whose methods are inlined, and may do what any helper does
	}
	p := f.declareParam(accumulator)
	p.ordinary = memory
	return p
}

// accumulatorParam describes a reduction of type t, or says why its methods do not allow that.
func (f *frame) accumulatorParam(name string, t types.Type) (p ir.Param, err error) {
	defer recoverDiagnostic(&err)
	position := f.pos
	defer func() { f.pos = position }()
	return f.reductionParam(name, ir.Accumulator, t), nil
}

// requireMemory makes ordinary memory of a place that is an accumulator. What has been
// lowered so far may have used it as that, so the lowering needs another attempt.
func (f *frame) requireMemory(p *place) {
	if f.paramOf(p).Role == ir.Accumulator {
		f.Params()[p.param] = p.ordinary
		f.incomplete = true
	}
}

// emptyAccumulator lowers *r = v, if that stores the zero value of a reduction in an accumulator. It reports whether it did.
func (f *frame) emptyAccumulator(r *ref, t types.Type, v value) bool {
	if !gotype.IsReduction(t) || !f.leadsOnlyTo(r, ir.Accumulator) || !f.isZeroValue(v) {
		return false
	}
	f.dispatchEffect(r, func(p *place) { f.Emit(ir.Value{Op: ir.Clear, Param: p.param}) })
	return true
}

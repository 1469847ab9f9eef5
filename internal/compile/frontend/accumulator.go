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
	"go/token"
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// declareLocal returns the place of a variable that holds plain data.
func (f *frame) declareLocal(name string, t types.Type) *place {
	memory := aggregate(ir.Param{Name: name, Role: ir.Local}, t)
	var p *place
	if accumulator, ok := f.asAccumulator(name, t); ok {
		p = f.declareParam(accumulator)
		p.ordinary = memory
	} else {
		p = f.declareParam(memory)
	}
	p.pos = f.userPos()
	return p
}

// asAccumulator describes a variable of type t as an accumulator, if it can be one. A reduction whose
// Combine is no pure function cannot. Its methods are then inlined, and may do what any helper does.
func (f *frame) asAccumulator(name string, t types.Type) (p ir.Param, ok bool) {
	if _, inKernel := f.entry.(*kernelEntry); !inKernel || !gotype.IsReduction(t) {
		return ir.Param{}, false
	}
	var refusal error // which leaves ok false
	defer recoverDiagnostic(&refusal)
	defer func(pos token.Pos) { f.pos = pos }(f.pos)
	p = f.reductionParam(name, ir.Accumulator, t)
	return p, p.Combiner == nil || p.Combiner.IsFunction()
}

// requireMemory makes ordinary memory of a place that is an accumulator. What has been
// lowered so far may have used it as that, so the lowering needs another attempt.
func (f *frame) requireMemory(p *place) {
	if f.paramOf(p).Role == ir.Accumulator {
		f.Params()[p.param] = p.ordinary
		f.incomplete = true
	}
}

// emptiesAccumulator reports whether *r = v stores the zero value of a reduction, of type t, in an accumulator.
func (f *frame) emptiesAccumulator(r *ref, t types.Type, v value) bool {
	return gotype.IsReduction(t) && f.leadsOnlyTo(r, ir.Accumulator) && f.isZeroValue(v)
}

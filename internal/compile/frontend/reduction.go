package frontend

// This file lowers the methods of reductions.

import (
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// reductionIntrinsic is [frame.intrinsic] for a method of the reduction, of type t, that r points to.
func (f *frame) reductionIntrinsic(name string, r *ref, t types.Type, args []value) (result value, ok bool) {
	if name != "Add" {
		return value{}, false
	}
	if f.isReductionParameter(r) {
		f.reduce(r, args[0])
		return value{}, true
	}
	// Any other reduction is an ordinary variable, for which the Go source is right.
	f.noteAdd(r, t)
	return value{}, false
}

// isReductionParameter reports whether r can only lead to reductions that are parameters of the kernel.
func (f *frame) isReductionParameter(r *ref) bool {
	return !slices.ContainsFunc(r.targets, func(p *place) bool { return f.paramOf(p).Role != ir.Reduction })
}

// reduce lowers r.Add(v) for a reduction that is a parameter of the kernel.
func (f *frame) reduce(r *ref, v value) {
	f.dispatchEffect(f.nonNil(r), func(p *place) {
		f.Emit(ir.Value{Op: ir.Reduce, Param: p.param, Args: v.words()})
	})
}

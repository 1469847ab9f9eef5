package blocking

// This file lets the prover use what a For promises: that its number runs from 0 up to its count.
//
// The prover knows nothing of what a kernel loads, so a source that plays a signal may seem to fault. Each
// load of the number is therefore clamped to its range, which changes no value, and which the prover can see:
//
//	u[at] += signal[*step]      becomes      u[at] += signal[min(max(*step, 0), last)]
//
// The access also stays within the signal if other work races with the loop to write the number.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// loadsOfPassNumber returns the IDs of the instructions with which a launch loads the whole of the loop's number, as an integer.
func (l *Loop) loadsOfPassNumber(launch *plan.Launch) (loads []int) {
	number := l.original.Number
	if number == nil {
		return nil
	}
	k := launch.Code.IR
	for v := range k.Instrs() {
		isOfArray := v.Op == ir.Load && k.Params[v.Param].Role == ir.Array
		if isOfArray && v.Type.IsInt() && v.Type.Size() == number.Elem && launch.Args[v.Param].View.SameElement(number) {
			loads = append(loads, v.ID)
		}
	}
	return loads
}

// withBoundedPassNumber returns a launch that does what another does, but clamps some loads of the loop's number.
// The last number is a further argument, so that loops of all lengths share the kernel.
func (l *Loop) withBoundedPassNumber(original *plan.Launch, loads []int) *plan.Launch {
	launch := *original
	launch.Args = append(slices.Clip(launch.Args), plan.Arg{Bits: uint64(l.original.Count - 1)})
	launch.Code = l.Code(fmt.Sprint("bounded ", original.Code.ID, loads), func() *plan.Code {
		return plan.NewCode(withClampedLoads(original.Code.IR, loads), nil)
	})
	return &launch
}

// withClampedLoads returns a kernel that is passed one more integer, and keeps some loads between 0 and that.
func withClampedLoads(original *ir.Kernel, loads []int) *ir.Kernel {
	k := original.Clone()
	lastParam := passMore(k, ir.Param{Name: "last pass", Role: ir.Scalar, Type: ir.I64})
	for _, b := range k.Blocks {
		var instrs []*ir.Value
		emit := func(v ir.Value) *ir.Value {
			instrs = append(instrs, &v)
			return &v
		}
		for _, v := range b.Instrs {
			if slices.Contains(loads, v.ID) {
				loaded := emit(*v)
				zero := emit(ir.Value{Op: ir.Const, Type: v.Type})
				natural := emit(ir.Value{Op: ir.Max, Type: v.Type, Args: []*ir.Value{loaded, zero}})
				passed := emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: lastParam})
				last := emit(ir.Value{Op: ir.Convert, Type: v.Type, Args: []*ir.Value{passed}})
				// The load's own value becomes the result, so that its users need no change.
				*v = ir.Value{Op: ir.Min, Type: v.Type, Args: []*ir.Value{natural, last}}
			}
			instrs = append(instrs, v)
		}
		b.Instrs = instrs
	}
	k.Number()
	return k
}

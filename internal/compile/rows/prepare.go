package rows

// This file replaces what a row loop has no way to say, or would say slowly:
//
//	fma x y z, where the user wrote x*y + z      add (mul x y) z, as the user's function rounds
//	reduce, with the user's Combine              that method, between loads and stores of the totals
//	math.Max, math.Min, fast.Sqrt, fast.Rcp      their few instructions, which vectors have too
//	a jump to a block that only returns          a return, so that an early one leaves no branch open

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// totalBytes is the room for each field of a reduction.
const totalBytes = 8

// prepare returns a kernel without those, and the places of its parameters.
func prepare(k *ir.Kernel) (*ir.Kernel, *memory) {
	k = k.Clone()
	mem := &memory{places: map[string]place{}}
	for i, p := range k.Params {
		at := place{inArgument, i}
		switch {
		case p.Role == ir.Shared:
			at = place{inScratch, mem.reserve(p.Bytes)}
		case p.Role == ir.Local:
			at.kind = onStack
		case p.Role == ir.Reduction && p.Combiner != nil:
			at.kind = inTotals
		}
		k.Params[i] = mem.add(p, at)
	}
	mem.zeroAllSoFar()

	k = passes.LoadingForRows().Run(k)
	params := slices.Clone(k.Params)
	for i, p := range params {
		if p.Combiner != nil {
			params[i] = ir.Param{Name: p.Name, Role: ir.Array, Bytes: totalBytes * len(p.Fields)}
		}
	}
	// The only error would be that of a limit, and no more memory is used than before.
	combined, _ := passes.Translate(k, params, func(b *ir.Builder, v ir.Value) *ir.Value {
		if v.Op == ir.Reduce && k.Params[v.Param].Combiner != nil {
			combine(b, k.Params[v.Param], v)
			return nil
		}
		return b.Emit(v)
	})
	expanded, _ := passes.Translate(combined, combined.Params, expand)
	return expanded, mem
}

// combine writes what a Reduce does to totals that are in memory.
func combine(b *ir.Builder, reduction ir.Param, reduce ir.Value) {
	offsetOf := func(field int) *ir.Value { return b.Const(ir.I64, uint64(field*totalBytes)) }
	var totals []*ir.Value
	for i, field := range reduction.Fields {
		totals = append(totals, b.Emit(ir.Value{Op: ir.Load, Type: field.Type, Param: reduce.Param, Args: []*ir.Value{offsetOf(i)}}))
	}
	for i, total := range passes.InlineBody(b, reduction.Combiner, slices.Concat(totals, reduce.Args)) {
		b.Emit(ir.Value{Op: ir.Store, Param: reduce.Param, Args: []*ir.Value{offsetOf(i), total}})
	}
}

// expand writes an instruction, or the simpler ones that stand for it.
func expand(b *ir.Builder, v ir.Value) *ir.Value {
	switch {
	case v.Op == ir.FMA && v.Text == ir.Contracted:
		return b.Op(ir.Add, v.Type, b.Op(ir.Mul, v.Type, v.Args[0], v.Args[1]), v.Args[2])
	case v.Op == ir.Approx && v.Text == "sqrt":
		return b.Op(ir.Sqrt, v.Type, v.Args[0])
	case v.Op == ir.Approx && v.Text == "rcp":
		return b.Op(ir.Div, v.Type, b.Const(v.Type, v.Type.FromFloat(1)), v.Args[0])
	case v.Op == ir.Call && v.Text == "Max":
		return extreme(b, ir.Max, math.Inf(1), v.Args)
	case v.Op == ir.Call && v.Text == "Min":
		return extreme(b, ir.Min, math.Inf(-1), v.Args)
	}
	return b.Emit(v)
}

// extreme writes math.Max or math.Min. They differ from the built-ins in that their infinity wins even over a NaN.
func extreme(b *ir.Builder, op ir.Op, infinity float64, args []*ir.Value) *ir.Value {
	winner := b.Const(ir.F64, ir.F64.FromFloat(infinity))
	hasWinner := b.Op(ir.Or, ir.Bool, b.Op(ir.Eq, ir.Bool, args[0], winner), b.Op(ir.Eq, ir.Bool, args[1], winner))
	return b.Op(ir.Select, ir.F64, hasWinner, winner, b.Op(op, ir.F64, args...))
}

// withOwnReturns returns a copy of k in which no jump leads to a block that only returns.
func withOwnReturns(k *ir.Kernel) *ir.Kernel {
	k = k.Clone()
	for _, b := range slices.Backward(k.Blocks) {
		end := b.Terminator()
		if end.Op == ir.Jump && end.Targets[0].Instrs[0].Op == ir.Return {
			*end = ir.Value{Op: ir.Return, Pos: end.Pos}
		}
	}
	k.Order()
	return k
}

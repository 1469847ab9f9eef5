package passes

// A reduction in a local variable is an accumulator, whose values may be combined in any order.
// This pass chooses the order in which they come, and keeps each field's total in a variable:
//
//	before                        after
//	array "x" f32 0               array "x" f32 0
//	accumulator "sum" f32 add     b0:
//	b0:                             v0 = const f64 0
//	  clear p1                      v1 = load f32 p0
//	  v0 = load f32 p0              v2 = convert f64 v1
//	  reduce p1 v0                  v3 = add f64 v0 v2
//	  v1 = total f32 p1 0           v4 = convert f32 v3
//	  store p0 v1                   store p0 v4
//	  return                        return
//
// It is always legal, and gives the bits that the Go source of package kernel does.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// accumulateInOrder returns k without accumulators. The parameters that remain are renumbered.
func accumulateInOrder(k *ir.Kernel) *ir.Kernel {
	isAccumulator := func(p ir.Param) bool { return p.Role == ir.Accumulator }
	if !slices.ContainsFunc(k.Params, isAccumulator) {
		return k
	}
	signature := *k
	signature.Params = nil
	c := newCopier(ir.NewBuilder(&signature), k)
	renumbered := make([]int, len(k.Params))
	accumulators := make([]*accumulator, len(k.Params))
	for i, p := range k.Params {
		if isAccumulator(p) {
			accumulators[i] = newAccumulator(c.Builder, p)
		} else {
			renumbered[i] = c.Declare(p)
		}
	}
	c.replace = func(_ *ir.Value, v ir.Value) *ir.Value {
		switch {
		case !v.Op.HasParam():
			return c.Emit(v)
		case accumulators[v.Param] == nil:
			v.Param = renumbered[v.Param]
			return c.Emit(v)
		case v.Op == ir.Total:
			return c.convert(v.Type, c.Get(accumulators[v.Param].totals[v.Imm]))
		case v.Op == ir.Clear:
			accumulators[v.Param].clear()
		case v.Op == ir.Reduce:
			accumulators[v.Param].add(v.Args)
		}
		return nil
	}
	c.copyBlocks()
	expanded := c.Finish()
	simplifyInPlace(expanded)
	return expanded
}

// An accumulator writes the operations on one parameter with that role.
type accumulator struct {
	*ir.Builder
	param  ir.Param
	totals []*ir.Var // by field
}

func newAccumulator(b *ir.Builder, p ir.Param) *accumulator {
	a := &accumulator{Builder: b, param: p}
	for _, f := range p.Totals() {
		a.totals = append(a.totals, ir.NewVar(f.Type))
	}
	return a
}

func (a *accumulator) clear() {
	for i, f := range a.param.Totals() {
		a.Set(a.totals[i], a.Const(f.Type, f.Identity))
	}
}

// add takes a value by its fields.
func (a *accumulator) add(fields []*ir.Value) {
	var totals []*ir.Value
	for _, total := range a.totals {
		totals = append(totals, a.Get(total))
	}
	for i, combined := range a.combine(totals, fields) {
		a.Set(a.totals[i], combined)
	}
}

func (a *accumulator) combine(totals, fields []*ir.Value) (combined []*ir.Value) {
	if a.param.Combiner != nil {
		return inlineBody(a.Builder, a.param.Combiner, slices.Concat(totals, fields))
	}
	for i, total := range totals {
		field := fields[i]
		if field.Type != total.Type {
			field = a.Op(ir.Convert, total.Type, field)
		}
		combined = append(combined, a.Op(a.param.Combine, total.Type, total, field))
	}
	return combined
}

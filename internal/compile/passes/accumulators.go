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
// It is always legal, and gives the bits that the Go source of package kernel does. In a kernel with loops,
// the instructions that combine name their accumulator, so that package spread may still choose another order.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// accumulateInOrder returns k without accumulators. The parameters that remain are renumbered.
func accumulateInOrder(k *ir.Kernel) *ir.Kernel { return accumulate(k, k.HasLoops()) }

// accumulate is accumulateInOrder, but has instructions name their accumulator only if the order may yet change.
func accumulate(k *ir.Kernel, mayReorder bool) *ir.Kernel {
	isAccumulator := make([]bool, len(k.Params))
	accumulators := map[int]*accumulator{}
	for i, p := range k.Params {
		if p.Role == ir.Accumulator {
			isAccumulator[i] = true
			accumulators[i] = newAccumulator(p, mayReorder && !takesOwnValue(k, i))
		}
	}
	if len(accumulators) == 0 {
		return k
	}
	return withoutParams(k, isAccumulator, func(c *copier, _ *ir.Value, v ir.Value) *ir.Value {
		switch a := accumulators[v.Param]; v.Op {
		case ir.Total:
			return c.convert(v.Type, c.Get(a.totals[v.Imm]))
		case ir.Clear:
			a.clear(c)
		case ir.Reduce:
			a.add(c, v.Args)
		}
		return nil
	})
}

// takesOwnValue reports whether an accumulator may be given what it was worth earlier, perhaps by way of others:
//
//	for _, v := range x {
//		var s kernel.Sum[float64]
//		s.Add(total)
//		s.Add(v)
//		total = s.Value()
//	}
//
// That would look like one sum of all of x, though each pass has a sum of its own and must round it.
func takesOwnValue(k *ir.Kernel, param int) bool {
	isOwnValue := map[*ir.Value]bool{}
	isGiven := map[int]bool{} // by accumulator
	holdsOwnValue := func(v *ir.Value) bool {
		return isOwnValue[v] || v.Op == ir.Total && (v.Param == param || isGiven[v.Param])
	}
	for known := -1; known < len(isOwnValue)+len(isGiven); {
		known = len(isOwnValue) + len(isGiven)
		for v := range k.Instrs() {
			for i, arg := range v.Args {
				switch {
				case !holdsOwnValue(arg):
				case v.Op == ir.Reduce:
					isGiven[v.Param] = true
				case v.Op == ir.Jump:
					isOwnValue[v.Targets[0].Params[i]] = true
				case v.Op == ir.Select:
					isOwnValue[v] = true
				}
			}
		}
	}
	return isGiven[param]
}

// An accumulator holds the variables for one parameter with that role.
type accumulator struct {
	param  ir.Param
	totals []*ir.Var // by field
	mark   *ir.Param // what its instructions have as their Accumulator
}

func newAccumulator(p ir.Param, isMarked bool) *accumulator {
	a := &accumulator{param: p}
	if isMarked {
		a.mark = &a.param
	}
	for _, f := range p.Totals() {
		a.totals = append(a.totals, ir.NewVar(f.Type))
	}
	return a
}

func (a *accumulator) clear(c *copier) {
	for i, f := range a.param.Totals() {
		c.Set(a.totals[i], c.Const(f.Type, f.Identity))
	}
}

// add takes a value by its fields.
func (a *accumulator) add(c *copier, fields []*ir.Value) {
	var totals []*ir.Value
	for _, total := range a.totals {
		totals = append(totals, c.Get(total))
	}
	for i, combined := range a.combine(c, totals, fields) {
		c.Set(a.totals[i], combined)
	}
}

func (a *accumulator) combine(c *copier, totals, fields []*ir.Value) (combined []*ir.Value) {
	if a.param.Combiner != nil && a.mark == nil {
		return InlineBody(c.Builder, a.param.Combiner, slices.Concat(totals, fields))
	}
	for i, total := range totals {
		v := ir.Value{Op: a.param.Combine, Type: total.Type, Accumulator: a.mark}
		if a.param.Combiner != nil {
			v.Op = ir.Call
			v.Imm = uint64(i)
			v.Text = "Combine"
			v.Args = slices.Concat(totals, fields)
		} else {
			v.Args = []*ir.Value{total, c.convert(total.Type, fields[i])}
		}
		combined = append(combined, c.Emit(v))
	}
	return combined
}

package passes

// A kernel that reads its neighbours' elements cannot be fused with the one that writes them, as
// those neighbours may not have run yet. But it can compute the elements again for itself:
//
//	t[i] = 2 * x[i]        and then        y[i] = t[i-1] + t[i+1]
//
// Recompute puts a copy of the first kernel, the producer, in the place of each load of t:
//
//	y[i] = 2*x[i-1] + 2*x[i+1]
//
// The copy runs for the cell that the load names, and has no effect: its stores only give their values to
// the load, and it neither reduces nor checks. A cell outside the producer's range is loaded as before.
//
// That is legal if the producer has no atomics and cannot fault in its range, and if nothing writes
// what it reads, or the array, until the consumer has ended. The optimiser decides that.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Recomputation says how one kernel, the consumer, gets the results of another.
type Recomputation struct {
	// Producer is that other. Its Guard is its range, as far as the consumer could read beyond that.
	// Its Params has −1 for a reduction.
	Producer Part
	// Results has the layout of each array that the consumer no longer loads, by parameter.
	Results map[int]Layout
	// RestIsZero is set if the elements that the producer does not store are zero, and need not be loaded.
	RestIsZero bool
	// CannotFault is set if the consumer's own checks all pass too.
	CannotFault bool
}

// A Layout says, for each dimension of a kernel, where an array has the results of an index.
type Layout []Axis

// An Axis says that one operand of a kernel's stores is its index plus a constant.
type Axis struct {
	Operand int
	Offset  int64
}

// LayoutOf returns the layout of an array that a kernel stores to, or nil if its stores have no one layout.
// In a kernel over (y, x), t.Set(q, y, x+1, v) gives the axes {1, 0} and {2, 1}.
func LayoutOf(k *ir.Kernel, param int) (layout Layout) {
	for _, store := range accessesOf(k, ir.Store, param) {
		own := make(Layout, k.Rank)
		for dim := range own {
			operand := slices.IndexFunc(store.Args[:k.Params[param].Rank], func(v *ir.Value) bool {
				base, _ := v.SplitOffset()
				return base.Op == ir.Index && base.Imm == uint64(dim)
			})
			if operand < 0 {
				return nil
			}
			_, offset := store.Args[operand].SplitOffset()
			own[dim] = Axis{Operand: operand, Offset: int64(offset)}
		}
		if layout != nil && !slices.Equal(layout, own) {
			return nil
		}
		layout = own
	}
	return layout
}

// LoadsWhatIsStored reports whether each load of an array by one kernel is either of the very
// scalar that a store by another writes, or of none of its bytes. Only aggregates can fail that.
func LoadsWhatIsStored(producer *ir.Kernel, stored int, consumer *ir.Kernel, loaded int) bool {
	field := producer.Params[stored].Rank // the operand that is an offset in the aggregate
	for _, store := range accessesOf(producer, ir.Store, stored) {
		for _, load := range accessesOf(consumer, ir.Load, loaded) {
			if load.Type == store.Accessed() {
				continue
			}
			from, to := load.Args[field], store.Args[field]
			areFixed := from.Op == ir.Const && to.Op == ir.Const
			areApart := from.Imm+uint64(load.Type.Size()) <= to.Imm || to.Imm+uint64(store.Accessed().Size()) <= from.Imm
			if !areFixed || !areApart {
				return false
			}
		}
	}
	return true
}

func accessesOf(k *ir.Kernel, op ir.Op, param int) (accesses []*ir.Value) {
	for v := range k.Instrs() {
		if v.Op == op && v.Param == param {
			accesses = append(accesses, v)
		}
	}
	return accesses
}

// Recompute returns a tidied kernel with the given parameters that does the work of a consumer, but loads none of a producer's results.
func Recompute(name string, params []ir.Param, consumer Part, r Recomputation) (*ir.Kernel, error) {
	f := fuser{Builder: ir.NewBuilder(&ir.Kernel{Name: name, Rank: consumer.Kernel.Rank, Params: params})}
	f.inline(consumer, func(_ *ir.Value, v ir.Value) *ir.Value {
		switch {
		case v.Op.IsCheck() && r.CannotFault:
			return nil
		case v.Op == ir.Load && r.Results[v.Param] != nil:
			return f.recompute(v, &r)
		}
		return f.Emit(v)
	})
	f.Op(ir.Return, ir.Void)
	return Tidy(f.Finish())
}

// recompute writes what takes the place of a load.
func (f *fuser) recompute(load ir.Value, r *Recomputation) *ir.Value {
	layout := r.Results[load.Param]
	cell := make([]*ir.Value, len(layout))
	for dim, axis := range layout {
		cell[dim] = f.Op(ir.Sub, ir.I64, load.Args[axis.Operand], f.Const(ir.I64, uint64(axis.Offset)))
	}
	value, isStored := ir.NewVar(load.Type), ir.NewVar(ir.Bool)
	f.Set(value, f.Const(load.Type, 0))
	f.Set(isStored, f.Const(ir.Bool, 0))

	end := f.NewBlock()
	f.leaveUnless(r.Producer.Guard, cell, end)
	f.inline(r.Producer, func(_ *ir.Value, v ir.Value) *ir.Value {
		switch {
		case v.Op == ir.Index:
			return cell[v.Imm]
		case v.Op == ir.Store && v.Param == load.Param && v.Accessed() == load.Type:
			matches := f.isSameScalar(&v, &load, layout)
			f.Set(value, f.Op(ir.Select, load.Type, matches, v.Stored(), f.Get(value)))
			f.Set(isStored, f.Op(ir.Select, ir.Bool, matches, matches, f.Get(isStored)))
		case v.Op == ir.Panic: // no cell of the range comes here
			f.Jump(end)
		case v.Op != ir.Store && v.Op != ir.Reduce && !v.Op.IsCheck():
			return f.Emit(v)
		}
		return nil
	})
	f.Jump(end)
	f.Enter(end)

	if !r.RestIsZero {
		f.If(f.Op(ir.Not, ir.Bool, f.Get(isStored)), func() { f.Set(value, f.Emit(load)) })
	}
	return f.Get(value)
}

// isSameScalar computes whether a store and a load agree in the operands that do not name
// the cell, such as a plane or a field. Those are mostly constants, and the comparison then folds.
func (f *fuser) isSameScalar(store, load *ir.Value, layout Layout) *ir.Value {
	equalities := []*ir.Value{f.Const(ir.Bool, 1)}
	for operand, loaded := range load.Args {
		if !slices.ContainsFunc(layout, func(axis Axis) bool { return axis.Operand == operand }) {
			equalities = append(equalities, f.Op(ir.Eq, ir.Bool, loaded, store.Args[operand]))
		}
	}
	return conjunction(f.Builder, equalities)
}

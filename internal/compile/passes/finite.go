package passes

// With BRAID_CHECK=nan, a NaN or an infinity that reaches an array is a fault. CheckFinite
// puts a test before each store of a float to an array, and after each atomic operation on one:
//
//	x[i] = v      ▶      if !(abs(v) < +Inf) {
//	                         if v != v { panic("stored NaN in argument x") }
//	                         panic("stored an infinity in argument x")
//	                     }
//	                     x[i] = v
//
// Local and shared memory are not tested, since infinities are everyday values in the course of
// a search. Neither are the values that go into a reduction. Its result is, by the schedule stage.

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// CheckFinite returns a kernel that faults where k gives an array a NaN or an infinity.
func CheckFinite(k *ir.Kernel) *ir.Kernel {
	signature := *k
	signature.Params = slices.Clone(k.Params)
	for v := range k.Instrs() {
		if v.Op == ir.Reduce {
			p := &signature.Params[v.Param]
			p.IfNotFinite = &ir.Value{Op: ir.Panic, Pos: v.Pos, Text: "stored NaN or an infinity in argument " + p.Name}
		}
	}
	c := newCopier(ir.NewBuilder(&signature), k)
	c.replace = func(_ *ir.Value, v ir.Value) *ir.Value {
		if !k.StoresFloat(&v) {
			return c.Emit(v)
		}
		name := k.Params[v.Param].Name
		if v.Op == ir.Store {
			requireFinite(c.Builder, v.Stored(), name)
			return c.Emit(v)
		}
		old := c.Emit(v)
		requireFinite(c.Builder, storedByAtomic(c.Builder, old), name)
		return old
	}
	c.copyBlocks()
	checked := c.Finish()
	simplifyInPlace(checked)
	return checked
}

// storedByAtomic computes what an atomic operation on a float has stored, or 0 if it has changed nothing.
func storedByAtomic(b *ir.Builder, atomic *ir.Value) *ir.Value {
	t := atomic.Type
	operand := atomic.Args[len(atomic.Args)-1]
	if atomic.Text == "cas" {
		expected := atomic.Args[len(atomic.Args)-2]
		return b.Op(ir.Select, t, ir.Matches(b, atomic, expected), operand, b.Const(t, 0))
	}
	op, combines := ir.AtomicOps[atomic.Text]
	if !combines {
		return operand
	}
	stored := b.Op(op, t, atomic, operand)
	if op == ir.Add {
		return stored
	}
	// A minimum often starts as an infinity, which a value that is no less leaves alone.
	isUnchanged := b.Op(ir.Eq, ir.Bool, stored, atomic)
	return b.Op(ir.Select, t, isUnchanged, b.Const(t, 0), stored)
}

// requireFinite writes a test of a value that goes to an argument, and leaves the builder where it has passed.
func requireFinite(b *ir.Builder, v *ir.Value, argument string) {
	infinity := b.Const(v.Type, v.Type.FromFloat(math.Inf(1)))
	finite, notFinite := b.Branch(b.Op(ir.Lt, ir.Bool, b.Op(ir.Abs, v.Type, v), infinity))
	b.Enter(notFinite)
	isNaN, isInfinite := b.Branch(b.Op(ir.Ne, ir.Bool, v, v))
	b.Enter(isNaN)
	b.Emit(ir.Value{Op: ir.Panic, Text: "stored NaN in argument " + argument})
	b.Enter(isInfinite)
	b.Emit(ir.Value{Op: ir.Panic, Text: "stored an infinity in argument " + argument})
	b.Enter(finite)
}

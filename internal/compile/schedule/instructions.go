package schedule

// This file has a short name for each instruction that the schedule writes often.

import (
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

func (w *writer) constant(t ir.Type, n int) *ir.Value { return w.Const(t, uint64(n)) }
func (w *writer) u32(n int) *ir.Value                 { return w.constant(ir.U32, n) }
func (w *writer) u64(n int) *ir.Value                 { return w.constant(ir.U64, n) }

func (w *writer) boolean(b bool) *ir.Value {
	if b {
		return w.Const(ir.Bool, 1)
	}
	return w.Const(ir.Bool, 0)
}

// convert returns x as another numeric type, or x itself if it has that type.
func (w *writer) convert(t ir.Type, x *ir.Value) *ir.Value {
	if x.Type == t {
		return x
	}
	return w.Op(ir.Convert, t, x)
}

func (w *writer) add(x, y *ir.Value) *ir.Value { return w.Op(ir.Add, x.Type, x, y) }
func (w *writer) sub(x, y *ir.Value) *ir.Value { return w.Op(ir.Sub, x.Type, x, y) }
func (w *writer) mul(x, y *ir.Value) *ir.Value { return w.Op(ir.Mul, x.Type, x, y) }
func (w *writer) and(x, y *ir.Value) *ir.Value { return w.Op(ir.And, x.Type, x, y) }
func (w *writer) or(x, y *ir.Value) *ir.Value  { return w.Op(ir.Or, x.Type, x, y) }
func (w *writer) not(x *ir.Value) *ir.Value    { return w.Op(ir.Not, x.Type, x) }

// plus returns x+n.
func (w *writer) plus(x *ir.Value, n int) *ir.Value {
	if n == 0 {
		return x
	}
	return w.add(x, w.constant(x.Type, n))
}

// times returns x×n.
func (w *writer) times(x *ir.Value, n int) *ir.Value {
	if n == 1 {
		return x
	}
	return w.mul(x, w.constant(x.Type, n))
}

func (w *writer) shiftLeft(x, count *ir.Value) *ir.Value {
	return w.Op(ir.Shl, x.Type, x, w.convert(ir.U64, count))
}

func (w *writer) shiftRight(x, count *ir.Value) *ir.Value {
	return w.Op(ir.Shr, x.Type, x, w.convert(ir.U64, count))
}

// warpOf divides a number of threads by the size of a warp. The assembler would not make a shift of a division.
func (w *writer) warpOf(thread *ir.Value) *ir.Value {
	return w.shiftRight(thread, w.u64(bits.TrailingZeros(ir.WarpSize)))
}

func (w *writer) equal(x, y *ir.Value) *ir.Value   { return w.Op(ir.Eq, ir.Bool, x, y) }
func (w *writer) unequal(x, y *ir.Value) *ir.Value { return w.Op(ir.Ne, ir.Bool, x, y) }
func (w *writer) less(x, y *ir.Value) *ir.Value    { return w.Op(ir.Lt, ir.Bool, x, y) }
func (w *writer) atLeast(x, y *ir.Value) *ir.Value { return w.Op(ir.Le, ir.Bool, y, x) }
func (w *writer) isZero(x *ir.Value) *ir.Value     { return w.equal(x, w.constant(x.Type, 0)) }
func (w *writer) nonZero(x *ir.Value) *ir.Value    { return w.unequal(x, w.constant(x.Type, 0)) }

func (w *writer) choose(cond, then, otherwise *ir.Value) *ir.Value {
	return w.Op(ir.Select, then.Type, cond, then, otherwise)
}

// oneIf returns 1 or 0 as an integer of type t.
func (w *writer) oneIf(t ir.Type, cond *ir.Value) *ir.Value {
	return w.choose(cond, w.constant(t, 1), w.constant(t, 0))
}

// newVar returns a variable that starts with some value.
func (w *writer) newVar(first *ir.Value) *ir.Var {
	x := ir.NewVar(first.Type)
	w.Set(x, first)
	return x
}

// builtin reads a place such as [ir.PlaceThread] as a U32.
func (w *writer) builtin(place uint64) *ir.Value {
	return w.Emit(ir.Value{Op: ir.Builtin, Type: ir.U32, Imm: place})
}

// isFirstThread is true in one thread of each block, if blocks have one dimension.
func (w *writer) isFirstThread() *ir.Value { return w.isZero(w.builtin(ir.PlaceThread)) }

// isFirstBlock is true in one block, if the grid has one dimension.
func (w *writer) isFirstBlock() *ir.Value { return w.isZero(w.builtin(ir.PlaceBlock)) }

// unless is If for the opposite of a condition. The code for when it is false is then laid
// out after all that follows it, which keeps the usual path, and the body of a loop, compact.
func (w *writer) unless(usual *ir.Value, otherwise func()) { w.IfElse(usual, func() {}, otherwise) }

// breakUnless goes to a label unless a condition holds.
func (w *writer) breakUnless(usual *ir.Value, label *region.Label) {
	w.unless(usual, func() { w.Break(label) })
}

// rolledLoop is Loop for one that the assembler should not unroll, as that would only cost registers and time to compile.
func (w *writer) rolledLoop(pass func(loop *region.Label)) {
	w.Loop(func(loop *region.Label) {
		w.Op(ir.Rolled, ir.Void)
		pass(loop)
	})
}

// A pointer is the address base+offset in some space.
type pointer struct {
	space  ir.Space
	base   *ir.Value
	offset int
}

// global returns a pointer to global memory.
func global(address *ir.Value) pointer { return pointer{space: ir.GlobalSpace, base: address} }

// at returns the pointer that is so many bytes further on.
func (p pointer) at(bytes int) pointer {
	p.offset += bytes
	return p
}

// variable returns a pointer to the start of one of the program's parameters.
func (w *writer) variable(space ir.Space, param int) pointer {
	return pointer{space: space, base: w.Emit(ir.Value{Op: ir.Base, Type: space.AddressType(), Param: param})}
}

// declareShared adds shared memory to the program, and returns its parameter.
func (w *writer) declareShared(name string, bytes int) int {
	return w.Declare(ir.Param{Name: name, Role: ir.Shared, Bytes: bytes})
}

// element returns a pointer to element i, a U32, of an array that starts at p.
func (w *writer) element(p pointer, i *ir.Value, elementBytes int) pointer {
	if p.space == ir.SharedSpace {
		p.base = w.add(p.base, w.times(i, elementBytes))
	} else {
		p.base = w.Op(ir.MulAddWide, ir.U64, i, w.u32(elementBytes), p.base)
	}
	return p
}

// access returns a Read, Write or Modify of a pointer, for the caller to complete and emit.
func access(op ir.Op, t ir.Type, order ir.Order, p pointer, operands ...*ir.Value) ir.Value {
	return ir.Value{
		Op: op, Type: t, Memory: ir.Memory{Space: p.space, Order: order},
		Imm: uint64(p.offset), Args: append([]*ir.Value{p.base}, operands...),
	}
}

func (w *writer) read(t ir.Type, order ir.Order, p pointer) *ir.Value {
	return w.Emit(access(ir.Read, t, order, p))
}

// write stores one scalar, or a vector of several.
func (w *writer) write(order ir.Order, p pointer, scalars ...*ir.Value) {
	v := access(ir.Write, ir.Void, order, p, scalars...)
	if len(scalars) > 1 {
		v.Memory.Vector = uint8(len(scalars))
	}
	w.Emit(v)
}

// modify applies an atomic operation. It returns the old value, unless its type is Void.
func (w *writer) modify(operation string, t ir.Type, order ir.Order, p pointer, operands ...*ir.Value) *ir.Value {
	v := access(ir.Modify, t, order, p, operands...)
	v.Text = operation
	return w.Emit(v)
}

func (w *writer) fence(scope ir.Scope) {
	w.Emit(ir.Value{Op: ir.Fence, Memory: ir.Memory{Order: ir.AcquireRelease, Scope: scope}})
}

// zero clears every step-th vector of some bytes of memory, starting with the first-th.
func (w *writer) zero(memory pointer, bytes int, first, step *ir.Value) {
	vectors := (bytes + ir.VectorBytes - 1) / ir.VectorBytes
	w.For(first, w.u32(vectors), step, func(i *ir.Value, _ *region.Label) {
		zero := w.u32(0)
		w.write(ir.Plain, w.element(memory, i, ir.VectorBytes), zero, zero, zero, zero)
	})
}

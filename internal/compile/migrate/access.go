package migrate

// This file rewrites the accesses to an argument whose layout has changed.
//
// The IR locates a scalar by the indices of an element and an offset within it. For an element
// of type [4]kernel.Sum[float32], an offset that is known only at run time is mapped by
//
//	v1 = load f32 p0 i offset    becomes    word = load u64 p0 i (offset/4*8)
//	                                        v1 = convert f32 (bitcast f64 word)
//
// An access has the type of its scalar, which mostly settles whether that is a sum. Where an
// element has both sums and plain scalars of the type, the kernel branches on the offset.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// access writes an Address, Load, Store or Atomic, of a parameter whose value or elements have layout l.
func (w writer) access(v ir.Value, l *layout) *ir.Value {
	offset := &v.Args[w.Params()[v.Param].Rank]
	t := v.Accessed()
	if v.Op == ir.Address {
		t = anyType
	}
	mayBeSum := l.sums.has(t) && v.Op != ir.Atomic // nothing can point at a sum's total

	if (*offset).Op == ir.Const {
		wide, sum := l.locate(int((*offset).Imm))
		*offset = w.integer(wide)
		if mayBeSum && sum == t {
			return w.accessSum(v)
		}
		return w.Emit(v)
	}

	var isSum *ir.Value
	*offset, isSum = w.locate(l, *offset, t)
	switch {
	case !mayBeSum:
		return w.Emit(v)
	case !l.plain.has(t):
		return w.accessSum(v)
	}
	return w.accessEither(v, isSum)
}

// anyType stands for the type of what an Address points to, which the IR does not say.
const anyType = ir.Void

// mayHold reports whether an access of type t can lie within l.
func (l *layout) mayHold(t ir.Type) bool { return t == anyType || l.plain.has(t) || l.sums.has(t) }

// locate writes what [layout.locate] computes, for the offset of a scalar of type t.
// It keeps offsets distinct and in order, so addresses compare as they should.
func (w writer) locate(l *layout, offset *ir.Value, t ir.Type) (wide, isSum *ir.Value) {
	switch {
	case !l.changed || l.narrow == 0 || !l.mayHold(t):
		return offset, w.Const(ir.Bool, 0)
	case l.element != nil:
		size := w.integer(l.element.narrow)
		wide, isSum = w.locate(l.element, w.Op(ir.Rem, ir.I64, offset, size), t)
		start := w.Op(ir.Mul, ir.I64, w.Op(ir.Div, ir.I64, offset, size), w.integer(l.element.wide))
		return w.Op(ir.Add, ir.I64, start, wide), isSum
	case l.fields != nil:
		return w.locateField(l.fields, offset, t)
	case t == anyType:
		return offset, w.Const(ir.Bool, 1)
	}
	return w.integer(0), w.Const(ir.Bool, 1)
}

// locateField is locate for a struct. It selects the last field that starts at or before the offset.
func (w writer) locateField(fields []field, offset *ir.Value, t ir.Type) (wide, isSum *ir.Value) {
	for _, f := range fields {
		if !f.mayHold(t) {
			continue
		}
		start := w.integer(f.narrowOffset)
		inField, isSumInField := w.locate(f.layout, w.Op(ir.Sub, ir.I64, offset, start), t)
		inStruct := w.Op(ir.Add, ir.I64, inField, w.integer(f.wideOffset))
		if wide == nil {
			wide, isSum = inStruct, isSumInField
			continue
		}
		reached := w.Op(ir.Le, ir.Bool, start, offset)
		wide = w.Op(ir.Select, ir.I64, reached, inStruct, wide)
		isSum = w.Op(ir.Select, ir.Bool, reached, isSumInField, isSum)
	}
	return wide, isSum
}

// accessSum writes a Load or Store of a sum as one of its whole word.
func (w writer) accessSum(v ir.Value) *ir.Value {
	if v.Op == ir.Store {
		total := &v.Args[len(v.Args)-1]
		*total = w.wordOf(*total)
		return w.Emit(v)
	}
	t := v.Type
	v.Type = ir.U64
	return w.totalOf(w.Emit(v), t)
}

// accessEither writes a Load or Store of what may be a sum or a plain scalar.
func (w writer) accessEither(v ir.Value, isSum *ir.Value) *ir.Value {
	loaded := ir.NewVar(v.Type)
	word := ir.NewVar(ir.U64)
	sum, plain := w.Branch(isSum)
	end := w.NewBlock()
	finishSide := func(result *ir.Value) {
		if v.Op == ir.Load {
			w.Set(loaded, result)
			w.Set(word, w.wordOf(result))
		}
		w.Jump(end)
	}

	asSum := v // accessSum changes the arguments, so it gets a copy
	asSum.Args = slices.Clone(v.Args)
	w.Enter(sum)
	finishSide(w.accessSum(asSum))
	w.Enter(plain)
	finishSide(w.Emit(v))

	w.Enter(end)
	if v.Op == ir.Store {
		return nil
	}
	result := w.Get(loaded)
	w.words[result] = w.Get(word)
	return result
}

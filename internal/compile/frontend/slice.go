package frontend

// This file lowers indexing and slicing, with the checks that Go makes.

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// checkedIndex checks that an index of any integer type is below limit, and returns it as an int.
func (f *frame) checkedIndex(index, limit *ir.Value) *ir.Value {
	return f.checkedAgainst(ir.CheckIndex, "", index, limit)
}

// checkedBound checks that a bound of a slice expression is at most limit, and returns it as
// an int. The name says which bound it is, so that a fault has the words of Go's panic.
func (f *frame) checkedBound(name string, bound ssa.Value, limit *ir.Value) *ir.Value {
	return f.checkedAgainst(ir.CheckSlice, name, f.word(bound), limit)
}

func (f *frame) checkedAgainst(check ir.Op, name string, x, limit *ir.Value) *ir.Value {
	asInt := f.convert(ir.I64, x)
	if x.Type == ir.U64 { // a fault must not report a huge uint64 as negative
		f.check(check, name, x, limit)
	} else {
		f.check(check, name, asInt, limit)
	}
	return asInt
}

// asSlice returns a slice, a string or the whole of an array that v points to, and the type of its elements.
func (f *frame) asSlice(v ssa.Value) (*ref, types.Type) {
	switch t := v.Type().Underlying().(type) {
	case *types.Slice:
		return f.value(v).ref, t.Elem()
	case *types.Pointer:
		length := f.integer(gotype.Len(t.Elem()))
		return f.pointer(v).withLength(length), gotype.Elem(t.Elem())
	}
	if !gotype.IsString(v.Type()) {
		f.refuseType(v.Type())
	}
	s := f.value(v).ref
	return s.withLength(s.length), gotype.Byte
}

// indexAddr lowers &x[i].
func (f *frame) indexAddr(v *ssa.IndexAddr) *ref {
	s, elem := f.asSlice(v.X)
	i := f.checkedIndex(f.word(v.Index), s.length)
	return f.pointerToElement(s, elem, i)
}

// indexValue lowers x[i] for an array that is not a variable, such as the result of a call.
func (f *frame) indexValue(v *ssa.Index) value {
	array := f.value(v.X)
	length := gotype.Len(v.X.Type())
	// A variable that never changes is a constant here, so a constant may be out of range.
	if i := f.word(v.Index); i.Op == ir.Const && i.Imm < uint64(length) {
		return f.partOf(array, v.X.Type(), int(i.Imm))
	}
	array = f.spill(v.X, "array", v.X.Type(), array)
	i := f.checkedIndex(f.word(v.Index), f.integer(length))
	return f.load(f.pointerToElement(array.inMemory, v.Type(), i), v.Type())
}

// partOf returns field or element i of v, whose type is t.
func (f *frame) partOf(v value, t types.Type, i int) value {
	if v.large != nil {
		return f.load(f.pointerToPart(v.inMemory, t, i), gotype.Part(t, i))
	}
	part := v.parts[i]
	if v.inMemory != nil && part.parts != nil {
		part.inMemory = f.pointerToPart(v.inMemory, t, i)
	}
	return part
}

// slice lowers x[low:high:max]. As in Go, each bound is checked against the one to its right.
func (f *frame) slice(v *ssa.Slice) *ref {
	s, elem := f.asSlice(v.X)
	if gotype.IsString(v.Type()) {
		f.noteSliced(s)
	}

	// Go's panic speaks of the capacity of a slice, but of the length of an array or a string.
	lowName, highName, maxName := "low", "highlen", "maxlen"
	if _, isSlice := v.X.Type().Underlying().(*types.Slice); isSlice {
		highName, maxName = "highcap", "maxcap"
	}
	if v.Max != nil {
		lowName, highName = "low3", "high3"
	}

	low := f.integer(0)
	high := s.length
	limit := s.capacity
	if v.Max != nil {
		limit = f.checkedBound(maxName, v.Max, limit)
	}
	if v.High != nil {
		high = f.checkedBound(highName, v.High, limit)
	}
	if v.Low != nil {
		low = f.checkedBound(lowName, v.Low, high)
	}

	result := f.advance(s, elem, low)
	result.length = f.sub(high, low)
	result.capacity = f.sub(limit, low)
	return result
}

// sliceToArrayPointer lowers (*[n]T)(s), which is also the first half of [n]T(s).
func (f *frame) sliceToArrayPointer(v *ssa.SliceToArrayPointer) *ref {
	// In [n]T(s), only the load that follows has a position.
	if uses := *v.Referrers(); !v.Pos().IsValid() && len(uses) == 1 {
		f.pos = cmp.Or(uses[0].Pos(), f.pos)
		f.locate()
	}
	s := f.value(v.X).ref
	needed := f.integer(gotype.Len(gotype.Elem(v.Type())))
	f.check(ir.CheckSlice, "array", needed, s.length)
	return s
}

// clearSlice lowers clear(s).
func (f *frame) clearSlice(s *ref, elem types.Type) {
	f.Repeat(s.length, func(i *ir.Value) {
		f.store(f.pointerToElement(s, elem, i), elem, f.zero(elem))
	})
}

// copySlice lowers copy(dst, src) and returns its result. The loop goes backwards if
// dst may start within src, so that no element is overwritten before it is read.
func (f *frame) copySlice(dst, src *ref, elem types.Type) *ir.Value {
	n := f.Op(ir.Min, ir.I64, dst.length, src.length)
	backwards := f.Const(ir.Bool, 0)
	if f.mayOverlap(dst, src) {
		backwards = f.less(f.address(src), f.address(dst))
	}
	f.Repeat(n, func(pass *ir.Value) {
		last := f.add(n, f.integer(-1))
		i := f.choose(backwards, f.sub(last, pass), pass)
		to := f.pointerToElement(dst, elem, i)
		from := f.pointerToElement(src, elem, i)
		f.store(to, elem, f.load(from, elem))
	})
	return n
}

// mayOverlap reports whether two slices may share memory. Any two array arguments may.
func (f *frame) mayOverlap(a, b *ref) bool {
	for _, p := range a.targets {
		if slices.ContainsFunc(b.targets, func(q *place) bool { return q.storage() == p.storage() }) {
			return true
		}
	}
	return slices.ContainsFunc(a.targets, f.isArrayArgument) && slices.ContainsFunc(b.targets, f.isArrayArgument)
}

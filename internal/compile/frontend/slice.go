package frontend

// This file lowers indexing and slicing, with the checks that Go makes.

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// bounded checks an index of any integer type against limit and returns it as an int.
func (f *frame) bounded(check ir.Op, bound string, index, limit *ir.Value) *ir.Value {
	i := f.convert(ir.I64, index)
	if index.Type != ir.U64 {
		index = i
	}
	f.check(check, bound, index, limit)
	return i
}

func (f *frame) index(index, limit *ir.Value) *ir.Value {
	return f.bounded(ir.CheckIndex, "", index, limit)
}

// asSlice returns a slice, or the whole of an array that v points to, and the type of its elements.
func (f *frame) asSlice(v ssa.Value) (*ref, types.Type) {
	switch t := v.Type().Underlying().(type) {
	case *types.Slice:
		return f.value(v).ref, t.Elem()
	case *types.Pointer:
		n := f.integer(int(t.Elem().Underlying().(*types.Array).Len()))
		return f.nonNil(f.value(v).ref).with(length, n).with(capacity, n), elemOf(t.Elem())
	}
	f.refuseType(v.Type())
	return nil, nil
}

func (f *frame) indexAddr(v *ssa.IndexAddr) *ref {
	s, elem := f.asSlice(v.X)
	return f.element(s, elem, f.index(f.word(v.Index), s.words[length]))
}

// indexValue indexes an array that is not a variable.
func (f *frame) indexValue(v *ssa.Index) value {
	array := f.value(v.X)
	// A variable that never changes is a constant here, and may be out of range.
	if i := f.word(v.Index); i.Op == ir.Const && i.Imm < uint64(len(array.parts)) {
		return f.partOf(array, v.X.Type(), int(i.Imm))
	}
	array = f.housed(v.X, array)
	return f.load(f.element(array.home, v.Type(), f.index(f.word(v.Index), f.integer(len(array.parts)))), v.Type())
}

// partOf returns a field or element of v, whose type is t.
func (f *frame) partOf(v value, t types.Type, i int) value {
	part := v.parts[i]
	if v.home != nil && part.parts != nil {
		part.home = f.part(v.home, t, i)
	}
	return part
}

// housed returns an array with a copy in memory, which can be indexed at run time.
func (f *frame) housed(owner ssa.Value, array value) value {
	if array.home == nil {
		array.home = f.variable(owner, "array", owner.Type())
		f.store(array.home, owner.Type(), array)
	}
	return array
}

// define sets an SSA value. An array that will be indexed gets its copy in memory
// now, rather than in each pass of the loop that indexes it.
func (f *frame) define(v ssa.Value, x value) {
	if x.parts != nil && slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		index, ok := use.(*ssa.Index)
		return ok && index.X == v
	}) {
		x = f.housed(v, x)
	}
	f.values[v] = x
}

func (f *frame) slice(v *ssa.Slice) *ref {
	s, elem := f.asSlice(v.X)
	low, high, limit := f.integer(0), s.words[length], s.words[capacity]
	end := "len"
	if _, ok := v.X.Type().Underlying().(*types.Slice); ok {
		end = "cap"
	}
	lowBound, highBound := "low", "high"+end
	if v.Max != nil {
		limit = f.bounded(ir.CheckSlice, "max"+end, f.word(v.Max), limit)
		lowBound, highBound = "low3", "high3"
	}
	if v.High != nil {
		high = f.bounded(ir.CheckSlice, highBound, f.word(v.High), limit)
	}
	if v.Low != nil {
		low = f.bounded(ir.CheckSlice, lowBound, f.word(v.Low), high)
	}
	return f.advance(s, elem, low).with(length, f.Op(ir.Sub, ir.I64, high, low)).with(capacity, f.Op(ir.Sub, ir.I64, limit, low))
}

func (f *frame) sliceToArrayPointer(v *ssa.SliceToArrayPointer) *ref {
	if uses := *v.Referrers(); !v.Pos().IsValid() && len(uses) == 1 { // a conversion to an array, whose load has the position
		f.pos = cmp.Or(uses[0].Pos(), f.pos)
		f.locate()
	}
	s := f.value(v.X).ref
	f.check(ir.CheckSlice, "array", f.integer(int(elemOf(v.Type()).Underlying().(*types.Array).Len())), s.words[length])
	return s
}

// gridMethod lowers a method of a Mat or Vol whose elements have type elem.
func (f *frame) gridMethod(name string, elem types.Type, args []value) value {
	m := args[0].ref
	switch name {
	case "Planes":
		return scalar(m.words[planes])
	case "Rows":
		return scalar(m.words[rows])
	case "Cols":
		return scalar(m.words[columns])
	case "Plane":
		return value{ref: m.with(plane, f.index(args[1].word, m.words[planes]))}
	}
	s := m.with(row, f.index(args[1].word, m.words[rows])).with(length, m.words[columns]).with(capacity, m.words[columns])
	if name == "Row" {
		return value{ref: s}
	}
	element := f.element(s, elem, f.index(args[2].word, m.words[columns]))
	if name == "At" {
		return f.load(element, elem)
	}
	f.store(element, elem, args[3])
	return value{}
}

// repeat lowers body for each i from 0 up to n.
func (f *frame) repeat(n *ir.Value, body func(i *ir.Value)) {
	counter, head := ir.NewVar(ir.I64), f.NewBlock()
	f.Set(counter, f.integer(0))
	f.Jump(head)
	f.Enter(head)
	i := f.Get(counter)
	pass, end := f.Branch(f.Op(ir.Lt, ir.Bool, i, n))
	f.Enter(pass)
	body(i)
	f.Set(counter, f.add(i, f.integer(1)))
	f.Jump(head)
	f.Enter(end)
}

// copySlice goes backwards if dst may start within src.
func (f *frame) copySlice(dst, src *ref, elem types.Type) *ir.Value {
	n, backwards := f.Op(ir.Min, ir.I64, dst.words[length], src.words[length]), f.Const(ir.Bool, 0)
	isArray := func(p *place) bool { return isPlain(elem) && f.Params()[p.param].Role == ir.Array }
	if slices.ContainsFunc(dst.targets, func(p *place) bool {
		return slices.Contains(src.targets, p) || isArray(p) && slices.ContainsFunc(src.targets, isArray)
	}) {
		backwards = f.Op(ir.Lt, ir.Bool, f.address(src), f.address(dst))
	}
	f.repeat(n, func(i *ir.Value) {
		i = f.Op(ir.Select, ir.I64, backwards, f.Op(ir.Sub, ir.I64, f.add(n, f.integer(-1)), i), i)
		f.store(f.element(dst, elem, i), elem, f.load(f.element(src, elem, i), elem))
	})
	return n
}

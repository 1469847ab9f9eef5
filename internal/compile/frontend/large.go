package frontend

// This file lowers the operations on large values.
//
// A small struct or array is taken apart into its scalars. For a [4096]float32 that would
// cost thousands of instructions at each use, so a large value stays in memory, and its
// [value] only points there. Loading one emits nothing. Storing or comparing one is a loop:
//
//	*p = *q    becomes    for i := range 4096 { p[i] = q[i] }
//
// Package ssa takes a loaded value to stay the same whatever is stored later. See copy.go for how that is kept true.

import (
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// maxSmallScalars is the most scalars that a value can have and still be taken apart.
const maxSmallScalars = 32

// isLarge reports whether values of type t stay in memory. None does in a pure function, which has no memory.
func (l *lowering) isLarge(t types.Type) bool {
	_, isTuple := t.(*types.Tuple)
	return !l.pure && !isTuple && gotype.LayoutOf(t).Scalars > maxSmallScalars && gotype.IsPlain(t)
}

// holdsLarge reports whether t is large, or has a field or element that is.
func (f *frame) holdsLarge(t types.Type) bool {
	if f.isLarge(t) {
		return true
	}
	if gotype.IsReference(t) || gotype.LayoutOf(t).Scalars <= maxSmallScalars {
		return false
	}
	return slices.ContainsFunc(f.requireParts(t), f.holdsLarge)
}

// needsLoop reports whether a value of type t is copied and compared by a loop.
// One whose layout varies is, since its scalars have no constant offsets to list.
func needsLoop(t types.Type) bool {
	l := gotype.LayoutOf(t)
	return l.Scalars > gotype.MaxUnrolledScalars || l.Varies
}

// largeAt returns the large value of type t that r points to.
func largeAt(r *ref, t types.Type) value { return value{large: t, inMemory: r} }

// largeZero returns the zero value of a large type. All of them lie in one place that takes no memory.
func (f *frame) largeZero(t types.Type) value {
	if f.zeros == nil {
		f.zeros = f.declareParam(ir.Param{Name: "a zero value", Role: ir.Local})
	}
	return largeAt(f.refTo(f.zeros), t)
}

// scalarsIn returns the scalars of a plain value, small or large, in the order of their offsets.
func (f *frame) scalarsIn(v value) []*ir.Value {
	if v.large == nil {
		return v.words()
	}
	return f.loadFields(v.inMemory, v.large, scalarsOf(v.large, 0))
}

// assembleLarge stores the scalars of a large value in a variable that the frame keeps for values of that type.
func (f *frame) assembleLarge(t types.Type, words []*ir.Value) value {
	if f.assembled[t] == nil {
		f.assembled[t] = f.declareLocal("a result", t)
	}
	f.initialise(f.assembled[t], t)
	r := f.refTo(f.assembled[t])
	f.storeFields(r, t, scalarsOf(t, 0), words)
	return largeAt(r, t)
}

// loadFields loads some scalars of the t that r points to.
func (f *frame) loadFields(r *ref, t types.Type, fields []ir.Field) (words []*ir.Value) {
	for _, field := range fields {
		f.checkSize()
		word := f.load(f.pointerToByte(r, t, field.Offset), goTypes[field.Type])
		words = append(words, word.word)
	}
	return words
}

// storeFields stores a word in each of some scalars of the t that r points to.
func (f *frame) storeFields(r *ref, t types.Type, fields []ir.Field, words []*ir.Value) {
	for i, field := range fields {
		f.checkSize()
		f.store(f.pointerToByte(r, t, field.Offset), goTypes[field.Type], scalar(words[i]))
	}
}

// goTypes gives a Go type for each scalar type of the IR.
var goTypes = map[ir.Type]types.Type{
	ir.Bool: types.Typ[types.Bool],
	ir.I8:   types.Typ[types.Int8], ir.I16: types.Typ[types.Int16], ir.I32: types.Typ[types.Int32], ir.I64: types.Typ[types.Int64],
	ir.U8: types.Typ[types.Uint8], ir.U16: types.Typ[types.Uint16], ir.U32: types.Typ[types.Uint32], ir.U64: types.Typ[types.Uint64],
	ir.F32: types.Typ[types.Float32], ir.F64: types.Typ[types.Float64],
}

// pointerToByte returns a pointer to the scalar at an offset in the t that r points to.
func (f *frame) pointerToByte(r *ref, t types.Type, offset int) *ref {
	// The elements of an array that was converted from a slice may lie in different columns.
	if array, isArray := t.Underlying().(*types.Array); isArray {
		size := sizeOf(array.Elem())
		r = f.pointerToElement(r, array.Elem(), f.integer(offset/size))
		offset %= size
	}
	moved := r.clone()
	moved.offset = f.add(r.offset, f.integer(offset))
	return moved
}

// storeLarge lowers *dst = *src for a large type. The two may overlap in any way.
func (f *frame) storeLarge(dst, src *ref, t types.Type) {
	f.asOneCopy(dst, src, t, func() {
		switch {
		case gotype.LayoutOf(t).Size == 0:
		case f.isZero(src) && f.isWholeLocal(dst, t):
			f.noteEvents(f.Emit(ir.Value{Op: ir.Clear, Param: dst.targets[0].param}))
		case needsLoop(t):
			f.copyInLoop(dst, src, t)
		case f.isWholeLocal(dst, t) && f.mayOverlap(dst, src):
			// In a = f(a), the result often lies in a already. The test then folds, and nothing is left.
			isElsewhere := f.Op(ir.Ne, ir.Bool, f.address(dst), f.address(src))
			f.If(isElsewhere, func() { f.copyFields(dst, src, t, scalarsOf(t, 0)) })
		default:
			f.copyFields(dst, src, t, scalarsOf(t, 0))
		}
	})
}

// isZeroValue reports whether a plain value is known to be all zeros.
func (f *frame) isZeroValue(v value) bool {
	if v.large != nil {
		return f.isZero(v.inMemory)
	}
	return !slices.ContainsFunc(v.words(), func(word *ir.Value) bool { return word.Op != ir.Const || word.Imm != 0 })
}

// isZero reports whether r can only lead to a zero value of [frame.largeZero].
func (f *frame) isZero(r *ref) bool {
	return !slices.ContainsFunc(r.targets, func(p *place) bool { return p.storage() != f.zeros })
}

// isWholeLocal reports whether the t that r points to fills one local parameter of the IR.
func (f *frame) isWholeLocal(r *ref, t types.Type) bool {
	if len(r.targets) != 1 {
		return false
	}
	param := f.paramOf(r.targets[0].storage())
	return param.Role == ir.Local && param.Bytes == gotype.LayoutOf(t).Size && param.Layout == varyingLayout(t)
}

// copyFields copies some scalars of a t. It loads all of them before it stores any.
func (f *frame) copyFields(dst, src *ref, t types.Type, fields []ir.Field) {
	f.storeFields(dst, t, fields, f.loadFields(src, t, fields))
}

// copyInLoop copies a t, backwards if dst may start within src, and not at all if the two are the same.
func (f *frame) copyInLoop(dst, src *ref, t types.Type) {
	copyPart := func(t types.Type, to, from *ref) { f.store(to, t, f.load(from, t)) }
	forwards := traversal{frame: f, inLoops: true, visit: copyPart}
	if !f.mayOverlap(dst, src) {
		forwards.walk(t, dst, src)
		return
	}
	backwards := forwards
	backwards.backwards = true
	to, from := f.address(dst), f.address(src)
	f.If(f.less(to, from), func() { forwards.walk(t, dst, src) })
	f.If(f.less(from, to), func() { backwards.walk(t, dst, src) })
}

// equalLarge lowers *x == *y for a large type.
func (f *frame) equalLarge(x, y *ref, t types.Type) *ir.Value {
	same := ir.NewVar(ir.Bool)
	f.Set(same, f.Const(ir.Bool, 1))
	comparePart := func(t types.Type, x, y *ref) {
		partIsSame := f.equalValues(t, f.load(x, t), f.load(y, t))
		f.Set(same, f.Op(ir.And, ir.Bool, f.Get(same), partIsSame))
	}
	traversal{frame: f, inLoops: needsLoop(t), skipsBlank: true, visit: comparePart}.walk(t, x, y)
	return f.Get(same)
}

// A traversal goes through two large values of one type side by side, and visits their small parts.
type traversal struct {
	frame      *frame
	inLoops    bool // the elements of an array are visited by a loop in the IR
	backwards  bool // the parts at higher offsets come first
	skipsBlank bool // fields named _ are left out
	visit      func(t types.Type, x, y *ref)
}

func (w traversal) walk(t types.Type, x, y *ref) {
	f := w.frame
	array, isArray := t.Underlying().(*types.Array)
	switch {
	case gotype.LayoutOf(t).Size == 0:
	case !f.isLarge(t):
		w.visit(t, x, y)
	case isArray && w.inLoops:
		f.Repeat(f.integer(gotype.Len(t)), func(i *ir.Value) {
			if w.backwards {
				i = f.sub(f.integer(gotype.Len(t)-1), i)
			}
			w.walk(array.Elem(), f.pointerToElement(x, array.Elem(), i), f.pointerToElement(y, array.Elem(), i))
		})
	default:
		w.walkParts(t, x, y)
	}
}

// walkParts is walk with code for each field or element.
func (w traversal) walkParts(t types.Type, x, y *ref) {
	f := w.frame
	inOrder := slices.All[[]types.Type]
	if w.backwards {
		inOrder = slices.Backward[[]types.Type]
	}
	for i, part := range inOrder(f.requireParts(t)) {
		if !w.skipsBlank || !gotype.IsBlankField(t, i) {
			w.walk(part, f.pointerToPart(x, t, i), f.pointerToPart(y, t, i))
		}
	}
}

package globals

// This file runs the instructions that compute a value.

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// compute runs an instruction that has a result.
func (a *activation) compute(v ssa.Value) datum {
	switch v := v.(type) {
	case *ssa.Alloc:
		if !v.Heap {
			a.free(v) // that of a loop's previous pass
		}
		return a.allocate(gotype.Elem(v.Type()), 1).datum()
	case *ssa.MakeSlice:
		length, capacity := a.integer(v.Len), a.integer(v.Cap)
		a.require(0 <= length && length <= capacity)
		return sliceDatum(a.allocate(gotype.Elem(v.Type()), capacity), length, capacity)
	case *ssa.MakeClosure:
		return a.addObject(&object{fn: v.Fn.(*ssa.Function), captured: a.operands(v.Bindings)}).datum()
	case *ssa.Call:
		return a.call(v)
	case *ssa.BinOp:
		return a.binOp(v)
	case *ssa.UnOp:
		return a.unOp(v)
	case *ssa.Convert:
		return a.convert(v)
	case *ssa.ChangeType:
		return a.operand(v.X)
	case *ssa.Extract:
		return a.operand(v.Tuple).tuple[v.Index]
	case *ssa.Field:
		return a.operand(v.X).part(a.layouts.Of(v.X.Type()).Offsets[v.Field], a.sizeOf(v.Type()))
	case *ssa.FieldAddr:
		offset := a.layouts.Of(gotype.Elem(v.X.Type())).Offsets[v.Field]
		return (a.nonNil(a.operand(v.X).address()) + address(offset)).datum()
	case *ssa.Index:
		return a.index(v)
	case *ssa.IndexAddr:
		s, elem := a.asSlice(v.X)
		return (s.address() + address(a.checkedIndex(v.Index, s.length())*a.sizeOf(elem))).datum()
	case *ssa.Slice:
		return a.slice(v)
	case *ssa.SliceToArrayPointer:
		a.require(gotype.Len(gotype.Elem(v.Type())) <= a.operand(v.X).length())
		return a.operand(v.X).address().datum()
	case *ssa.Range:
		if gotype.IsString(v.X.Type()) {
			return a.allocate(types.Typ[types.Int], 1).datum() // the position in the string
		}
	case *ssa.Next:
		return a.nextRune(v.Iter.(*ssa.Range))
	case *ssa.MakeInterface, *ssa.ChangeInterface:
		a.require(!gossa.IsPanicArgument(v))
		a.requireBodies(v.(ssa.Instruction).Block())
	}
	a.failUnsupported()
	return datum{}
}

func (a *activation) unOp(v *ssa.UnOp) datum {
	switch v.Op {
	case token.MUL:
		return a.memory(a.operand(v.X).address(), a.sizeOf(v.Type())).clone()
	case token.ARROW:
		a.failUnsupported()
	}
	return a.arithmetic(v, v.X)
}

func (a *activation) binOp(v *ssa.BinOp) datum {
	t := v.X.Type()
	if isNumberOrBool(t) {
		return a.arithmetic(v, v.X, v.Y)
	}
	x, y := a.operand(v.X), a.operand(v.Y)
	switch {
	case gotype.IsString(t) && v.Op == token.ADD:
		return a.newString(a.text(x) + a.text(y))
	case gotype.IsString(t):
		return boolDatum(constant.Compare(constant.MakeString(a.text(x)), v.Op, constant.MakeString(a.text(y))))
	}
	return boolDatum(a.equal(t, x, y) == (v.Op == token.EQL))
}

// equal returns x == y. Two slices or functions are compared only if one is nil.
func (e *evaluator) equal(t types.Type, x, y datum) bool {
	same := true
	e.layouts.EachLeaf(t, 0, func(leaf types.Type, offset int) {
		x, y := x.part(offset, e.sizeOf(leaf)), y.part(offset, e.sizeOf(leaf))
		switch {
		case gotype.IsString(leaf):
			same = same && e.text(x) == e.text(y)
		case isNumberOrBool(leaf):
			for _, s := range scalarsOfNumber(leaf) {
				same = same && ir.Apply(ir.Eq, s.Type, s.Type.Decode(x.bytes[s.Offset:]), s.Type.Decode(y.bytes[s.Offset:])) != 0
			}
		default:
			same = same && x.address() == y.address()
		}
	})
	return same
}

func (a *activation) convert(v *ssa.Convert) datum {
	from, to := v.X.Type(), v.Type()
	x := a.operand(v.X)
	switch {
	case isNumberOrBool(from) && isNumberOrBool(to):
		return a.arithmetic(v, v.X)
	case gotype.IsString(from) && isSliceOf(to, ir.U8):
		return a.newSlice(gotype.Elem(to), x.length(), datum{bytes: []byte(a.text(x))})
	case isSliceOf(from, ir.U8) && gotype.IsString(to):
		return a.newString(a.text(x))
	case gotype.IsString(from) && isSliceOf(to, ir.I32):
		var bytes []byte
		for _, r := range a.text(x) {
			bytes = append(bytes, scalarDatum(ir.I32, uint64(r)).bytes...)
		}
		return a.newSlice(gotype.Elem(to), len(bytes)/ir.I32.Size(), datum{bytes: bytes})
	case isSliceOf(from, ir.I32) && gotype.IsString(to):
		var runes []rune
		for r := range slices.Chunk(a.memory(x.address(), x.length()*ir.I32.Size()).bytes, ir.I32.Size()) {
			runes = append(runes, rune(ir.I32.Decode(r)))
		}
		return a.newString(string(runes))
	case gotype.IsScalar(from) && gotype.IsString(to):
		code := a.integer(v.X)
		if code < 0 || code > utf8.MaxRune {
			code = utf8.RuneError
		}
		return a.newString(string(rune(code)))
	}
	a.failUnsupported()
	return datum{}
}

func isSliceOf(t types.Type, elem ir.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && gotype.Scalar(slice.Elem()) == elem
}

func (a *activation) checkedIndex(index ssa.Value, length int) int {
	i := a.integer(index)
	a.require(0 <= i && i < length)
	return i
}

// asSlice returns a slice, a string or the array that v points to as a slice, and the type of its elements.
func (a *activation) asSlice(v ssa.Value) (datum, types.Type) {
	x := a.operand(v)
	switch t := v.Type().Underlying().(type) {
	case *types.Slice:
		return x, t.Elem()
	case *types.Pointer:
		return sliceDatum(a.nonNil(x.address()), gotype.Len(t.Elem()), gotype.Len(t.Elem())), gotype.Elem(t.Elem())
	}
	if !gotype.IsString(v.Type()) {
		a.failUnsupported()
	}
	return sliceDatum(x.address(), x.length(), x.length()), gotype.Byte
}

// index returns an element of a string, or of an array that is not a variable.
func (a *activation) index(v *ssa.Index) datum {
	x := a.operand(v.X)
	if gotype.IsString(v.X.Type()) {
		return a.memory(x.address()+address(a.checkedIndex(v.Index, x.length())), 1)
	}
	size := a.sizeOf(v.Type())
	return x.part(a.checkedIndex(v.Index, gotype.Len(v.X.Type()))*size, size)
}

func (a *activation) slice(v *ssa.Slice) datum {
	s, elem := a.asSlice(v.X)
	bound := func(given ssa.Value, otherwise int) int {
		if given == nil {
			return otherwise
		}
		return a.integer(given)
	}
	low, high, limit := bound(v.Low, 0), bound(v.High, s.length()), bound(v.Max, s.capacity())
	if max(high, limit) > s.capacity() {
		a.requireKnownCapacity(s)
	}
	a.require(0 <= low && low <= high && high <= limit && limit <= s.capacity())
	result := sliceDatum(s.address()+address(low*a.sizeOf(elem)), high-low, limit-low)
	return result.part(0, a.sizeOf(types.Default(v.Type()))) // a string has no capacity
}

func (e *evaluator) requireKnownCapacity(slice datum) {
	if o := e.objectAt(slice.address()); o != nil && o.hasUnknownCapacity {
		e.fail("depends on how much room append or a conversion leaves in a slice")
	}
}

// nextRune takes a step of a loop over a string. It returns whether there was a rune, its position and the rune.
func (a *activation) nextRune(loop *ssa.Range) datum {
	s := a.operand(loop.X)
	counter := a.operand(loop).address()
	position := int(a.memory(counter, WordBytes).word(0))
	r, width := utf8.DecodeRune(a.memory(s.address()+address(position), min(s.length()-position, utf8.UTFMax)).bytes)
	a.write(counter, wordsDatum(uint64(position+width)))
	return datum{tuple: []datum{boolDatum(width > 0), wordsDatum(uint64(position)), scalarDatum(ir.I32, uint64(r))}}
}

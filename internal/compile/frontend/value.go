package frontend

// This file represents Go values with the IR's scalars.

import (
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A value is a Go value taken apart. Its Go type says which one of word, parts and ref is set.
// A struct{ n int; z complex64; s []int }, for example, has three parts: a word, a value
// with two words as its parts, and a ref.
type value struct {
	word  *ir.Value // a real number or a bool
	parts []value   // the fields or elements of a struct, array, tuple or complex number
	ref   *ref      // a pointer, slice, string, function, Mat, Vol or Thread

	// inMemory, if set, points to a copy of the parts that stays valid for as long as
	// they are used. An array can be indexed by a variable only through such a copy.
	inMemory *ref

	// large is set, to its type, in a value that has no parts and is only in memory; see large.go.
	large types.Type

	// These let a small plain value be indexed where it was loaded from; see spill.go.
	loadedFrom *loadedFrom // set until [frame.copied] has seen the value
	origin     *copyChoice // for the load that it comes from, or nil
}

func scalar(v *ir.Value) value      { return value{word: v} }
func composite(parts []value) value { return value{parts: parts} }
func reference(r *ref) value        { return value{ref: r} }

// resultOf returns the value of a call: its only result, or else a tuple.
func resultOf(results []value) value {
	if len(results) == 1 {
		return results[0]
	}
	return composite(results)
}

// words returns the scalars of a small plain value, in the order of their offsets.
func (v value) words() (words []*ir.Value) {
	if v.word != nil {
		return []*ir.Value{v.word}
	}
	for _, part := range v.parts {
		words = append(words, part.words()...)
	}
	return words
}

// value returns what an operand stands for.
func (f *frame) value(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value == nil {
			return f.zero(v.Type())
		}
		return f.constant(v.Value, v.Type())
	case *ssa.Global:
		return reference(f.global(v))
	case *ssa.Alloc:
		if address := f.addresses[v]; address != nil {
			return f.read(address)
		}
	case *ssa.Function:
		return reference(f.refTo(f.placeOfFunction(v)))
	}
	return f.values[v]
}

func (f *frame) operands(list []ssa.Value) (values []value) {
	for _, v := range list {
		values = append(values, f.value(v))
	}
	return values
}

// word returns an operand that must be a real number or a bool.
func (f *frame) word(v ssa.Value) *ir.Value {
	f.requireScalar(v.Type())
	return f.value(v).word
}

// pointer returns an operand that is about to be followed or called, and checks that it is not nil.
func (f *frame) pointer(v ssa.Value) *ref { return f.nonNil(f.value(v).ref) }

// requireScalar returns the IR type of a real number or bool, and refuses any other type.
func (f *frame) requireScalar(t types.Type) ir.Type {
	if !isScalar(t) {
		f.refuseType(t)
	}
	return scalarType(t)
}

// requireParts returns the types of the fields or elements of t. It refuses a
// type that is not a composite, or that is too large to take apart.
func (f *frame) requireParts(t types.Type) []types.Type {
	_, isArray := t.Underlying().(*types.Array)
	if hasTooManyParts(t) || isArray && layoutOf(t).scalars > maxParts {
		f.refuse("a %s has too many parts for a kernel to handle it whole, and the limit is %d; use a pointer or a slice", typeName(t), maxParts)
	}
	f.checkSize()
	parts, isComposite := partsOf(t)
	if !isComposite {
		f.refuseType(t)
	}
	return parts
}

// zero returns the zero value of a type.
func (f *frame) zero(t types.Type) value {
	switch {
	case isScalar(t):
		return scalar(f.Const(scalarType(t), 0))
	case isReference(t):
		return reference(f.nilRef())
	case f.isLarge(t):
		return f.largeZero(t)
	}
	var parts []value
	for _, part := range f.requireParts(t) {
		parts = append(parts, f.zero(part))
	}
	return composite(parts)
}

func (f *frame) constant(c constant.Value, t types.Type) value {
	if isString(t) {
		return reference(f.constantString(constant.StringVal(c)))
	}
	if half := halfOf(t); half != nil {
		re := f.constant(constant.Real(c), half)
		im := f.constant(constant.Imag(c), half)
		return complexOf(re.word, im.word)
	}
	s := f.requireScalar(t)
	return scalar(f.Const(s, bitsOf(c, s)))
}

// bitsOf returns a constant as the IR holds a scalar of type t.
func bitsOf(c constant.Value, t ir.Type) uint64 {
	switch {
	case t == ir.Bool:
		if constant.BoolVal(c) {
			return 1
		}
		return 0
	case t == ir.F32:
		x, _ := constant.Float32Val(constant.ToFloat(c)) // going through float64 would round twice
		return t.FromFloat(float64(x))
	case t == ir.F64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		return t.FromFloat(x)
	case t.IsSigned():
		n, _ := constant.Int64Val(constant.ToInt(c))
		return uint64(n)
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return n
}

// These emit the instructions on ints that addresses and indices are made of.

func (f *frame) integer(n int) *ir.Value      { return f.Const(ir.I64, uint64(n)) }
func (f *frame) add(x, y *ir.Value) *ir.Value { return f.Op(ir.Add, ir.I64, x, y) }
func (f *frame) sub(x, y *ir.Value) *ir.Value { return f.Op(ir.Sub, ir.I64, x, y) }
func (f *frame) mul(x, y *ir.Value) *ir.Value { return f.Op(ir.Mul, ir.I64, x, y) }

// These take scalars of any one type.

func (f *frame) equals(x, y *ir.Value) *ir.Value { return f.Op(ir.Eq, ir.Bool, x, y) }
func (f *frame) less(x, y *ir.Value) *ir.Value   { return f.Op(ir.Lt, ir.Bool, x, y) }

// choose emits a selection of x if cond holds, and otherwise of y.
func (f *frame) choose(cond, x, y *ir.Value) *ir.Value { return f.Op(ir.Select, x.Type, cond, x, y) }

// check emits one of Go's run-time checks.
func (f *frame) check(op ir.Op, text string, args ...*ir.Value) {
	f.Emit(ir.Value{Op: op, Args: args, Text: text})
}

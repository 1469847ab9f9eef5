package frontend

// This file represents Go values with the IR's scalars.

import (
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A value is a Go value taken apart. Its Go type says which one of word, parts and ref is set.
// A struct{ n int; z complex64; s []int }, for example, has three parts: a word, a value
// with two words as its parts, and a ref.
type value struct {
	word  *ir.Value // a real number or a bool
	parts []value   // the fields or elements of a struct, array, tuple or complex number
	ref   *ref      // a reference, such as a pointer, a slice or a Mat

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

// assemble is the inverse of [frame.scalarsIn] for a plain type.
func (f *frame) assemble(t types.Type, words []*ir.Value) value {
	if f.isLarge(t) {
		return f.assembleLarge(t, words)
	}
	var take func(t types.Type) value
	take = func(t types.Type) value {
		if gotype.IsScalar(t) {
			word := words[0]
			words = words[1:]
			return scalar(word)
		}
		var parts []value
		for _, part := range f.requireParts(t) {
			parts = append(parts, take(part))
		}
		return composite(parts)
	}
	return take(t)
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
	if !gotype.IsScalar(t) {
		f.refuseType(t)
	}
	return gotype.Scalar(t)
}

// requireParts returns the types of the fields or elements of t. It refuses a
// type that is not a composite, or that is too large to take apart.
func (f *frame) requireParts(t types.Type) []types.Type {
	_, isArray := t.Underlying().(*types.Array)
	if gotype.HasTooManyParts(t) || isArray && gotype.LayoutOf(t).Scalars > gotype.MaxParts {
		f.refuse("a %s has too many parts for a kernel to handle it whole, and the limit is %d; use a pointer or a slice", gotype.Name(t), gotype.MaxParts)
	}
	f.checkSize()
	parts, isComposite := gotype.Parts(t)
	if !isComposite {
		f.refuseType(t)
	}
	return parts
}

// zero returns the zero value of a type.
func (f *frame) zero(t types.Type) value {
	switch {
	case gotype.IsScalar(t):
		return scalar(f.Const(gotype.Scalar(t), 0))
	case gotype.IsReference(t):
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
	if gotype.IsString(t) {
		return reference(f.constantString(constant.StringVal(c)))
	}
	if half := gotype.ComplexPart(t); half != nil {
		re := f.constant(constant.Real(c), half)
		im := f.constant(constant.Imag(c), half)
		return complexOf(re.word, im.word)
	}
	s := f.requireScalar(t)
	return scalar(f.Const(s, gotype.Bits(c, s)))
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

// panicIf emits a panic with a message if cond holds.
func (f *frame) panicIf(cond *ir.Value, message string) {
	fails, passes := f.Branch(cond)
	f.Enter(fails)
	f.Emit(ir.Value{Op: ir.Panic, Text: message})
	f.Enter(passes)
}

// constantOf returns the value of an integer that has been computed from constants in a few steps.
// It is for choices that cannot wait until the kernel is simplified.
func constantOf(v *ir.Value) (n int64, isConstant bool) {
	const maxSteps = 64
	steps := 0
	var evaluate func(v *ir.Value) (uint64, bool)
	evaluate = func(v *ir.Value) (uint64, bool) {
		steps++
		if v.Op == ir.Const {
			return v.Imm, true
		}
		if !v.Op.IsSpeculable() || !v.Op.IsArithmetic() || steps > maxSteps {
			return 0, false
		}
		var operands []uint64
		for _, arg := range v.Args {
			bits, isConstant := evaluate(arg)
			if !isConstant {
				return 0, false
			}
			operands = append(operands, bits)
		}
		return v.Eval(operands), true
	}
	bits, isConstant := evaluate(v)
	return int64(bits), isConstant
}

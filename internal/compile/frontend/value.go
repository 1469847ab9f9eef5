package frontend

// This file represents Go values with the IR's scalars.

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A value is a Go value taken apart. Its type says which field is set.
type value struct {
	word  *ir.Value // a real number or bool
	parts []value   // a struct, array, tuple or complex number
	ref   *ref      // a pointer, slice, function, Mat, Vol or Thread

	home *ref // memory that holds a copy of the parts for as long as they are used, if known
}

func scalar(v *ir.Value) value { return value{word: v} }

// A ref leads to one of a set of places that is known at compile time, which is
// what makes a kernel's accesses exact. Most of its words fold away.
type ref struct {
	targets []*place
	words   [refWords]*ir.Value
}

// The words of a ref, all I64.
const (
	which = iota // the ID of the place, or 0 for nil

	// The indices of an array parameter's element. Lower ranks use the later ones.
	plane
	row
	column
	offset // in bytes, within that element
	step   // 1 if the next element of a slice or array is in the next column, 0 if at a greater offset

	length
	capacity

	planes
	rows
	columns

	refWords
)

// refTo returns a pointer to the start of a place, or nil's ref if there is none.
func (f *frame) refTo(p *place) *ref {
	r, zero := new(ref), f.integer(0)
	for i := range r.words {
		r.words[i] = zero
	}
	if p != nil {
		r.targets, r.words[which] = []*place{p}, f.integer(p.id)
	}
	return r
}

func (r ref) with(word int, v *ir.Value) *ref {
	r.words[word] = v
	return &r
}

func (f *frame) integer(n int) *ir.Value { return f.Const(ir.I64, uint64(n)) }

// A cell is a mutable home for values of one type.
type cell struct {
	word  *ir.Var
	parts []*cell

	words   []*ir.Var
	targets []*place // of all the refs ever assigned
	read    bool
}

func (f *frame) newCell(t types.Type) *cell {
	c := new(cell)
	switch s := scalarType(t); {
	case s != ir.Void:
		c.word = ir.NewVar(s)
	case isReference(t):
		for range refWords {
			c.words = append(c.words, ir.NewVar(ir.I64))
		}
	default:
		for _, part := range f.partsOf(t) {
			c.parts = append(c.parts, f.newCell(part))
		}
	}
	return c
}

func (f *frame) assign(c *cell, v value) {
	switch {
	case c.word != nil:
		f.Set(c.word, v.word)
	case c.words != nil:
		for i, x := range c.words {
			f.Set(x, v.ref.words[i])
		}
		for _, p := range v.ref.targets {
			if !slices.Contains(c.targets, p) {
				c.targets, f.incomplete = append(c.targets, p), f.incomplete || c.read
			}
		}
	}
	for i, part := range c.parts {
		f.assign(part, v.parts[i])
	}
}

func (f *frame) read(c *cell) (v value) {
	switch {
	case c.word != nil:
		v.word = f.Get(c.word)
	case c.words != nil:
		v.ref, c.read = &ref{targets: slices.Clip(c.targets)}, true
		for i, x := range c.words {
			v.ref.words[i] = f.Get(x)
		}
	}
	for _, part := range c.parts {
		v.parts = append(v.parts, f.read(part))
	}
	return v
}

// maxCopied bounds the bytes of an array that is handled as a whole, in registers.
const maxCopied = ir.MaxLocalBytes

// partsOf returns the types within t, which must be a composite.
func (f *frame) partsOf(t types.Type) []types.Type {
	if array, ok := t.Underlying().(*types.Array); ok && max(int(array.Len()), sizeOf(t)) > maxCopied {
		f.refuse("a %s is too large to copy in a kernel, where the limit is %d bytes; use a pointer or a slice", typeName(t), maxCopied)
	}
	if hasTooManyParts(t) {
		f.refuse("a %s has too many parts for a kernel to handle it whole, and the limit is %d; use a pointer or a slice", typeName(t), maxParts)
	}
	f.checkSize()
	parts, composite := partsOf(t)
	if !composite {
		f.refuseType(t)
	}
	return parts
}

func (f *frame) zero(t types.Type) (v value) {
	switch s := scalarType(t); {
	case s != ir.Void:
		return scalar(f.Const(s, 0))
	case isReference(t):
		return value{ref: f.refTo(nil)}
	}
	for _, part := range f.partsOf(t) {
		v.parts = append(v.parts, f.zero(part))
	}
	return v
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
		f.refuse("package variable %s is not supported in kernels; make it a constant or pass it as a parameter", v.Name())
	case *ssa.Function:
		return value{ref: f.refTo(f.function(v))}
	}
	return f.values[v]
}

// word returns an operand that must be a real number or a bool.
func (f *frame) word(v ssa.Value) *ir.Value {
	f.scalarType(v.Type())
	return f.value(v).word
}

func (f *frame) scalarType(t types.Type) ir.Type {
	s := scalarType(t)
	if s == ir.Void {
		f.refuseType(t)
	}
	return s
}

func (f *frame) constant(c constant.Value, typ types.Type) value {
	if half := halfOf(typ); half != nil {
		return value{parts: []value{f.constant(constant.Real(c), half), f.constant(constant.Imag(c), half)}}
	}
	var bits uint64
	t := f.scalarType(typ)
	switch {
	case t == ir.Bool:
		if constant.BoolVal(c) {
			bits = 1
		}
	case t == ir.F32:
		x, _ := constant.Float32Val(constant.ToFloat(c)) // rounds once
		bits = t.FromFloat(float64(x))
	case t == ir.F64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		bits = t.FromFloat(x)
	case t.IsSigned():
		n, _ := constant.Int64Val(constant.ToInt(c))
		bits = uint64(n)
	default:
		bits, _ = constant.Uint64Val(constant.ToInt(c))
	}
	return scalar(f.Const(t, bits))
}

// words returns the scalars of a plain value.
func (v value) words() (words []*ir.Value) {
	if v.word != nil {
		return []*ir.Value{v.word}
	}
	for _, part := range v.parts {
		words = append(words, part.words()...)
	}
	return words
}

package frontend

// This file lowers pure functions of plain values: the methods that define
// a kernel.Reduce, and the functions of the IR's library.

import (
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// lowerFunction lowers a function of plain values.
func (p *program) lowerFunction(fn *ssa.Function, opts options) (*ir.Kernel, error) {
	opts.pure = true
	return p.lower(fn, ir.Kernel{Name: fn.Name()}, opts, functionEntry{})
}

// functionEntry is the [entry] of a pure function. Each scalar of each argument is a
// parameter of the IR, named for its offset: p+0 and p+8 for a struct p of two ints.
type functionEntry struct{}

func (functionEntry) declare(f *frame) {
	for _, param := range f.fn.Params {
		for _, field := range scalarsOf(param.Type(), 0) {
			name := fmt.Sprintf("%s+%d", param.Name(), field.Offset)
			f.declareParam(ir.Param{Name: name, Type: field.Type})
		}
	}
}

func (functionEntry) arguments(f *frame) (args []value) {
	next := 0 // the IR parameter of the next scalar
	for _, param := range f.fn.Params {
		var words []*ir.Value
		for _, field := range scalarsOf(param.Type(), 0) {
			words = append(words, f.Emit(ir.Value{Op: ir.Arg, Type: field.Type, Param: next}))
			next++
		}
		args = append(args, f.assemble(param.Type(), words))
	}
	return args
}

// assemble is the inverse of [frame.scalarsIn] for a plain type.
func (f *frame) assemble(t types.Type, words []*ir.Value) value {
	if f.isLarge(t) {
		return f.assembleLarge(t, words)
	}
	var take func(t types.Type) value
	take = func(t types.Type) value {
		if isScalar(t) {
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

// scalarsOf returns the offset and type of each scalar in a plain type that starts at an offset.
func scalarsOf(t types.Type, start int) (fields []ir.Field) {
	if isScalar(t) {
		return []ir.Field{{Offset: start, Type: scalarType(t)}}
	}
	parts, _ := partsOf(t)
	for i, part := range parts {
		fields = append(fields, scalarsOf(part, start+offsetOf(t, i))...)
	}
	return fields
}

// combiner compiles the methods of the T in a kernel.Reduce[T]. It returns the scalars
// of T, each with its value in the result of Identity, and the IR of Combine.
func (f *frame) combiner(t types.Type) ([]ir.Field, *ir.Kernel) {
	fields := scalarsOf(t, 0)
	if len(fields) > ir.MaxFields {
		f.refuse("a reduction of %s has %d numbers, and the limit is %d; take a kernel.Sums, Mins or Maxes, which have an element for each key", typeName(t), len(fields), ir.MaxFields)
	}
	zeroReceiver := make([]uint64, len(fields))
	identity, fault := interp.Try(f.reductionMethod(t, "Identity"), zeroReceiver)
	if fault != nil {
		f.refuse("Identity of %s panics: %s", typeName(t), fault.Reason)
	}
	for i, bits := range identity {
		fields[i].Identity = bits
	}
	return fields, f.reductionMethod(t, "Combine")
}

// reductionMethod compiles Identity or Combine, and refuses one that has effects, or checks other than those of indices.
func (f *frame) reductionMethod(t types.Type, name string) *ir.Kernel {
	method := types.NewMethodSet(t).Lookup(nil, name)
	fn, err := f.program.lowerFunction(f.program.ssa.MethodValue(method), options{fma: f.fma})
	if err != nil {
		panic(err) // a Diagnostic, which abandons the kernel as well
	}
	fn = passes.Specialise(fn, analysis.Prove(fn, ir.Facts{}), false)
	if !fn.IsCombiner() {
		f.pos = method.Obj().Pos()
		f.refuse("%s is part of a reduction, so it must not print or be able to panic except by an index, and may index only its own arrays with variables", name)
	}
	fn.Name = name // without type arguments, whose spelling varies; see signatureOf
	return fn
}

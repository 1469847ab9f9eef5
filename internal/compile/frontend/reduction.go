package frontend

// This file lowers reductions: those that are parameters, those by key, and the variables that are accumulators.

import (
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// reductionParam describes a parameter or an accumulator whose type t is one of package kernel's reductions.
func (f *frame) reductionParam(name string, role ir.Role, t types.Type) ir.Param {
	_, elem := gotype.OfKernel(t)
	p := ir.Param{Name: name, Role: role, Type: gotype.Scalar(elem), Combine: gotype.CombineOp(t)}
	switch {
	case gotype.HasCombiner(t):
		p.Type = ir.Void
		p.Bytes = sizeOf(elem)
		p.Fields, p.Combiner = f.combiner(elem)
	case p.IsAggregate(): // a sum of complex numbers
		p.Bytes = sizeOf(elem)
		p.Fields = scalarsOf(elem, 0)
	}
	return p
}

// combiner compiles the methods of the T in a kernel.Reduce[T]. It returns the scalars
// of T, each with its value in the result of Identity, and the IR of Combine.
func (f *frame) combiner(t types.Type) ([]ir.Field, *ir.Kernel) {
	fields := scalarsOf(t, 0)
	if len(fields) > ir.MaxFields {
		f.refuse("a reduction of %s has %d numbers, and the limit is %d; take a kernel.Sums, Mins or Maxes, which have an element for each key", gotype.Name(t), len(fields), ir.MaxFields)
	}
	zeroReceiver := make([]uint64, len(fields))
	identity, fault := interp.Try(f.reductionMethod(t, "Identity"), zeroReceiver)
	if fault != nil {
		f.refuse("Identity of %s panics: %s", gotype.Name(t), fault.Reason)
	}
	for i, bits := range identity {
		fields[i].Identity = bits
	}
	return fields, f.reductionMethod(t, "Combine")
}

// reductionMethod compiles Identity or Combine, and refuses one that has effects, or checks other than those of indices and shifts.
func (f *frame) reductionMethod(t types.Type, name string) *ir.Kernel {
	method := types.NewMethodSet(t).Lookup(nil, name)
	fn, err := f.program.lowerFunction(f.program.ssa.MethodValue(method), options{fma: f.fma})
	if err != nil {
		panic(err) // a Diagnostic, which abandons the kernel as well
	}
	fn = passes.Specialise(fn, analysis.Prove(fn, ir.Facts{}), false)
	if !fn.IsCombiner() {
		f.pos = method.Obj().Pos()
		f.refuse("%s is part of a reduction, so it must not print or be able to panic except by an index or a shift; test a divisor before dividing, and return a value in place of a panic", name)
	}
	fn.Name = name // without type arguments, whose spelling varies; see signatureOf
	return fn
}

// reductionIntrinsic is [frame.intrinsic] for Add or Value of the reduction, of type t, that r points to.
func (f *frame) reductionIntrinsic(name string, r *ref, t types.Type, args []value) (result value, ok bool) {
	kind, elem := gotype.OfKernel(t)
	isAdd := name == "Add"
	switch {
	case isAdd && f.leadsOnlyTo(r, ir.Reduction, ir.Accumulator):
		f.dispatchEffect(f.nonNil(r), func(p *place) {
			f.Emit(ir.Value{Op: ir.Reduce, Param: p.param, Args: f.scalarsIn(args[0])})
		})
		return value{}, true
	case f.leadsOnlyTo(r, ir.Accumulator):
		return f.dispatch(f.nonNil(r), elem, func(p *place) value { return f.totalOf(p, elem) }), true
	}

	// Any other reduction is an ordinary value. The Go source is right for that, but a Sum's cannot be compiled.
	if isAdd {
		f.noteAdd(r, t)
	}
	switch {
	case kind != "Sum":
		return value{}, false
	case isAdd:
		f.addToSum(f.nonNil(r), args[0])
		return value{}, true
	}
	return f.valueOfSum(f.nonNil(r), elem), true
}

// leadsOnlyTo reports whether every place that r can lead to has one of some roles.
func (f *frame) leadsOnlyTo(r *ref, roles ...ir.Role) bool {
	hasOtherRole := func(p *place) bool { return !p.isMemory || !slices.Contains(roles, f.paramOf(p).Role) }
	return !slices.ContainsFunc(r.targets, hasOtherRole)
}

// totalOf returns the value, of type t, of an accumulator.
func (f *frame) totalOf(p *place, t types.Type) value {
	var totals []*ir.Value
	for i, part := range f.paramOf(p).Parts() {
		totals = append(totals, f.Emit(ir.Value{Op: ir.Total, Type: part.Type, Param: p.param, Imm: uint64(i)}))
	}
	return f.assemble(t, totals)
}

// keyedMethod lowers a method of the reduction by key, of values of type elem, that r points to.
func (f *frame) keyedMethod(name string, r *ref, elem types.Type, args []value) value {
	keys := func(p *place) *ir.Value { return f.Emit(ir.Value{Op: ir.Extent, Type: ir.I64, Param: p.param}) }
	switch name {
	case "Len":
		return f.dispatch(f.nonNil(r), types.Typ[types.Int], func(p *place) value { return scalar(keys(p)) })
	case "Add":
		f.dispatchEffect(f.nonNil(r), func(p *place) {
			key := f.checkedIndex(args[0].word, keys(p))
			f.Emit(ir.Value{Op: ir.Reduce, Param: p.param, Args: []*ir.Value{key, args[1].word}})
		})
		return value{}
	}
	f.refuse("a kernel can only call Add and Len on a reduction by key; read its target as a []%s in a later kernel", gotype.Name(elem))
	return value{}
}

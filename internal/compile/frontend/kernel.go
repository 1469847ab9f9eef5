package frontend

// This file starts the lowering of kernels and of pure functions.

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// compile lowers a kernel, or an instance of a generic one.
func (p *program) compile(k *Kernel, fn *ssa.Function) (inst Instance, err error) {
	var sig *types.Signature
	inst.TypeArgs, sig, err = signatureOf(k.Func, fn)
	if err == nil {
		inst.Params, err = p.params(k, sig)
	}
	if err != nil {
		return inst, err
	}
	head := ir.Kernel{Name: k.Func.Name(), Rank: k.Rank, Threaded: k.Threaded}
	inst.IR, err = p.lower(fn, head, options{threaded: k.Threaded, fma: k.fma}, func(f *frame) func() []value {
		params := make([]func() value, len(inst.Params))
		for _, shared := range []bool{false, true} { // those that are passed come first
			for i, param := range inst.Params {
				if (param.Form == Shared) == shared {
					params[i] = f.parameter(param, param.Name)
				}
			}
		}
		return func() (args []value) {
			for dim := range k.Rank {
				args = append(args, scalar(f.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)})))
			}
			if k.Threaded {
				args = append(args, value{ref: f.refTo(nil).with(which, f.integer(1))})
			}
			for _, argument := range params {
				args = append(args, argument())
			}
			return args
		}
	})
	return inst, err
}

// parameter declares param and returns a function that gives its argument.
func (f *frame) parameter(param Param, name string) func() value {
	if param.Form == Struct {
		var fields []func() value
		for _, field := range param.Fields {
			fields = append(fields, f.parameter(field, name+"."+field.Name))
		}
		return func() (v value) {
			for _, field := range fields {
				v.parts = append(v.parts, field())
			}
			return v
		}
	}
	p := f.declare(f.irParam(param, name))
	return func() value {
		r := f.refTo(p)
		switch s := scalarType(param.Elem); {
		case param.Form == Value && s != ir.Void:
			return scalar(f.Emit(ir.Value{Op: ir.Arg, Type: s, Param: p.param}))
		case param.Form == Value:
			return value{parts: f.load(r, param.Elem).parts, home: r}
		case param.Form == Pointer || param.Form > Vol:
			return value{ref: r}
		}
		for dim := range int(param.Form) {
			r.words[refWords-int(param.Form)+dim] = f.Emit(ir.Value{Op: ir.Extent, Type: ir.I64, Param: p.param, Imm: uint64(dim)})
		}
		return value{ref: r.with(step, f.integer(1)).with(length, r.words[columns]).with(capacity, r.words[columns])}
	}
}

func (f *frame) irParam(param Param, name string) ir.Param {
	p := ir.Param{Name: name, Type: scalarType(param.Elem)}
	switch param.Form {
	case Value:
	case Shared:
		p.Role, p.Type = ir.Shared, ir.Void
	case Reduction:
		kind, _ := kernelType(elemOf(param.Type))
		p.Role, p.Combine = ir.Reduction, combiners[kind]
		if p.Combine == ir.Call {
			p.Type, p.Combine = ir.Void, 0
			p.Fields, p.Combiner = f.combiner(param.Elem)
		}
	default:
		p.Role, p.Rank = ir.Array, int(param.Form)
	}
	if p.Type == ir.Void {
		p.Bytes = sizeOf(param.Elem)
	}
	if p.Size() == 0 && p.Role != ir.Scalar {
		f.refuse("the elements of %s are empty", name)
	}
	return p
}

// combiner compiles the methods of a kernel.Combiner.
func (f *frame) combiner(t types.Type) ([]ir.Field, *ir.Kernel) {
	method := func(name string) *ir.Kernel {
		selection := types.NewMethodSet(t).Lookup(nil, name)
		fn, err := f.program.function(f.program.ssa.MethodValue(selection), f.options)
		if err != nil {
			panic(err)
		}
		fn = passes.Specialise(fn, analysis.Prove(fn, ir.Facts{}), false)
		if !fn.IsFunction() {
			f.pos = selection.Obj().Pos()
			f.refuse("%s is part of a reduction, so it must not print or be able to panic, and may index arrays only with constants or short loops", name)
		}
		fn.Name = name // without type arguments, whose spelling varies; see signatureOf
		return fn
	}
	fields := fieldsOf(t, 0)
	if len(fields) > ir.MaxFields {
		f.refuse("a reduction of %s has %d numbers, and the limit is %d", typeName(t), len(fields), ir.MaxFields)
	}
	for i, bits := range interp.Call(method("Identity"), make([]uint64, len(fields))) {
		fields[i].Identity = bits
	}
	return fields, method("Combine")
}

// fieldsOf returns the scalars of a plain type that starts at an offset.
func fieldsOf(t types.Type, at int) (fields []ir.Field) {
	if s := scalarType(t); s != ir.Void {
		return []ir.Field{{Offset: at, Type: s}}
	}
	parts, _ := partsOf(t)
	for i, part := range parts {
		fields = append(fields, fieldsOf(part, at+offsetOf(t, i))...)
	}
	return fields
}

// function lowers a function of plain values, each of whose scalars becomes a parameter.
func (p *program) function(fn *ssa.Function, opts options) (*ir.Kernel, error) {
	opts.threaded = false
	return p.lower(fn, ir.Kernel{Name: fn.Name()}, opts, func(f *frame) func() []value {
		for _, v := range fn.Params {
			for _, field := range fieldsOf(v.Type(), 0) {
				f.declare(ir.Param{Name: fmt.Sprint(v.Name(), "+", field.Offset), Type: field.Type})
			}
		}
		return func() (args []value) {
			next := 0
			for _, v := range fn.Params {
				arg := f.zero(v.Type())
				for _, word := range arg.words() {
					word.Op, word.Param = ir.Arg, next
					next++
				}
				args = append(args, arg)
			}
			return args
		}
	})
}

// Library compiles the exported functions of package mathlib, for [ir.Library].
func Library() (functions []*ir.Kernel, err error) {
	prog, err := load("", false, libraryPackage)
	if err != nil {
		return nil, err
	}
	pkg := prog.roots[0]
	needed := prog.newClosure()
	var exported []*types.Func
	for decl := range funcDecls(pkg) {
		needed.reach(prog.declarationAt(pkg, decl.Pos()))
		if decl.Name.IsExported() {
			exported = append(exported, pkg.TypesInfo.Defs[decl.Name].(*types.Func))
		}
	}
	slices.SortFunc(exported, func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) })
	needed.complete()
	prog.build()
	for _, obj := range exported {
		fn, err := prog.function(prog.ssa.FuncValue(obj), options{library: true})
		if err != nil {
			return nil, err
		}
		fn = passes.Specialise(fn, analysis.AssumePassing(fn), false) // the package never panics
		for v := range fn.Instrs() {
			v.Pos = ir.Pos{}
		}
		functions = append(functions, fn)
	}
	return functions, nil
}

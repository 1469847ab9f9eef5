package frontend

// This file starts the lowering of a kernel: it declares the IR's parameters, and
// turns them into the arguments of the Go function.

import (
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// compileInstance lowers the function of a kernel, or an instance of a generic one.
func (p *program) compileInstance(k *Kernel, planned plannedInstance) (Instance, error) {
	params, err := p.instanceParams(k, planned.typeArgs)
	if err != nil {
		return Instance{}, err
	}
	header := ir.Kernel{Name: k.Func.Name(), Rank: k.Rank, Threaded: k.Threaded}
	opts := options{threaded: k.Threaded, fma: k.fma}
	p.read = nil
	code, err := p.lower(planned.function(), header, opts, &kernelEntry{kernel: k, params: params})
	return Instance{TypeArgs: planned.typeArgs, Params: params, IR: code, reads: p.read}, err
}

// A kernelEntry is the [entry] of a kernel.
type kernelEntry struct {
	kernel   *Kernel
	params   []Param
	declared []declaredParam // one for each of params
}

// A declaredParam is a parameter of the Go function that has been added to the IR.
// A Struct or an ArrayOf is added part by part, and anything else as one place.
type declaredParam struct {
	Param
	place  *place
	fields []declaredParam
}

// declare puts shared memory last, since the IR starts with the parameters that a launch passes.
func (e *kernelEntry) declare(f *frame) {
	e.declared = make([]declaredParam, len(e.params))
	for i, param := range e.params {
		if param.Form != Shared {
			e.declared[i] = f.declareKernelParam(param, param.Name)
		}
	}
	for i, param := range e.params {
		if param.Form == Shared {
			e.declared[i] = f.declareKernelParam(param, param.Name)
		}
	}
}

func (e *kernelEntry) arguments(f *frame) (args []value) {
	for dim := range e.kernel.Rank {
		index := f.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)})
		args = append(args, scalar(index))
	}
	if e.kernel.Threaded {
		// A Thread leads to no place. All that matters is that it is not the zero Thread.
		thread := f.nilRef()
		thread.placeID = f.integer(1)
		args = append(args, reference(thread))
	}
	for _, param := range e.declared {
		args = append(args, f.argument(param))
	}
	return args
}

func (f *frame) declareKernelParam(param Param, name string) declaredParam {
	declared := declaredParam{Param: param}
	if !param.Form.HasFields() {
		declared.place = f.declareParam(f.irParam(param, name))
	}
	for i, field := range param.Fields {
		declared.fields = append(declared.fields, f.declareKernelParam(field, name+param.Selector(i)))
	}
	return declared
}

// irParam describes a parameter that has no Fields. Its Type is Void
// where the IR sees only bytes: if the value or element has parts, and in shared memory.
func (f *frame) irParam(param Param, name string) ir.Param {
	p := ir.Param{Name: name, Type: gotype.Scalar(param.Elem)}
	switch param.Form {
	case Value:
		p.Role = ir.Scalar
	case Pointer, Slice, Mat, Vol, Vol4:
		p.Role = ir.Array
		p.Rank = param.Form.rank()
	case Shared:
		p.Role = ir.Shared
		p.Type = ir.Void
	case Reduction:
		p = f.reductionParam(name, ir.Reduction, gotype.Elem(param.Type))
	case Keyed:
		p.Role = ir.Keyed
		p.Rank = 1
		p.Combine = gotype.CombineOp(gotype.Elem(param.Type))
	}
	if p.Type == ir.Void || param.isPointer {
		p = aggregate(p, param.Elem)
	}
	if p.Size() == 0 && p.Role != ir.Scalar {
		f.refuse("the elements of %s are empty", name)
	}
	return p
}

// argument returns what the Go function gets for a parameter.
func (f *frame) argument(param declaredParam) value {
	if param.Form.HasFields() {
		var fields []value
		for _, field := range param.fields {
			fields = append(fields, f.argument(field))
		}
		return composite(fields)
	}

	r := f.refTo(param.place)
	switch param.Form {
	case Value:
		if param.isPointer {
			return reference(r)
		}
		if gotype.IsScalar(param.Elem) {
			return scalar(f.Emit(ir.Value{Op: ir.Arg, Type: gotype.Scalar(param.Elem), Param: param.place.param}))
		}
		return f.load(r, param.Elem)
	case Slice, Mat, Vol, Vol4:
		extents := []**ir.Value{&r.vols, &r.planes, &r.rows, &r.columns}
		for dim, extent := range extents[len(extents)-param.Form.rank():] {
			*extent = f.Emit(ir.Value{Op: ir.Extent, Type: ir.I64, Param: param.place.param, Imm: uint64(dim)})
		}
		r.step = f.integer(1)
		return reference(r.withLength(r.columns))
	}
	return reference(r) // a pointer to one element, to a reduction or to shared memory
}

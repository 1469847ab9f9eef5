package frontend

// This file lowers the intrinsics of package kernel. Their Go source is for the CPU,
// and the IR has its own way to do the same. The rest of that package is built on
// them, and is inlined like any helper.

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// intrinsic lowers a call of a function that is not compiled from its Go source.
// It reports false for any other function, which the caller must inline.
func (f *frame) intrinsic(fn *ssa.Function, args []value) (result value, ok bool) {
	obj, isNamed := fn.Object().(*types.Func)
	if !isNamed || gossa.IsWrapper(fn) {
		return value{}, false
	}
	if f.program.isSampleMethod(fn) {
		return resultOf(f.sampleValue(fn.Signature.Results()).parts), true
	}
	if isAtomicIntrinsic(obj) {
		return f.atomicIntrinsic(fn, obj, args), true
	}
	if gotype.PackageOf(obj) == gotype.KernelPackage {
		return f.kernelIntrinsic(fn, obj.Name(), args)
	}
	if gotype.PackageOf(obj) == "slices" {
		return f.slicesIntrinsic(fn, obj.Name(), args)
	}
	if gossa.IsByteSearch(obj) {
		return scalar(f.byteSearch(obj.Name(), args)), true
	}
	if isErrorsIs(obj) {
		return scalar(f.errorIs(args[0].ref, args[1].ref)), true
	}
	words := composite(args).words()
	if lower := primitives[obj.FullName()]; lower != nil {
		return lower(f, words), true
	}
	if inLibrary(obj) && !f.library {
		results := f.libraryCall(libraryName(obj), words)
		for _, call := range results.words() {
			if gotype.PackageOf(obj) == libraryPackage {
				call.Param = ir.OfMathlib
			}
		}
		return results, true
	}
	return value{}, false
}

// kernelIntrinsic is [frame.intrinsic] for a function of package kernel.
func (f *frame) kernelIntrinsic(fn *ssa.Function, name string, args []value) (result value, ok bool) {
	if strings.HasPrefix(name, "New") || name == "RunBlock" {
		f.refuse("kernel.%s is for tests and cannot be called in a kernel", name)
	}
	if len(fn.Params) == 0 {
		return value{}, false
	}
	first := fn.Params[0].Type() // the receiver, if it is a method
	switch kind, elem := gotype.OfKernel(first); kind {
	case "Mat":
		return f.matMethod(name, elem, args[0].ref, args[1:]), true
	case "Vol":
		return f.volMethod(name, elem, args[0].ref, args[1:]), true
	case "Vol4":
		return f.vol4Method(name, elem, args[0].ref, args[1:]), true
	case "Thread":
		return f.threadIntrinsic(fn, name, args[0].ref, args[1:])
	}
	switch form, elem := formOf(first); form {
	case Reduction:
		return f.reductionIntrinsic(name, args[0].ref, gotype.Elem(first), args[1:])
	case Keyed:
		return f.keyedMethod(name, args[0].ref, elem, args[1:]), true
	}
	return value{}, false
}

package frontend

// This file finds which calls may change memory that their caller can read.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

// callMayWrite errs towards true, as for a call of a function value.
func (l *lowering) callMayWrite(call *ssa.Call) bool {
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
		return builtin.Name() == "copy" || builtin.Name() == "clear" || builtin.Name() == "append"
	}
	fn := call.Call.StaticCallee()
	if fn == nil {
		return true
	}
	if _, known := l.writes[fn]; !known {
		l.writes[fn] = true // the answer for a recursive call
		l.writes[fn] = l.functionMayWrite(fn)
	}
	return l.writes[fn]
}

// functionMayWrite counts waiting for other threads as writing, since they may write meanwhile.
func (l *lowering) functionMayWrite(fn *ssa.Function) bool {
	if isReadOnlyIntrinsic(fn) {
		return false
	}
	for _, b := range fn.Blocks {
		if slices.ContainsFunc(b.Instrs, l.instructionMayWrite) {
			return true
		}
	}
	return fn.Blocks == nil // nothing is known of a function that has no body
}

func (l *lowering) instructionMayWrite(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Store:
		return !isOwnVariable(instr.Addr)
	case *ssa.Call:
		return l.callMayWrite(instr)
	}
	return false
}

// isOwnVariable reports whether an address is within a variable that its function declares.
func isOwnVariable(address ssa.Value) bool {
	switch address := address.(type) {
	case *ssa.Alloc:
		return true
	case *ssa.FieldAddr:
		return isOwnVariable(address.X)
	case *ssa.IndexAddr:
		return isOwnVariable(address.X)
	case *ssa.Slice:
		return isOwnVariable(address.X)
	}
	return false
}

// isReadOnlyIntrinsic reports whether fn writes nothing in a kernel, whatever its Go source does.
func isReadOnlyIntrinsic(fn *ssa.Function) bool {
	obj, ok := fn.Object().(*types.Func)
	if !ok {
		return false
	}
	if isMathFunction(obj) || isByteSearchOrErrorTest(obj) {
		return true
	}
	if obj.Signature().Recv() == nil {
		return false
	}
	switch receiver, _ := gotype.OfKernel(obj.Signature().Recv().Type()); receiver {
	case "Mat", "Vol", "Vol4":
		return obj.Name() != "Set"
	case "Thread":
		_, isPlace := threadPlaces[obj.Name()]
		return isPlace
	}
	return false
}

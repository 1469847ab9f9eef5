package frontend

// This file lowers the one kind of interface value that kernels have: an error that errors.New
// makes of a constant string. It is a [ref] to a table that has only its text. A helper
// can return one, and its caller can compare it or panic with it.

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// newError lowers a call of errors.New.
func (f *frame) newError(call *ssa.Call) *ref {
	text, isConstant := gossa.ConstantText(call.Call.Args[0])
	if !isConstant {
		f.refuse("errors.New in a kernel takes a constant string")
	}
	if f.variables[call] == nil {
		f.variables[call] = f.placeOfTable(&globals.Table{Name: "error", Text: &text})
	}
	return f.refTo(f.variables[call])
}

// equalErrors lowers x == y. Each call of errors.New makes another error, though a
// kernel has one place for them all, so one side must come from package variables.
func (f *frame) equalErrors(x, y *ref) *ir.Value {
	isMadeInKernel := func(p *place) bool { return !p.table.IsPackageError }
	if slices.ContainsFunc(x.targets, isMadeInKernel) && slices.ContainsFunc(y.targets, isMadeInKernel) {
		f.refuse("a kernel can compare an error only with nil or with a package variable")
	}
	return f.equals(x.placeID, y.placeID)
}

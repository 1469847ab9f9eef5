package frontend

// This file lowers the one kind of interface value that kernels have: an error that errors.New
// makes of a constant string. It is a [ref] to a table that has only its text. A helper
// can return one, and its caller can compare it or panic with it.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// isErrorsNew reports whether fn, which may be nil, is errors.New.
func isErrorsNew(fn *ssa.Function) bool { return fn != nil && fn.String() == "errors.New" }

// newError lowers a call of errors.New.
func (f *frame) newError(call *ssa.Call) *ref {
	text, isConstant := constantText(call.Call.Args[0])
	if !isConstant {
		f.refuse("errors.New in a kernel takes a constant string")
	}
	if f.variables[call] == nil {
		f.variables[call] = f.placeOfTable(&table{name: "error", text: &text})
	}
	return f.refTo(f.variables[call])
}

// equalErrors lowers x == y. Each call of errors.New makes another error, though a
// kernel has one place for them all, so one side must come from package variables.
func (f *frame) equalErrors(x, y *ref) *ir.Value {
	isMadeInKernel := func(p *place) bool { return !p.table.isPackageError }
	if slices.ContainsFunc(x.targets, isMadeInKernel) && slices.ContainsFunc(y.targets, isMadeInKernel) {
		f.refuse("a kernel can compare an error only with nil or with a package variable")
	}
	return f.equals(x.placeID, y.placeID)
}

// newError is errors.New for an initialiser. Like Go's, the error points to its string.
func (e *evaluator) newError(text datum) datum {
	at := e.allocate(types.Typ[types.String], 1)
	e.write(at, text.bytes)
	e.objectAt(at).isError = true
	return wordsDatum(uint64(at), 0)
}

// errorTable returns the table of an error that an initialiser has made.
func (b *tableBuilder) errorTable(o *object) *table {
	if o.table == nil {
		o.table = &table{name: b.table.name, text: new(b.text(datum{bytes: o.bytes})), isPackageError: true}
	}
	return o.table
}

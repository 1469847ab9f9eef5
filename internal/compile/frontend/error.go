package frontend

// This file lowers the one kind of interface value that kernels have: an error that errors.New or
// fmt.Errorf makes. It is a [ref] to a table that has only its text, as far as that is constant. A helper
// can return one, and its caller can compare it or panic with it.

import (
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// newError lowers a call of errors.New or fmt.Errorf.
func (f *frame) newError(call *ssa.Call) *ref {
	text := outlineOf(call.Call.Args[0])
	if f.variables[call] == nil {
		f.variables[call] = f.placeOfTable(&globals.Table{Name: "error", Text: &text, MayWrap: mayWrap(call)})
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

// mayWrap reports whether a call that makes an error may be one of fmt.Errorf with the verb %w.
func mayWrap(call *ssa.Call) bool {
	format, isConstant := gossa.ConstantText(call.Call.Args[0])
	return calleeName(call) == "fmt.Errorf" && (!isConstant || wrappingVerb.MatchString(format))
}

// wrappingVerb matches %w, with any flags, width or index.
var wrappingVerb = regexp.MustCompile(`%[^a-zA-Z]*w`)

func isErrorsIs(fn *types.Func) bool { return fn.FullName() == "errors.Is" }

// errorIs lowers errors.Is(err, target), which is == for an error that wraps no other.
func (f *frame) errorIs(err, target *ref) *ir.Value {
	if slices.ContainsFunc(err.targets, func(p *place) bool { return p.table.MayWrap }) {
		f.refuse("a kernel does not keep what fmt.Errorf wraps, so errors.Is cannot find it; return the inner error itself")
	}
	return f.equalErrors(err, target)
}

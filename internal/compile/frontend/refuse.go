package frontend

// This file words what kernels cannot do, and what to write instead.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Diagnostic says why some source cannot be part of a kernel.
type Diagnostic struct {
	Pos     token.Position
	Message string
	Calls   []Call // the calls that lead from the kernel to Pos, innermost first

	Instance *Call // the //braid:instantiate line that asks for the kernel, if one does
}

// A Call is one step of a call chain.
type Call struct {
	Callee string
	Pos    token.Position
}

func (d *Diagnostic) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v: %s", d.Pos, d.Message)
	for _, c := range d.Calls {
		fmt.Fprintf(&text, "\n\tin %s, called at %v", c.Callee, c.Pos)
	}
	if d.Instance != nil {
		fmt.Fprintf(&text, "\n\tin %s, instantiated at %v", d.Instance.Callee, d.Instance.Pos)
	}
	return text.String()
}

func diagnose(fset *token.FileSet, pos token.Pos, format string, args ...any) *Diagnostic {
	return &Diagnostic{Pos: fset.Position(pos), Message: fmt.Sprintf(format, args...)}
}

// refuse abandons the kernel with a diagnostic. It never returns: it panics, and [program.lower] recovers.
func (f *frame) refuse(format string, args ...any) { panic(f.diagnostic(format, args...)) }

// recoverDiagnostic, when deferred, turns the panic of a refusal into an error.
func recoverDiagnostic(err *error) {
	panicked := recover()
	if panicked == nil {
		return
	}
	d, ok := panicked.(*Diagnostic)
	if !ok {
		panic(panicked)
	}
	*err = d
}

// diagnostic returns one for the current instruction. Users cannot change package kernel or
// the standard library, so a problem within those is blamed on the call that led there.
func (f *frame) diagnostic(format string, args ...any) *Diagnostic {
	message := fmt.Sprintf(format, args...)
	blamed := f
	for blamed.caller != nil {
		fn := gossa.Declared(blamed.fn)
		pkg := gotype.PackageOf(fn)
		isStandard := slices.Contains(ir.Portable, pkg)
		if !isStandard && pkg != gotype.KernelPackage {
			break
		}
		if isStandard {
			message = unavailable(fn.(*types.Func).FullName(), pkg)
		}
		blamed = blamed.caller
	}

	fset := f.program.fset
	d := diagnose(fset, blamed.pos, "%s", message)
	for callee := blamed; callee.caller != nil; callee = callee.caller {
		d.Calls = append(d.Calls, Call{Callee: callee.fn.Name(), Pos: fset.Position(callee.caller.pos)})
	}
	return d
}

const (
	noChannels   = "channels are not supported in kernels; combine values with a reduction or an atomic"
	noMaps       = "maps are not supported in kernels; index a slice or an array"
	noInterfaces = "interfaces are not supported in kernels; use concrete types, a generic helper or a function literal"
	noStrings    = "kernels can read constant strings, but not make, convert or join strings; use bytes, and copy to get those of a string"
)

// refuseType refuses a value of a type that kernels do not have.
func (f *frame) refuseType(t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Chan:
		f.refuse(noChannels)
	case *types.Map:
		f.refuse(noMaps)
	case *types.Interface:
		f.refuse(noInterfaces)
	case *types.Basic:
		if u.Info()&types.IsString != 0 {
			f.refuse(noStrings)
		}
	}
	f.refuse("this use of type %s is not supported in kernels; use numbers, structs, arrays, slices and pointers", gotype.Name(t))
}

// unsupported refuses an instruction that kernels do not have.
func (f *frame) unsupported(instr ssa.Instruction) {
	// One that the source does not spell out, such as an implicit conversion, takes the position of a use.
	if v, ok := instr.(ssa.Value); ok && !instr.Pos().IsValid() {
		for _, use := range *v.Referrers() {
			if use.Pos().IsValid() {
				f.pos = use.Pos()
				break
			}
		}
	}
	switch instr := instr.(type) {
	case *ssa.Go:
		f.refuse("goroutines are not supported in kernels; take a kernel.Index to run in parallel")
	case *ssa.Defer:
		f.refuse("defer is not supported in kernels; make the call before each return")
	case *ssa.MakeChan, *ssa.Send, *ssa.Select, *ssa.UnOp:
		f.refuse(noChannels)
	case *ssa.MakeMap, *ssa.MapUpdate, *ssa.Lookup:
		f.refuse(noMaps)
	case *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.TypeAssert:
		f.refuse(noInterfaces)
	case *ssa.Range:
		f.refuseType(instr.X.Type())
	}
	f.refuse("this construct is not supported in kernels")
}

// firstDefer finds a defer statement in fn or in the bodies of its loops over functions.
func firstDefer(fn *ssa.Function) token.Pos {
	for node := range ast.Preorder(fn.Syntax()) {
		if statement, ok := node.(*ast.DeferStmt); ok {
			return statement.Pos()
		}
	}
	return fn.Pos()
}

// substitutes says what to use in place of a standard package.
var substitutes = map[string]string{
	"fmt": "print with println; only the argument of panic, or an error, can be formatted", "log": "print with println", "errors": "make errors with errors.New, and compare them with == or errors.Is",
	"bytes": "write a loop, or use package slices", "strings": "write a loop over the string",
	"math/rand": "use package kernel/rand", "math/rand/v2": "use package kernel/rand",
	"slices":          "if it allocates, copy or append to a slice of a local array in its place",
	"sort":            "use slices.Sort, SortFunc or SortStableFunc",
	syncAtomicPackage: noPointerAtomics,
	"sync":            "use a reduction, an atomic or a barrier; for a lock, spin on CompareAndSwap(0, 1) of an atomic.Int32, and unlock it with Store(0)",
}

// requireCallees refuses the calls in a block of functions that kernels do not have. Looking
// ahead makes the diagnostic for fmt.Println(x) name that function, and not the interface
// that x is converted to first.
func (f *frame) requireCallees(b *ssa.BasicBlock) {
	defer func(pos token.Pos) { f.pos = pos }(f.pos)
	for _, instr := range b.Instrs {
		call, ok := instr.(*ssa.Call)
		if ok && call.Call.StaticCallee() != nil && !makesError(call) && !onlyWordsMessage(call) {
			f.pos = cmp.Or(call.Pos(), f.pos)
			f.requireAvailable(call.Call.StaticCallee())
		}
	}
}

// requireUsable reports why a method has no body, if [closure.tryMethod] left it out.
func (f *frame) requireUsable(fn *ssa.Function) {
	if problem := f.program.unusable[fn.Pos()]; problem != nil {
		panic(problem)
	}
}

// requireAvailable refuses a function that is neither an intrinsic nor compiled.
func (f *frame) requireAvailable(fn *ssa.Function) {
	if hasBody := fn.Blocks != nil; hasBody && !sortsByInterface(fn) || f.program.isSampleMethod(fn) {
		return
	}
	obj, isNamed := fn.Object().(*types.Func)
	if isNamed && (isMathFunction(obj) || isByteSearchOrErrorTest(obj) || isAtomicIntrinsic(obj)) {
		return
	}
	f.requireUsable(fn)
	f.refuse("%s", unavailable(fn.String(), gotype.PackageOf(fn.Object())))
}

// sortsByInterface reports whether fn is one of package sort that takes its data as an interface, as sort.Slice does.
func sortsByInterface(fn *ssa.Function) bool {
	return gotype.PackageOf(fn.Object()) == "sort" && len(fn.Params) > 0 && types.IsInterface(fn.Params[0].Type())
}

func unavailable(function, pkg string) string {
	return function + " is not available in kernels; " + cmp.Or(substitutes[pkg], "call it on the host, or write it in Go in your module")
}

package frontend

// This file compiles the IR's library, and lowers calls into it.

import (
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

const (
	libraryPackage = gotype.BraidPackage + "/internal/compile/mathlib"
	fastPackage    = gotype.KernelPackage + "/fast"
	math32Package  = gotype.KernelPackage + "/math32"
	halfPackage    = gotype.KernelPackage + "/half"
)

// libraryName returns the name that the library has for fn, if it has it at all.
func libraryName(fn *types.Func) string {
	switch gotype.PackageOf(fn) {
	case "math", "math/bits", libraryPackage:
		return fn.Name()
	case math32Package, halfPackage:
		return fn.Pkg().Name() + "." + fn.Name()
	}
	return ""
}

// inLibrary reports whether the IR's library has a function that stands for fn.
func inLibrary(fn *types.Func) bool { return ir.Library(libraryName(fn)) != nil }

// libraryCall emits a call of a function of the IR's library. An instruction has
// one result, so there is a Call for each result, with its number as the immediate.
func (f *frame) libraryCall(name string, args []*ir.Value) value {
	_, resultTypes := ir.Library(name).Signature()
	var results []value
	for i, t := range resultTypes {
		call := f.Emit(ir.Value{Op: ir.Call, Type: t, Imm: uint64(i), Text: name, Args: slices.Clone(args)})
		results = append(results, scalar(call))
	}
	return resultOf(results)
}

// belongsInLibrary reports whether [Library] compiles a function of one of its packages.
func (p *program) belongsInLibrary(fn *types.Func) bool {
	switch gotype.PackageOf(fn) {
	case halfPackage:
		return fn.Name() == "roundToBFloat16" // for passes.ExpandBFloat16
	case math32Package:
		isInlined := filepath.Base(p.fset.Position(fn.Pos()).Filename) == "basic.go"
		return fn.Exported() && !isInlined && primitives[fn.FullName()] == nil
	}
	return fn.Exported()
}

// Library compiles the functions of [ir.Library].
func Library() (functions []*ir.Kernel, err error) {
	prog, err := load("", false, libraryPackage, math32Package, halfPackage)
	if err != nil {
		return nil, err
	}
	needed := prog.newClosure()
	var members []*types.Func
	for _, pkg := range prog.roots {
		for decl := range gossa.FuncDecls(pkg) {
			if obj := pkg.TypesInfo.Defs[decl.Name].(*types.Func); prog.belongsInLibrary(obj) {
				needed.reach(prog.declarationAt(pkg, decl.Pos()))
				members = append(members, obj)
			}
		}
	}
	slices.SortFunc(members, func(a, b *types.Func) int { return strings.Compare(libraryName(a), libraryName(b)) })
	needed.complete()
	prog.build()

	for _, obj := range members {
		fn, err := prog.lowerFunction(prog.ssa.FuncValue(obj), options{library: true})
		if err != nil {
			return nil, err
		}
		fn = passes.Specialise(fn, analysis.AssumePassing(fn), false) // these functions never panic
		fn.Name = libraryName(obj)
		for v := range fn.Instrs() {
			v.Pos = ir.Pos{}
		}
		functions = append(functions, fn)
	}
	return functions, nil
}

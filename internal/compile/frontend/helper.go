package frontend

// This file checks the functions that are marked //braid:helper, which other packages' kernels are to call.
//
// It lowers each with made-up arguments, and throws the result away. Lowering visits
// every block whatever the values are, so it meets all that a kernel would be refused for.

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A helper returns the SSA function of one. It needs [program.build] to have run.
type helper func() *ssa.Function

// planHelper finds all that a helper needs. None of that is part of the unit's manifest.
func (p *program) planHelper(pkg *packages.Package, decl *ast.FuncDecl) (helper, []error) {
	needs := p.newClosure()
	problems := needs.reach(p.declarationAt(pkg, decl.Pos()))
	fn, ok := pkg.TypesInfo.Defs[decl.Name].(*types.Func)
	if !ok || len(problems) > 0 {
		return nil, problems
	}
	needs.complete()

	h, err := p.instanceOfHelper(fn)
	if err != nil {
		return nil, []error{diagnose(p.fset, fn.Pos(), "found no type arguments to check helper %s with: %s; mark a function that calls it instead", fn.Name(), messageOf(err))}
	}
	return h, nil
}

// instanceOfHelper gives a generic function, or a method of a generic type, some type arguments.
func (p *program) instanceOfHelper(fn *types.Func) (helper, error) {
	sig := fn.Signature()
	switch {
	case sig.TypeParams().Len() > 0:
		planned, err := p.plan(fn, [][]types.Type{p.sampleTypeArgs(sig.TypeParams(), fn.Pkg())})
		if err != nil {
			return nil, err
		}
		return planned[0].function, nil
	case sig.RecvTypeParams().Len() > 0:
		generic := gotype.Pointee(sig.Recv().Type()).(*types.Named).Origin()
		receiver, err := types.Instantiate(nil, generic, p.sampleTypeArgs(generic.TypeParams(), fn.Pkg()), true)
		if err != nil {
			return nil, err
		}
		if _, isPointer := types.Unalias(sig.Recv().Type()).(*types.Pointer); isPointer {
			receiver = types.NewPointer(receiver)
		}
		return func() *ssa.Function { return p.ssa.LookupMethod(receiver, fn.Pkg(), fn.Name()) }, nil
	}
	return func() *ssa.Function { return p.ssa.FuncValue(fn) }, nil
}

// checkHelper returns why no kernel can call a helper.
func (p *program) checkHelper(h helper) error {
	fn := h()
	header := ir.Kernel{Name: fn.Name(), Threaded: true}
	_, err := p.lower(fn, header, options{threaded: true}, helperEntry{})
	return err
}

// helperEntry is the [entry] of a helper.
type helperEntry struct{}

func (helperEntry) declare(*frame) {}

func (helperEntry) arguments(f *frame) (args []value) {
	for _, param := range f.fn.Params {
		if param.Pos().IsValid() {
			f.pos = param.Pos()
		}
		args = append(args, f.sampleValue(param.Type()))
	}
	return args
}

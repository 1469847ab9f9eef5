package frontend

// This file reads a kernel's signature, which starts with up to four indices or with a thread.

import (
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// describe returns a kernel that has everything but its instances.
func (p *program) describe(fn *types.Func) (*Kernel, error) {
	if err := p.checkDeclaration(fn); err != nil {
		return nil, err
	}
	k := &Kernel{Func: fn}
	params := fn.Signature().Params()
	for i := range params.Len() {
		v := params.At(i)
		if name, _ := gotype.OfKernel(v.Type()); name == "Thread" && i == 0 {
			k.Threaded = true
		}
		if !isIndex(v.Type()) {
			continue
		}
		followsOnlyIndices := i == k.Rank
		if !followsOnlyIndices || k.Rank == ir.MaxRank {
			return nil, diagnose(p.fset, v.Pos(), "only the first %d parameters can be indices, with nothing before them; make %s an int", ir.MaxRank, v.Name())
		}
		k.Rank++
	}
	var err error
	k.Params, err = p.params(k)
	return k, err
}

// checkDeclaration returns why a function cannot be a kernel, whatever the types of its parameters.
func (p *program) checkDeclaration(fn *types.Func) error {
	sig := fn.Signature()
	switch {
	case sig.Recv() != nil:
		return diagnose(p.fset, fn.Pos(), "a kernel cannot be a method; make %s a function", fn.Name())
	case fn.Name() == "_" || fn.Name() == "init":
		return diagnose(p.fset, fn.Pos(), "a kernel cannot be named %s", fn.Name())
	case sig.Results().Len() > 0:
		return diagnose(p.fset, fn.Pos(), "a kernel cannot return values; write to a pointer or a reduction")
	case sig.Variadic():
		return diagnose(p.fset, fn.Pos(), "a kernel cannot be variadic; take a slice")
	}
	if taken := fn.Pkg().Scope().Lookup(fn.Name() + "Op"); taken != nil {
		return diagnose(p.fset, taken.Pos(), "%s is the name of the constructor generated for kernel %s; rename one", taken.Name(), fn.Name())
	}
	return nil
}

// isIndex reports whether t is kernel.Index or an alias of it. That is itself an
// alias of int, so only the chain of names tells the two apart.
func isIndex(t types.Type) bool {
	alias, ok := t.(*types.Alias)
	if !ok {
		return false
	}
	if alias.Obj().Name() == "Index" && gotype.PackageOf(alias.Obj()) == gotype.KernelPackage {
		return true
	}
	return isIndex(alias.Rhs())
}

// params classifies the parameters that follow the indices or the thread.
func (p *program) params(k *Kernel) (params []Param, err error) {
	sig := k.Func.Signature()
	first := k.Rank
	if k.Threaded {
		first = 1
	}
	for i := first; i < sig.Params().Len(); i++ {
		v := sig.Params().At(i)
		param, err := p.classify(v, k.Func.Pkg())
		if err != nil {
			return nil, err
		}
		if param.Form == Shared && !k.Threaded {
			return nil, diagnose(p.fset, v.Pos(), "%s is shared memory, which needs kernel.Thread as the first parameter", v.Name())
		}
		if typeParam, ok := types.Unalias(v.Type()).(*types.TypeParam); ok {
			param.MayBePointer = hasMethods(typeParam)
		}
		params = append(params, param)
	}
	return params, nil
}

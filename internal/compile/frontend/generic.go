package frontend

// This file instantiates a generic kernel for each number type that it allows.
// Package ssa instantiates only what source refers to, so a file of references is
// added to the package.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

// maxInstances bounds the combinations of a kernel's type arguments.
const maxInstances = 64

// typeArguments returns every list of predeclared types that a kernel can be instantiated with.
func (p *program) typeArguments(fn *types.Func) (lists [][]string, err error) {
	lists = [][]string{nil}
	for param := range fn.Signature().TypeParams().TypeParams() {
		constraint := param.Constraint().Underlying().(*types.Interface)
		var longer [][]string
		for _, basic := range types.Typ[types.Bool : types.Complex128+1] {
			for i := 0; i < len(lists) && types.Satisfies(basic, constraint); i++ {
				longer = append(longer, append(slices.Clone(lists[i]), basic.Name()))
			}
		}
		lists = longer
		switch defined := definedIn(constraint); {
		case param.Obj().Name() == "_":
			return nil, diagnose(p.fset, param.Obj().Pos(), "a kernel's type parameter needs a name")
		case defined != nil:
			return nil, diagnose(p.fset, param.Obj().Pos(), "the constraint of a kernel's type parameter cannot list the defined type %s; write ~%s", typeName(defined), defined.Underlying())
		case len(lists) == 0 || types.Satisfies(types.NewStruct(nil, nil), constraint):
			return nil, diagnose(p.fset, param.Obj().Pos(),
				"the constraint of a kernel's type parameter must list number types, as kernel.Number does; for others, call a generic helper from a kernel for each type")
		case len(lists) > maxInstances:
			return nil, diagnose(p.fset, fn.Pos(), "kernel %s has more than %d combinations of type arguments; narrow its constraints", fn.Name(), maxInstances)
		}
	}
	return lists, nil
}

// definedIn returns a defined number type that a constraint lists, or nil.
func definedIn(t types.Type) (found types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if !types.Identical(t, u) {
			return t
		}
	case *types.Interface:
		for part := range u.EmbeddedTypes() {
			found = cmp.Or(found, definedIn(part))
		}
	case *types.Union:
		for term := range u.Terms() {
			found = cmp.Or(found, definedIn(term.Type()))
		}
	}
	return found
}

// instantiate returns a function that gives the forms of a kernel once SSA has been built.
func (p *program) instantiate(pkg *packages.Package, fn *types.Func) (func() []*ssa.Function, error) {
	if fn.Signature().TypeParams().Len() == 0 {
		return func() []*ssa.Function { return []*ssa.Function{p.ssa.FuncValue(fn)} }, nil
	}
	lists, err := p.typeArguments(fn)
	if err != nil {
		return nil, err
	}
	var source strings.Builder
	fmt.Fprintln(&source, "package", pkg.Name)
	for i, list := range lists {
		fmt.Fprintf(&source, "func _%sInstance%d() interface{} { return %[1]s[%[3]s] }\n", fn.Name(), i, strings.Join(list, ", "))
	}
	file, err := parser.ParseFile(p.fset, "instances of "+fn.Name(), source.String(), parser.SkipObjectResolution)
	if err == nil {
		err = types.NewChecker(&types.Config{Sizes: sizes}, p.fset, pkg.Types, pkg.TypesInfo).Files([]*ast.File{file})
	}
	if err != nil {
		return nil, diagnose(p.fset, fn.Pos(), "cannot instantiate kernel %s: %v", fn.Name(), err)
	}
	pkg.Syntax = append(pkg.Syntax, file)
	for _, decl := range file.Decls {
		p.reached[decl] = true
	}
	return func() (instances []*ssa.Function) {
		for _, decl := range file.Decls {
			reference := p.ssa.FuncValue(pkg.TypesInfo.Defs[decl.(*ast.FuncDecl).Name].(*types.Func))
			instances = append(instances, reference.Blocks[0].Instrs[0].(*ssa.MakeInterface).X.(*ssa.Function))
		}
		return instances
	}, nil
}

// signatureOf returns the type arguments and signature of a form of a kernel, as its
// source spells them. Package ssa shares one copy among identical types, so its own may
// have another function's parameter names, or byte for uint8.
func signatureOf(kernel *types.Func, form *ssa.Function) (args []types.Type, _ *types.Signature, _ error) {
	for _, t := range form.TypeArgs() {
		args = append(args, types.Typ[t.Underlying().(*types.Basic).Kind()])
	}
	if args == nil {
		return nil, kernel.Signature(), nil
	}
	instance, err := types.Instantiate(nil, kernel.Signature(), args, false)
	sig, _ := instance.(*types.Signature)
	return args, sig, err
}

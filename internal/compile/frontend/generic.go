package frontend

// This file instantiates a generic kernel for each number type that it allows.
// Package ssa instantiates only what source refers to, so a file of references is
// added to the package, with a function like this for each instance:
//
//	func _axpyInstance0() interface{} { return axpy[float32] }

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
func (p *program) typeArguments(fn *types.Func) ([][]string, error) {
	lists := [][]string{nil}
	for param := range fn.Signature().TypeParams().TypeParams() {
		allowed, err := p.allowedTypes(param)
		if err != nil {
			return nil, err
		}
		var longer [][]string
		for _, name := range allowed {
			for _, list := range lists {
				longer = append(longer, append(slices.Clone(list), name))
			}
		}
		lists = longer
		if len(lists) > maxInstances {
			return nil, diagnose(p.fset, fn.Pos(), "kernel %s has more than %d combinations of type arguments; narrow its constraints", fn.Name(), maxInstances)
		}
	}
	return lists, nil
}

// allowedTypes returns the names of the predeclared types that a kernel's type parameter can stand for.
func (p *program) allowedTypes(param *types.TypeParam) (names []string, err error) {
	at := param.Obj().Pos()
	if param.Obj().Name() == "_" {
		return nil, diagnose(p.fset, at, "a kernel's type parameter needs a name")
	}
	constraint := param.Constraint().Underlying().(*types.Interface)
	if defined := definedIn(constraint); defined != nil {
		return nil, diagnose(p.fset, at, "the constraint of a kernel's type parameter cannot list the defined type %s; write ~%s", typeName(defined), defined.Underlying())
	}
	boolAndNumbers := types.Typ[types.Bool : types.Complex128+1]
	for _, basic := range boolAndNumbers {
		if types.Satisfies(basic, constraint) {
			names = append(names, basic.Name())
		}
	}
	allowsOtherTypes := types.Satisfies(types.NewStruct(nil, nil), constraint)
	if len(names) == 0 || allowsOtherTypes {
		return nil, diagnose(p.fset, at,
			"the constraint of a kernel's type parameter must list number types, as kernel.Number does; for others, call a generic helper from a kernel for each type")
	}
	return names, nil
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

// instantiate returns a function that gives the instances of a kernel once SSA has been built.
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
			returned := reference.Blocks[0].Instrs[0].(*ssa.MakeInterface)
			instances = append(instances, returned.X.(*ssa.Function))
		}
		return instances
	}, nil
}

// signatureOf returns the type arguments and signature of an instance of a kernel, as its
// source spells them. Package ssa shares one copy among identical types, so its own may
// have another function's parameter names, or byte for uint8.
func signatureOf(kernel *types.Func, fn *ssa.Function) (args []types.Type, _ *types.Signature, _ error) {
	for _, t := range fn.TypeArgs() {
		args = append(args, types.Typ[t.Underlying().(*types.Basic).Kind()])
	}
	if args == nil {
		return nil, kernel.Signature(), nil
	}
	instance, err := types.Instantiate(nil, kernel.Signature(), args, false)
	sig, _ := instance.(*types.Signature)
	return args, sig, err
}

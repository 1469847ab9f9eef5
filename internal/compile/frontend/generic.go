package frontend

// This file decides which instances of a generic kernel its own package compiles, and has package ssa make them.
//
// Each type parameter gets all the predeclared types that its constraint lists, or a placeholder if it
// allows any type. A kernel with methods in a constraint has no such instances; see instantiate.go.
//
// Package ssa instantiates only what source refers to, so a file of references is added
// to the kernel's package, with a function like this for each instance:
//
//	func _braidInstance2() interface{} { return axpy[_braidType1] }
//
// The type has been put in the package's scope under that name, so it may be one that the package could not import.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// maxInstances bounds the combinations of a kernel's type arguments.
const maxInstances = 64

// A plannedInstance is one that is yet to be compiled.
type plannedInstance struct {
	typeArgs []types.Type         // nil unless the function is generic
	function func() *ssa.Function // needs [program.build] to have run
}

// planOwn plans the instances that a kernel's own package compiles.
func (p *program) planOwn(k *Kernel) (err error) {
	if k.Func.Signature().TypeParams().Len() == 0 {
		k.planned = []plannedInstance{{function: func() *ssa.Function { return p.ssa.FuncValue(k.Func) }}}
		return nil
	}
	var lists [][]types.Type
	lists, k.Open, err = p.compiledTypeArgs(k.Func)
	if err != nil {
		return err
	}
	k.planned, err = p.plan(k.Func, lists)
	if err != nil {
		return diagnose(p.fset, k.Func.Pos(), "cannot instantiate kernel %s: %s", k.Func.Name(), messageOf(err))
	}
	return nil
}

// NeedsInstances reports whether a compiled kernel allows type arguments that only a //braid:instantiate line
// can serve. One whose type parameters are all numbers or have no constraint does not, unless it could get no template.
func (k *Kernel) NeedsInstances() bool {
	if !k.Open || k.Requested {
		return false
	}
	for param := range k.Func.Signature().TypeParams().TypeParams() {
		if listsOtherTypes(param) {
			return true
		}
	}
	return len(k.Instances) == 0
}

// compiledTypeArgs returns the type arguments of those instances, and whether the kernel is [Kernel.Open].
func (p *program) compiledTypeArgs(fn *types.Func) (lists [][]types.Type, open bool, err error) {
	var choices [][]types.Type // for each type parameter
	placeholders := 0
	for param := range fn.Signature().TypeParams().TypeParams() {
		if err := p.checkTypeParam(param); err != nil {
			return nil, false, err
		}
		allowed := numbersAllowedBy(param)
		open = open || len(allowed) == 0 || allowsAnyType(param) || listsOtherTypes(param)
		if allowsAnyType(param) {
			allowed = nil
			if placeholders < len(ir.AnyTypes) {
				allowed = []types.Type{gotype.NewPlaceholder(param, placeholders)}
			}
			placeholders++
		}
		choices = append(choices, allowed)
	}
	if slices.ContainsFunc(choices, func(allowed []types.Type) bool { return len(allowed) == 0 }) {
		return nil, open, nil
	}

	lists = [][]types.Type{nil}
	for _, allowed := range choices {
		var longer [][]types.Type
		for _, t := range allowed {
			for _, list := range lists {
				longer = append(longer, append(slices.Clone(list), t))
			}
		}
		lists = longer
		if len(lists) > maxInstances {
			return nil, false, diagnose(p.fset, fn.Pos(), "kernel %s has more than %d combinations of type arguments; narrow its constraints", fn.Name(), maxInstances)
		}
	}
	return lists, open, nil
}

// checkTypeParam returns why a kernel cannot have a type parameter.
func (p *program) checkTypeParam(param *types.TypeParam) error {
	at := param.Obj().Pos()
	if param.Obj().Name() == "_" {
		return diagnose(p.fset, at, "a kernel's type parameter needs a name")
	}
	if hasMethods(param) {
		return nil
	}
	for term := range termsOf(param.Constraint()) {
		t := term.Type()
		if basic, ok := t.Underlying().(*types.Basic); ok && !types.Identical(t, basic) {
			return diagnose(p.fset, at, "the constraint of a kernel's type parameter cannot list the defined type %s; write ~%s", gotype.Name(t), basic)
		}
	}
	return nil
}

func hasMethods(param *types.TypeParam) bool {
	return param.Underlying().(*types.Interface).NumMethods() > 0
}

// numbersAllowedBy returns the predeclared numbers that a type parameter can stand for, and bool if it can.
func numbersAllowedBy(param *types.TypeParam) (allowed []types.Type) {
	boolAndNumbers := types.Typ[types.Bool : types.Complex128+1]
	for _, basic := range boolAndNumbers {
		if types.Satisfies(basic, param.Underlying().(*types.Interface)) {
			allowed = append(allowed, basic)
		}
	}
	return allowed
}

// allowsAnyType reports whether a constraint asks for no more than comparable does.
func allowsAnyType(param *types.TypeParam) bool {
	unlisted := types.NewNamed(types.NewTypeName(token.NoPos, nil, "unlisted", nil), types.Typ[types.Uint8], nil)
	return types.Satisfies(types.NewArray(unlisted, 1), param.Underlying().(*types.Interface))
}

// listsOtherTypes reports whether a constraint lists a type that is not predeclared, such as a struct.
func listsOtherTypes(param *types.TypeParam) bool {
	for term := range termsOf(param.Constraint()) {
		if _, isBasic := term.Type().Underlying().(*types.Basic); !isBasic {
			return true
		}
	}
	return false
}

// termsOf yields the types that a constraint lists, with those of the constraints within it.
func termsOf(constraint types.Type) iter.Seq[*types.Term] {
	var terms []*types.Term
	var add func(term *types.Term)
	add = func(term *types.Term) {
		switch u := term.Type().Underlying().(type) {
		case *types.Interface:
			for part := range u.EmbeddedTypes() {
				add(types.NewTerm(false, part))
			}
		case *types.Union:
			for part := range u.Terms() {
				add(part)
			}
		default:
			terms = append(terms, term)
		}
	}
	add(types.NewTerm(false, constraint))
	return slices.Values(terms)
}

// plan has a generic function instantiated with each list of type arguments. Go infers those that a list lacks at its end.
func (p *program) plan(fn *types.Func, lists [][]types.Type) ([]plannedInstance, error) {
	pkg := p.packages[fn.Pkg()]
	var source strings.Builder
	fmt.Fprintln(&source, "package", pkg.Name)
	for _, list := range lists {
		var names []string
		for _, t := range list {
			name := types.NewTypeName(token.NoPos, pkg.Types, p.madeUpName("Type"), t)
			pkg.Types.Scope().Insert(name)
			names = append(names, name.Name())
		}
		fmt.Fprintf(&source, "func %s() interface{} { return %s[%s] }\n", p.madeUpName("Instance"), fn.Name(), strings.Join(names, ", "))
	}
	file, err := parser.ParseFile(p.fset, "instances of "+fn.Name(), source.String(), parser.SkipObjectResolution)
	if err == nil {
		err = types.NewChecker(&types.Config{Sizes: gotype.Sizes}, p.fset, pkg.Types, pkg.TypesInfo).Files([]*ast.File{file})
	}
	if err != nil {
		return nil, err
	}
	pkg.Syntax = append(pkg.Syntax, file)

	var planned []plannedInstance
	for i, decl := range file.Decls {
		p.reached[decl] = true
		reference := pkg.TypesInfo.Defs[decl.(*ast.FuncDecl).Name].(*types.Func)
		inferred := typeArgsIn(decl, pkg.TypesInfo)[len(lists[i]):]
		planned = append(planned, plannedInstance{
			typeArgs: slices.Concat(lists[i], inferred),
			function: func() *ssa.Function {
				returned := p.ssa.FuncValue(reference).Blocks[0].Instrs[0].(*ssa.MakeInterface)
				return returned.X.(*ssa.Function)
			},
		})
	}
	return planned, nil
}

// madeUpName returns a name that no other in the program has.
func (p *program) madeUpName(kind string) string {
	p.madeUpNames++
	return fmt.Sprint("_braid", kind, p.madeUpNames)
}

// typeArgsIn returns all the type arguments of the instance that a declaration refers to.
func typeArgsIn(decl ast.Decl, info *types.Info) []types.Type {
	for node := range ast.Preorder(decl) {
		if id, ok := node.(*ast.Ident); ok && info.Instances[id].TypeArgs != nil {
			return slices.Collect(info.Instances[id].TypeArgs.Types())
		}
	}
	return nil
}

// instanceParams classifies the parameters of an instance. The kernel's constructor and loop
// are generic, so each must be passed as the kernel's declaration says.
//
// It instantiates the signature anew, since package ssa shares one copy among identical
// types. That may have another function's parameter names, or byte for uint8.
func (p *program) instanceParams(k *Kernel, typeArgs []types.Type) ([]Param, error) {
	if typeArgs == nil {
		return k.Params, nil
	}
	instance, err := types.Instantiate(nil, k.Func.Signature(), typeArgs, false)
	if err != nil {
		return nil, err
	}
	vars := slices.Collect(instance.(*types.Signature).Params().Variables())
	vars = vars[len(vars)-len(k.Params):]

	var params []Param
	for i, v := range vars {
		declared := k.Params[i]
		if form, elem := formOf(v.Type()); declared.MayBePointer && form == Pointer && gotype.IsPlain(elem) {
			params = append(params, Param{Name: v.Name(), Form: Value, Type: v.Type(), Elem: elem, isPointer: true})
			continue
		}
		if !isPassedAlike(declared, v.Type()) {
			return nil, diagnose(p.fset, v.Pos(), "%s has type %s, so a type argument would have to be passed by value and is not plain data; "+
				"keep only numbers, bools, and structs and arrays of them in it, and have the kernel hand any slices to its methods", v.Name(), gotype.Name(v.Type()))
		}
		param, err := p.classify(v, nil)
		if err != nil {
			return nil, err
		}
		params = append(params, param)
	}
	return params, nil
}

// isPassedAlike reports whether a parameter keeps its form, and its parts theirs, once it has the type t.
func isPassedAlike(declared Param, t types.Type) bool {
	if form, _ := formOf(t); form != declared.Form {
		return false
	}
	if declared.Fields == nil {
		return true
	}
	parts, _ := gotype.Parts(t)
	return slices.EqualFunc(declared.Fields, parts, isPassedAlike)
}

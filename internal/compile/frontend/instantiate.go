package frontend

// This file reads the lines by which a package asks for an instance of a generic kernel:
//
//	//braid:instantiate ode.step[lorenz]
//
// The line is Go's own syntax for an instance, with two freedoms. The kernel need not be
// exported. And a package may be one that the file imports only through others, since a
// library may keep its kernels in an internal one.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

// A request is one such line.
type request struct {
	pkg  *packages.Package
	file *ast.File
	pos  token.Pos
	text string // what follows the directive
}

func (r request) refuse(format string, args ...any) error {
	return diagnose(r.pkg.Fset, r.pos, format, args...)
}

// blame adds the line to a problem that lies in the kernel or in what that calls.
func (r request) blame(problem error) error {
	d, ok := errors.AsType[*Diagnostic](problem)
	if !ok {
		return problem
	}
	blamed := *d // other kernels may have the same problem
	blamed.Instance = &Call{Callee: r.text, Pos: r.pkg.Fset.Position(r.pos)}
	return &blamed
}

// addRequest adds to a unit the instance that a line asks for, unless the unit has it or the kernel needs none.
func (p *program) addRequest(unit *Unit, r request) []error {
	kernelName, typeExprs, err := r.parse()
	if err != nil {
		return []error{err}
	}
	fn, err := p.kernelNamed(r, kernelName)
	if err != nil {
		return []error{err}
	}
	written, typeDecls, err := p.typesNamed(r, typeExprs)
	if err != nil {
		return []error{err}
	}

	var problems []error
	for _, d := range append([]*declaration{p.declarationOf(fn)}, typeDecls...) {
		for _, problem := range unit.needs.reach(d) {
			problems = append(problems, r.blame(problem))
		}
	}
	if len(problems) > 0 {
		return problems
	}
	k, err := p.describe(fn)
	if err == nil {
		_, k.Open, err = p.compiledTypeArgs(fn)
	}
	if err != nil {
		return []error{r.blame(err)}
	}
	planned, err := p.planRequested(r, fn, written)
	if err != nil {
		return []error{err}
	}
	if !k.Open || unit.hasRequested(fn, planned.typeArgs) {
		return nil
	}
	k.Requested = true
	k.request = r
	k.typeDecls = typeDecls
	k.fma = allowsFMA(p.declarationOf(fn).Node.(*ast.FuncDecl))
	k.planned = []plannedInstance{planned}
	unit.Kernels = append(unit.Kernels, k)
	return nil
}

func (unit *Unit) hasRequested(fn *types.Func, typeArgs []types.Type) bool {
	return slices.ContainsFunc(unit.Kernels, func(k *Kernel) bool {
		return k != nil && k.Requested && k.Func == fn && slices.EqualFunc(k.planned[0].typeArgs, typeArgs, types.Identical)
	})
}

// parse splits the line into the kernel and its type arguments.
func (r request) parse() (kernel ast.Expr, typeArgs []ast.Expr, err error) {
	expr, err := parser.ParseExprFrom(r.pkg.Fset, instantiateDirective, r.text, parser.SkipObjectResolution)
	if err == nil {
		switch expr := expr.(type) {
		case *ast.IndexExpr:
			return expr.X, []ast.Expr{expr.Index}, nil
		case *ast.IndexListExpr:
			return expr.X, expr.Indices, nil
		}
	}
	return nil, nil, r.refuseForm()
}

func (r request) refuseForm() error {
	return r.refuse("%s takes one kernel with its type arguments, as in %[1]s ode.step[lorenz]", instantiateDirective)
}

// kernelNamed returns the generic kernel that an expression such as step or ode.step names.
func (p *program) kernelNamed(r request, expr ast.Expr) (*types.Func, error) {
	qualifier, name, ok := splitQualified(expr)
	if !ok {
		return nil, r.refuseForm()
	}
	home, err := p.packageNamed(r, qualifier, name)
	if err != nil {
		return nil, err
	}
	fn, isFunc := home.Scope().Lookup(name).(*types.Func)
	var decl *declaration
	if isFunc {
		decl = p.declarationOf(fn)
	}
	switch {
	case decl == nil || !isMarkedKernel(decl.Node.(*ast.FuncDecl)):
		return nil, r.refuse("%s is not a kernel%s", types.ExprString(expr), genericKernelsOf(p.packages[home]))
	case fn.Signature().TypeParams().Len() == 0:
		return nil, r.refuse("kernel %s has no type parameters, so it needs no instance; remove this line", types.ExprString(expr))
	}
	return fn, nil
}

// splitQualified takes a name such as step or ode.step apart.
func splitQualified(expr ast.Expr) (qualifier, name string, ok bool) {
	switch expr := expr.(type) {
	case *ast.Ident:
		return "", expr.Name, true
	case *ast.SelectorExpr:
		if pkg, isName := expr.X.(*ast.Ident); isName {
			return pkg.Name, expr.Sel.Name, true
		}
	}
	return "", "", false
}

// genericKernelsOf returns the end of a message, which lists them.
func genericKernelsOf(pkg *packages.Package) string {
	var names []string
	for decl := range gossa.FuncDecls(pkg) {
		if isMarkedKernel(decl) && decl.Type.TypeParams != nil {
			names = append(names, decl.Name.Name)
		}
	}
	if names == nil {
		return fmt.Sprintf("; package %s has no generic kernels", pkg.Name)
	}
	return fmt.Sprintf("; the generic kernels of package %s are %s", pkg.Name, strings.Join(names, ", "))
}

// packageNamed returns the package that a line means by a qualifier, which may be empty, before some member.
// Of those that have the name it takes the nearest one with that member, and otherwise just the nearest.
func (p *program) packageNamed(r request, qualifier, member string) (*types.Package, error) {
	var nearest *types.Package
	for _, candidates := range r.packagesByDistance(qualifier) {
		if nearest == nil && len(candidates) > 0 {
			nearest = candidates[0]
		}
		candidates = slices.DeleteFunc(candidates, func(pkg *types.Package) bool { return pkg.Scope().Lookup(member) == nil })
		switch {
		case len(candidates) == 1:
			return candidates[0], nil
		case len(candidates) > 1:
			return nil, r.refuse("both %s and %s have a %s; import the one that you mean in this file", candidates[0].Path(), candidates[1].Path(), member)
		}
	}
	if nearest == nil {
		return nil, r.refuse("package %s imports no package named %s; import it, as _ if nothing else uses it", r.pkg.Name, qualifier)
	}
	return nearest, nil
}

// packagesByDistance groups the packages that a qualifier may mean: those that the line's file
// imports by that name, then the line's own, then those that it imports, and so on.
func (r request) packagesByDistance(qualifier string) (groups [][]*types.Package) {
	if qualifier == "" {
		return [][]*types.Package{{r.pkg.Types}, r.importedAs(".")}
	}
	groups = append(groups, r.importedAs(qualifier))
	seen := map[*packages.Package]bool{r.pkg: true}
	for level := []*packages.Package{r.pkg}; len(level) > 0; {
		var named []*types.Package
		var next []*packages.Package
		for _, pkg := range level {
			if pkg.Name == qualifier {
				named = append(named, pkg.Types)
			}
			for _, path := range slices.Sorted(maps.Keys(pkg.Imports)) {
				if imported := pkg.Imports[path]; !seen[imported] {
					seen[imported] = true
					next = append(next, imported)
				}
			}
		}
		groups = append(groups, named)
		level = next
	}
	return groups
}

// importedAs returns the packages that the line's file imports under a name. A blank import has its package's own.
func (r request) importedAs(name string) (imported []*types.Package) {
	for _, spec := range r.file.Imports {
		local := r.pkg.TypesInfo.PkgNameOf(spec)
		if local == nil {
			continue
		}
		isBlank := local.Name() == "_" && local.Imported().Name() == name
		if (local.Name() == name || isBlank) && !slices.Contains(imported, local.Imported()) {
			imported = append(imported, local.Imported())
		}
	}
	return imported
}

// typesNamed returns the types that some expressions of a line stand for, and the declarations that they name.
func (p *program) typesNamed(r request, exprs []ast.Expr) (list []types.Type, named []*declaration, err error) {
	for _, expr := range exprs {
		if err := p.importQualifiers(r, expr); err != nil {
			return nil, nil, err
		}
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
		if err := types.CheckExpr(p.fset, r.pkg.Types, r.file.Package, expr, info); err != nil {
			return nil, nil, r.refuse("%s", messageOf(err))
		}
		if !info.Types[expr].IsType() {
			return nil, nil, r.refuse("%s is not a type", types.ExprString(expr))
		}
		list = append(list, info.Types[expr].Type)
		for node := range ast.Preorder(expr) {
			id, _ := node.(*ast.Ident)
			switch obj := info.Uses[id].(type) {
			case *types.TypeName, *types.Const:
				if d := p.declarationOf(obj); d != nil {
					named = append(named, d)
				}
			}
		}
	}
	return list, named, nil
}

// importQualifiers adds to the scope of a line's file the packages that an expression names and the file does not import.
func (p *program) importQualifiers(r request, expr ast.Expr) error {
	scope := r.pkg.TypesInfo.Scopes[r.file]
	for node := range ast.Preorder(expr) {
		selector, isSelector := node.(*ast.SelectorExpr)
		if !isSelector {
			continue
		}
		qualifier, member, ok := splitQualified(selector)
		if !ok || scope.Lookup(qualifier) != nil {
			continue
		}
		imported, err := p.packageNamed(r, qualifier, member)
		if err != nil {
			return err
		}
		scope.Insert(types.NewPkgName(token.NoPos, r.pkg.Types, qualifier, imported))
	}
	return nil
}

// messageOf returns an error of the type checker without its position, which is in no file of the user's.
func messageOf(err error) string {
	if e, ok := errors.AsType[types.Error](err); ok {
		return e.Msg
	}
	return err.Error()
}

// planRequested instantiates a kernel with the type arguments that a line has, and those that Go infers from them.
func (p *program) planRequested(r request, fn *types.Func, written []types.Type) (plannedInstance, error) {
	planned, err := p.plan(fn, [][]types.Type{written})
	if err != nil {
		var params []string
		for param := range fn.Signature().TypeParams().TypeParams() {
			params = append(params, param.Obj().Name()+" "+gotype.Name(param.Constraint()))
		}
		return plannedInstance{}, r.refuse("cannot instantiate %s[%s]: %s", fn.Name(), strings.Join(params, ", "), messageOf(err))
	}
	for _, t := range planned[0].typeArgs {
		if obj := hiddenIn(t, r.pkg.Types); obj != nil {
			return plannedInstance{}, r.refuse("the generated code must name %s of package %s, which package %s cannot; move this line there",
				obj.Name(), obj.Pkg().Path(), r.pkg.Name)
		}
	}
	return planned[0], nil
}

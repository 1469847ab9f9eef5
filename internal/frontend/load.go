package frontend

// This file loads source that need not type-check, because it calls
// constructors that have yet to be generated. Only the declarations that
// kernels reach must be free of errors, and only those are given to go/ssa.

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/ir"
)

type program struct {
	fset     *token.FileSet
	roots    []*packages.Package
	packages map[*types.Package]*packages.Package
	current  *packages.Package   // that of the current unit
	reached  map[ast.Node]bool   // declarations that some kernel needs
	visited  map[ast.Node]bool   // those that the current unit needs
	unusable map[token.Pos]error // why a method that a kernel might have needed was left out
	summands map[token.Pos]bool  // multiplications that are written as an operand of + or -
	ssa      *ssa.Program
}

func load(dir string, tests bool, patterns ...string) (*program, error) {
	p := &program{
		fset: token.NewFileSet(), packages: map[*types.Package]*packages.Package{},
		reached: map[ast.Node]bool{}, visited: map[ast.Node]bool{}, unusable: map[token.Pos]error{}, summands: map[token.Pos]bool{},
	}
	config := &packages.Config{
		Mode:      packages.LoadAllSyntax | packages.NeedModule | packages.NeedForTest,
		Dir:       dir,
		Fset:      p.fset,
		Tests:     tests,
		ParseFile: parseFile,
	}
	patterns = wholePackages(dir, patterns)
	roots, err := packages.Load(config, patterns...)
	if config.Overlay = hideGenerated(roots); len(config.Overlay) > 0 {
		roots, err = packages.Load(config, patterns...)
	}
	if err != nil {
		return nil, err
	}
	for pkg := range packages.Postorder(roots) {
		p.packages[pkg.Types] = pkg
	}
	var problems []error
	for _, pkg := range roots {
		if pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test") {
			continue
		}
		p.roots = append(p.roots, pkg)
		for _, e := range pkg.Errors {
			if e.Kind == packages.ParseError || e.Kind == packages.ListError && len(pkg.GoFiles) == 0 {
				problems = append(problems, e)
			}
		}
		if len(problems) > 0 {
			return nil, errors.Join(problems...)
		}
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}
	return p, nil
}

// wholePackages puts the package of each Go file in its place. The go command would
// make one of those files alone, and the kernels of the others would seem to be gone.
func wholePackages(dir string, patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i, path := range patterns {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() && filepath.Ext(path) == ".go" {
			patterns[i], _ = filepath.Abs(filepath.Dir(path)) // loading reports a lost working directory
		}
	}
	return patterns
}

// compiled reports whether kernels can use the function bodies of pkg.
func compiled(pkg *packages.Package) bool {
	return pkg != nil && (pkg.Module != nil || slices.Contains(ir.Portable, pkg.PkgPath))
}

// enter starts to find what the kernels of a package need.
func (p *program) enter(pkg *packages.Package) {
	maps.Copy(p.reached, p.visited)
	p.current, p.visited = pkg, map[ast.Node]bool{}
}

// reach marks decl and all that it refers to, and returns the problems in them.
func (p *program) reach(pkg *packages.Package, decl ast.Node) (problems []error) {
	if decl == nil || p.visited[decl] {
		return nil
	}
	p.visited[decl] = true
	if pkg.Module != nil && constrained(pkg, fileAround(pkg, decl.Pos())) {
		return []error{diagnose(p.fset, decl.Pos(), "kernels use %s from a file that has a build constraint or uses cgo, "+
			"and are compiled once for every build; move it to a file without, or pass it as a parameter", nameOf(decl))}
	}
	for _, e := range errorsIn(pkg, decl) {
		problems = append(problems, diagnose(p.fset, e.Pos, "%s", e.Msg))
	}
	problems = append(problems, p.reach(pkg, repeated(pkg, decl))...)
	for node := range ast.Preorder(decl) {
		p.noteSummands(node)
		id, ok := node.(*ast.Ident)
		if !ok {
			continue
		}
		obj := pkg.TypesInfo.Uses[id]
		if obj == nil {
			continue
		}
		if home := p.packages[obj.Pkg()]; compiled(home) {
			problems = append(problems, p.reach(home, declaration(home, obj.Pos()))...)
		}
		if packageOf(obj) == kernelPackage && obj.Name() == "Reduce" {
			p.reachMethods("Identity")
			p.reachMethods("Combine")
		}
		if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
			p.reachMethods(fn.Name())
		}
	}
	return problems
}

// noteSummands finds the products that Go would let a compiler fuse with the addition around them.
func (p *program) noteSummands(node ast.Node) {
	var operands []ast.Expr
	switch node := node.(type) {
	case *ast.BinaryExpr:
		if node.Op == token.ADD || node.Op == token.SUB {
			operands = []ast.Expr{node.X, node.Y}
		}
	case *ast.AssignStmt:
		if node.Tok == token.ADD_ASSIGN || node.Tok == token.SUB_ASSIGN {
			operands = node.Rhs
		}
	}
	for _, operand := range operands {
		if product, ok := ast.Unparen(operand).(*ast.BinaryExpr); ok && product.Op == token.MUL {
			p.summands[product.OpPos] = true
		}
	}
}

// reachMethods covers a call through a type parameter, whose target is not known
// until instantiation. A method with problems matters only if it proves to be that target.
func (p *program) reachMethods(name string) {
	for pkg := range packages.Postorder([]*packages.Package{p.current}) {
		if !compiled(pkg) {
			continue
		}
		for fn := range funcDecls(pkg) {
			if fn.Recv == nil || fn.Name.Name != name || p.visited[fn] {
				continue
			}
			before := maps.Clone(p.visited)
			if problems := p.reach(pkg, fn); len(problems) > 0 {
				p.visited, p.unusable[fn.Name.Pos()] = before, problems[0]
			}
		}
	}
}

func funcDecls(pkg *packages.Package) func(yield func(*ast.FuncDecl) bool) {
	return func(yield func(*ast.FuncDecl) bool) {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && !yield(fn) {
					return
				}
			}
		}
	}
}

func contains(node ast.Node, pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() }

func errorsIn(pkg *packages.Package, node ast.Node) (errs []types.Error) {
	for _, e := range pkg.TypeErrors {
		if contains(node, e.Pos) {
			errs = append(errs, e)
		}
	}
	return errs
}

func fileAround(pkg *packages.Package, pos token.Pos) *ast.File {
	for _, file := range pkg.Syntax {
		if contains(file, pos) {
			return file
		}
	}
	return nil
}

// declaration returns the top-level function or specification around pos.
func declaration(pkg *packages.Package, pos token.Pos) ast.Node {
	file := fileAround(pkg, pos)
	if file == nil {
		return nil
	}
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range group.Specs {
				if contains(spec, pos) {
					return spec
				}
			}
		} else if contains(decl, pos) {
			return decl
		}
	}
	return nil
}

// repeated returns the specification whose type and values a constant without any repeats, or nil.
func repeated(pkg *packages.Package, decl ast.Node) ast.Node {
	if spec, ok := decl.(*ast.ValueSpec); !ok || spec.Values != nil {
		return nil
	}
	for _, top := range fileAround(pkg, decl.Pos()).Decls {
		if group, ok := top.(*ast.GenDecl); ok && group.Tok == token.CONST && contains(group, decl.Pos()) {
			for _, spec := range slices.Backward(group.Specs) {
				if spec.Pos() < decl.Pos() && spec.(*ast.ValueSpec).Values != nil {
					return spec
				}
			}
		}
	}
	return nil
}

// nameOf returns the first name that a function or specification declares.
func nameOf(decl ast.Node) string {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return decl.Name.Name
	case *ast.TypeSpec:
		return decl.Name.Name
	case *ast.ValueSpec:
		return decl.Names[0].Name
	}
	return "an import"
}

// redeclarations returns the one kind of error that matters even in code that no
// kernel reaches: a package that declares a name twice cannot be made into SSA.
func (p *program) redeclarations() (err error) {
	for pkg := range packages.Postorder(p.roots) {
		for _, e := range pkg.TypeErrors {
			if strings.Contains(e.Msg, " redeclared ") {
				err = cmp.Or[error](err, diagnose(p.fset, e.Pos, "%s", e.Msg))
			}
		}
	}
	return err
}

// build makes SSA for the functions that were reached.
func (p *program) build() {
	maps.Copy(p.reached, p.visited)
	p.ssa = ssa.NewProgram(p.fset, ssa.InstantiateGenerics)
	for _, pkg := range p.packages {
		if !compiled(pkg) {
			p.ssa.CreatePackage(pkg.Types, nil, nil, true)
			continue
		}
		for fn := range funcDecls(pkg) {
			if !p.reached[fn] {
				fn.Body = nil
			}
		}
		pkg.TypesInfo.InitOrder = nil
		p.ssa.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
	}
	p.ssa.Build()
}

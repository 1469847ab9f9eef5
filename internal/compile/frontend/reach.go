package frontend

// This file finds the declarations that kernels reach. Only those must be free of
// errors, only those are given to go/ssa, and only a change in those makes kernels stale.

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A declaration is a top-level function, or one specification of a type, constants, variables or an import.
type declaration struct {
	ast.Node
	pkg  *packages.Package
	file *ast.File

	repeats  *declaration // for a constant without values, the one whose values it has
	problems []error      // its own, without those of the declarations that it refers to
}

// declarationsOf returns those of a package, in the order of their positions.
func (p *program) declarationsOf(pkg *packages.Package) []*declaration {
	if list, ok := p.declarations[pkg]; ok {
		return list
	}
	var list []*declaration
	for _, file := range pkg.Syntax {
		inFile := declarationsIn(pkg, file)
		if pkg.Module != nil && constrained(pkg, file) {
			for _, d := range inFile {
				d.problems = []error{diagnose(p.fset, d.Pos(), "kernels use %s from a file that has a build constraint or uses cgo, "+
					"and are compiled once for every build; move it to a file without, or pass it as a parameter", d.title())}
			}
		}
		list = append(list, inFile...)
	}
	slices.SortFunc(list, func(a, b *declaration) int { return cmp.Compare(a.Pos(), b.Pos()) })
	p.declarations[pkg] = list
	for _, e := range pkg.TypeErrors {
		if d := p.declarationAt(pkg, e.Pos); d != nil {
			d.problems = append(d.problems, diagnose(p.fset, e.Pos, "%s", e.Msg))
		}
	}
	return list
}

func declarationsIn(pkg *packages.Package, file *ast.File) (list []*declaration) {
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			list = append(list, &declaration{Node: decl, pkg: pkg, file: file})
			continue
		}
		var withValues *declaration
		for _, spec := range group.Specs {
			d := &declaration{Node: spec, pkg: pkg, file: file}
			if group.Tok == token.CONST && spec.(*ast.ValueSpec).Values != nil {
				withValues = d
			} else {
				d.repeats = withValues
			}
			list = append(list, d)
		}
	}
	return list
}

// declarationAt returns the declaration of pkg around pos, or nil.
func (p *program) declarationAt(pkg *packages.Package, pos token.Pos) *declaration {
	list := p.declarationsOf(pkg)
	i, _ := slices.BinarySearchFunc(list, pos+1, func(d *declaration, pos token.Pos) int { return cmp.Compare(d.End(), pos) })
	if i == len(list) || list[i].Pos() > pos {
		return nil
	}
	return list[i]
}

// declarationOf returns the declaration around an object, or nil if kernels cannot use its package's source.
func (p *program) declarationOf(obj types.Object) *declaration {
	if home := p.packages[obj.Pkg()]; gossa.IsCompiled(home) {
		return p.declarationAt(home, obj.Pos())
	}
	return nil
}

// title names the declaration in a message.
func (d *declaration) title() string {
	switch node := d.Node.(type) {
	case *ast.ImportSpec:
		return "an import"
	case *ast.FuncDecl:
		return node.Name.Name
	}
	return source.NameOf(d.Node)
}

// A closure is all that the kernels of one unit reach.
type closure struct {
	program *program
	order   []*declaration                  // all of them, in the order that they were reached
	uses    map[*declaration][]*declaration // what each refers to; for a type, also its methods that may be called

	// The names of the methods that are called through a type parameter, whose targets are not known until instantiation.
	abstractMethods map[string]bool
}

func (p *program) newClosure() *closure {
	return &closure{program: p, uses: map[*declaration][]*declaration{}, abstractMethods: map[string]bool{}}
}

func (c *closure) has(d *declaration) bool {
	_, found := c.uses[d]
	return found
}

// reach adds d and all that it refers to, and returns the problems in those that are new.
func (c *closure) reach(d *declaration) []error {
	if c.has(d) {
		return nil
	}
	c.order = append(c.order, d)
	c.uses[d] = nil
	if len(d.problems) > 0 {
		return slices.Clone(d.problems)
	}
	references, problems := c.references(d)
	c.uses[d] = references
	for _, used := range references {
		problems = append(problems, c.reach(used)...)
	}
	return problems
}

// references returns the other declarations that d names, and why it may not name some things.
func (c *closure) references(d *declaration) (list []*declaration, problems []error) {
	listed := map[*declaration]bool{nil: true, d: true}
	add := func(used *declaration) {
		if !listed[used] {
			listed[used] = true
			list = append(list, used)
		}
	}
	add(d.repeats)
	for node := range ast.Preorder(d.Node) {
		c.program.noteSummands(node)
		id, _ := node.(*ast.Ident)
		obj := d.pkg.TypesInfo.Uses[id]
		if obj == nil || isAtomicIntrinsic(obj) {
			continue
		}
		add(c.program.declarationOf(obj))
		problems = append(problems, c.program.refuseMachineDependent(d.pkg, id)...)
		if name, isType := obj.(*types.TypeName); isType && gotype.HasCombiner(name.Type()) {
			c.abstractMethods["Identity"] = true
			c.abstractMethods["Combine"] = true
		}
		if isAbstractMethod(obj) {
			c.abstractMethods[obj.Name()] = true
		}
	}
	return list, problems
}

func isAbstractMethod(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
}

// complete adds the methods that a call through a type parameter may lead to: those
// of the right name, of the types that have been reached. They may reach more of both.
func (c *closure) complete() {
	tried := map[*declaration]bool{}
	for grown := true; grown; {
		grown = false
		for _, d := range slices.Clone(c.order) {
			for _, method := range c.candidateMethods(d) {
				if !tried[method] {
					tried[method] = true
					grown = true
					c.tryMethod(d, method)
				}
			}
		}
	}
	for _, d := range c.order {
		c.program.reached[d.Node] = true
	}
}

// candidateMethods returns those of a type whose names are called through a type parameter.
func (c *closure) candidateMethods(d *declaration) (methods []*declaration) {
	spec, ok := d.Node.(*ast.TypeSpec)
	if !ok || d.pkg.TypesInfo.Defs[spec.Name] == nil {
		return nil
	}
	named, ok := d.pkg.TypesInfo.Defs[spec.Name].Type().(*types.Named)
	if !ok {
		return nil
	}
	for method := range named.Methods() {
		if c.abstractMethods[method.Name()] {
			methods = append(methods, c.program.declarationOf(method))
		}
	}
	return methods
}

// tryMethod adds a method of a type, unless it has problems. Those matter only if it proves to be called.
func (c *closure) tryMethod(receiver, method *declaration) {
	before := len(c.order)
	problems := c.reach(method)
	if len(problems) == 0 {
		c.uses[receiver] = append(c.uses[receiver], method)
		return
	}
	for _, d := range c.order[before:] {
		delete(c.uses, d)
	}
	c.order = c.order[:before]
	c.program.unusable[method.Node.(*ast.FuncDecl).Name.Pos()] = problems[0]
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

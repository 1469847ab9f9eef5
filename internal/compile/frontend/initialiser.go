package frontend

// This file decides whether a package-level variable is a constant, and finds its value.
//
// It is one if its package never writes it (trace.go), and its initialiser can be run
// here with exactly Go's result (evaluate.go). Package ssa would put all the initialisers
// of a package in one function, so each that kernels reach is given a function of its own:
//
//	var crc = makeTable(poly)    →    func() [256]uint32 { return makeTable(poly) }

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A packageVar is a package-level variable that kernels reach.
type packageVar struct {
	obj   *types.Var
	usage usage

	// initialiser returns the values of the group, and is nil if the declaration has none.
	// The group is this variable alone, except in a declaration such as var a, b = f().
	initialiser *types.Func
	group       []*packageVar

	// These are set by [program.evaluate].
	evaluated bool
	objection string        // why it is not a constant, or ""
	address   address       // of its value, among the evaluator's objects
	needs     []*packageVar // the other variables that its initialiser used
	rounds    bool          // a compiler that fuses multiplication and addition may give it other bits
}

// declareVariables lists the variables of a package that kernels reach. It returns files
// that declare their initialisers as functions. It needs the bodies of all functions.
func (p *program) declareVariables(pkg *packages.Package) (files []*ast.File) {
	for _, file := range pkg.Syntax {
		var functions []ast.Decl
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.VAR {
				continue
			}
			for _, spec := range group.Specs {
				if p.reached[spec] {
					functions = append(functions, p.declareSpec(pkg, group, spec.(*ast.ValueSpec))...)
				}
			}
		}
		if len(functions) > 0 {
			added := &ast.File{Name: file.Name, Decls: functions}
			pkg.TypesInfo.FileVersions[added] = pkg.TypesInfo.FileVersions[file] // it decides what a loop's variable means
			files = append(files, added)
		}
	}
	return files
}

// declareSpec is [program.declareVariables] for one specification.
func (p *program) declareSpec(pkg *packages.Package, decl *ast.GenDecl, spec *ast.ValueSpec) (functions []ast.Decl) {
	var all []*packageVar
	for _, name := range spec.Names {
		v := &packageVar{obj: pkg.TypesInfo.Defs[name].(*types.Var)}
		v.group = []*packageVar{v}
		v.usage = p.trace(v.obj)
		switch {
		case isEmbedded(decl.Doc) || isEmbedded(spec.Doc):
			v.objection = "it is set by //go:embed; " + passInstead
		case v.usage.write.IsValid():
			v.objection = fmt.Sprintf("it is written at %s; %s", p.place(v.usage.write), passInstead)
		}
		p.packageVars[v.obj] = v
		all = append(all, v)
	}
	for i, value := range spec.Values {
		group := all[i : i+1]
		if len(spec.Values) < len(all) {
			group = all
		}
		functions = append(functions, initialiserOf(pkg, group, value))
	}
	return functions
}

// passInstead is the advice for a variable that changes.
const passInstead = "pass it as a parameter"

func isEmbedded(doc *ast.CommentGroup) bool {
	isDirective := func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:embed") }
	return doc != nil && slices.ContainsFunc(doc.List, isDirective)
}

// initialiserOf declares the function that returns the values of a group of variables.
func initialiserOf(pkg *packages.Package, group []*packageVar, value ast.Expr) *ast.FuncDecl {
	var results []*types.Var
	resultList := new(ast.FieldList) // package ssa only counts these
	for _, v := range group {
		resultList.List = append(resultList.List, new(ast.Field))
		results = append(results, types.NewParam(value.Pos(), pkg.Types, "", v.obj.Type()))
	}
	signature := types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(results...), false)
	name := &ast.Ident{NamePos: value.Pos(), Name: "the initialiser of " + group[0].obj.Name()}
	fn := types.NewFunc(name.Pos(), pkg.Types, name.Name, signature)
	pkg.TypesInfo.Defs[name] = fn
	for _, v := range group {
		v.initialiser = fn
		v.group = group
	}
	result := &ast.ReturnStmt{Return: value.Pos(), Results: []ast.Expr{value}}
	return &ast.FuncDecl{
		Name: name,
		Type: &ast.FuncType{Func: value.Pos(), Params: new(ast.FieldList), Results: resultList},
		Body: &ast.BlockStmt{Lbrace: value.Pos(), List: []ast.Stmt{result}, Rbrace: value.End()},
	}
}

// constantVar returns a variable with its value, or else why it is not a constant and what to write.
func (p *program) constantVar(obj types.Object) (v *packageVar, objection string) {
	v = p.packageVars[obj]
	if v == nil {
		return nil, fmt.Sprintf("package %s may change it; %s", obj.Pkg().Name(), passInstead)
	}
	if !v.evaluated {
		p.evaluate(v.group)
	}
	return v, v.objection
}

// evaluate gives each variable of a group its value or an objection. They may share
// memory, so what is wrong with one is wrong with all.
func (p *program) evaluate(group []*packageVar) {
	objection := ""
	for _, v := range group {
		v.evaluated = true
		if objection == "" {
			objection = v.objection
		}
	}
	if objection == "" {
		objection = p.newEvaluator().initialise(group)
	}
	for _, v := range group {
		v.objection = objection
	}
}

// place spells a position within a message.
func (p *program) place(pos token.Pos) string {
	at := p.fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)
}

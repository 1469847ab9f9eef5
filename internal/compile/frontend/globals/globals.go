// Package globals decides whether a package-level variable is a constant, and finds its value.
//
// It is one if its package never writes it, which package writers finds out, and its initialiser
// can be run here with exactly Go's result. Package ssa would put all the initialisers of a package
// in one function, so each that kernels reach is given a function of its own:
//
//	var crc = makeTable(poly)    →    func() [256]uint32 { return makeTable(poly) }
//
// The files are:
//
//	globals.go     the variables, and the functions for their initialisers
//	evaluate.go    interprets such a function, with expr.go, call.go and operation.go
//	rounding.go    bounds how far a processor that fuses may be from its floats
//	memory.go      the memory that it runs in
//	table.go       lays out the result as constant bytes
//	hash.go        sums up the result, for a program to compare
package globals

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/writers"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Var is a package-level variable that kernels reach.
type Var struct {
	Object *types.Var
	Usage  writers.Usage

	// These are set once [Set.Constant] has found its value.
	Table   *Table
	Needs   []*Var // the variables that its initialiser used or set
	mayFuse bool   // a compiler that fuses multiplication and addition may give it other bits

	// initialiser returns the values of the group, and is nil if the declaration has none.
	// The group is this variable alone, except in a declaration such as var a, b = f().
	initialiser *types.Func
	group       []*Var

	evaluated bool
	objection string  // why it is not a constant, or ""
	address   address // of its value, among the set's objects
}

// A Set is the variables that the kernels of one loaded program reach.
type Set struct {
	fset     *token.FileSet
	search   *writers.Search
	compiler Compiler

	vars    map[types.Object]*Var
	objects []*object // the memory of their initialisers
}

// A Compiler is what running an initialiser has in common with lowering a kernel, so that the two agree.
type Compiler interface {
	// Function returns the SSA form of a function that [Set.Declare] has declared.
	Function(fn *types.Func) *ssa.Function
	// Order returns the instructions of each block of a function, in the order of Go's compiler.
	Order(fn *ssa.Function) map[*ssa.BasicBlock][]ssa.Instruction
	// IsMathFunction reports whether LowerAlone can take a call of a function.
	IsMathFunction(fn *types.Func) bool
	// LowerAlone returns a function from the scalars of an instruction's operands, which are numbers
	// or bools, to those of its results. The callee is nil unless the instruction calls a math function.
	LowerAlone(instr ssa.Value, callee *ssa.Function, operands []ssa.Value) *ir.Kernel
}

// NewSet returns an empty set.
func NewSet(fset *token.FileSet, search *writers.Search, compiler Compiler) *Set {
	return &Set{fset: fset, search: search, compiler: compiler, vars: map[types.Object]*Var{}}
}

// Declare adds the variables of a package whose specifications kernels reach. It returns files
// that declare their initialisers as functions. It needs the bodies of all functions.
func (s *Set) Declare(pkg *packages.Package, reached map[ast.Node]bool) (files []*ast.File) {
	for _, file := range pkg.Syntax {
		var functions []ast.Decl
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.VAR {
				continue
			}
			for _, spec := range group.Specs {
				if reached[spec] {
					functions = append(functions, s.declareSpec(pkg, group, spec.(*ast.ValueSpec))...)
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

// declareSpec is [Set.Declare] for one specification.
func (s *Set) declareSpec(pkg *packages.Package, decl *ast.GenDecl, spec *ast.ValueSpec) (functions []ast.Decl) {
	var all []*Var
	for _, name := range spec.Names {
		v := &Var{Object: pkg.TypesInfo.Defs[name].(*types.Var)}
		v.group = []*Var{v}
		v.Usage = s.search.UsageOf(v.Object)
		switch {
		case isEmbedded(decl.Doc) || isEmbedded(spec.Doc):
			v.objection = "it is set by //go:embed; " + passInstead
		case v.Usage.Write.IsValid():
			v.objection = fmt.Sprintf("it is written at %s; compute it in its declaration, as in var table = makeTable(), or %s", gossa.FileAndLine(s.fset, v.Usage.Write), passInstead)
		}
		s.vars[v.Object] = v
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
func initialiserOf(pkg *packages.Package, group []*Var, value ast.Expr) *ast.FuncDecl {
	var results []*types.Var
	resultList := new(ast.FieldList) // package ssa only counts these
	for _, v := range group {
		resultList.List = append(resultList.List, new(ast.Field))
		results = append(results, types.NewParam(value.Pos(), pkg.Types, "", v.Object.Type()))
	}
	signature := types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(results...), false)
	name := &ast.Ident{NamePos: value.Pos(), Name: "the initialiser of " + group[0].Object.Name()}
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

// Constant returns a variable with its value, or else why it is not a constant and what to write.
func (s *Set) Constant(obj types.Object) (v *Var, objection string) {
	v = s.vars[obj]
	if v == nil {
		return nil, fmt.Sprintf("package %s may change it; %s", obj.Pkg().Name(), passInstead)
	}
	if !v.evaluated {
		s.evaluate(v.group)
	}
	return v, v.objection
}

// evaluate gives each variable of a group its value or an objection. They may share
// memory, so what is wrong with one is wrong with all.
func (s *Set) evaluate(group []*Var) {
	objection := ""
	for _, v := range group {
		v.evaluated = true
		if objection == "" {
			objection = v.objection
		}
	}
	if objection == "" {
		objection = s.newEvaluator().initialise(group)
	}
	for _, v := range group {
		v.objection = objection
	}
}

// Package writers finds whether a package writes one of its variables.
//
// Host code calls constructors that have yet to be generated, so it has no SSA form, and
// the search works on syntax. It starts at each mention of the variable and moves outwards,
// through expressions of two kinds: storage, which is part of the variable's memory, and
// aliases, which are values that lead there. In
//
//	s := table[2:]
//	fill(s)
//
//	func fill(dst []int) { dst[0] = 1 }
//
// table is storage, and table[2:], s and dst are aliases. Then dst[0] is storage again,
// and assigning to it is a write. What the variable points to counts as its memory too.
//
// An alias escapes where it cannot be followed, as into a field or a call of a function value.
// Most of those are only read, so an escape matters only for a variable that
// a running program cannot compare with its compiled value.
//
//	writers.go   starts the search, and notes what it finds
//	follow.go    follows storage and aliases within a function
//	call.go      follows aliases into calls, and out of them
package writers

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A Usage is what a package does with one of its variables.
type Usage struct {
	Write   token.Pos // the first write that was found, if any
	Escape  token.Pos // likewise for an alias that was not followed to its end
	Callees []string  // the package's functions that are given an alias, as package source names them
}

// A Search finds the usage of variables in one loaded program.
type Search struct {
	fset     *token.FileSet
	roots    []*packages.Package
	packages map[*types.Package]*packages.Package
	mentions map[*packages.Package]*mentions // the answers of mentionsIn
}

// NewSearch takes the packages that were asked for, and those together with all that they import.
func NewSearch(fset *token.FileSet, roots []*packages.Package, all map[*types.Package]*packages.Package) *Search {
	return &Search{fset: fset, roots: roots, packages: all, mentions: map[*packages.Package]*mentions{}}
}

// A tracer finds the usage of one variable.
type tracer struct {
	*Search
	Usage
	variable *types.Var
	followed map[types.Object]bool // the aliases that have names, and the functions that return one to any caller
	returns  map[*types.Func]bool  // the functions that return an alias when they are given one

	// These say where the search is.
	pkg    *packages.Package
	callee *types.Func // the function whose parameter is being followed, or nil
	exit   token.Pos   // the call by which the search left the variable's package, if it has

	// isUncertain is set while the search follows a variable that may have been given other memory.
	isUncertain bool
}

// UsageOf returns that of a package-level variable. It needs the bodies of all functions.
func (s *Search) UsageOf(variable *types.Var) Usage {
	t := &tracer{
		Search:   s,
		variable: variable,
		followed: map[types.Object]bool{},
		returns:  map[*types.Func]bool{},
		pkg:      s.packages[variable.Pkg()],
	}
	for _, mention := range s.mentionsIn(t.pkg).of[variable] {
		t.storage(mention)
	}
	t.otherBuilds()
	if variable.Exported() && strings.Contains(variable.Pkg().Path()+"/", "/internal/") {
		t.importers()
	}
	return t.Usage
}

// importers counts a write by another package as an escape. It is for an exported
// variable of an internal package, which a generated file may be unable to name.
func (t *tracer) importers() {
	own := t.Usage
	for pkg := range packages.Postorder(t.roots) {
		if pkg.Module == nil || !slices.Contains(pkg.Types.Imports(), t.variable.Pkg()) {
			continue
		}
		t.pkg = pkg
		for _, mention := range t.mentionsIn(pkg).of[t.variable] {
			t.storage(mention)
		}
	}
	t.Escape = cmp.Or(t.Escape, t.Write)
	t.Write = own.Write
	t.Callees = own.Callees // these are in the manifest, which must not depend on what else is loaded
}

// mentions indexes the syntax of a package.
type mentions struct {
	of        map[types.Object][]inspector.Cursor // the identifiers that use each variable and function
	functions map[types.Object]*ast.FuncDecl
}

func (s *Search) mentionsIn(pkg *packages.Package) *mentions {
	if s.mentions[pkg] != nil {
		return s.mentions[pkg]
	}
	m := &mentions{of: map[types.Object][]inspector.Cursor{}, functions: map[types.Object]*ast.FuncDecl{}}
	for c := range inspector.New(pkg.Syntax).Root().Preorder((*ast.Ident)(nil)) {
		switch obj := pkg.TypesInfo.Uses[c.Node().(*ast.Ident)].(type) {
		case *types.Var:
			m.of[obj] = append(m.of[obj], c)
		case *types.Func:
			m.of[obj.Origin()] = append(m.of[obj.Origin()], c)
		}
	}
	for decl := range gossa.FuncDecls(pkg) {
		m.functions[pkg.TypesInfo.Defs[decl.Name]] = decl
	}
	s.mentions[pkg] = m
	return m
}

// otherBuilds counts a possible write in a file that this build leaves out as an escape. Such a file has no types.
func (t *tracer) otherBuilds() {
	for _, path := range t.pkg.IgnoredFiles {
		text, err := os.ReadFile(path)
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || source.IsGenerated(filepath.Base(path)) {
			continue
		}
		at := source.PossibleWriteIn(t.fset, path, text, t.pkg.Name, Unwritten(t.variable))
		t.Escape = cmp.Or(t.Escape, at)
	}
}

// noteWrite counts a write as an escape if it may be to other memory, or if only a test has it.
func (t *tracer) noteWrite(c inspector.Cursor) {
	pos := cmp.Or(t.exit, c.Node().Pos())
	isOnlyInTest := t.isInTest(pos) && !t.isInTest(t.variable.Pos())
	if t.isUncertain || isOnlyInTest {
		t.noteEscape(c)
		return
	}
	t.Write = cmp.Or(t.Write, pos)
}

func (t *tracer) noteEscape(c inspector.Cursor) { t.Escape = cmp.Or(t.Escape, t.exit, c.Node().Pos()) }

func (t *tracer) isInTest(pos token.Pos) bool {
	return strings.HasSuffix(t.fset.File(pos).Name(), "_test.go")
}

// typeAt returns the type of an expression, which is invalid if that has an error.
func (t *tracer) typeAt(c inspector.Cursor) types.Type {
	return cmp.Or[types.Type](t.pkg.TypesInfo.TypeOf(c.Node().(ast.Expr)), types.Typ[types.Invalid])
}

// Unwritten describes a variable to package source, which has no types.
func Unwritten(v *types.Var) source.Unwritten {
	return source.Unwritten{Name: v.Name(), HoldsReferences: canAlias(v.Type())}
}

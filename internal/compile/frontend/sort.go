package frontend

// This file lowers what package slices does by recursion or with package unsafe.
//
// A kernel calls the sorts of package sorts in place of Go's, unless network.go has a quicker way.

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

//go:embed sorts/sort.go
var replacementSource string

// replacedSorts lists the functions of package slices that have a replacement, whose name ends with replacementSuffix.
var replacedSorts = []string{"Sort", "SortFunc", "SortStableFunc"}

const replacementSuffix = "InKernel"

// parseWithReplacements parses sort.go of package slices, with the declarations of package sorts at its end.
//
// Go's own sorts stay, since the initialisers of package variables must get their very results. Each gains a
// call of its replacement that never runs, so that package ssa instantiates the two together:
//
//	func Sort[S ~[]E, E cmp.Ordered](x S) { if false { SortInKernel(x) };
func parseWithReplacements(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
	original, err := parser.ParseFile(fset, name, src, parser.SkipObjectResolution)
	if err != nil {
		return original, err
	}
	_, replacements, _ := strings.Cut(replacementSource, `import "cmp"`)
	text := string(src) + replacements
	for _, decl := range slices.Backward(original.Decls) {
		fn, isFunction := decl.(*ast.FuncDecl)
		if !isFunction || !slices.Contains(replacedSorts, fn.Name.Name) {
			continue
		}
		var params []string
		for _, field := range fn.Type.Params.List {
			params = append(params, field.Names[0].Name)
		}
		call := fmt.Sprintf("if false { %s%s(%s) };", fn.Name.Name, replacementSuffix, strings.Join(params, ", "))
		inBody := fn.Body.Lbrace + 1 - original.FileStart
		text = text[:inBody] + call + text[inBody:]
	}
	return parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
}

// replacementFor returns the function that a kernel calls in place of fn, or nil if it calls fn itself.
func replacementFor(fn *ssa.Function) *ssa.Function {
	obj := fn.Object()
	if gotype.PackageOf(obj) != "slices" || !slices.Contains(replacedSorts, obj.Name()) {
		return nil
	}
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			call, isCall := instr.(*ssa.Call)
			if isCall && strings.HasPrefix(call.Call.Value.Name(), obj.Name()+replacementSuffix) {
				return call.Call.StaticCallee()
			}
		}
	}
	return nil
}

// slicesIntrinsic is [frame.intrinsic] for a function of package slices.
func (f *frame) slicesIntrinsic(fn *ssa.Function, name string, args []value) (result value, ok bool) {
	switch name {
	case "Sort":
		return value{}, f.sortByNetwork(args[0].ref, gotype.Elem(fn.Params[0].Type()))
	case "overlaps": // which Insert and Replace call
		return scalar(f.overlaps(args[0].ref, args[1].ref, gotype.Elem(fn.Params[0].Type()))), true
	}
	return value{}, false
}

// overlaps emits a test of whether two slices share memory.
func (f *frame) overlaps(a, b *ref, elem types.Type) *ir.Value {
	if !f.mayOverlap(a, b) {
		return f.Const(ir.Bool, 0)
	}
	size := f.size(elem)
	startOfA, startOfB := f.address(a), f.address(b)
	endOfA := f.add(startOfA, f.mul(a.length, size))
	endOfB := f.add(startOfB, f.mul(b.length, size))
	return f.less(f.Op(ir.Max, ir.I64, startOfA, startOfB), f.Op(ir.Min, ir.I64, endOfA, endOfB))
}

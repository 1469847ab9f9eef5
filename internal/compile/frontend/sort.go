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

// These hold the source of the replacements.
var (
	//go:embed sorts/sort.go
	sortSource string
	//go:embed sorts/quicksort.go
	quicksortSource string
)

// replacements lists the functions of package slices that have some. The last is the one for floats.
var replacements = map[string][]string{
	"Sort":           {"SortInKernel", "SortFloatsInKernel"},
	"SortFunc":       {"SortFuncInKernel"},
	"SortStableFunc": {"SortStableFuncInKernel"},
}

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
	text := string(src)
	for _, source := range []string{sortSource, quicksortSource} {
		_, declarations, _ := strings.Cut(source, `import "cmp"`)
		text += declarations
	}
	for _, decl := range slices.Backward(original.Decls) {
		fn, isFunction := decl.(*ast.FuncDecl)
		if !isFunction {
			continue
		}
		for _, replacement := range replacements[fn.Name.Name] {
			var params []string
			for _, field := range fn.Type.Params.List {
				params = append(params, field.Names[0].Name)
			}
			call := fmt.Sprintf("if false { %s(%s) };", replacement, strings.Join(params, ", "))
			inBody := fn.Body.Lbrace + 1 - original.FileStart
			text = text[:inBody] + call + text[inBody:]
		}
	}
	return parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
}

// replacementFor returns the function that a kernel calls in place of fn, or nil if it calls fn itself.
func replacementFor(fn *ssa.Function) *ssa.Function {
	obj := fn.Object()
	if gotype.PackageOf(obj) != "slices" || replacements[obj.Name()] == nil {
		return nil
	}
	names := replacements[obj.Name()]
	name := names[0]
	if gotype.Scalar(gotype.Elem(fn.Params[0].Type())).IsFloat() {
		name = names[len(names)-1]
	}
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			call, isCall := instr.(*ssa.Call)
			if isCall && strings.HasPrefix(call.Call.Value.Name(), name) {
				return call.Call.StaticCallee()
			}
		}
	}
	return nil
}

// sort lowers a call of a function that has a replacement.
func (f *frame) sort(call *ssa.Call, replacement *ssa.Function, args []value) {
	elem := gotype.Elem(replacement.Params[0].Type())
	callReplacement := func(s *ref) {
		f.inline(call.Common(), f.placeOfFunction(replacement), slices.Concat([]value{reference(s)}, args[1:]))
	}
	hasNaturalOrder := len(args) == 1
	if hasNaturalOrder && fitsNetwork(args[0].ref, elem) {
		f.sortByNetwork(call, args[0].ref, elem, callReplacement)
	} else {
		callReplacement(args[0].ref)
	}
}

// slicesIntrinsic is [frame.intrinsic] for a function of package slices.
func (f *frame) slicesIntrinsic(fn *ssa.Function, name string, args []value) (result value, ok bool) {
	switch name {
	case "liesInShortArray":
		if f.liesInShortArray(args[0].ref, gotype.Elem(fn.Params[0].Type())) {
			return scalar(f.Const(ir.Bool, 1)), true
		}
	case "overlaps": // which Insert and Replace call
		return scalar(f.overlaps(args[0].ref, args[1].ref, gotype.Elem(fn.Params[0].Type()))), true
	}
	return value{}, false
}

// liesInShortArray reports whether a slice can lead only to local memory that has room for at most maxInsertion elements.
func (f *frame) liesInShortArray(s *ref, elem types.Type) bool {
	layout := gotype.LayoutOf(elem)
	mayBeLong := func(p *place) bool {
		if !p.isMemory {
			return true
		}
		memory := f.paramOf(p.storage())
		return memory.Role != ir.Local || memory.Bytes == 0 || memory.Bytes > maxInsertion*layout.Size
	}
	return !layout.Varies && !slices.ContainsFunc(s.targets, mayBeLong)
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

package frontend

// This file lowers what package slices does by recursion or with package unsafe.
//
// A kernel calls the sorts of package standin in place of Go's. But slices.Sort of a few numbers,
// if their count is constant, becomes a sorting network: a fixed list of pairs to put in order.
// It has no branch and no variable index, so the numbers can stay in registers. For three:
//
//	a, b = min(a, b), max(a, b)
//	a, c = min(a, c), max(a, c)
//	b, c = min(b, c), max(b, c)

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

//go:embed standin/sort.go
var standInSource string

// replacedSorts lists the functions of package slices that have a stand-in, whose name ends with standInSuffix.
var replacedSorts = []string{"Sort", "SortFunc", "SortStableFunc"}

const standInSuffix = "InKernel"

// parseWithStandIns parses sort.go of package slices, with the declarations of package standin at its end.
//
// Go's own sorts stay, since the initialisers of package variables must get their very results. Each gains a
// call of its stand-in that never runs, so that package ssa instantiates the two together:
//
//	func Sort[S ~[]E, E cmp.Ordered](x S) { if false { SortInKernel(x) };
func parseWithStandIns(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
	original, err := parser.ParseFile(fset, name, src, parser.SkipObjectResolution)
	if err != nil {
		return original, err
	}
	_, standIns, _ := strings.Cut(standInSource, `import "cmp"`)
	text := string(src) + standIns
	for _, decl := range slices.Backward(original.Decls) {
		fn, isFunction := decl.(*ast.FuncDecl)
		if !isFunction || !slices.Contains(replacedSorts, fn.Name.Name) {
			continue
		}
		var params []string
		for _, field := range fn.Type.Params.List {
			params = append(params, field.Names[0].Name)
		}
		call := fmt.Sprintf("if false { %s%s(%s) };", fn.Name.Name, standInSuffix, strings.Join(params, ", "))
		inBody := fn.Body.Lbrace + 1 - original.FileStart
		text = text[:inBody] + call + text[inBody:]
	}
	return parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
}

// standInFor returns the function that a kernel calls in place of fn, or nil if it calls fn itself.
func standInFor(fn *ssa.Function) *ssa.Function {
	obj := fn.Object()
	if packageOf(obj) != "slices" || !slices.Contains(replacedSorts, obj.Name()) {
		return nil
	}
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			call, isCall := instr.(*ssa.Call)
			if isCall && strings.HasPrefix(call.Call.Value.Name(), obj.Name()+standInSuffix) {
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
		return value{}, f.sortByNetwork(args[0].ref, elemOf(fn.Params[0].Type()))
	case "overlaps": // which Insert and Replace call
		return scalar(f.overlaps(args[0].ref, args[1].ref, elemOf(fn.Params[0].Type()))), true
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

const (
	// maxNetwork is the most numbers that a network sorts. It then has 191 pairs.
	maxNetwork = 32

	// maxInsertion is the most elements that Go sorts by insertion, which keeps equal ones in order.
	maxInsertion = 12
)

// sortByNetwork lowers slices.Sort(s) if s has a few numbers and their count is known. It reports whether it did.
func (f *frame) sortByNetwork(s *ref, elem types.Type) bool {
	length, isConstant := constantOf(s.length)
	if !isConstant || length < 0 || length > maxNetwork || !isScalar(elem) {
		return false
	}
	n := int(length)
	network := mergeExchangeNetwork(n)
	if scalarType(elem).IsFloat() && n <= maxInsertion { // the order of −0 and +0 can be seen
		network = insertionNetwork(n)
	}

	array := types.NewArray(elem, length)
	fields := scalarsOf(array, 0)
	x := f.loadFields(s, array, fields)
	for _, pair := range network {
		x[pair.low], x[pair.high] = f.inOrder(x[pair.low], x[pair.high])
	}
	f.storeFields(s, array, fields, x)
	return true
}

// inOrder returns x and y, exchanged if cmp.Less(y, x). For that a NaN is less than any number.
func (f *frame) inOrder(x, y *ir.Value) (low, high *ir.Value) {
	if x.Type.IsInt() {
		return f.Op(ir.Min, x.Type, x, y), f.Op(ir.Max, x.Type, x, y)
	}
	isNaN := f.Op(ir.Ne, ir.Bool, x, x)
	stay := f.Op(ir.Or, ir.Bool, isNaN, f.Op(ir.Le, ir.Bool, x, y))
	return f.choose(stay, x, y), f.choose(stay, y, x)
}

// A networkPair is two indices whose elements a sorting network puts in order.
type networkPair struct{ low, high int }

// insertionNetwork returns a network for n elements that compares only neighbours, and so keeps equal ones in order.
func insertionNetwork(n int) (network []networkPair) {
	for next := 1; next < n; next++ {
		for i := next; i > 0; i-- {
			network = append(network, networkPair{i - 1, i})
		}
	}
	return network
}

// mergeExchangeNetwork returns Batcher's network for n elements. Each round
// sorts the elements that are a stride apart, given that those twice as far apart are sorted.
func mergeExchangeNetwork(n int) (network []networkPair) {
	// addPairs pairs each index that has some value in the stride's bit with the one at a distance.
	addPairs := func(stride, bit, distance int) {
		for i := 0; i+distance < n; i++ {
			if i&stride == bit {
				network = append(network, networkPair{i, i + distance})
			}
		}
	}
	if n < 2 {
		return nil
	}
	widest := 1 << (bits.Len(uint(n-1)) - 1)
	for stride := widest; stride > 0; stride /= 2 {
		addPairs(stride, 0, stride)
		for reach := widest; reach > stride; reach /= 2 {
			addPairs(stride, stride, reach-stride)
		}
	}
	return network
}

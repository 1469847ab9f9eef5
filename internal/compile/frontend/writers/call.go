package writers

// This file follows an alias into a function as an argument, and out of one as a result.

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// argument follows an alias into a call or a conversion.
func (t *tracer) argument(c inspector.Cursor, index int) {
	call := c.Node().(*ast.CallExpr)
	if t.pkg.TypesInfo.Types[call.Fun].IsType() {
		if _, isUnsafe := t.typeAt(c).Underlying().(*types.Basic); isUnsafe && canAlias(t.typeAt(c)) {
			t.noteEscape(c)
		}
		t.alias(c)
		return
	}
	if _, hasManyResults := t.typeAt(c.ChildAt(edge.CallExpr_Args, index)).(*types.Tuple); hasManyResults {
		t.noteEscape(c)
		return
	}
	switch callee := typeutil.Callee(t.pkg.TypesInfo, call).(type) {
	case *types.Builtin:
		t.builtinArgument(c, callee.Name(), index)
	case *types.Func:
		selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		if selection := t.pkg.TypesInfo.Selections[selector]; selection != nil && selection.Kind() == types.MethodExpr {
			index-- // the first argument is the receiver
		}
		t.enter(c.ChildAt(edge.CallExpr_Fun, -1), callee, index)
	default:
		t.noteEscape(c)
	}
}

func (t *tracer) builtinArgument(c inspector.Cursor, name string, index int) {
	call := c.Node().(*ast.CallExpr)
	switch {
	case name == "len", name == "cap", name == "print", name == "println":
	case index == 0 && (name == "copy" || name == "clear" || name == "delete"):
		t.noteWrite(c)
	case index == 0 && name == "append":
		t.appendTo(c.ChildAt(edge.CallExpr_Args, 0))
	case name == "copy", name == "append" && call.Ellipsis.IsValid():
		elements, isSlice := t.typeAt(c.ChildAt(edge.CallExpr_Args, index)).Underlying().(*types.Slice)
		if isSlice && t.copyIsAlias(elements.Elem()) {
			t.noteEscape(c)
		}
	default:
		t.noteEscape(c)
	}
}

// appendTo judges the first argument of append, which is written only if it has room to spare.
func (t *tracer) appendTo(c inspector.Cursor) {
	slice, isSlicing := ast.Unparen(c.Node().(ast.Expr)).(*ast.SliceExpr)
	switch {
	case !isSlicing || slice.High == nil:
		t.noteEscape(c)
	case slice.Max == nil || types.ExprString(slice.High) != types.ExprString(slice.Max):
		t.noteWrite(c)
	}
}

// receiverIndex stands for the receiver among the indices of a function's parameters.
const receiverIndex = -1

// enter follows an alias into a parameter of a function, which is named at c.
func (t *tracer) enter(c inspector.Cursor, fn *types.Func, index int) {
	fn = fn.Origin()
	signature := fn.Signature()
	param := signature.Recv()
	if index != receiverIndex {
		index = min(index, signature.Params().Len()-1)
		param = signature.Params().At(index)
	}
	home := t.packages[fn.Pkg()]
	switch {
	case !canAlias(param.Type()), onlyPrints(fn), gossa.IsByteSearch(fn):
		return
	case isKnownWriter(fn, index):
		t.noteWrite(c)
		return
	case !t.canFollow(home, fn):
		t.noteEscape(c)
		return
	}

	pkg, callee, exit := t.pkg, t.callee, t.exit
	switch {
	case home.Types == t.variable.Pkg():
		t.Callees = append(t.Callees, source.NameOf(t.mentionsIn(home).functions[fn]))
	case home.Module != nil && home != t.pkg && gotype.PackageOf(fn) != gotype.KernelPackage: // a program would not see it change
		t.noteEscape(c)
		fallthrough
	default:
		t.exit = cmp.Or(t.exit, c.Node().Pos())
	}
	t.pkg, t.callee = home, fn
	t.follow(param)
	t.pkg, t.callee, t.exit = pkg, callee, exit
	if t.returns[fn] {
		t.resultOfCall(c)
	}
}

// canFollow reports whether a function has a body that shows what it does with its arguments.
// Those of Braid's host packages keep slices for later.
func (t *tracer) canFollow(home *packages.Package, fn *types.Func) bool {
	if !gossa.IsCompiled(home) || home.PkgPath == gotype.BraidPackage || home.PkgPath == gotype.BraidPackage+"/flow" {
		return false
	}
	decl := t.mentionsIn(home).functions[fn]
	return decl != nil && decl.Body != nil
}

// result follows an alias that the function around c returns.
func (t *tracer) result(c inspector.Cursor) {
	var fn *types.Func
	for around := range c.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		if decl, ok := around.Node().(*ast.FuncDecl); ok {
			fn, _ = t.pkg.TypesInfo.Defs[decl.Name].(*types.Func)
		}
		break
	}
	if fn != nil && fn == t.callee {
		t.returns[fn] = true
		return
	}
	t.noteEscape(c) // not every caller can be found
	if fn == nil || t.followed[fn] {
		return
	}
	t.followed[fn] = true
	for _, mention := range t.mentionsIn(t.pkg).of[fn] {
		if role, _ := mention.ParentEdge(); role == edge.SelectorExpr_Sel {
			mention = mention.Parent()
		}
		t.resultOfCall(mention)
	}
}

// resultOfCall follows what a function returns, if it is called where it is named.
func (t *tracer) resultOfCall(function inspector.Cursor) {
	if role, _ := function.ParentEdge(); role == edge.CallExpr_Fun {
		t.alias(function.Parent())
	} else {
		t.noteEscape(function)
	}
}

// onlyPrints reports whether fn is one of the standard library's that format their arguments.
func onlyPrints(fn *types.Func) bool {
	switch gotype.PackageOf(fn) {
	case "log", "log/slog", "testing":
		return true
	case "fmt":
		return strings.Contains(strings.ToLower(fn.Name()), "print") || fn.Name() == "Errorf"
	}
	return false
}

// isKnownWriter reports whether a function writes through a parameter, though its body does not show that.
func isKnownWriter(fn *types.Func, index int) bool {
	isLast := index == fn.Signature().Params().Len()-1
	switch pkg, name := gotype.PackageOf(fn), fn.Name(); pkg {
	case "flag", "sync", "sync/atomic":
		return true
	case "sort":
		return slices.Contains([]string{"Sort", "Stable", "Slice", "SliceStable"}, name)
	case "fmt":
		return isLast && strings.Contains(strings.ToLower(name), "scan")
	case "io", "os", "crypto/rand", "math/rand", "encoding/binary":
		return isLast && strings.HasPrefix(name, "Read")
	case "encoding/json", "encoding/gob", "encoding/xml":
		return isLast && (name == "Unmarshal" || name == "Decode")
	case gotype.BraidPackage:
		return index == 0 && name == "Download"
	}
	return false
}

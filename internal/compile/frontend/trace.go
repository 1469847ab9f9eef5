package frontend

// This file finds whether a package writes one of its variables.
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
// a running program cannot compare with its compiled value; see watch.go.

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/braid-gpu/braid/internal/compile/source"
)

// A usage is what a package does with one of its variables.
type usage struct {
	write   token.Pos // the first write that was found, if any
	escape  token.Pos // likewise for an alias that was not followed to its end
	callees []string  // the package's functions that are given an alias, as package source names them
}

// A tracer finds the usage of one variable.
type tracer struct {
	*program
	usage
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

// trace returns the usage of a package-level variable.
func (p *program) trace(variable *types.Var) usage {
	t := &tracer{
		program:  p,
		variable: variable,
		followed: map[types.Object]bool{},
		returns:  map[*types.Func]bool{},
		pkg:      p.packages[variable.Pkg()],
	}
	for _, mention := range p.mentionsIn(t.pkg).of[variable] {
		t.storage(mention)
	}
	t.otherBuilds()
	if variable.Exported() && strings.Contains(variable.Pkg().Path()+"/", "/internal/") {
		t.importers()
	}
	return t.usage
}

// importers counts a write by another package as an escape. It is for an exported
// variable of an internal package, which a generated file may be unable to name.
func (t *tracer) importers() {
	own := t.usage
	for pkg := range packages.Postorder(t.roots) {
		if pkg.Module == nil || !slices.Contains(pkg.Types.Imports(), t.variable.Pkg()) {
			continue
		}
		t.pkg = pkg
		for _, mention := range t.mentionsIn(pkg).of[t.variable] {
			t.storage(mention)
		}
	}
	t.escape = cmp.Or(t.escape, t.write)
	t.write = own.write
	t.callees = own.callees // these are in the manifest, which must not depend on what else is loaded
}

// mentions indexes the syntax of a package.
type mentions struct {
	of        map[types.Object][]inspector.Cursor // the identifiers that use each variable and function
	functions map[types.Object]*ast.FuncDecl
}

func (p *program) mentionsIn(pkg *packages.Package) *mentions {
	if p.mentions[pkg] != nil {
		return p.mentions[pkg]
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
	for decl := range funcDecls(pkg) {
		m.functions[pkg.TypesInfo.Defs[decl.Name]] = decl
	}
	p.mentions[pkg] = m
	return m
}

// otherBuilds counts a possible write in a file that this build leaves out as an escape. Such a file has no types.
func (t *tracer) otherBuilds() {
	for _, path := range t.pkg.IgnoredFiles {
		text, err := os.ReadFile(path)
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || source.IsGenerated(filepath.Base(path)) {
			continue
		}
		at := source.PossibleWriteIn(t.fset, path, text, t.pkg.Name, watchedAs(t.variable))
		t.escape = cmp.Or(t.escape, at)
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
	t.write = cmp.Or(t.write, pos)
}

func (t *tracer) noteEscape(c inspector.Cursor) { t.escape = cmp.Or(t.escape, t.exit, c.Node().Pos()) }

func (t *tracer) isInTest(pos token.Pos) bool {
	return strings.HasSuffix(t.fset.File(pos).Name(), "_test.go")
}

// typeAt returns the type of an expression, which is invalid if that has an error.
func (t *tracer) typeAt(c inspector.Cursor) types.Type {
	return cmp.Or[types.Type](t.pkg.TypesInfo.TypeOf(c.Node().(ast.Expr)), types.Typ[types.Invalid])
}

// storage follows an expression that is part of the variable's memory.
func (t *tracer) storage(c inspector.Cursor) {
	parent := c.Parent()
	switch role, _ := c.ParentEdge(); role {
	case edge.ParenExpr_X, edge.SelectorExpr_Sel, edge.IndexExpr_X, edge.StarExpr_X:
		t.storage(parent)
	case edge.SelectorExpr_X:
		if method := t.methodAt(parent); method != nil {
			t.enter(parent, method, receiverIndex)
		} else {
			t.storage(parent)
		}
	case edge.SliceExpr_X, edge.UnaryExpr_X:
		t.alias(parent)
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		t.noteWrite(c)
	default:
		if t.copyIsAlias(t.typeAt(c)) {
			t.alias(c)
		}
	}
}

// copyIsAlias reports whether a copy of some part of the variable may still lead to the variable's memory.
func (t *tracer) copyIsAlias(part types.Type) bool {
	if _, isUnknown := types.Unalias(part).(*types.TypeParam); !isUnknown {
		return canAlias(part)
	}
	whole := t.variable.Type()
	if slice, ok := whole.Underlying().(*types.Slice); ok {
		return canAlias(slice.Elem())
	}
	return canAlias(whole)
}

// canAlias reports whether a value of type t can lead to memory that may be written.
func canAlias(t types.Type) bool {
	return holds(t, func(leaf types.Type) bool {
		switch u := leaf.Underlying().(type) {
		case *types.Basic:
			return u.Kind() == types.UnsafePointer
		case *types.Signature: // what it captures is followed by name
			return false
		}
		return !isError(leaf)
	})
}

// holds reports whether a value of type t is or has a field or element that matches. It
// looks into structs and arrays without offering them, and offers references without following them.
func holds(t types.Type, matches func(leaf types.Type) bool) bool {
	seen := map[types.Type]bool{}
	var visit func(t types.Type) bool
	visit = func(t types.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		if isReference(t) {
			return matches(t)
		}
		switch u := t.Underlying().(type) {
		case *types.Array:
			return visit(u.Elem())
		case *types.Struct:
			return slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return visit(field.Type()) })
		}
		return matches(t)
	}
	return visit(t)
}

// alias follows an expression whose value may lead to the variable's memory.
func (t *tracer) alias(c inspector.Cursor) {
	if !canAlias(t.typeAt(c)) {
		return
	}
	parent := c.Parent()
	_, isArray := t.typeAt(c).Underlying().(*types.Array)
	switch role, index := c.ParentEdge(); role {
	case edge.ParenExpr_X:
		t.alias(parent)
	case edge.StarExpr_X:
		t.storage(parent)
	case edge.SelectorExpr_X:
		t.selectFromAlias(parent)
	case edge.IndexExpr_X:
		if isArray {
			t.alias(parent)
		} else {
			t.storage(parent)
		}
	case edge.SliceExpr_X:
		if isArray { // the slice leads to a copy, which leads to the variable
			t.noteEscape(c)
		} else {
			t.alias(parent)
		}
	case edge.AssignStmt_Rhs:
		assignment := parent.Node().(*ast.AssignStmt)
		for _, target := range targetsOf(assignment.Lhs, len(assignment.Rhs), index) {
			t.assign(c, target)
		}
	case edge.ValueSpec_Values:
		spec := parent.Node().(*ast.ValueSpec)
		for _, target := range targetsOf(spec.Names, len(spec.Values), index) {
			t.assign(c, target)
		}
	case edge.RangeStmt_X:
		element := parent.Node().(*ast.RangeStmt).Value
		if element != nil && t.copyIsAlias(t.typeAt(parent.ChildAt(edge.RangeStmt_Value, -1))) {
			t.assign(c, element)
		}
	case edge.CallExpr_Args:
		t.argument(parent, index)
	case edge.ReturnStmt_Results:
		t.result(c)
	case edge.AssignStmt_Lhs, edge.RangeStmt_Key, edge.RangeStmt_Value, edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.ExprStmt_X:
		// The alias is replaced, compared or dropped.
	default:
		t.noteEscape(c)
	}
}

// targetsOf returns what one of the values of an assignment goes to. A single call may go to several.
func targetsOf[T ast.Expr](targets []T, values, index int) []T {
	if values != len(targets) {
		return targets
	}
	return targets[index : index+1]
}

// methodAt returns the method that a selector picks, or nil if it picks a field.
func (t *tracer) methodAt(selector inspector.Cursor) *types.Func {
	method, _ := t.pkg.TypesInfo.Uses[selector.Node().(*ast.SelectorExpr).Sel].(*types.Func)
	return method
}

// selectFromAlias follows x.name, where x is an alias.
func (t *tracer) selectFromAlias(selector inspector.Cursor) {
	selection := t.pkg.TypesInfo.Selections[selector.Node().(*ast.SelectorExpr)]
	method := t.methodAt(selector)
	switch {
	case selection == nil: // the source has an error
		t.noteEscape(selector)
	case method == nil && selection.Indirect():
		t.storage(selector)
	case method == nil:
		t.alias(selector)
	case isPointer(method.Signature().Recv().Type()) && !isPointer(selection.Recv()):
		t.noteEscape(selector) // the receiver points to a copy, which leads to the variable
	default:
		t.enter(selector, method, receiverIndex)
	}
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// assign follows the alias at c into what it is assigned to.
func (t *tracer) assign(c inspector.Cursor, target ast.Expr) {
	name, isName := ast.Unparen(target).(*ast.Ident)
	if !isName {
		t.noteEscape(c)
		return
	}
	holder, isVariable := t.pkg.TypesInfo.ObjectOf(name).(*types.Var)
	if !isVariable || name.Name == "_" || !canAlias(holder.Type()) {
		return
	}
	switch holder.Kind() {
	case types.PackageVar: // other packages may use it
		t.noteEscape(c)
	case types.ResultVar:
		t.result(c)
	}
	t.follow(holder)
}

// follow follows each use of a variable that holds an alias.
func (t *tracer) follow(holder *types.Var) {
	if t.followed[holder] {
		return
	}
	t.followed[holder] = true
	uses := t.mentionsIn(t.pkg).of[holder]
	wasUncertain := t.isUncertain
	t.isUncertain = wasUncertain || slices.ContainsFunc(uses, t.isGivenOtherMemory)
	for _, use := range uses {
		t.alias(use)
	}
	t.isUncertain = wasUncertain
}

// isGivenOtherMemory reports whether a variable, or a field of it, is assigned
// the result of a call or a literal, as in s = slices.Clone(s).
func (t *tracer) isGivenOtherMemory(use inspector.Cursor) bool {
	switch role, index := use.ParentEdge(); role {
	case edge.SelectorExpr_X:
		return t.isGivenOtherMemory(use.Parent())
	case edge.AssignStmt_Lhs:
		values := use.Parent().Node().(*ast.AssignStmt).Rhs
		switch values[min(index, len(values)-1)].(type) {
		case *ast.CallExpr, *ast.CompositeLit:
			return canAlias(t.typeAt(use))
		}
	}
	return false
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
	case !canAlias(param.Type()), onlyPrints(fn):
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
		t.callees = append(t.callees, source.NameOf(t.mentionsIn(home).functions[fn]))
	case home.Module != nil && home != t.pkg && packageOf(fn) != kernelPackage: // a program would not see it change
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
	if !isCompiled(home) || home.PkgPath == modulePath || home.PkgPath == modulePath+"/flow" {
		return false
	}
	decl := t.mentionsIn(home).functions[fn]
	return decl != nil && decl.Body != nil
}

// onlyPrints reports whether fn is one of the standard library's that format their arguments.
func onlyPrints(fn *types.Func) bool {
	switch packageOf(fn) {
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
	switch pkg, name := packageOf(fn), fn.Name(); pkg {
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
	case modulePath:
		return index == 0 && name == "Download"
	}
	return false
}

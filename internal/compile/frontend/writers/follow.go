package writers

// This file follows storage and aliases from an expression to the one around it.

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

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
	return gotype.Holds(t, func(leaf types.Type) bool {
		switch u := leaf.Underlying().(type) {
		case *types.Basic:
			return u.Kind() == types.UnsafePointer
		case *types.Signature: // what it captures is followed by name
			return false
		}
		return !gotype.IsError(leaf)
	})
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
	case gotype.IsPointer(method.Signature().Recv().Type()) && !gotype.IsPointer(selection.Recv()):
		t.noteEscape(selector) // the receiver points to a copy, which leads to the variable
	default:
		t.enter(selector, method, receiverIndex)
	}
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

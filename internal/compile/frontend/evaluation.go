package frontend

// This file finds when Go's compiler reads each variable of an expression.
//
// The compiler takes certain operations out of a statement and does them first,
// from left to right and from the inside out: calls, those of built-in functions
// included, slicing, && and ||. Each reads its own operands as it is done, and the
// statement reads what is left at the end. In
//
//	y = a + g(b, f(&b)) + c + f(&a)
//
// the order is f(&b), b, g, f(&a), and then a and c.

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// An evaluation is a stretch of source whose operands are read together, after the calls that close within it.
type evaluation struct{ start, end token.Pos }

func evaluationOf(node ast.Node) evaluation { return evaluation{node.Pos(), node.End()} }

// evaluations describes the source of a function, by the positions that package ssa gives its instructions.
type evaluations struct {
	info *types.Info

	innermost  map[token.Pos]evaluation
	closing    map[token.Pos]token.Pos // a call's closing parenthesis, by its opening one
	selections map[token.Pos]bool      // the names after dots, and the opening parentheses of calls
	indexings  map[token.Pos]bool      // the opening brackets of index expressions
}

func evaluationsOf(function ast.Node, info *types.Info) *evaluations {
	e := &evaluations{
		info:       info,
		innermost:  map[token.Pos]evaluation{},
		closing:    map[token.Pos]token.Pos{},
		selections: map[token.Pos]bool{},
		indexings:  map[token.Pos]bool{},
	}
	e.visit(function, evaluation{})
	return e
}

// visit notes a node that is part of an evaluation, or of none if that is zero.
func (e *evaluations) visit(node ast.Node, within evaluation) {
	switch node := node.(type) {
	case *ast.FuncLit:
		e.visit(node.Body, evaluation{})
		return
	case *ast.AssignStmt, *ast.ReturnStmt, *ast.ValueSpec:
		within = evaluationOf(node)
	case *ast.SliceExpr:
		within = evaluationOf(node)
	case *ast.CallExpr:
		if !e.info.Types[node.Fun].IsType() {
			within = evaluation{node.Pos(), node.Rparen}
		}
	}
	if _, isExpression := node.(ast.Expr); isExpression && !within.start.IsValid() {
		within = evaluationOf(node)
	}
	e.note(node, within)
	ast.Inspect(node, func(child ast.Node) bool {
		if child != nil && child != node {
			e.visit(child, e.ofOperand(child, node, within))
		}
		return child == node
	})
}

// ofOperand returns the evaluation that reads an operand of a node. It is the
// node's own, except where the compiler makes a copy of the operand.
func (e *evaluations) ofOperand(operand, node ast.Node, within evaluation) evaluation {
	switch node := node.(type) {
	case *ast.SliceExpr:
		_, isName := ast.Unparen(operand.(ast.Expr)).(*ast.Ident)
		if operand != node.X && !isName {
			return evaluationOf(operand)
		}
	case *ast.BinaryExpr:
		if node.Op == token.LAND || node.Op == token.LOR {
			return evaluationOf(operand)
		}
		if isCopiedToCompare(e.info.Types[operand.(ast.Expr)]) {
			return evaluationOf(node)
		}
	}
	return within
}

// isCopiedToCompare reports whether an operand is a struct or array that has no address.
func isCopiedToCompare(operand types.TypeAndValue) bool {
	switch operand.Type.Underlying().(type) {
	case *types.Struct, *types.Array:
		return !operand.Addressable()
	}
	return false
}

func (e *evaluations) note(node ast.Node, within evaluation) {
	switch node := node.(type) {
	case *ast.Ident:
		e.innermost[node.NamePos] = within
	case *ast.StarExpr:
		e.innermost[node.Star] = within
	case *ast.CompositeLit:
		e.innermost[node.Lbrace] = within
	case *ast.IndexExpr:
		e.innermost[node.Lbrack] = within
		e.indexings[node.Lbrack] = true
	case *ast.SelectorExpr:
		e.selections[node.Sel.NamePos] = true
	case *ast.CallExpr:
		e.innermost[node.Lparen] = within
		e.selections[node.Lparen] = true
		e.closing[node.Lparen] = node.Rparen
	}
}

// around returns the evaluation that a load is part of, which is zero if there is none.
//
// A load that the source does not spell out has no position. Those that matter
// follow a pointer on the way to a field or method, and count as part of its selection.
func (e *evaluations) around(load *ssa.UnOp) evaluation {
	if load.Pos().IsValid() {
		return e.innermost[load.Pos()]
	}
	if e.isRangeElement(load.X) {
		return evaluation{}
	}
	var step ssa.Value = load
	for len(*step.Referrers()) == 1 {
		use := (*step.Referrers())[0]
		if e.selections[use.Pos()] {
			return e.innermost[use.Pos()]
		}
		switch use := use.(type) {
		case *ssa.Field, *ssa.FieldAddr, *ssa.UnOp:
			step = use.(ssa.Value)
		default:
			return evaluation{}
		}
	}
	return evaluation{}
}

// isRangeElement reports whether an address is the one from which a range
// statement reads its value. That has the position of what it ranges over.
func (e *evaluations) isRangeElement(address ssa.Value) bool {
	element, ok := address.(*ssa.IndexAddr)
	return ok && (!e.indexings[element.Pos()] || element.Pos() == element.X.Pos())
}

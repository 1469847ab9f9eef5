// Package gossa answers questions about Go functions in the form that package ssa gives them.
package gossa

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// ReversePostorder returns the blocks that can be reached. Each comes after all
// its predecessors, apart from those that jump back to it in a loop.
func ReversePostorder(fn *ssa.Function) (order []*ssa.BasicBlock) {
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		if seen[b.Index] {
			return
		}
		seen[b.Index] = true
		for _, succ := range slices.Backward(b.Succs) {
			visit(succ)
		}
		order = append(order, b)
	}
	visit(fn.Blocks[0])
	slices.Reverse(order)
	return order
}

// Phis returns the φ-nodes of a block.
func Phis(b *ssa.BasicBlock) (phis []*ssa.Phi) {
	for _, instr := range b.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			phis = append(phis, phi)
		}
	}
	return phis
}

// Dominates reports whether every path to instruction b passes a, which is another.
func Dominates(a, b ssa.Instruction) bool {
	if a.Block() != b.Block() {
		return a.Block().Dominates(b.Block())
	}
	for _, instr := range a.Block().Instrs {
		if instr == a || instr == b {
			return instr == a
		}
	}
	return false
}

// Declared returns the named function that fn is, or is within, or nil.
func Declared(fn *ssa.Function) types.Object {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn.Object()
}

// IsWrapper reports whether go/ssa made fn to adapt the receiver of a method.
func IsWrapper(fn *ssa.Function) bool { return fn.Syntax() == nil && fn.Blocks != nil }

// CountsAsCaller reports whether a fault within fn has the line of the call, as it has
// on the CPU. That holds for wrappers, and for the packages of Go and Braid.
func CountsAsCaller(fn *ssa.Function) bool {
	return fn.Syntax() == nil || slices.Contains(ir.Unlocated, gotype.PackageOf(Declared(fn)))
}

// IsErrorsNew reports whether fn, which may be nil, is errors.New.
func IsErrorsNew(fn *ssa.Function) bool { return fn != nil && fn.String() == "errors.New" }

// IsPanicArgument reports whether an interface value is made only to be passed to panic.
func IsPanicArgument(v ssa.Value) bool {
	for _, use := range *v.Referrers() {
		if _, ok := use.(*ssa.Panic); !ok {
			return false
		}
	}
	return true
}

// ConstantText returns the text of an operand, if that is a constant string.
func ConstantText(v ssa.Value) (string, bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
		return constant.StringVal(c.Value), true
	}
	return "", false
}

// IsSynthetic reports whether package ssa has made a variable for one of some purposes. It says that in
// the Comment, where other variables have their names. Those have the position of a name, and these have not.
func IsSynthetic(v *ssa.Alloc, purposes ...string) bool {
	return slices.Contains(purposes, v.Comment) && !isAtName(v)
}

// isAtName reports whether a variable's position is that of an identifier in its function's source.
func isAtName(v *ssa.Alloc) bool {
	for node := range ast.Preorder(v.Parent().Syntax()) {
		if name, isName := node.(*ast.Ident); isName && name.Pos() == v.Pos() {
			return true
		}
	}
	return false
}

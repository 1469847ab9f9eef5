package ir

// This file holds what only a template has. That is the IR of a kernel that moves values of
// types which a program supplies. Package template turns it into an ordinary kernel, so no
// back end sees one, and no pass but those that tidy.

import "slices"

// AnyTypes lists the types that stand for those which a program supplies.
var AnyTypes = [...]Type{Any0, Any1, Any2, Any3}

// IsAny reports whether t is one of [AnyTypes].
func (t Type) IsAny() bool { return anys.has(t) }

// UsesAny reports whether the result or an argument of v has one of [AnyTypes].
func (v *Value) UsesAny() bool {
	return v.Type.IsAny() || slices.ContainsFunc(v.Args, func(arg *Value) bool { return arg.Type.IsAny() })
}

// Moves reports whether op can work on [AnyTypes], as it does not look into the values. The only such Const is zero.
func (op Op) Moves() bool { return op.has(moves) }

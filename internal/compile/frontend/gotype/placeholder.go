package gotype

// This file makes placeholders. One stands for a type argument that a program will supply; see package template.

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// placeholderPackages has a package for each of [ir.AnyTypes], by which a placeholder is recognised.
var placeholderPackages = func() (list []*types.Package) {
	for range ir.AnyTypes {
		list = append(list, types.NewPackage("", ""))
	}
	return list
}()

// NewPlaceholder returns the nth of a kernel. It is as small as a type can be, so the limits refuse only what no type fits.
func NewPlaceholder(param *types.TypeParam, n int) types.Type {
	name := types.NewTypeName(token.NoPos, placeholderPackages[n], param.Obj().Name(), nil)
	return types.NewNamed(name, types.Typ[types.Uint8], nil)
}

// Placeholder returns the IR's type for a placeholder, and Void for any other type.
func Placeholder(t types.Type) ir.Type {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if n := slices.Index(placeholderPackages, named.Obj().Pkg()); n >= 0 {
			return ir.AnyTypes[n]
		}
	}
	return ir.Void
}

package frontend

// This file lowers a kernel for all types at once, where it only moves values of a type parameter.
//
// The kernel is instantiated with a placeholder, which is a type that the IR has as one of
// [ir.AnyTypes]. Its size is not known, so where an offset depends on it the IR describes the
// layout. A program fills in the real type; see package template.

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/template"
)

// errNeedsInstance abandons the lowering of a kernel that does more with a placeholder than move it,
// such as compare it. It is not reported: the kernel then takes the types that are instantiated.
var errNeedsInstance = &Diagnostic{Message: "the kernel needs an instance for each type"}

// placeholderPackages has a package for each of [ir.AnyTypes], by which a placeholder is recognised.
var placeholderPackages = func() (list []*types.Package) {
	for range ir.AnyTypes {
		list = append(list, types.NewPackage("", ""))
	}
	return list
}()

// newPlaceholder returns the nth of a kernel. It is as small as a type can be, so the limits refuse only what no type fits.
func newPlaceholder(param *types.TypeParam, n int) types.Type {
	name := types.NewTypeName(token.NoPos, placeholderPackages[n], param.Obj().Name(), nil)
	return types.NewNamed(name, types.Typ[types.Uint8], nil)
}

// placeholderType returns the IR's type for a placeholder, and Void for any other type.
func placeholderType(t types.Type) ir.Type {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if n := slices.Index(placeholderPackages, named.Obj().Pkg()); n >= 0 {
			return ir.AnyTypes[n]
		}
	}
	return ir.Void
}

// size emits the bytes of a type.
func (f *frame) size(t types.Type) *ir.Value {
	if l := layoutOf(t); !l.varies {
		return f.integer(l.size)
	}
	return f.measure(describeLayout(t))
}

// fieldOffset emits where a field of a struct, or a half of a complex number, starts.
func (f *frame) fieldOffset(t types.Type, field int) *ir.Value {
	if field == 0 {
		return f.integer(0)
	}
	if !layoutOf(t).varies {
		return f.integer(offsetOf(t, field))
	}
	return f.measure(template.Offset(describeLayout(t), field))
}

func (f *frame) measure(description string) *ir.Value {
	return f.Emit(ir.Value{Op: ir.Measure, Type: ir.I64, Text: description})
}

// aggregate returns a parameter whose value or elements are the bytes of a type.
func aggregate(p ir.Param, t types.Type) ir.Param {
	p.Type = ir.Void
	p.Bytes = layoutOf(t).size
	p.Layout = varyingLayout(t)
	return p
}

// varyingLayout returns the [ir.Param.Layout] for a type.
func varyingLayout(t types.Type) string {
	if !layoutOf(t).varies {
		return ""
	}
	return describeLayout(t)
}

func describeLayout(t types.Type) string {
	if l := layoutOf(t); !l.varies {
		return template.Fixed(l.size, l.align)
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		return template.Array(int(u.Len()), describeLayout(u.Elem()))
	case *types.Struct:
		var fields []string
		for field := range u.Fields() {
			fields = append(fields, describeLayout(field.Type()))
		}
		return template.Struct(fields)
	}
	return placeholderType(t).String()
}

// requireOnlyMoves abandons a kernel that does anything else with a placeholder.
func requireOnlyMoves(k *ir.Kernel) {
	for v := range k.Instrs() {
		if v.UsesAny() && !v.Op.Moves() {
			panic(errNeedsInstance)
		}
	}
}

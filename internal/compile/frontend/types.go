package frontend

// This file sorts Go types into numbers, composites and references.

import (
	"cmp"
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	modulePath     = "github.com/braid-gpu/braid"
	kernelPackage  = modulePath + "/kernel"
	fastPackage    = kernelPackage + "/fast"
	libraryPackage = modulePath + "/internal/compile/mathlib"
)

var scalarTypes = map[types.BasicKind]ir.Type{
	types.Bool: ir.Bool, types.UntypedBool: ir.Bool,
	types.Int8: ir.I8, types.Int16: ir.I16, types.Int32: ir.I32, types.Int64: ir.I64,
	types.Int: ir.I64, types.UntypedInt: ir.I64, types.UntypedRune: ir.I32,
	types.Uint8: ir.U8, types.Uint16: ir.U16, types.Uint32: ir.U32, types.Uint64: ir.U64,
	types.Uint: ir.U64, types.Uintptr: ir.U64,
	types.Float32: ir.F32, types.Float64: ir.F64,
}

// scalarType returns Void unless t is a real number, a bool or a placeholder.
func scalarType(t types.Type) ir.Type {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return cmp.Or(placeholderType(t), scalarTypes[basic.Kind()])
	}
	return ir.Void
}

// isScalar reports whether t is a real number or a bool.
func isScalar(t types.Type) bool { return scalarType(t) != ir.Void }

// halfOf returns the type of a complex number's parts, or nil if t is something else.
func halfOf(t types.Type) types.Type {
	basic, ok := t.Underlying().(*types.Basic)
	if !ok {
		return nil
	}
	switch basic.Kind() {
	case types.Complex64:
		return types.Typ[types.Float32]
	case types.Complex128:
		return types.Typ[types.Float64]
	}
	return nil
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// lengthOf returns the length of an array type.
func lengthOf(array types.Type) int { return int(array.Underlying().(*types.Array).Len()) }

// isReference reports whether values of t are represented by a ref.
func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Signature:
		return true
	}
	if isString(t) || isError(t) {
		return true
	}
	name, _ := kernelType(t)
	return name == "Mat" || name == "Vol" || name == "Vol4" || name == "Thread"
}

// partsOf returns the types within a struct, array, tuple or complex number, and
// whether t is one of those.
func partsOf(t types.Type) (parts []types.Type, isComposite bool) {
	if half := halfOf(t); half != nil {
		return []types.Type{half, half}, true
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			parts = append(parts, field.Type())
		}
	case *types.Tuple:
		for v := range u.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Array:
		for range u.Len() {
			parts = append(parts, u.Elem())
		}
	default:
		return nil, false
	}
	return parts, !isReference(t) && !isKeyed(t) // a Mat, Thread or Sums is a struct only to Go
}

// partType returns the type of field or element i of a struct or array.
func partType(t types.Type, i int) types.Type {
	if s, isStruct := t.Underlying().(*types.Struct); isStruct {
		return s.Field(i).Type()
	}
	return elemOf(t)
}

// elemOf returns what a pointer points to, or the element of a slice or array.
func elemOf(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// kernelType returns the name and type argument of a type from package kernel, and ""
// for any other type. One without a type argument, such as All or Any, counts as of bool.
func kernelType(t types.Type) (name string, elem types.Type) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || packageOf(named.Obj()) != kernelPackage {
		return "", nil
	}
	if named.TypeArgs().Len() == 0 {
		return named.Obj().Name(), types.Typ[types.Bool]
	}
	return named.Obj().Name(), named.TypeArgs().At(0)
}

// packageOf returns the path of the package that declares obj, or "" if none does.
func packageOf(obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}

func typeName(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// Package gotype classifies and measures Go types as kernels see them.
//
// A type that a kernel can use is of one of three kinds:
//
//	scalar       a real number or a bool, which is one value of the IR
//	composite    a struct, array, tuple or complex number, which has parts
//	reference    a pointer, slice, string, error or function, or a Mat, Vol, Vol4 or Thread of package kernel
//
// Plain data is a scalar, or a composite that has no reference at any depth.
package gotype

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

var scalarTypes = map[types.BasicKind]ir.Type{
	types.Bool: ir.Bool, types.UntypedBool: ir.Bool,
	types.Int8: ir.I8, types.Int16: ir.I16, types.Int32: ir.I32, types.Int64: ir.I64,
	types.Int: ir.I64, types.UntypedInt: ir.I64, types.UntypedRune: ir.I32,
	types.Uint8: ir.U8, types.Uint16: ir.U16, types.Uint32: ir.U32, types.Uint64: ir.U64,
	types.Uint: ir.U64, types.Uintptr: ir.U64,
	types.Float32: ir.F32, types.Float64: ir.F64,
}

// Scalar returns the IR's type for t. That is Void unless t is a real number, a bool or a placeholder.
func Scalar(t types.Type) ir.Type {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return cmp.Or(Placeholder(t), scalarTypes[basic.Kind()])
	}
	return ir.Void
}

// IsScalar reports whether t is a real number or a bool.
func IsScalar(t types.Type) bool { return Scalar(t) != ir.Void }

// ComplexPart returns the type of a complex number's parts, or nil if t is something else.
func ComplexPart(t types.Type) types.Type {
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

// IsStruct reports whether t is a struct.
func IsStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// Len returns the length of an array type.
func Len(array types.Type) int { return int(array.Underlying().(*types.Array).Len()) }

// IsReference reports whether a t leads to memory or code, and is not taken apart.
func IsReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Signature:
		return true
	}
	if IsString(t) || IsError(t) {
		return true
	}
	name, _ := OfKernel(t)
	return name == "Mat" || name == "Vol" || name == "Vol4" || name == "Thread"
}

// Parts returns the types within a struct, array, tuple or complex number, and
// whether t is one of those.
func Parts(t types.Type) (parts []types.Type, isComposite bool) {
	if half := ComplexPart(t); half != nil {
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
	return parts, !IsReference(t) && !IsKeyed(t) // a Mat, Thread or Sums is a struct only to Go
}

// Part returns the type of field or element i of a struct or array.
func Part(t types.Type, i int) types.Type {
	if s, isStruct := t.Underlying().(*types.Struct); isStruct {
		return s.Field(i).Type()
	}
	return Elem(t)
}

// Elem returns what a pointer points to, or the element of a slice or array.
func Elem(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// Name spells a type as a message does.
func Name(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// Byte is the type of a string's elements.
var Byte = types.Typ[types.Byte]

// IsString reports whether t is a string.
func IsString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// IsError reports whether t is the type error itself.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// IsPointer reports whether t is a pointer.
func IsPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// Pointee returns T for T or *T, whatever aliases spell them.
func Pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// IsBlankField reports whether part i of t is a field named _, which == ignores.
func IsBlankField(t types.Type, i int) bool {
	s, isStruct := t.Underlying().(*types.Struct)
	return isStruct && s.Field(i).Name() == "_"
}

// IsPlain reports whether a t is just bytes. A type parameter counts as such, until it is instantiated.
func IsPlain(t types.Type) bool { return isPlainOrSeen(t, map[types.Type]bool{}) }

// isPlainOrSeen skips the structs that it has seen, since it stops at the first that is not plain.
func isPlainOrSeen(t types.Type, seen map[types.Type]bool) bool {
	_, isTypeParam := types.Unalias(t).(*types.TypeParam)
	if isTypeParam || IsScalar(t) || seen[t] {
		return true
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return isPlainOrSeen(array.Elem(), seen)
	}
	seen[t] = true
	parts, plain := Parts(t)
	for _, part := range parts {
		plain = plain && isPlainOrSeen(part, seen)
	}
	return plain
}

// Holds reports whether a value of type t is or has a field or element that matches. It
// looks into structs and arrays without offering them, and offers references without following them.
func Holds(t types.Type, matches func(leaf types.Type) bool) bool {
	seen := map[types.Type]bool{}
	var visit func(t types.Type) bool
	visit = func(t types.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		if IsReference(t) {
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

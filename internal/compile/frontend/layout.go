package frontend

// This file measures types. A struct of two fields of one type, nested 30 deep,
// takes 30 lines to declare and has a billion parts, so each walk here visits a
// type only once. Those of package types visit it once for each path.

import (
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// sizes is Go's layout on every supported host.
var sizes = types.SizesFor("gc", "amd64")

// maxParts bounds the fields and elements, at every depth, of a value that is
// handled as a whole. Each takes some instructions to load, store or compare.
const maxParts = 1 << 16

// A layout is the measurements of a type.
type layout struct {
	size, align int
	offsets     []int // of a struct's fields
	parts       int   // the fields and elements at every depth, or any number above maxParts; see [layouts.ofArray]
	scalars     int   // the numbers, bools, references and empty parts at every depth, or any number above maxParts

	varies bool // the type holds a placeholder, so the measurements are only the least that it can have
}

// layouts holds those of the composite types that one walk has met.
type layouts map[types.Type]layout

func layoutOf(t types.Type) layout { return layouts{}.of(t) }

func (known layouts) of(t types.Type) layout {
	if l, ok := known[t]; ok {
		return l
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		known[t] = known.ofStruct(u)
	case *types.Array:
		known[t] = known.ofArray(u)
	case *types.Interface: // or a type parameter, which has no size until it is instantiated
		return layout{size: 16, align: 8, scalars: 1}
	default:
		return layout{size: int(sizes.Sizeof(t)), align: int(sizes.Alignof(t)), scalars: 1, varies: placeholderType(t) != ir.Void}
	}
	return known[t]
}

// saturate keeps a count of parts from overflowing, and leaves it above maxParts if it was.
func saturate(parts int) int { return min(parts, maxParts+1) }

// ofArray counts the parts of one element only if the array is handled by a loop.
func (known layouts) ofArray(t *types.Array) layout {
	elem := known.of(t.Elem())
	length := int(t.Len())
	whole := layout{
		size:    length * elem.size,
		align:   elem.align,
		parts:   saturate(saturate(length) * (1 + elem.parts)),
		varies:  elem.varies,
		scalars: max(1, saturate(saturate(length)*elem.scalars)),
	}
	if whole.scalars > maxUnrolledScalars && isPlain(t) {
		whole.parts = saturate(1 + elem.parts)
	}
	return whole
}

func (known layouts) ofStruct(t *types.Struct) layout {
	whole := layout{align: 1}
	var field layout
	for v := range t.Fields() {
		field = known.of(v.Type())
		start := roundUp(whole.size, field.align)
		whole.offsets = append(whole.offsets, start)
		whole.size = start + field.size
		whole.align = max(whole.align, field.align)
		whole.varies = whole.varies || field.varies
		whole.parts = saturate(whole.parts + 1 + field.parts)
		whole.scalars = saturate(whole.scalars + field.scalars)
	}
	whole.scalars = max(1, whole.scalars)
	if whole.size > 0 && field.size == 0 {
		whole.size++ // Go keeps a pointer to an empty last field inside its struct
	}
	whole.size = roundUp(whole.size, whole.align)
	return whole
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// exactLayoutOf abandons a kernel that needs to know a layout which varies. Lowering can mostly do without; see [frame.size].
func exactLayoutOf(t types.Type) layout {
	l := layoutOf(t)
	if l.varies {
		panic(errNeedsInstance)
	}
	return l
}

func sizeOf(t types.Type) int { return exactLayoutOf(t).size }

// offsetOf returns where a part of a struct, array or complex number starts.
func offsetOf(t types.Type, part int) int {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return exactLayoutOf(t).offsets[part]
	case *types.Array:
		return part * sizeOf(u.Elem())
	}
	return part * sizeOf(halfOf(t))
}

// hasTooManyParts reports whether a value of type t is too large to be taken apart.
func hasTooManyParts(t types.Type) bool {
	_, isTuple := t.(*types.Tuple)
	return !isTuple && layoutOf(t).parts > maxParts
}

// isPlain reports whether a t is just bytes. A type parameter counts as such, until it is instantiated.
func isPlain(t types.Type) bool { return isPlainOrSeen(t, map[types.Type]bool{}) }

// isPlainOrSeen skips the structs that it has seen, since it stops at the first that is not plain.
func isPlainOrSeen(t types.Type, seen map[types.Type]bool) bool {
	_, isTypeParam := types.Unalias(t).(*types.TypeParam)
	if isTypeParam || isScalar(t) || seen[t] {
		return true
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return isPlainOrSeen(array.Elem(), seen)
	}
	seen[t] = true
	parts, plain := partsOf(t)
	for _, part := range parts {
		plain = plain && isPlainOrSeen(part, seen)
	}
	return plain
}

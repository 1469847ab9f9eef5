package gotype

// This file measures types. A struct of two fields of one type, nested 30 deep,
// takes 30 lines to declare and has a billion parts, so each walk here visits a
// type only once. Those of package types visit it once for each path.

import (
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Sizes is Go's layout on every supported host.
var Sizes = types.SizesFor("gc", "amd64")

// MaxParts bounds the fields and elements, at every depth, of a value that is
// handled as a whole. Each takes some instructions to load, store or compare.
const MaxParts = 1 << 16

// MaxUnrolledScalars is the most scalars that are copied or compared without a loop. So many
// still fit a GPU's registers, and a loop's variable index would keep them out of those.
const MaxUnrolledScalars = 128

// A Layout is the measurements of a type.
type Layout struct {
	Size, Align int
	Offsets     []int // of a struct's fields
	Parts       int   // the fields and elements at every depth, or any number above MaxParts; see [Layouts.ofArray]
	Scalars     int   // the numbers, bools, references and empty parts at every depth, or any number above MaxParts

	Varies bool // the type holds a placeholder, so the measurements are only the least that it can have
}

// Layouts holds those of the composite types that one walk has met.
type Layouts map[types.Type]Layout

// LayoutOf measures a type.
func LayoutOf(t types.Type) Layout { return Layouts{}.Of(t) }

// Of measures a type.
func (known Layouts) Of(t types.Type) Layout {
	if l, ok := known[t]; ok {
		return l
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		known[t] = known.ofStruct(u)
	case *types.Array:
		known[t] = known.ofArray(u)
	case *types.Interface: // or a type parameter, which has no size until it is instantiated
		return Layout{Size: 16, Align: 8, Scalars: 1}
	default:
		return Layout{Size: int(Sizes.Sizeof(t)), Align: int(Sizes.Alignof(t)), Scalars: 1, Varies: Placeholder(t) != ir.Void}
	}
	return known[t]
}

// saturate keeps a count of parts from overflowing, and leaves it above MaxParts if it was.
func saturate(parts int) int { return min(parts, MaxParts+1) }

// ofArray counts the parts of one element only if the array is handled by a loop.
func (known Layouts) ofArray(t *types.Array) Layout {
	elem := known.Of(t.Elem())
	length := int(t.Len())
	whole := Layout{
		Size:    length * elem.Size,
		Align:   elem.Align,
		Parts:   saturate(saturate(length) * (1 + elem.Parts)),
		Varies:  elem.Varies,
		Scalars: max(1, saturate(saturate(length)*elem.Scalars)),
	}
	if whole.Scalars > MaxUnrolledScalars && IsPlain(t) {
		whole.Parts = saturate(1 + elem.Parts)
	}
	return whole
}

func (known Layouts) ofStruct(t *types.Struct) Layout {
	whole := Layout{Align: 1}
	var field Layout
	for v := range t.Fields() {
		field = known.Of(v.Type())
		start := ir.RoundUp(whole.Size, field.Align)
		whole.Offsets = append(whole.Offsets, start)
		whole.Size = start + field.Size
		whole.Align = max(whole.Align, field.Align)
		whole.Varies = whole.Varies || field.Varies
		whole.Parts = saturate(whole.Parts + 1 + field.Parts)
		whole.Scalars = saturate(whole.Scalars + field.Scalars)
	}
	whole.Scalars = max(1, whole.Scalars)
	if whole.Size > 0 && field.Size == 0 {
		whole.Size++ // Go keeps a pointer to an empty last field inside its struct
	}
	whole.Size = ir.RoundUp(whole.Size, whole.Align)
	return whole
}

// HasTooManyParts reports whether a value of type t is too large to be taken apart.
func HasTooManyParts(t types.Type) bool {
	_, isTuple := t.(*types.Tuple)
	return !isTuple && LayoutOf(t).Parts > MaxParts
}

// EachLeaf calls visit for each value within a t that is not a struct or an array, in
// the order of their offsets. It leaves out blank fields, as == does.
func (known Layouts) EachLeaf(t types.Type, offset int, visit func(leaf types.Type, offset int)) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i, fieldOffset := range known.Of(t).Offsets {
			if !IsBlankField(t, i) {
				known.EachLeaf(u.Field(i).Type(), offset+fieldOffset, visit)
			}
		}
	case *types.Array:
		known.EachLeafOf(u.Elem(), offset, known.Of(t).Size, visit)
	default:
		visit(t, offset)
	}
}

// EachLeafOf is [Layouts.EachLeaf] for the elements that fill some bytes.
func (known Layouts) EachLeafOf(elem types.Type, offset, bytes int, visit func(leaf types.Type, offset int)) {
	size := known.Of(elem).Size
	for at := 0; at < bytes; at += size {
		known.EachLeaf(elem, offset+at, visit)
	}
}

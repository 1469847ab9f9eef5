package frontend

// This file shortens a copy that must be made to the scalars that the kernel reads of it.
//
// A loop that copies a large value has a variable index, which keeps the copy out of registers. If the
// kernel reads it only at constant offsets, the next lowering copies just those scalars, such as x and y in
//
//	p := particles[i]
//	xs[i] = p.x // which may change particles[i]
//	ys[i] = p.y

import (
	"go/types"
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// shortenCopies finds such copies in the tidied kernel, whose parameters have some places. It reports whether it has changed a choice.
func (l *lowering) shortenCopies(k *ir.Kernel, places []*place) (changed bool) {
	for _, c := range l.copies {
		if c.storage == nil || c.isPartial || !needsLoop(c.t) || gotype.LayoutOf(c.t).Varies {
			continue
		}
		param := slices.Index(places, c.storage)
		if param < 0 {
			continue
		}
		if read, isConstant := scalarsRead(k, param, c.t); isConstant {
			c.isPartial = true
			c.read = read
			changed = true
		}
	}
	return changed
}

// scalarsRead returns the scalars that k loads of a local of type t, if all have constant offsets.
func scalarsRead(k *ir.Kernel, param int, t types.Type) (read []ir.Field, isConstant bool) {
	byOffset := map[int]ir.Field{}
	for v := range k.Instrs() {
		if v.Op != ir.Load || v.Param != param {
			continue
		}
		if v.Args[0].Op != ir.Const {
			return nil, false
		}
		// Behind a check that always fails, the offset need not be that of such a scalar.
		if field := (ir.Field{Offset: int(v.Args[0].Imm), Type: v.Type}); hasScalar(t, field) {
			byOffset[field.Offset] = field
		}
	}
	for _, offset := range slices.Sorted(maps.Keys(byOffset)) {
		read = append(read, byOffset[offset])
	}
	return read, true
}

// hasScalar reports whether a plain type has a scalar of some type at some offset.
func hasScalar(t types.Type, field ir.Field) bool {
	if field.Offset < 0 || field.Offset >= sizeOf(t) {
		return false
	}
	if gotype.IsScalar(t) {
		return field.Offset == 0 && field.Type == gotype.Scalar(t)
	}
	if array, isArray := t.Underlying().(*types.Array); isArray {
		return hasScalar(array.Elem(), ir.Field{Offset: field.Offset % sizeOf(array.Elem()), Type: field.Type})
	}
	parts, _ := gotype.Parts(t)
	for i, part := range parts {
		if hasScalar(part, ir.Field{Offset: field.Offset - offsetOf(t, i), Type: field.Type}) {
			return true
		}
	}
	return false
}

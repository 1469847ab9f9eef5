package globals

// This file computes, from the evaluator's memory, the hash that [source.Snapshot] will find for a variable in a running program.

import (
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A valueHasher hashes one variable.
type valueHasher struct {
	*Set
	hash           *source.ValueHash
	layouts        gotype.Layouts
	holdsFunctions bool
}

// Hash returns the hash of a variable's value. If that holds functions, no program can compute the same.
func (s *Set) Hash(v *Var) (hash uint64, holdsFunctions bool) {
	h := &valueHasher{Set: s, hash: source.NewValueHash(), layouts: gotype.Layouts{}}
	h.elements(v.address, v.Object.Type(), 1)
	return h.hash.Sum(), h.holdsFunctions
}

func (h *valueHasher) elements(start address, elem types.Type, count int) {
	size := count * h.layouts.Of(elem).Size
	if !h.hash.Visit(uint64(start), size) {
		return
	}
	bytes := h.objectAt(start).bytes
	h.layouts.EachLeafOf(elem, start.offset(), size, func(t types.Type, offset int) {
		h.leaf(t, datum{bytes: bytes[offset:]})
	})
}

func (h *valueHasher) leaf(t types.Type, d datum) {
	if isNumberOrBool(t) {
		for _, s := range scalarsOfNumber(t) {
			h.hash.Scalar(s.Type, s.Type.Decode(d.bytes[s.Offset:]))
		}
		return
	}
	if gotype.IsString(t) {
		h.hash.Length(d.length())
		h.elementsOfString(d)
		return
	}
	h.hash.IsNil(d.address() == 0)
	if d.address() == 0 { // as every map and channel is
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		h.hash.Length(d.length())
		h.elements(d.address(), u.Elem(), d.length())
	case *types.Pointer:
		h.elements(d.address(), u.Elem(), 1)
	case *types.Interface: // an error, which holds a pointer to a string
		h.hash.IsNil(false)
		h.elements(d.address(), types.Typ[types.String], 1)
	case *types.Signature:
		h.holdsFunctions = true
	}
}

func (h *valueHasher) elementsOfString(d datum) {
	if d.length() > 0 {
		h.hash.Text(string(h.objectAt(d.address()).bytes[d.address().offset():][:d.length()]))
	}
}

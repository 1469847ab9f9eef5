package globals

// This file computes, from the evaluator's memory, the hash that [source.Snapshot] will find for a variable in a running program.

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A Summary is what a program needs to tell whether a variable has its compiled value.
type Summary struct {
	Hash      uint64
	Functions []*ssa.Function // those that the value holds, in the order of the hash
	Leeways   string          // the text of its [source.Leeways], which is empty if every processor computes the same bits
}

// A valueHasher hashes one variable.
type valueHasher struct {
	*Set
	hash      *source.ValueHash
	layouts   gotype.Layouts
	functions []*ssa.Function
	floats    []source.Leeway // all that it has seen
}

// Summarise returns the summary of a variable that is a constant.
func (s *Set) Summarise(v *Var) Summary {
	h := &valueHasher{Set: s, hash: source.NewValueHash(), layouts: gotype.Layouts{}}
	h.elements(v.address, v.Object.Type(), 1)
	summary := Summary{Hash: h.hash.Sum(), Functions: h.functions}
	if v.mayFuse {
		summary.Leeways = leewaysText(h.floats)
	}
	return summary
}

func (h *valueHasher) elements(start address, elem types.Type, count int) {
	size := count * h.layouts.Of(elem).Size
	if !h.hash.Visit(uint64(start), size) {
		return
	}
	contents := h.objectAt(start).contents()
	h.layouts.EachLeafOf(elem, start.offset(), size, func(t types.Type, offset int) {
		h.leaf(t, contents.part(offset, len(contents.bytes)-offset))
	})
}

func (h *valueHasher) leaf(t types.Type, d datum) {
	if isNumberOrBool(t) {
		for _, s := range scalarsOfNumber(t) {
			bits := s.Type.Decode(d.bytes[s.Offset:])
			h.hash.Scalar(s.Type, bits)
			if s.Type.IsFloat() {
				h.floats = append(h.floats, source.Leeway{Compiled: s.Type.Float(bits), Distance: d.slacks.at(s.Offset)})
			}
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
		h.functions = append(h.functions, h.objectAt(d.address()).fn)
	}
}

func (h *valueHasher) elementsOfString(d datum) {
	if d.length() > 0 {
		h.hash.Text(string(h.objectAt(d.address()).bytes[d.address().offset():][:d.length()]))
	}
}

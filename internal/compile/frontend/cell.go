package frontend

// This file keeps Go values in the IR builder's variables.

import (
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A cell is a variable that holds a [value] of one type, and has the same structure.
// It is not memory: the builder turns its assignments and reads into SSA form.
type cell struct {
	word  *ir.Var  // for a real number or a bool
	parts []*cell  // for a composite
	ref   *refCell // for a reference, or for the pointer to a large value

	large types.Type // set for a large value, which the cell does not keep from changing; see [frame.copied]
}

// A refCell is a cell for a [ref].
type refCell struct {
	words   [refWords]*ir.Var
	targets []*place // those of every ref that has been assigned, in any attempt
	wasRead bool
}

func (f *frame) newCell(t types.Type) *cell {
	c := new(cell)
	switch {
	case gotype.IsScalar(t):
		c.word = ir.NewVar(gotype.Scalar(t))
	case f.isLarge(t):
		c.large = t
		c.ref = f.newCell(types.NewPointer(t)).ref
	case gotype.IsReference(t):
		c.ref = new(refCell)
		for i := range c.ref.words {
			c.ref.words[i] = ir.NewVar(ir.I64)
		}
	default:
		for _, part := range f.requireParts(t) {
			c.parts = append(c.parts, f.newCell(part))
		}
	}
	return c
}

func (f *frame) assign(c *cell, v value) {
	switch {
	case c.word != nil:
		f.Set(c.word, v.word)
	case c.large != nil:
		f.assignRef(c.ref, v.inMemory)
	case c.ref != nil:
		f.assignRef(c.ref, v.ref)
	default:
		for i, part := range c.parts {
			f.assign(part, v.parts[i])
		}
	}
}

func (f *frame) assignRef(c *refCell, r *ref) {
	for i, word := range r.words() {
		f.Set(c.words[i], *word)
	}
	for _, p := range r.targets {
		if slices.Contains(c.targets, p) {
			continue
		}
		c.targets = append(c.targets, p)
		if c.wasRead {
			f.incomplete = true
		}
	}
}

func (f *frame) read(c *cell) value {
	switch {
	case c.word != nil:
		return scalar(f.Get(c.word))
	case c.large != nil:
		return largeAt(f.readRef(c.ref), c.large)
	case c.ref != nil:
		return reference(f.readRef(c.ref))
	}
	var parts []value
	for _, part := range c.parts {
		parts = append(parts, f.read(part))
	}
	return composite(parts)
}

func (f *frame) readRef(c *refCell) *ref {
	c.wasRead = true
	r := &ref{targets: slices.Clip(c.targets)}
	for i, word := range r.words() {
		*word = f.Get(c.words[i])
	}
	return r
}

// targets returns the places that any ref within the cell may lead to.
func (c *cell) targets() (targets []*place) {
	if c.ref != nil && c.large == nil {
		return c.ref.targets
	}
	for _, part := range c.parts {
		targets = append(targets, part.targets()...)
	}
	return targets
}

package schedule

// This file copies the kernel of a blocked loop's step into the program, for one cell. Its accesses to fields and
// scalars become uses of variables. In cell 1 of a patch of 3×1, next.Set(i, j, a.At(i-1, j) + a.At(i, j+1)) is
//
//	right = what the next thread has published of a[1]
//	next[1] = the cell is in the step's box ? a[0] + right : next[1]

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

// A cellWriter writes one copy of a step's kernel.
type cellWriter struct {
	*stepWriter
	scalarVars []*ir.Var
	end        *region.Label // where the kernel's returns go
	isReplay   bool          // the step has no cells, and runs after its pass

	// The rest are for a step that has cells.

	tile       *tileWriter
	cell       int
	own        map[int]*ir.Var           // by plane, the cell's value as the kernel has left it so far
	neighbours map[stencil.Tap]*ir.Value // those that the kernel may load
}

// runOnScalars writes a step that has no cells, for the sake of the cells that read its results.
func (s *stepWriter) runOnScalars(scalars []*ir.Var) {
	c := &cellWriter{stepWriter: s, scalarVars: scalars}
	c.inline()
}

// replayOnScalars is runOnScalars for the run that counts, which also stores to logs.
func (s *stepWriter) replayOnScalars(scalars []*ir.Var) {
	c := &cellWriter{stepWriter: s, scalarVars: scalars, isReplay: true}
	c.inline()
}

// runForCell writes a step for one of the patch's cells.
func (s *stepWriter) runForCell(t *tileWriter, cell int, around *neighbourhood) {
	c := &cellWriter{stepWriter: s, tile: t, cell: cell, own: map[int]*ir.Var{}, neighbours: map[stencil.Tap]*ir.Value{}}
	// If the kernel also stores scalars, a later step does that for good.
	for _, scalar := range s.scalars {
		c.scalarVars = append(c.scalarVars, s.newVar(scalar))
	}
	for _, tap := range slices.Concat(s.loads, s.stores) {
		switch {
		case tap.IsOwn():
			c.own[tap.Plane] = s.newVar(t.oldValue(tap.Plane, cell))
		case slices.Contains(s.loads, tap):
			c.neighbours[tap] = around.at(cell, tap)
		}
	}
	s.moveToCell(t.patchPlace, cell)
	c.inline()

	for _, tap := range s.stores {
		if !tap.IsOwn() {
			continue
		}
		var isInBox *ir.Value
		if s.Cells != t.Sweep.Planes[tap.Plane].Hull { // nothing needs a cell outside that
			isInBox = t.isIn(t.maskOf(s.Cells), cell)
		}
		t.update(tap.Plane, cell, s.Get(c.own[tap.Plane]), isInBox)
		t.hasValues[tap.Plane] = true
	}
}

// oldValue returns what a plane has in a cell. If nothing can need that, it returns zero, which keeps no register busy.
func (t *tileWriter) oldValue(plane, cell int) *ir.Value {
	if !t.hasValues[plane] {
		return t.Const(t.Sweep.Planes[plane].Type, 0)
	}
	return t.Get(t.cells[plane][cell])
}

func (c *cellWriter) inline() {
	c.Scope(func(end *region.Label) {
		c.end = end
		c.Inline(c.tree, func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value {
			c.body.copyOf = copyOf
			return c.instruction(v)
		})
	})
}

// instruction writes what takes the place of one of the kernel's, and returns its result.
func (c *cellWriter) instruction(v *ir.Value) *ir.Value {
	_, isOfField := c.Choices[v.ID]
	scalar, isOfScalar := c.ScalarOf[v.ID]
	switch {
	case v.Op == ir.Return, v.Op == ir.Panic:
		c.Break(c.end)
	case !c.values.IsNeeded[v.ID] && v.Type == ir.Void:
	case !c.values.IsNeeded[v.ID]:
		return c.Const(v.Type, 0)
	case !c.OnScalars && c.values.IsUniform(v):
		return c.uniforms[v]
	case c.heldNumbers[v] != nil:
		return c.heldNumbers[v][c.cell]
	case c.heldMasks[v] != nil:
		return c.tile.isIn(c.heldMasks[v], c.cell)
	case isOfScalar && v.Op == ir.Load:
		return c.reinterpret(v.Type, c.Get(c.scalarVars[scalar]))
	case isOfScalar:
		c.Set(c.scalarVars[scalar], c.reinterpret(c.scalarVars[scalar].Type(), c.body.storedBy(v)))
	case isOfField && v.Op == ir.Load:
		return c.loadTap(v)
	case isOfField:
		c.storeTap(v)
	case c.Logs[v.ID]:
		c.storeToLog(v)
	case v.Op == ir.Reduce:
		c.reduce(v)
	default:
		return c.body.instruction(v)
	}
	return nil
}

// chosen returns whether an access makes each of its choices, or nil if it has only one tap.
func (c *cellWriter) chosen(access *ir.Value) (isChosen []*ir.Value) {
	if stencil.HasOneTap(c.Choices[access.ID]) {
		return nil
	}
	masks := c.choiceMasks[access]
	if masks == nil {
		return c.testChoices(access, c.body.copyOf)
	}
	for _, mask := range masks {
		isChosen = append(isChosen, c.tile.isIn(mask, c.cell))
	}
	return isChosen
}

func (c *cellWriter) loadTap(load *ir.Value) *ir.Value {
	valueAt := func(tap stencil.Tap) *ir.Value {
		if tap.IsOwn() {
			return c.reinterpret(load.Type, c.Get(c.own[tap.Plane]))
		}
		return c.reinterpret(load.Type, c.neighbours[tap])
	}
	choices := c.Choices[load.ID]
	value := valueAt(choices[0].Tap)
	for i, isChosen := range c.chosen(load) {
		if choices[i].Tap != choices[0].Tap {
			value = c.choose(isChosen, valueAt(choices[i].Tap), value)
		}
	}
	return value
}

func (c *cellWriter) storeTap(store *ir.Value) {
	choices := c.Choices[store.ID]
	chosen := c.chosen(store)
	if chosen == nil {
		chosen = []*ir.Value{c.boolean(true)}
	}
	for i, isChosen := range chosen {
		tap := choices[i].Tap
		place := c.own[tap.Plane]
		if p := c.pushes[tap]; p != nil {
			place = p.values[c.cell]
			c.Set(p.flags, c.withCell(c.Get(p.flags), c.cell, isChosen))
		}
		if t := c.tile; t.Sweep.Planes[tap.Plane].Tracked {
			bit := c.and(t.maskOf(c.Cells), c.withCell(c.u32(0), c.cell, isChosen))
			c.Set(t.stored[tap.Plane], c.or(c.Get(t.stored[tap.Plane]), bit))
		}
		c.Set(place, c.choose(isChosen, c.reinterpret(place.Type(), c.body.storedBy(store)), c.Get(place)))
	}
}

// counts reports whether the cell is in the step's box, and the tile owns it. Of all the copies of a cell, just one does.
func (c *cellWriter) counts() *ir.Value {
	return c.tile.isIn(c.and(c.tile.maskOf(c.Cells), c.tile.owned), c.cell)
}

// storeToLog writes a store that only one of the threads that run it may make.
func (c *cellWriter) storeToLog(v *ir.Value) {
	store := func() { c.body.store(v) }
	switch {
	case !c.OnScalars:
		c.If(c.counts(), store)
	case c.isReplay:
		c.If(c.isFirstBlock(), store)
	}
}

// reduce writes an [ir.Reduce]. A cell that does not count adds the identity.
func (c *cellWriter) reduce(v *ir.Value) {
	counts := c.counts()
	param := c.body.source.Params[v.Param]
	fields := region.CopiesOf(v.Args, c.body.copyOf)
	for i, part := range param.Parts() {
		switch {
		case part.Type != ir.Bool:
			fields[i] = c.choose(counts, fields[i], c.Const(part.Type, part.Identity))
		case part.Identity == 0:
			fields[i] = c.and(counts, fields[i])
		default:
			fields[i] = c.or(c.not(counts), fields[i])
		}
	}
	c.accumulate(v.Param, fields)
}

package blocking

// This file finds the domain and whether it wraps, and what each sweep needs of each plane.

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
)

// shortenOffsets finds the domain, and lets it wrap wherever that makes an offset shorter.
// If there are 100 cells, then cell 0 finds cell 99 at the offset −1. It returns an error if any offset is still long.
func (l *Loop) shortenOffsets() error {
	var boxes plan.BoxSet // which overlap, but only their hull matters
	for _, s := range l.steps {
		if !s.onScalars {
			boxes = append(boxes, l.cellsOf(s))
		}
		for _, u := range s.uses {
			boxes = append(boxes, u.cells)
		}
	}
	if len(boxes) == 0 {
		return ErrNoStencil
	}
	l.domain = boxes.Hull()

	hasNeighbours := false
	for _, s := range l.steps {
		for i := range s.uses {
			u := &s.uses[i]
			for dim := range l.rank {
				u.offset[dim] = l.shorten(u.offset[dim], dim)
				if reach := abs(u.offset[dim]); reach > l.limits.MaxReach {
					return fmt.Errorf("%v uses %s %d cells from its own%s, and a halo can be at most %d wide for each sweep; "+
						"if views of one array stand for several grids, give each grid an array",
						s, l.Name(u.plane.field.buffer), reach, where(u.instr), l.limits.MaxReach)
				}
			}
			hasNeighbours = hasNeighbours || u.offset != stencil.Vector{}
		}
		if err := cmp.Or(l.markAmbiguous(s), l.checkPushes(s)); err != nil {
			return err
		}
	}
	if !hasNeighbours {
		return ErrNoStencil
	}
	return nil
}

// shorten returns the shortest offset that reaches the same cell as another if a dimension wraps. If that differs, the dimension must.
func (l *Loop) shorten(offset, dim int) int {
	period := l.domain.Extent(dim)
	switch {
	case 2*offset > period:
		offset -= period
	case 2*offset <= -period && period > 2:
		offset += period
	default:
		return offset
	}
	l.wraps[dim] = true
	return offset
}

// A tap is a [stencil.Tap] of a plane that has no number yet.
type tap struct {
	plane  *plane
	offset stencil.Vector
}

// markAmbiguous finds the uses whose distance, which a thread computes in 32 bits, does not tell their tap. In rows of n cells,
//
//	a.At(min(i+1, last), (j+1)%n)
//
// goes 1 cell on both in the last row and in the last column. It returns an error unless their indices tell such uses apart.
func (l *Loop) markAmbiguous(s *step) error {
	type choice struct {
		instr    *ir.Value
		distance int32
	}
	alike := map[choice][]*cellUse{}
	for i := range s.uses {
		u := &s.uses[i]
		c := choice{u.instr, int32(u.distance)}
		for _, other := range alike[c] {
			if other.plane == u.plane && other.offset == u.offset {
				continue
			}
			if other.indices.Overlaps(u.indices) {
				return fmt.Errorf("%v goes from one row of %s into the next%s", s, l.Name(u.plane.field.buffer), where(u.instr))
			}
			u.isAmbiguous = true
			other.isAmbiguous = true
		}
		alike[c] = append(alike[c], u)
	}
	return nil
}

// checkPushes returns an error if a step could load a neighbour that it has stored. A push arrives only after its step.
func (l *Loop) checkPushes(s *step) error {
	isPushed := map[tap]bool{}
	for _, u := range s.uses {
		if u.writes() && u.offset != (stencil.Vector{}) {
			isPushed[tap{u.plane, u.offset}] = true
		}
	}
	for _, u := range s.uses {
		if !u.writes() && isPushed[tap{u.plane, u.offset}] {
			return fmt.Errorf("%v both reads and writes a neighbouring cell of %s; have each index write only its own cell", s, l.Name(u.plane.field.buffer))
		}
	}
	return nil
}

// findLives finds what each sweep needs of each plane, and where the plane's last values are.
func (l *Loop) findLives() error {
	for _, p := range l.planes {
		if err := l.findLife(p); err != nil {
			return err
		}
	}
	for _, p := range l.planes {
		if p.life != stencil.Carried && p.result != nil && len(p.doubtful) == 0 {
			p.result = l.lastHolderOf(p)
		}
	}
	for _, f := range l.fields {
		f.from = f.buffer.Bytes
	}
	for _, p := range l.planes {
		var first, last stencil.Vector
		for dim := range l.rank {
			first[dim] = p.hull.Lo[dim]
			last[dim] = p.hull.Hi[dim] - 1
		}
		f := p.field
		f.from = min(f.from, p.offsetOf(first))
		f.to = max(f.to, p.offsetOf(last)+p.typ.Size())
		if f.to > f.buffer.Bytes { // so the hull's last corner does not exist
			return fmt.Errorf("%s does not hold a whole number of rows", l.Name(f.buffer))
		}
	}
	return nil
}

// findLife goes through a plane's uses in the order of the steps. If a step may read a cell that no earlier step
// is sure to have written, the value comes from before the sweep. If the loop also writes that cell, the plane is carried.
func (l *Loop) findLife(p *plane) error {
	var (
		used, surelyUsed, surelyWritten plan.BoxSet
		exposed                         plan.BoxSet // the cells that a sweep may read before it has written them
	)
	for _, s := range l.steps {
		earlier := slices.Clone(surelyWritten)
		for _, u := range s.uses {
			if u.plane != p {
				continue
			}
			used = used.With(u.cells).AtMost(1)
			if u.isSure {
				surelyUsed = surelyUsed.With(u.cells)
			}
			switch {
			case !u.writes():
				for _, box := range without(plan.BoxSet{u.cells}, earlier) {
					exposed = exposed.With(box)
				}
			case u.isSure:
				surelyWritten = surelyWritten.With(u.cells)
				fallthrough
			default:
				p.written = p.written.With(u.cells)
			}
		}
	}
	p.hull = used.Hull()
	p.written = asFewBoxes(p.written)

	f := p.field
	isPrivate := l.IsPrivate(f.buffer)
	if len(p.written) > l.limits.MaxWrittenBoxes {
		return fmt.Errorf("it writes too many separate parts of %s", l.Name(f.buffer))
	}
	if !isPrivate {
		p.doubtful = without(p.written, surelyUsed)
	}

	switch {
	case slices.ContainsFunc(exposed, p.written.Overlaps):
		p.life = stencil.Carried
		// A sweep that is discarded may write a cell that no real one does, and that other work is reading.
		mayWriteInVain := l.cond != nil && len(p.doubtful) == 0 && len(without(p.written, surelyWritten)) > 0
		f.hasTwoStandIns = f.hasTwoStandIns || mayWriteInVain && !isPrivate
	case len(exposed) > 0:
		p.life = stencil.Bordered
	}
	if p.life == stencil.Carried || !isPrivate && len(p.written) > 0 {
		p.result = p
	}
	return nil
}

// without returns the cells of one set that are not in another.
func without(cells, holes plan.BoxSet) plan.BoxSet {
	for _, hole := range holes {
		cells = cells.Without(hole)
	}
	return cells
}

// asFewBoxes returns a set as one box, if it is one.
func asFewBoxes(set plan.BoxSet) plan.BoxSet {
	if len(set) > 1 && len(without(plan.BoxSet{set.Hull()}, set)) == 0 {
		return plan.BoxSet{set.Hull()}
	}
	return set
}

// lastHolderOf returns a carried plane that ends each sweep with the values that were written to p, or else p.
// After next = f(a); a = next, the last pass can store next from the registers of a, and needs none for next.
func (l *Loop) lastHolderOf(p *plane) *plane {
	stores := map[*plane]int{} // how many uses write each plane, from the step in question on
	for _, s := range slices.Backward(l.steps) {
		for _, u := range s.uses {
			if u.writes() {
				stores[u.plane]++
			}
		}
		if stores[p] > 0 {
			return p
		}
		for _, u := range s.uses {
			isOnlyStore := u.writes() && u.isSure && stores[u.plane] == 1 && u.cells.Contains(p.written.Hull())
			if isOnlyStore && u.plane.life == stencil.Carried && u.plane.typ == p.typ && s.copies(u, p) {
				return u.plane
			}
		}
	}
	return p
}

// copies reports whether a store of the step gives each of its own cells the value that some plane has there.
func (s *step) copies(store cellUse, from *plane) bool {
	stored := store.instr.Stored()
	loads := slices.DeleteFunc(slices.Clone(s.uses), func(u cellUse) bool { return u.instr != stored })
	isElsewhere := func(u cellUse) bool { return u.plane != from || u.offset != stencil.Vector{} }
	return stored.Op == ir.Load && store.offset == stencil.Vector{} && len(loads) > 0 && !slices.ContainsFunc(loads, isElsewhere)
}

// checkDoubtfulWrites returns an error unless threads can track the writes of each plane that has doubtful cells.
// To store such a cell although no sweep has written it could undo a write by other work.
func (l *Loop) checkDoubtfulWrites() error {
	for i, s := range l.steps {
		values := sync.OnceValue(l.sweep.Steps[i].Values)
		for _, u := range s.uses {
			if u.writes() && len(u.plane.doubtful) > 0 && !values().StoresAlike(u.instr) {
				name := l.Name(u.plane.field.buffer)
				return fmt.Errorf("%v may or may not write the cells %v of %s, so other work could be using them; write them in every pass, or make %s a Temp",
					s, u.plane.field.inBuffer(u.plane.doubtful[0]), name, name)
			}
		}
	}
	return nil
}

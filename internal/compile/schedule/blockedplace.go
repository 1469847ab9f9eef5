package schedule

// This file finds where a thread's patch lies, and which of its cells are in some box.
//
// Tiles are a pitch apart. The first starts with the domain, and needs no halo there, since no step reads beyond it.
// In a dimension that wraps, the first tile starts a halo before the domain, and that halo holds the domain's last cells:
//
//	domain           0 1 2 3 4 5 6 7 8 9
//	tile 0     (8 9) 0 1 2 3 4 (5 6)           The cells in brackets are halos.
//	tile 1               (3 4) 5 6 7 8 9 (0 1)
//
// A mask is a U32 that has a bit for each cell of a patch.

import (
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

// A span is the I32 positions from lo up to but not including hi.
type span struct{ lo, hi *ir.Value }

// A patchPlace says where a thread's cells are in one tile. Its positions are I32s.
type patchPlace struct {
	*blockedWriter
	// first is the position of the patch's first cell, which has not been wrapped.
	first [stencil.MaxRank]*ir.Value
	// positions holds those of the patch's cells in each dimension, wrapped if it wraps.
	positions [stencil.MaxRank][]*ir.Value
	// owned is the mask of the cells that this tile stores and reduces.
	owned *ir.Value

	masks map[stencil.Box]*ir.Value
}

func (b *blockedWriter) i32(n int) *ir.Value { return b.constant(ir.I32, n) }

func (b *blockedWriter) spanOf(box stencil.Box, dim int) span {
	return span{b.number(ir.I32, box.Lo[dim]), b.number(ir.I32, box.Hi[dim])}
}

// clamp returns the position in a span that is nearest to x.
func (w *writer) clamp(x *ir.Value, s span) *ir.Value {
	return w.Op(ir.Min, x.Type, w.Op(ir.Max, x.Type, x, s.lo), w.plus(s.hi, -1))
}

// A tilePlace says where a tile is in one dimension.
type tilePlace struct {
	origin *ir.Value // the position of its first cell
	owned  span
}

// placeTile takes the number of a tile apart like digits, the last dimension first.
func (b *blockedWriter) placeTile(tile *ir.Value) (places [stencil.MaxRank]tilePlace) {
	for dim := b.Sweep.Rank - 1; dim >= 0; dim-- {
		across := b.number(ir.U32, b.Tiling.Across[dim])
		digit := tile
		if dim > 0 {
			tile = b.Op(ir.Div, ir.U32, tile, across)
			digit = b.sub(digit, b.mul(tile, across))
		}
		domain := b.spanOf(b.Sweep.Domain, dim)
		halo := b.Tiling.Halo.Before[dim]
		origin := b.add(domain.lo, b.times(b.convert(ir.I32, digit), b.Tiling.Pitch(dim)))
		if b.Sweep.HasOuterHalo(dim) {
			origin = b.plus(origin, -halo)
		}
		places[dim] = tilePlace{origin: origin, owned: span{
			lo: b.choose(b.isZero(digit), domain.lo, b.plus(origin, halo)),
			hi: b.choose(b.equal(b.plus(digit, 1), across), domain.hi, b.plus(origin, halo+b.Tiling.Pitch(dim))),
		}}
	}
	return places
}

// placePatch finds the thread's cells in a tile.
func (b *blockedWriter) placePatch(tile *ir.Value) *patchPlace {
	p := &patchPlace{blockedWriter: b, owned: b.u32(-1), masks: map[stencil.Box]*ir.Value{}}
	places := b.placeTile(tile)
	thread := b.builtin(ir.PlaceThread)
	for dim := b.Sweep.Rank - 1; dim >= 0; dim-- {
		threads := b.Tiling.Threads[dim]
		digit := b.convert(ir.I32, b.and(thread, b.u32(threads-1)))
		thread = b.shiftRight(thread, b.u64(bits.TrailingZeros(uint(threads))))
		p.first[dim] = b.add(places[dim].origin, b.times(digit, b.Tiling.Patch[dim]))
		p.positions[dim] = p.positionsFrom(p.first[dim], dim)
		p.owned = b.and(p.owned, p.unwrappedMask(dim, places[dim].owned))
	}
	return p
}

// positionsFrom returns the positions of a patch's cells in one dimension.
func (p *patchPlace) positionsFrom(first *ir.Value, dim int) []*ir.Value {
	positions := make([]*ir.Value, p.Tiling.Patch[dim])
	domain := p.spanOf(p.Sweep.Domain, dim)
	for i := range positions {
		switch {
		case !p.Sweep.Wraps[dim]:
			positions[i] = p.plus(first, i)
		case i == 0:
			positions[i] = p.wrap(first, dim)
		default:
			next := p.plus(positions[i-1], 1)
			positions[i] = p.choose(p.equal(next, domain.hi), domain.lo, next)
		}
	}
	return positions
}

// wrap returns the position in the domain that stands for one in a tile.
func (b *blockedWriter) wrap(position *ir.Value, dim int) *ir.Value {
	domain := b.spanOf(b.Sweep.Domain, dim)
	period := b.sub(domain.hi, domain.lo)
	rest := b.Op(ir.Rem, ir.I32, b.sub(position, domain.lo), period)
	return b.add(rest, b.choose(b.less(rest, b.i32(0)), domain.hi, domain.lo))
}

// sliceMask returns the mask of the cells that come at some place of the patch in one dimension.
func (p *patchPlace) sliceMask(dim, place int) (mask int) {
	for cell := range p.Tiling.Patch.Size() {
		if p.Tiling.Patch.Position(cell)[dim] == place {
			mask |= 1 << cell
		}
	}
	return mask
}

// unwrappedMask returns the mask of the cells whose positions in one dimension would be in a span, if they did not wrap.
func (p *patchPlace) unwrappedMask(dim int, s span) *ir.Value {
	patch := p.Tiling.Patch
	if patch[dim] == 1 {
		return p.choose(p.isWithin(p.first[dim], s), p.u32(-1), p.u32(0))
	}
	// The cells before some place are a run of bits, which repeats for each place in the earlier dimensions.
	var unit stencil.Vector
	unit[dim] = 1
	bitsInSlice := patch.Flat(unit)
	repeats := 0
	for start := 0; start < patch.Size(); start += bitsInSlice * patch[dim] {
		repeats |= 1 << start
	}
	runBefore := func(position *ir.Value) *ir.Value {
		places := p.clamp(p.sub(position, p.first[dim]), span{p.i32(0), p.i32(patch[dim] + 1)})
		return p.shiftLeft(p.u32(1), p.convert(ir.U32, p.times(places, bitsInSlice))) // the run, plus 1
	}
	return p.times(p.sub(runBefore(s.hi), runBefore(s.lo)), repeats)
}

func (w *writer) isWithin(position *ir.Value, s span) *ir.Value {
	return w.less(w.convert(ir.U32, w.sub(position, s.lo)), w.convert(ir.U32, w.sub(s.hi, s.lo)))
}

// maskOf returns the mask of the cells in a box. Its first call for a box must dominate the later ones.
func (p *patchPlace) maskOf(box stencil.Box) *ir.Value {
	if p.masks[box] != nil {
		return p.masks[box]
	}
	mask := p.u32(-1)
	for dim := range p.Sweep.Rank {
		s := p.spanOf(box, dim)
		if !p.Sweep.Wraps[dim] {
			mask = p.and(mask, p.unwrappedMask(dim, s))
			continue
		}
		if box.Lo[dim] == p.Sweep.Domain.Lo[dim] && box.Hi[dim] == p.Sweep.Domain.Hi[dim] {
			continue
		}
		inSpan := p.u32(0)
		for place, position := range p.positions[dim] {
			inSpan = p.or(inSpan, p.choose(p.isWithin(position, s), p.u32(p.sliceMask(dim, place)), p.u32(0)))
		}
		mask = p.and(mask, inSpan)
	}
	p.masks[box] = mask
	return mask
}

// maskOfAll is maskOf for the cells in any of some boxes.
func (p *patchPlace) maskOfAll(boxes []stencil.Box) *ir.Value {
	mask := p.u32(0)
	for _, box := range boxes {
		mask = p.or(mask, p.maskOf(box))
	}
	return mask
}

// hasCell reports whether a mask has the bit of a cell.
func (w *writer) hasCell(mask *ir.Value, cell int) *ir.Value {
	return w.nonZero(w.and(mask, w.u32(1<<cell)))
}

// withCell returns a mask with the bit of a cell added, if a condition holds.
func (w *writer) withCell(mask *ir.Value, cell int, cond *ir.Value) *ir.Value {
	return w.or(mask, w.choose(cond, w.u32(1<<cell), w.u32(0)))
}

// nearestIn returns the position in a box that is nearest to one of the patch's cells.
func (p *patchPlace) nearestIn(box stencil.Box, cell int) (position [stencil.MaxRank]*ir.Value) {
	place := p.Tiling.Patch.Position(cell)
	for dim := range p.Sweep.Rank {
		position[dim] = p.clamp(p.positions[dim][place[dim]], p.spanOf(box, dim))
	}
	return position
}

package schedule

// This file writes what a block does with each tile of a blocked loop: it loads the
// planes into registers, runs the sweeps (blockedsweep.go), and stores the cells that it owns.
//
// A plane that sweeps carry goes from the pass's source to its destination. A stand-in gets all of the plane's
// hull, but the user's own buffer only the cells that the loop writes, since other work may be using the rest.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

// A tileWriter writes the work on one tile.
type tileWriter struct {
	*patchPlace
	pass        pass
	isFirstTile *ir.Value // of the block, in this pass

	cells   [][]*ir.Var // by plane, and then by cell of the patch
	scalars []*ir.Var   // as the steps so far have left them; nil if no cell reads any

	// hasValues is set for each plane whose cells hold something that a later step may need.
	hasValues []bool
}

// tiles runs a pass on all the tiles of the block.
func (b *blockedWriter) tiles(p pass) {
	first := b.builtin(ir.PlaceBlock)
	tiles := b.number(ir.U32, b.Tiling.Tiles)
	blocks := b.builtin(ir.PlaceGridSize)
	b.stepTo(first, tiles, blocks, func(tile *ir.Value) {
		t := &tileWriter{patchPlace: b.placePatch(tile), pass: p, isFirstTile: b.equal(tile, first)}
		t.load()
		for _, step := range b.steps {
			step.prepareTile(t)
		}
		if next := b.add(tile, blocks); b.Tiling.Prefetches {
			b.If(b.less(next, tiles), func() { t.prefetch(next) })
		}
		if b.Sweep.CellsReadScalars() {
			t.scalars = b.loadScalars()
		}
		b.countTo(p.sweeps, t.sweep)
		t.store()
	})
}

// bufferOf returns the address of the buffer of a field that a U32 stands for.
func (b *blockedWriter) bufferOf(field int, buffer *ir.Value) *ir.Value {
	address := b.bufferAddress(field, stencil.Own)
	for _, standIn := range [...]stencil.Buffer{stencil.First, stencil.Second} {
		address = b.choose(b.isBuffer(buffer, standIn), b.bufferAddress(field, standIn), address)
	}
	return address
}

// cellIn returns a pointer to a plane's value at some position, in the buffer at an address.
func (b *blockedWriter) cellIn(plane *stencil.Plane, buffer *ir.Value, position [stencil.MaxRank]*ir.Value) pointer {
	field := &b.Sweep.Fields[plane.Field]
	last := b.Sweep.Rank - 1
	address := b.add(buffer, b.number(ir.U64, plane.Start))
	address = b.Op(ir.MulAddWide, ir.U64, position[last], b.i32(field.CellBytes), address)
	for dim := last - 1; dim >= 0; dim-- {
		address = b.Op(ir.MulAddWide, ir.U64, position[dim], b.number(ir.I32, field.Strides[dim]), address)
	}
	return global(address)
}

// unwrappedPosition returns that of one of the patch's cells. It is the true one for a cell that the tile owns.
func (t *tileWriter) unwrappedPosition(cell int) (position [stencil.MaxRank]*ir.Value) {
	place := t.Tiling.Patch.Position(cell)
	for dim := range t.Sweep.Rank {
		position[dim] = t.plus(t.first[dim], place[dim])
	}
	return position
}

// load gives each plane a variable for each cell, and reads those whose values the first sweep needs.
// A cell outside a plane's hull gets the value of the nearest within, which spares a branch.
func (t *tileWriter) load() {
	t.cells = make([][]*ir.Var, len(t.Sweep.Planes))
	for i := range t.Sweep.Planes {
		plane := &t.Sweep.Planes[i]
		for cell := range t.Tiling.Patch.Size() {
			value := t.newVar(t.Const(plane.Type, 0))
			t.cells[i] = append(t.cells[i], value)
			readFrom := func(buffer *ir.Value) {
				t.Set(value, t.read(plane.Type, ir.Plain, t.cellIn(plane, buffer, t.nearestIn(plane.Hull, cell))))
			}
			switch plane.Life {
			case stencil.Carried:
				readFrom(t.bufferOf(plane.Field, t.pass.source))
			case stencil.Bordered: // in the last pass, other blocks are storing the written cells
				border := t.and(t.maskOf(plane.Hull), t.not(t.maskOfAll(plane.Written)))
				t.If(t.hasCell(border, cell), func() { readFrom(t.bufferAddress(plane.Field, stencil.Own)) })
			}
		}
	}
}

// prefetch has the cache fetch the carried planes of a tile, while the block works on another.
// Each thread asks for the lines that are a block apart, in row-major order.
func (t *tileWriter) prefetch(tile *ir.Value) {
	const lineBytes = 128
	last := t.Sweep.Rank - 1
	places := t.placeTile(tile)
	for i := range t.Sweep.Planes {
		plane := &t.Sweep.Planes[i]
		if plane.Life != stencil.Carried {
			continue
		}
		cellsInLine := max(1, lineBytes/t.Sweep.Fields[plane.Field].CellBytes)
		extents := stencil.Vector{t.Tiling.Extent(0), t.Tiling.Extent(1), t.Tiling.Extent(2)}
		extents[last] = (extents[last]+cellsInLine-1)/cellsInLine + 1 // a row need not start with a line
		for first := 0; first < extents.Size(); first += t.Tiling.Threads.Size() {
			line := t.Op(ir.Min, ir.U32, t.plus(t.builtin(ir.PlaceThread), first), t.u32(extents.Size()-1))
			var position [stencil.MaxRank]*ir.Value
			for dim := last; dim >= 0; dim-- {
				digit := t.convert(ir.I32, t.Op(ir.Rem, ir.U32, line, t.u32(extents[dim])))
				line = t.Op(ir.Div, ir.U32, line, t.u32(extents[dim]))
				if dim == last {
					digit = t.Op(ir.Min, ir.I32, t.times(digit, cellsInLine), t.i32(t.Tiling.Extent(dim)-1))
				}
				position[dim] = t.clamp(t.add(places[dim].origin, digit), t.spanOf(plane.Hull, dim))
			}
			t.Op(ir.Prefetch, ir.Void, t.cellIn(plane, t.bufferOf(plane.Field, t.pass.source), position).base)
		}
	}
}

// store writes the cells that the tile owns.
func (t *tileWriter) store() {
	destination := t.pass.destination
	isLastPass := t.isBuffer(destination, stencil.Own)
	for i := range t.Sweep.Planes {
		plane := &t.Sweep.Planes[i]
		written := t.maskOfAll(plane.Written)
		switch {
		case plane.Life == stencil.Carried:
			goesToStandIn := t.isBuffer(destination, stencil.First)
			if t.Sweep.Fields[plane.Field].HasTwoStandIns {
				goesToStandIn = t.not(isLastPass)
			}
			mask := t.choose(goesToStandIn, t.maskOf(plane.Hull), written)
			t.storePlane(plane, t.bufferOf(plane.Field, destination), mask)
		case plane.Result != stencil.NoResult:
			t.If(isLastPass, func() { t.storePlane(plane, t.bufferAddress(plane.Field, stencil.Own), written) })
		}
	}
}

// storePlane writes the result of a plane to the buffer at an address, for the owned cells of a mask.
func (t *tileWriter) storePlane(plane *stencil.Plane, buffer, mask *ir.Value) {
	mask = t.and(mask, t.owned)
	for cell, value := range t.cells[plane.Result] {
		place := t.cellIn(plane, buffer, t.unwrappedPosition(cell))
		t.If(t.hasCell(mask, cell), func() { t.write(ir.Plain, place, t.Get(value)) })
	}
}

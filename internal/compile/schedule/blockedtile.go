package schedule

// This file writes what a block does with each tile of a blocked loop: it loads the
// planes into registers, runs the sweeps (blockedsweep.go), and stores the cells that it owns.
//
// A plane that sweeps carry goes from the pass's source to its destination. A stand-in gets all of the plane's
// hull, but the user's own buffer only the cells that the loop writes, since other work may be using the rest.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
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
	// stored holds, for each plane that is [stencil.Plane.Tracked], the mask of the cells to which the sweeps have stored.
	stored []*ir.Var

	sweepNumber *ir.Value // within the pass
}

// hiddenZero takes a U32 that is below 2³¹, and returns a 0 that the assembler cannot know before it has that.
//
// The assembler moves ahead of the sweeps all that it can, and keeps from before them all that it needs afterwards.
// For the bits of masks and the positions of cells, that costs more registers than computing them again costs time.
func (w *writer) hiddenZero(small *ir.Value) *ir.Value { return w.shiftRight(small, w.u64(31)) }

// isIn is hasCell for use within a sweep.
func (t *tileWriter) isIn(mask *ir.Value, cell int) *ir.Value {
	return t.hasCell(t.add(mask, t.hiddenZero(t.sweepNumber)), cell)
}

// tiles runs a pass on all the tiles of the block.
func (b *blockedWriter) tiles(p pass) {
	first := b.builtin(ir.PlaceBlock)
	tiles := b.number(ir.U32, b.Tiling.Tiles)
	blocks := b.builtin(ir.PlaceGridSize)
	if b.Tiling.StaggerCycles > 0 {
		b.stagger()
	}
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

// stagger has the block wait for its share of some time, the first block for none of it and the last for all.
//
// Blocks that start together would stay in step. All would wait for memory at once, and then leave it idle
// while they compute. The wait itself costs little, since the first tiles could not all be loaded at once anyway.
func (b *blockedWriter) stagger() {
	began := b.Op(ir.Clock, ir.U32)
	wait := b.times(b.builtin(ir.PlaceBlock), b.Tiling.StaggerCycles/b.MaxBlocks)
	b.rolledLoop(func(loop *region.Label) {
		b.breakUnless(b.less(b.sub(b.Op(ir.Clock, ir.U32), began), wait), loop)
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

// A planeInMemory is the address of a plane's cell 0 in some buffer, and its I32 strides.
type planeInMemory struct {
	start   *ir.Value
	strides [stencil.MaxRank]*ir.Value
}

// planeIn locates a plane in the buffer at an address.
func (b *blockedWriter) planeIn(plane *stencil.Plane, buffer *ir.Value) planeInMemory {
	field := &b.Sweep.Fields[plane.Field]
	last := b.Sweep.Rank - 1
	grid := planeInMemory{start: b.add(buffer, b.number(ir.U64, plane.Start))}
	for dim := range last {
		grid.strides[dim] = b.number(ir.I32, field.Strides[dim])
	}
	grid.strides[last] = b.i32(field.CellBytes)
	return grid
}

// cellIn returns a pointer to a plane's value at some position.
func (b *blockedWriter) cellIn(grid planeInMemory, position [stencil.MaxRank]*ir.Value) pointer {
	address := grid.start
	for dim := b.Sweep.Rank - 1; dim >= 0; dim-- {
		address = b.Op(ir.MulAddWide, ir.U64, position[dim], grid.strides[dim], address)
	}
	return global(address)
}

// unwrappedPosition returns that of one of the patch's cells. It is the true one for a cell that the tile owns.
func (t *tileWriter) unwrappedPosition(cell int) (position [stencil.MaxRank]*ir.Value) {
	place := t.Tiling.Patch.Position(cell)
	for dim := range t.Sweep.Rank {
		position[dim] = t.plus(t.add(t.first[dim], t.convert(ir.I32, t.hiddenZero(t.pass.sweeps))), place[dim])
	}
	return position
}

// load gives each plane a variable for each cell, and reads those whose values the first sweep needs.
func (t *tileWriter) load() {
	for i := range t.Sweep.Planes {
		plane := &t.Sweep.Planes[i]
		cells := make([]*ir.Var, t.Tiling.Patch.Size())
		for cell := range cells {
			cells[cell] = t.newVar(t.Const(plane.Type, 0))
		}
		switch plane.Life {
		case stencil.Carried:
			t.loadHull(plane, cells)
		case stencil.Bordered:
			t.loadBorder(plane, cells)
		}
		t.cells = append(t.cells, cells)
		t.stored = append(t.stored, t.newVar(t.u32(0)))
	}
}

// loadHull reads a plane from the pass's source. A cell outside its hull gets some value from within, which spares a branch.
func (t *tileWriter) loadHull(plane *stencil.Plane, cells []*ir.Var) {
	grid := t.planeIn(plane, t.bufferOf(plane.Field, t.pass.source))
	width := t.Tiling.VectorCells
	last := t.Sweep.Rank - 1
	for first := 0; first < len(cells); first += width {
		position := t.nearestIn(plane.Hull, first)
		if width == 1 {
			t.Set(cells[first], t.read(plane.Type, ir.Plain, t.cellIn(grid, position)))
			continue
		}
		position[last] = t.and(position[last], t.i32(-width))
		read := access(ir.Read, plane.Type, ir.Plain, t.cellIn(grid, position))
		read.Memory.Vector = uint8(width)
		vector := t.Emit(read)
		for i, cell := range cells[first : first+width] {
			t.Set(cell, t.Emit(ir.Value{Op: ir.Extract, Type: plane.Type, Imm: uint64(i), Args: []*ir.Value{vector}}))
		}
	}
}

// loadBorder reads the cells of a plane that are never written. In the last pass, other blocks are storing the rest.
func (t *tileWriter) loadBorder(plane *stencil.Plane, cells []*ir.Var) {
	grid := t.planeIn(plane, t.bufferAddress(plane.Field, stencil.Own))
	border := t.and(t.maskOf(plane.Hull), t.not(t.maskOfAll(plane.Written)))
	for cell, value := range cells {
		place := t.cellIn(grid, t.nearestIn(plane.Hull, cell))
		t.If(t.hasCell(border, cell), func() { t.Set(value, t.read(plane.Type, ir.Plain, place)) })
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
			t.Op(ir.Prefetch, ir.Void, t.cellIn(t.planeIn(plane, t.bufferOf(plane.Field, t.pass.source)), position).base)
		}
	}
}

// An output is where the owned cells of a mask go: to a plane, in the buffer at an address.
type output struct {
	plane        *stencil.Plane
	buffer, mask *ir.Value
}

// store writes the cells that the tile owns.
func (t *tileWriter) store() {
	isLastPass := t.isBuffer(t.pass.destination, stencil.Own)
	for holder := range t.Sweep.Planes {
		var outputs []output // that of a carried plane first
		for i := range t.Sweep.Planes {
			switch plane := &t.Sweep.Planes[i]; {
			case plane.Result != holder:
			case plane.Life == stencil.Carried:
				outputs = slices.Insert(outputs, 0, t.carriedOutput(i))
			default:
				outputs = append(outputs, output{plane, t.bufferAddress(plane.Field, stencil.Own), t.writtenMask(i)})
			}
		}
		if len(outputs) == 0 {
			continue
		}
		inEveryPass := t.oneIf(ir.U32, t.boolean(outputs[0].plane.Life == stencil.Carried))
		t.storeAll(t.cells[holder], outputs, t.choose(isLastPass, t.u32(len(outputs)), inEveryPass))
	}
}

// writtenMask returns the mask of the cells of a plane that may be stored in the user's own buffer.
func (t *tileWriter) writtenMask(plane int) *ir.Value {
	if t.Sweep.Planes[plane].Tracked {
		return t.Get(t.stored[plane])
	}
	return t.maskOfAll(t.Sweep.Planes[plane].Written)
}

func (t *tileWriter) carriedOutput(i int) output {
	plane := &t.Sweep.Planes[i]
	destination := t.pass.destination
	goesToStandIn := t.isBuffer(destination, stencil.First)
	if t.Sweep.Fields[plane.Field].HasTwoStandIns {
		goesToStandIn = t.not(t.isBuffer(destination, stencil.Own))
	}
	return output{plane, t.bufferOf(plane.Field, destination), t.choose(goesToStandIn, t.maskOf(plane.Hull), t.writtenMask(i))}
}

// storeAll writes some values to the first so many of some outputs. It loops over those, which keeps the code short.
func (t *tileWriter) storeAll(values []*ir.Var, outputs []output, count *ir.Value) {
	storeTo := func(number *ir.Value) {
		var mask *ir.Value
		var grid planeInMemory
		for i, o := range outputs {
			isThis := t.equal(number, t.u32(i))
			pick := func(this, earlier *ir.Value) *ir.Value { return t.choose(isThis, this, cmp.Or(earlier, this)) }
			own := t.planeIn(o.plane, o.buffer)
			mask = pick(o.mask, mask)
			grid.start = pick(own.start, grid.start)
			for dim := range t.Sweep.Rank {
				grid.strides[dim] = pick(own.strides[dim], grid.strides[dim])
			}
		}
		t.storeCells(grid, t.getAll(values), t.and(mask, t.owned))
	}
	if len(outputs) == 1 {
		t.If(t.nonZero(count), func() { storeTo(t.u32(0)) })
	} else {
		t.countTo(count, storeTo)
	}
}

// storeCells writes the cells of a mask. If the tiling has vectors, it writes as one those whose cells are all in the mask.
func (t *tileWriter) storeCells(grid planeInMemory, values []*ir.Value, mask *ir.Value) {
	storeRuns := func(width int, starts *ir.Value) {
		for first := 0; first < len(values); first += width {
			inRow := first % t.Tiling.VectorCells
			place := t.cellIn(grid, t.unwrappedPosition(first-inRow)).at(inRow * values[0].Type.Size())
			t.If(t.hasCell(starts, first), func() { t.write(ir.Plain, place, values[first:first+width]...) })
		}
	}
	width := t.Tiling.VectorCells
	if width == 1 {
		storeRuns(1, mask)
		return
	}
	firsts := 0
	for first := 0; first < len(values); first += width {
		firsts |= 1 << first
	}
	whole := t.u32(firsts) // has the bit of the first cell of each vector that is all in the mask
	for i := range width {
		whole = t.and(whole, t.shiftRight(mask, t.u64(i)))
	}
	storeRuns(width, whole)
	rest := t.and(mask, t.not(t.times(whole, 1<<width-1)))
	t.If(t.nonZero(rest), func() { storeRuns(1, rest) })
}

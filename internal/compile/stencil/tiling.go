package stencil

// This file describes the shape of tiles, and what the threads of a block exchange.
//
// Each thread has a patch of the tile's cells. With 2×3 threads and a patch of 2×1, a tile is
//
//	0 1 2        The digits are threads. Each finds one neighbour of each
//	0 1 2        of its cells in its own registers, and needs the others from
//	3 4 5        other threads. So all publish the rims of their patches.
//	3 4 5

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// MaxPatchCells is the most cells of a patch, which then has a bit for each in a U32.
const MaxPatchCells = 32

// A Tiling says how a sweep's cells are spread over blocks and threads.
type Tiling struct {
	// Threads is the size of a block. Each number is a power of two, and their product is at least a warp.
	Threads Vector
	// Patch is the size of each thread's cells.
	Patch Vector
	// VectorCells is how many cells of a row are loaded and stored at once: 1, 2 or 4. Each patch
	// starts at a multiple of it, and so does each row of each plane, whose cells lie side by side.
	VectorCells int
	// Sweeps is the most that a pass runs, and Halo is the halo of so many.
	Sweeps int
	Halo   Halo
	// Resident is how many blocks share a multiprocessor.
	Resident int
	// Areas is how many areas of shared memory the exchanges take turns in. With 1 each needs a second barrier, and with 2 none.
	Areas int
	// Prefetches is set if a block has the cache fetch its next tile while it works on one.
	Prefetches bool
	// StaggerCycles is about how much later the last block starts each pass than the first.
	StaggerCycles int

	// Across is how many tiles there are in each dimension, and Tiles how many in all.
	Across [MaxRank]Number
	Tiles  Number
}

// Size returns the product of the numbers of a size.
func (v Vector) Size() int { return v[0] * v[1] * v[2] }

// Flat returns the number of a position within the size v, with the last dimension varying fastest. It is linear, so it also takes offsets.
func (v Vector) Flat(position Vector) int { return (position[0]*v[1]+position[1])*v[2] + position[2] }

// Position is the inverse of Flat.
func (v Vector) Position(flat int) Vector {
	return Vector{flat / v[2] / v[1], flat / v[2] % v[1], flat % v[2]}
}

// Extent returns the number of a tile's cells in a dimension.
func (t *Tiling) Extent(dim int) int { return t.Threads[dim] * t.Patch[dim] }

// Pitch returns how far apart tiles are in a dimension. It is not positive if the halo fills the tile.
func (t *Tiling) Pitch(dim int) int { return t.Extent(dim) - t.Halo.Before[dim] - t.Halo.After[dim] }

// Neighbour finds the cell at an offset from one in a patch. It returns how far that cell's thread is, and its number in that thread's patch.
func Neighbour(patch Vector, cell int, offset Vector) (threads Vector, itsCell int) {
	position := patch.Position(cell)
	for dim, extent := range patch {
		moved := position[dim] + offset[dim]
		position[dim] = (moved%extent + extent) % extent
		threads[dim] = (moved - position[dim]) / extent
	}
	return threads, patch.Flat(position)
}

// A Slot is a value that each thread publishes: that of a plane in one cell of its patch.
type Slot struct{ Plane, Cell int }

// A Fetch is a slot of the thread at some offset.
type Fetch struct {
	Slot
	From Vector
}

// Rim returns what a thread must publish, and what it must fetch, so that all the cells of its patch have some taps.
func Rim(patch Vector, taps []Tap) (slots []Slot, fetches []Fetch) {
	isPublished := map[Slot]bool{}
	isFetched := map[Fetch]bool{}
	for cell := range patch.Size() {
		for _, tap := range taps {
			from, itsCell := Neighbour(patch, cell, tap.Offset)
			fetch := Fetch{Slot{tap.Plane, itsCell}, from}
			if from == (Vector{}) || isFetched[fetch] {
				continue
			}
			isFetched[fetch] = true
			fetches = append(fetches, fetch)
			if !isPublished[fetch.Slot] {
				isPublished[fetch.Slot] = true
				slots = append(slots, fetch.Slot)
			}
		}
	}
	return slots, fetches
}

// An Exchange is one trip of values through shared memory.
type Exchange struct {
	Slots   []Slot
	Types   []ir.Type // by slot
	Fetches []Fetch
}

// Flags is the Cell of the slot that says which cells of a patch have made some push. It has a bit for each.
const Flags = -1

// PullExchange returns the exchange that starts a round. It has no slots if the round needs none.
func (s *Sweep) PullExchange(r Round, patch Vector) (e Exchange) {
	e.Slots, e.Fetches = Rim(patch, r.Pulls)
	for _, slot := range e.Slots {
		e.Types = append(e.Types, s.Planes[slot.Plane].Type)
	}
	return e
}

// PushExchange returns the exchange that ends a round, likewise. The Plane of its slots is the number of a push.
func (s *Sweep) PushExchange(r Round, patch Vector) (e Exchange) {
	e.Slots, e.Fetches = Rim(patch, PullsFor(r.Pushes))
	for _, slot := range e.Slots {
		e.Types = append(e.Types, s.Planes[r.Pushes[slot.Plane].Plane].Type)
	}
	for _, fetch := range slices.Clip(e.Fetches) {
		fetch.Cell = Flags
		if !slices.Contains(e.Fetches, fetch) {
			e.Fetches = append(e.Fetches, fetch)
		}
		if !slices.Contains(e.Slots, fetch.Slot) {
			e.Slots = append(e.Slots, fetch.Slot)
			e.Types = append(e.Types, ir.U32)
		}
	}
	return e
}

// Exchanges returns all that a sweep has, in order.
func (s *Sweep) Exchanges(rounds []Round, patch Vector) (exchanges []Exchange) {
	for _, r := range rounds {
		exchanges = append(exchanges, s.PullExchange(r, patch), s.PushExchange(r, patch))
	}
	return slices.DeleteFunc(exchanges, func(e Exchange) bool { return len(e.Slots) == 0 })
}

// An Area is the shared memory of one exchange at a time. It holds each slot for all threads, one slot after another.
//
// A thread at the edge of a tile fetches from a thread that does not exist. It gets some other
// value, which lands in the halo. So that such a read stays within the area, that is padded at both ends.
type Area struct{ Padding, Bytes int }

// AreaFor returns the area that has room for any of some exchanges, in blocks of some size.
func AreaFor(exchanges []Exchange, threads Vector) (a Area) {
	slotBytes := 0
	for _, e := range exchanges {
		bytes := 0
		for _, t := range e.Types {
			bytes += t.Size()
		}
		slotBytes = max(slotBytes, bytes)
		for _, fetch := range e.Fetches {
			distance := threads.Flat(fetch.From)
			a.Padding = max(a.Padding, distance, -distance)
		}
	}
	const bankRowBytes = 128
	a.Padding = ir.RoundUp(a.Padding*ir.U64.Size(), bankRowBytes)
	a.Bytes = a.Padding + slotBytes*threads.Size() + a.Padding
	return a
}

// ReductionFields returns how many numbers there are in all the reductions of a sweep.
func (s *Sweep) ReductionFields() (fields int) {
	for i := range s.Steps {
		for _, parts := range s.Steps[i].Targets {
			fields += len(parts)
		}
	}
	return fields
}

// TotalsBytes returns the shared memory for so many numbers in reductions. In each sweep, each warp has its own totals, and so has the grid.
func (t *Tiling) TotalsBytes(fields int) int {
	warps := t.Threads.Size() / ir.WarpSize
	return ir.RoundUp(t.Sweeps*(warps+1)*fields*ir.U64.Size(), ir.VectorBytes)
}

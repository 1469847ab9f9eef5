package ptx

// This file maps threads to indices. A range is cut into tiles, each the work of
// one block, and numbered in row-major order. A block's threads are spread over a
// tile in powers of two, the last dimension first, so that a warp touches
// neighbouring elements. Any number of blocks can thus cover any range.

import (
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// Lanes says which indices a thread works on at once.
type Lanes struct {
	// Vector indices are consecutive in the last dimension, and the first is a
	// multiple of Vector, so their loads and stores can merge.
	Vector int
	// Groups of those lie in consecutive rows, which lets a stencil share loads.
	// In one dimension they are a block apart, which keeps loads coalesced.
	Groups int
}

// Single is one index for each thread.
var Single = Lanes{1, 1}

// Count returns the number of indices.
func (l Lanes) Count() int { return l.Vector * l.Groups }

const (
	// Four indices a thread keep enough loads in flight to fill the memory bus.
	wideLanes = 4
	// A kernel larger than this is bound by arithmetic, and lanes would only cost registers.
	maxJammedValues = 200
)

// WideLanes returns the lanes for a large launch of a specialised kernel.
func WideLanes(k *ir.Kernel, aligned bool) Lanes {
	if !passes.CanJam(k) || k.Values > maxJammedValues {
		return Single
	}
	largest, shifted := 0, false // of the elements that neighbouring indices access side by side
	for v := range k.Instrs() {
		if v.Op != ir.Load && v.Op != ir.Store || k.Params[v.Param].Rank == 0 {
			continue
		}
		p := k.Params[v.Param]
		if base, by := split(v.Args[p.Rank-1], true); base != nil && isLastIndex(k, base) {
			largest, shifted = max(largest, p.Size()), shifted || by != 0
		}
	}
	switch {
	case largest > VectorBytes:
		return Lanes{1, 2}
	case !aligned || bits.OnesCount(uint(largest)) != 1 || shifted && largest >= 8:
		return Lanes{1, wideLanes}
	}
	vector := min(VectorBytes/largest, maxVector)
	return Lanes{vector, max(wideLanes/vector, 4/largest)}
}

func isLastIndex(k *ir.Kernel, v *ir.Value) bool {
	if v.Op == ir.Convert && v.Type == ir.I32 {
		v = v.Args[0]
	}
	return v.Op == ir.Index && int(v.Imm) == k.Rank-1
}

// groupAxis returns the dimension along which a thread's groups lie, and how far apart.
func (s *stage) groupAxis() (dim, step int) {
	if s.kernel.Rank == 1 {
		return 0, s.Threads * s.Lanes.Vector
	}
	return s.kernel.Rank - 2, 1
}

// offsets returns how far each of a thread's indices is from the first.
func (s *stage) offsets() [][ir.MaxRank]int {
	dim, step := s.groupAxis()
	offsets := make([][ir.MaxRank]int, s.Lanes.Count())
	for lane := range offsets {
		offsets[lane][s.kernel.Rank-1] += lane % s.Lanes.Vector
		offsets[lane][dim] += lane / s.Lanes.Vector * step
	}
	return offsets
}

// counter returns the unsigned type of positions, which are relative to the
// start of the range. One that lies before the start wraps, and so is out of range too.
func (s *stage) counter() ir.Type {
	if s.Small {
		return ir.U32
	}
	return ir.U64
}

func (s *stage) tiles() {
	for dim := range s.kernel.Rank {
		s.index[dim] = s.register(ir.I64)
	}
	switch {
	case s.home != nil:
		s.tile(*s.home, s.done)
	case !s.Loops:
		s.tile(s.positions(s.firstTile()), s.done)
	case s.isPersistent():
		s.tilesBelow(s.firstTile(), s.word(s.counter(), Word{Kind: Tiles}))
	default:
		s.tilesWithPolls(s.firstTile())
	}
	s.label(s.done)
}

// firstTile returns a new register with the number of the block's first tile.
func (s *stage) firstTile() string {
	return s.copy(s.counter(), s.convert(s.counter(), ir.U32, s.special("ctaid.x")))
}

// settle finds the thread's positions ahead of a persistent loop, if they are the same in every
// pass and take a division. The assembler leaves that in the loop, where short passes wait for it.
func (s *stage) settle() {
	if s.kernel.Rank > 1 && !s.Loops {
		s.home = new(s.positions(s.firstTile()))
	}
}

func (s *stage) gridBlocks() string { return s.convert(s.counter(), ir.U32, s.special("nctaid.x")) }

// tilesBelow runs the block's tiles, which are a grid apart, and leaves in tile the first that is not below limit.
func (s *stage) tilesBelow(tile, limit string) {
	t, head, next := s.counter(), s.newLabel("Tile"), s.newLabel("NextTile")
	s.label(head)
	s.ins(".pragma", `"nounroll"`)
	end := s.skipIf(s.test("ge", t, tile, limit))
	current := tile
	if s.backwards != "" {
		current = s.choose(t, s.backwards, s.op(t, "sub", s.op(t, "sub", limit, "1"), tile), tile)
	}
	s.tile(s.positions(current), next)
	s.label(next)
	s.ins(typed("add", t), tile, tile, s.gridBlocks())
	s.jump(head)
	end()
}

// tilesPerPoll is how many tiles a block runs before it looks for a fault in another block.
// The look passes by the multiprocessor's cache, so one for each tile would be slow.
const tilesPerPoll = 128

// tilesWithPolls runs all the block's tiles, unless the stream fails meanwhile.
func (s *stage) tilesWithPolls(tile string) {
	t, head := s.counter(), s.newLabel("Tiles")
	tiles := s.word(t, Word{Kind: Tiles})
	s.label(head)
	s.ins(".pragma", `"nounroll"`)
	s.tilesBelow(tile, s.op(t, "min", tiles, s.op(t, "mad.lo", s.gridBlocks(), number(tilesPerPoll), tile)))
	s.jumpIf(s.test("ge", t, tile, tiles), s.done)
	s.pollFault()
	s.jump(head)
}

// tile runs a thread's indices, given the positions of the first. It runs them together
// if all are in range, and otherwise runs those that are one by one.
func (s *stage) tile(first [ir.MaxRank]string, next string) {
	t := s.counter()
	if s.Lanes == Single {
		s.enter(first, next)
		s.body(s.kernel, nil, next)
		return
	}
	if passes.CanJam(s.kernel) {
		ragged, offsets := s.newLabel("Ragged"), s.offsets()
		for dim, far := range offsets[len(offsets)-1] {
			if far > 0 {
				s.jumpIf(s.outside(dim, s.op(t, "add", first[dim], number(far))), ragged)
			}
		}
		s.enter(first, ragged)
		s.body(passes.Jam(s.kernel, offsets), offsets, next)
		s.label(ragged)
	}
	head, following, lane := s.newLabel("Lane"), s.newLabel("NextLane"), s.copy(t, "0")
	s.label(head)
	s.ins(".pragma", `"nounroll"`)
	position, last := first, s.kernel.Rank-1
	dim, step := s.groupAxis()
	position[last] = s.op(t, "add", position[last], s.op(t, "rem", lane, number(s.Lanes.Vector)))
	position[dim] = s.op(t, "mad.lo", s.op(t, "div", lane, number(s.Lanes.Vector)), number(step), position[dim])
	s.enter(position, following)
	s.body(s.kernel, nil, following)
	s.label(following)
	s.ins(typed("add", t), lane, lane, "1")
	s.jumpIf(s.test("lt", t, lane, number(s.Lanes.Count())), head)
	s.jump(next)
}

// positions returns those of the thread's first index in a tile.
func (s *stage) positions(tile string) (position [ir.MaxRank]string) {
	t, last, thread := s.counter(), s.kernel.Rank-1, s.special("tid.x")
	wide := func(x string) string { return s.convert(t, ir.U32, x) }
	if last == 0 {
		span := s.op(t, "mul.lo", wide(s.special("ntid.x")), number(s.Lanes.Groups))
		position[0] = s.op(t, "mad.lo", tile, span, wide(thread))
	}
	for dim := last; dim >= 0 && last > 0; dim-- {
		along, within, width := tile, thread, s.word(ir.U32, Word{Kind: LogWidth, Dim: dim})
		if dim > 0 {
			across := s.word(t, Word{Kind: Across, Dim: dim})
			tile, thread = s.op(t, "div", tile, across), s.op(ir.U32, "shr", thread, width)
			along = s.op(t, "sub", along, s.op(t, "mul.lo", tile, across))
			within = s.op(ir.U32, "sub", within, s.def(ir.U32, "shl.b32", thread, width))
		}
		position[dim] = s.op(t, "add", s.def(t, untyped("shl", t), along, width), wide(within))
		if dim == last-1 {
			position[dim] = s.op(t, "mul.lo", position[dim], number(s.Lanes.Groups))
		}
	}
	position[last] = s.op(t, "sub", s.op(t, "mul.lo", position[last], number(s.Lanes.Vector)), s.word(t, Word{Kind: Skip}))
	return position
}

func (s *stage) outside(dim int, position string) string {
	return s.test("ge", s.counter(), position, s.word(s.counter(), Word{Kind: Count, Dim: dim}))
}

// enter sets the thread's index, or else goes to a label if that is out of range.
func (s *stage) enter(position [ir.MaxRank]string, otherwise string) {
	signed := ir.I64
	if s.Small {
		signed = ir.I32
	}
	for dim := range s.kernel.Rank {
		s.jumpIf(s.outside(dim, position[dim]), otherwise)
	}
	for dim := range s.kernel.Rank {
		s.move(ir.I64, s.index[dim], s.convert(ir.I64, signed, s.op(signed, "add", position[dim], s.word(signed, Word{Kind: Start, Dim: dim}))))
	}
}

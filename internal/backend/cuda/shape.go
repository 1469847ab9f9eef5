package cuda

// This file chooses how a launch is spread over threads and blocks. That depends
// on the launch and the device alone, and so does the order of its reductions.

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

const (
	warp      = 32
	blockSize = ptx.BlockSize
	// waves is how many times the blocks of a reduction fill the device. With 8 blocks
	// to a multiprocessor that is 24, which most numbers of resident blocks divide.
	waves = 3

	// A launch of more than hugeTiles has hugeBlocks that loop. Even a block that does
	// nothing takes time, and after a fault all that are left must come and go.
	hugeTiles  = 1 << 22
	hugeBlocks = 1 << 16
)

// A gpu is what shapes depend on.
type gpu struct {
	multiprocessors int
	threads         int // that each can hold
	cacheBytes      int
	oneBlockLoops   bool // the blocks of a persistent loop could not wait for each other
}

// capacity returns how many threads can be resident.
func (g gpu) capacity() int { return g.multiprocessors * g.threads }

// A shape is a launch's geometry.
type shape struct {
	grid, block [3]uint32
	lanes       ptx.Lanes
	loops       bool
	reverses    bool
	roomy       bool

	tiles            int
	across, logWidth [ir.MaxRank]int
	// skip is how far before the range the threads start, so that each warp
	// begins at a multiple of its width and covers whole memory transactions.
	skip int
}

func (s *shape) blocks() int { return int(s.grid[0]) * int(s.grid[1]) * int(s.grid[2]) }

// maxThreads returns the class of the block size.
func (s *shape) maxThreads() int {
	return max(blockSize, 1<<bits.Len32(s.block[0]*s.block[1]*s.block[2]-1))
}

// shape limits the blocks if they meet at the end, as they do to combine reductions.
func (g gpu) shape(l *plan.Launch, meet bool) shape {
	s, box := shape{grid: [3]uint32{1, 1, 1}, block: [3]uint32{1, 1, 1}, lanes: ptx.Single}, l.Range
	if l.Code.IR.Threaded {
		for axis := range s.grid {
			s.grid[axis], s.block[axis] = uint32(box.Hi[2-axis]), uint32(l.Threads[axis])
		}
	}
	if l.Code.IR.Rank == 0 {
		return s
	}
	threads := blockSize
	if box.Size() >= g.capacity() {
		s.lanes = wideLanes(l)
	}
	for l.Code.Loops && s.lanes == ptx.Single && threads > warp && box.Size() < threads*g.multiprocessors {
		threads /= 2 // so that a little long work still reaches every multiprocessor
	}
	s.tile(box, threads)
	most := math.MaxInt32
	if s.tiles > hugeTiles {
		most = hugeBlocks
	}
	if meet {
		most = waves * g.capacity() / blockSize
	}
	// When blocks must loop, give them all the same number of passes.
	s.grid[0] = uint32(ceilDiv(s.tiles, ceilDiv(s.tiles, most)))
	s.loops = s.tiles > most
	s.roomy = l.Code.Loops && s.blocks()*threads <= g.capacity()/4
	return s
}

// wideLanes returns those for a launch that has enough indices to fill the device.
func wideLanes(l *plan.Launch) ptx.Lanes {
	lanes, last := ptx.WideLanes(l.Code.General(), traitsOf(l).aligned), l.Range.Rank-1
	if l.Range.Extent(last) < 2*lanes.Vector || l.Range.Extent(max(last-1, 0)) < lanes.Groups {
		return ptx.Single
	}
	return lanes
}

// loopShapes returns a shape for each stage of a persistent loop, all with one grid.
// It has at most a block for each multiprocessor, which is sure to be resident, and
// more would make barriers slower.
func (g gpu) loopShapes(stages []plan.Stage) []shape {
	largest, loops := 1, false
	for _, s := range stages {
		largest, loops = max(largest, s.Range.Size()), loops || s.Code.Loops
	}
	threads := max(ceilDiv(largest, g.multiprocessors), 4*warp)
	if g.oneBlockLoops || largest <= ir.MaxThreads && !loops { // one block needs no grid barrier
		threads = max(largest, warp)
	}
	mostBlocks := min(g.multiprocessors, ptx.MaxLoopBlocks)
	if g.oneBlockLoops {
		mostBlocks = 1
	}
	threads = min(1<<bits.Len(uint(threads-1)), ir.MaxThreads)

	shapes, blocks := make([]shape, len(stages)), 1
	for i, stage := range stages {
		s := &shapes[i]
		if s.lanes = ptx.Single; stage.Range.Size() >= 3*ir.MaxThreads*g.multiprocessors {
			s.lanes = wideLanes(stage.Launch)
		}
		if stage.Range.Rank > 0 {
			s.tile(stage.Range, threads)
		}
		blocks = min(max(blocks, s.tiles), mostBlocks)
	}
	for i, stage := range stages {
		s, bytes := &shapes[i], 0
		plan.OwnUses(stage.Launch, func(u plan.Use) { bytes += u.View.Len() * u.View.Elem })
		s.grid, s.block, s.loops = [3]uint32{uint32(blocks), 1, 1}, [3]uint32{uint32(threads), 1, 1}, s.tiles > blocks
		// A sweep that starts where the previous one ended finds that part in the cache.
		s.reverses = s.loops && bytes > g.cacheBytes/2
	}
	return shapes
}

// tile cuts a box into the work of blocks.
func (s *shape) tile(box plan.Box, threads int) {
	last, unit := box.Rank-1, s.lanes.Vector
	if box.Extent(last) > 4*warp*unit {
		unit *= warp
	}
	s.block[0], s.skip, s.tiles = uint32(threads), box.Lo[last]&(unit-1), 1
	for dim := last; dim >= 0; dim-- {
		wanted := box.Extent(dim)
		if dim == last {
			wanted = ceilDiv(wanted+s.skip, s.lanes.Vector)
		}
		if dim == max(last-1, 0) {
			wanted = ceilDiv(wanted, s.lanes.Groups)
		}
		if s.logWidth[dim] = bits.Len(uint(threads - 1)); dim > 0 {
			s.logWidth[dim] = bits.Len(uint(min(wanted, threads, blockSize) - 1))
		}
		threads >>= s.logWidth[dim]
		s.across[dim] = ceilDiv(wanted, 1<<s.logWidth[dim])
		s.tiles *= s.across[dim]
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

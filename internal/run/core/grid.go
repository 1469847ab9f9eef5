package core

import (
	"cmp"
	"math"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Grid is the inside of braid.Grid. Its sizes are x, y and z.
type Grid struct {
	_       [0]func() // so that == does not become part of the API
	size    [3]int
	threads [3]int // of one block
	covers  bool   // size counts threads rather than blocks
	err     error
}

// The limits of a grid, which are those of CUDA on every device.
var maxBlocks = [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16}

const maxThreadsAlongZ = 64

// NewGrid returns a grid whose blocks have one thread. Its size counts threads if covers is set, and otherwise blocks.
func NewGrid(size []int, covers bool) Grid {
	g := Grid{threads: [3]int{1, 1, 1}, covers: covers}
	g.size, g.err = threeSizes(size)
	return g
}

// WithThreads returns g with another size of block.
func (g Grid) WithThreads(counts []int) Grid {
	threads, err := threeSizes(counts)
	g.threads = threads
	g.err = cmp.Or(g.err, err)
	return g
}

// threeSizes fills in 1 for the sizes that are left out.
func threeSizes(counts []int) ([3]int, error) {
	size := [3]int{1, 1, 1}
	copy(size[:], counts)
	if len(counts) > len(size) || min(size[0], size[1], size[2]) < 0 {
		return size, errs.Invalid("the sizes of a grid must be at most three and not negative; found %v", counts)
	}
	return size, nil
}

func isValidBlock(threads [3]int) bool {
	x, y, z := threads[0], threads[1], threads[2]
	// Each size is checked before their product, which could overflow.
	eachFits := min(x, y, z) >= 1 && max(x, y) <= ir.MaxThreads && z <= maxThreadsAlongZ
	return eachFits && x*y*z <= ir.MaxThreads
}

// Shape returns the indices of the blocks, in z, y and x, and the size of each, in x, y and z.
func (g Grid) Shape() (blocks plan.Box, threads [3]int, err error) {
	if g.err != nil {
		return blocks, g.threads, g.err
	}
	if !isValidBlock(g.threads) {
		return blocks, g.threads, errs.Invalid("a block has 1 to %d threads, and at most %d along Z; found %v", ir.MaxThreads, maxThreadsAlongZ, g.threads)
	}
	blocks.Rank = 3
	for axis, most := range maxBlocks {
		count := g.blocksAlong(axis)
		blocks.Hi[2-axis] = count
		if count > most {
			return blocks, g.threads, errs.Invalid("a grid has at most %d blocks along %c; found %d", most, "XYZ"[axis], count)
		}
	}
	_, err = NewRange(blocks).Box()
	return blocks, g.threads, err
}

func (g Grid) blocksAlong(axis int) int {
	size := g.size[axis]
	if g.covers && size > 0 {
		return (size-1)/g.threads[axis] + 1
	}
	return size
}

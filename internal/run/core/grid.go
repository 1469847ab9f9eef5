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
	_             [0]func() // so that == does not become part of the API
	size, threads [3]int
	covers        bool // whether size counts threads rather than blocks
	err           error
}

// NewGrid returns a grid whose blocks have one thread.
func NewGrid(size []int, covers bool) Grid {
	g := Grid{threads: [3]int{1, 1, 1}, covers: covers}
	g.size, g.err = padded(size)
	return g
}

// WithThreads returns g with another size of block.
func (g Grid) WithThreads(counts []int) Grid {
	threads, err := padded(counts)
	g.threads, g.err = threads, cmp.Or(g.err, err)
	return g
}

func padded(counts []int) (size [3]int, err error) {
	size = [3]int{1, 1, 1}
	if copy(size[:], counts) < len(counts) || min(size[0], size[1], size[2]) < 0 {
		err = errs.Invalid("the sizes of a grid must be at most three and not negative; found %v", counts)
	}
	return size, err
}

// Shape returns the indices of the blocks, in z, y and x, and the size of each.
func (g Grid) Shape() (blocks plan.Box, threads [3]int, err error) {
	t := g.threads
	switch {
	case g.err != nil:
		return blocks, t, g.err
	case min(t[0], t[1], t[2]) < 1 || max(t[0], t[1]) > ir.MaxThreads || t[2] > 64 || t[0]*t[1]*t[2] > ir.MaxThreads:
		return blocks, t, errs.Invalid("a block has 1 to %d threads, and at most 64 along Z; found %v", ir.MaxThreads, t)
	}
	blocks.Rank = 3
	for axis, most := range [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16} {
		n := g.size[axis]
		if g.covers && n > 0 {
			n = (n-1)/t[axis] + 1
		}
		if blocks.Hi[2-axis] = n; n > most {
			return blocks, t, errs.Invalid("a grid has at most %d blocks along %c; found %d", most, "XYZ"[axis], n)
		}
	}
	_, err = NewRange(blocks).Box()
	return blocks, t, err
}

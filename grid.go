package braid

import "github.com/braid-gpu/braid/internal/run/core"

// A Grid is the blocks and threads that run a kernel whose first parameter is a
// kernel.Thread. Sizes are given as X, Y and Z, and those left out are 1.
type Grid core.Grid

// Blocks returns a grid of so many blocks, each of one thread until [Grid.Threads].
// There can be 2³¹−1 along X and 65,535 along Y and Z. If a count is 0, no thread runs.
func Blocks(counts ...int) Grid { return Grid(core.NewGrid(counts, false)) }

// Cover returns a grid of as many blocks as it takes to have at least so many threads.
func Cover(threads ...int) Grid { return Grid(core.NewGrid(threads, true)) }

// Threads sets the size of a block, which has at most 1,024 threads, and 64 along Z.
func (g Grid) Threads(counts ...int) Grid { return Grid(core.Grid(g).WithThreads(counts)) }

// String gives the sizes in X, Y and Z, as in "8×1×1 blocks of 256×1×1 threads", or says why the grid is not valid.
func (g Grid) String() string { return core.Grid(g).Describe() }

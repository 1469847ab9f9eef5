package plan

import (
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Chunk is a run of a launch's indices in row-major order, for one goroutine.
// Native code calls Next, counts the last dimension of Index up to End, and repeats.
type Chunk struct {
	Index [ir.MaxRank]int
	End   int

	Launch  *Launch
	Part    int                      // the position of Launch among the parts of a fused launch, if it is one
	Results []byte                   // what the reductions have gathered
	Block   *simt.Block              // the block that is running, for a kernel that takes a thread
	Explain func(panicked any) error // see simt.Block

	// Run does the work of a chunk whose launch is not fused, by its code's Native or in some faster way.
	Run func(*Chunk)

	WatchesThreads bool // see [simt.Block.Watch]

	next, stop int  // the first position in the flattened range that is still to run, and the one after the last
	isAtRow    bool // Index is in the row before next
}

// Reset positions the chunk before the indices from ≤ position < to.
func (c *Chunk) Reset(from, to int) {
	c.next = from
	c.stop = to
	c.isAtRow = false
}

// Rest returns the positions that are still to run, as Reset takes them.
func (c *Chunk) Rest() (from, to int) { return c.next, c.stop }

// ResetTo makes the chunk one index of its launch.
func (c *Chunk) ResetTo(index []int) {
	box := &c.Launch.Range
	position := 0
	for dim, at := range index {
		position = position*box.Extent(dim) + at - box.Lo[dim]
	}
	c.Reset(position, position+1)
}

// Next moves to the chunk's next row, and reports whether there is one.
func (c *Chunk) Next() bool {
	if c.next >= c.stop {
		return false
	}
	box := &c.Launch.Range
	if c.isAtRow {
		c.stepToNextRow(box)
	} else {
		c.findIndex(box)
		c.isAtRow = true
	}

	last := box.Rank - 1
	length := min(box.Hi[last]-c.Index[last], c.stop-c.next)
	c.End = c.Index[last] + length
	c.next += length
	return true
}

// findIndex sets the index from the position.
func (c *Chunk) findIndex(box *Box) {
	position := c.next
	for dim := box.Rank - 1; dim > 0; dim-- {
		extent := box.Hi[dim] - box.Lo[dim]
		c.Index[dim] = box.Lo[dim] + position%extent
		position /= extent
	}
	c.Index[0] = box.Lo[0] + position
}

// stepToNextRow does the same without dividing, which would take as long as a short row does.
func (c *Chunk) stepToNextRow(box *Box) {
	for dim := box.Rank - 1; dim > 0; dim-- {
		c.Index[dim] = box.Lo[dim]
		c.Index[dim-1]++
		if c.Index[dim-1] < box.Hi[dim-1] {
			return
		}
	}
}

// Result returns where the chunk leaves its part of a reduction.
func (c *Chunk) Result(param int) []byte { return c.Launch.Code.Result(c.Results, param) }

// Threads calls reset, and then body for each thread, for each of the chunk's blocks.
func (c *Chunk) Threads(reset func(), body func(simt.Handle)) {
	l := c.Launch
	c.Block = simt.NewBlock([3]int{l.Range.Hi[2], l.Range.Hi[1], l.Range.Hi[0]}, l.Threads, l.Code.Synchronises)
	c.Block.Explain = c.Explain
	if c.WatchesThreads {
		c.Block.Watch()
	}
	defer c.Block.Close()
	for c.Next() {
		for x := c.Index[2]; x < c.End; x++ {
			reset()
			c.Block.Run([3]int{x, c.Index[1], c.Index[0]}, body)
		}
	}
}

// Position returns the indices that the chunk is at, or the thread's place in the grid.
func (c *Chunk) Position() []int {
	if c.Block != nil {
		global := c.Block.Current.Global()
		return global[:]
	}
	return slices.Clone(c.Index[:c.Launch.Range.Rank])
}

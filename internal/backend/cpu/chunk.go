package cpu

// This file decides how a launch is cut into chunks. A chunk is a run of consecutive
// indices that one goroutine takes at a time. The indices of a grid are its blocks.
//
// Each chunk has its own result for each reduction, and those are combined in order. So the
// size of a chunk depends on nothing but the launch, and results not on the number of cores.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// worthSharing returns how many indices of a launch are worth another core's help.
func (d *Device) worthSharing(l *plan.Launch, indices int) int {
	limits := &d.target.Chunks
	threads := threadsOf(l)

	least := 1 // with an inner loop, even one index may be long work
	if !l.Code.Loops {
		least = max(1, limits.MinInstructions/l.Code.IR.Values/threads)
	}
	greatest := limits.MaxIndices / threads
	if isFused := l.Parts != nil; isFused {
		greatest = limits.MaxFusedIndices
	}
	wanted := min(indices/limits.Wanted, greatest)
	return max(wanted, least, indices/limits.MaxCount)
}

// chunkSize returns the number of indices in a chunk. Where the grouping of a reduction
// matters, even a small launch has several chunks, since the race detector can then
// compare only those; see [raceEffort.chunkSize].
func (d *Device) chunkSize(l *plan.Launch, indices int) int {
	size := d.worthSharing(l, indices)
	if hasRoundedReduction(l) {
		return min(size, oddSize(indices, d.target.Chunks.MinRoundedCount))
	}
	return size
}

// threadsOf returns the number of threads in a block, or 1 for a kernel that takes indices.
func threadsOf(l *plan.Launch) int { return max(1, l.Threads[0]*l.Threads[1]*l.Threads[2]) }

// oddSize returns the least odd size of which so many chunks cover the indices.
func oddSize(indices, chunks int) int { return divideUp(indices, chunks) | 1 }

func divideUp(n, divisor int) int { return (n + divisor - 1) / divisor }

// hasRoundedReduction reports whether a result may depend on how the indices are grouped.
func hasRoundedReduction(l *plan.Launch) bool {
	return l.Code.Reductions > 0 && slices.ContainsFunc(l.Code.IR.Params, mayRound)
}

// mayRound reports whether a parameter is a sum of floats or complex numbers, or a reduction with the user's own Combine.
func mayRound(p ir.Param) bool {
	isFloatSum := p.Combine == ir.Add && !p.Type.IsInt()
	return isFloatSum || p.Combiner != nil
}

package cpu

// This file decides how a launch is cut into chunks. A chunk is a run of consecutive
// indices that one goroutine takes at a time. The indices of a grid are its blocks.
//
// Each chunk has its own result for each reduction, and those are combined in order. So where
// that order matters, the size of a chunk depends on nothing but the launch, and results
// not on the number of cores.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// indicesDoing returns how many indices of a launch run about so many instructions. It is at least 1.
func indicesDoing(l *plan.Launch, instructions int) int {
	if l.Code.Loops { // even one index may be long work
		return 1
	}
	return max(1, instructions/(l.Code.IR.Values*l.ThreadsPerIndex()))
}

// goroutinesWorth returns how many goroutines a launch has enough work for. It is at least 1.
func (d *Device) goroutinesWorth(l *plan.Launch, indices int) int {
	least := indicesDoing(l, d.target.Workers.MinInstructions)
	if hasTiles(l) && indices >= d.target.Rows.MinTiledRow {
		least = d.target.Rows.MinTiledRow
	}
	return max(1, indices/least)
}

// chunkSize returns the number of indices in a chunk.
//
// Where the grouping of a reduction matters, the launch is cut for a fixed number of cores. Even a small
// one then has several chunks, since the race detector can compare only those; see [raceEffort.chunkSize].
func (d *Device) chunkSize(l *plan.Launch, indices int) int {
	if !hasRoundedReduction(l) {
		return d.evenSize(l, indices, d.info.Processors)
	}
	limits := &d.target.Chunks
	size := d.evenSize(l, indices, limits.RoundedCores)
	if size*limits.MinRoundedCount > indices {
		return min(size, oddSize(indices, limits.MinRoundedCount))
	}
	return size
}

// evenSize returns a size near the preferred one that gives each goroutine the same number of chunks.
// For example, 17 chunks would take 16 cores as long as 32, so the launch gets 32 smaller ones.
func (d *Device) evenSize(l *plan.Launch, indices, cores int) int {
	limits := &d.target.Chunks
	preferred := d.preferredSize(l, indices)
	goroutines := min(d.goroutinesWorth(l, indices), cores)
	if goroutines == 1 {
		return preferred
	}
	chunks := ir.RoundUp(divideUp(indices, preferred), goroutines)
	size := divideUp(indices, chunks)
	if size >= limits.MinAlignedIndices {
		return ir.RoundUp(size, limits.Alignment)
	}
	return size
}

// preferredSize returns the size of chunk that suits a launch on any number of cores.
func (d *Device) preferredSize(l *plan.Launch, indices int) int {
	limits := &d.target.Chunks
	least := indicesDoing(l, limits.MinInstructions)
	if hasTiles(l) {
		least = max(least, d.target.Rows.MinTiledChunk)
	}
	greatest := limits.MaxIndices / l.ThreadsPerIndex()
	if isFused := l.Parts != nil; isFused {
		greatest = limits.MaxFusedIndices
	}
	wanted := min(indices/limits.Wanted, greatest)
	return max(wanted, least, indices/limits.MaxCount)
}

// hasTiles reports whether the row loops of a launch, or of a part, take many indices through an inner loop together.
// It does not ask whether they will run, since the chunks must be the same in every build.
func hasTiles(l *plan.Launch) bool {
	if !l.Code.Loops || l.Code.IR.Threaded {
		return false
	}
	if l.Code.Rows == nil {
		return slices.ContainsFunc(l.Parts, func(part plan.Part) bool { return hasTiles(part.Launch) })
	}
	rows := l.Code.Rows()
	return rows != nil && isTiled(rows)
}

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

package cpu

// This file cuts a launch into chunks, and runs one.

import (
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// worthSharing returns how many indices are worth another core's help. The indices of a grid are its blocks.
func worthSharing(l *plan.Launch, indices int) int {
	const (
		leastWork = 1 << 17 // instructions
		wanted    = 256     // chunks, to balance uneven work
		largest   = 1 << 16 // indices, to notice cancellation
		cached    = 1 << 13 // indices, whose elements stay in the cache between the parts of a fused launch
		most      = 1 << 20 // chunks
	)
	threads := threadsOf(l)
	least, greatest := 1, largest/threads
	if !l.Code.Loops {
		least = leastWork / l.Code.IR.Values / threads
	}
	if l.Parts != nil {
		greatest = cached
	}
	return max(1, least, min(indices/wanted, greatest), indices/most)
}

func threadsOf(l *plan.Launch) int { return max(1, l.Threads[0]*l.Threads[1]*l.Threads[2]) }

// chunkSize depends on nothing but the launch, so neither does the order in which a
// reduction is combined. Where that order matters, even a small launch has several
// chunks, since the race detector can then compare only those; see [effort.grain].
func chunkSize(l *plan.Launch, indices int) int {
	const fewestChunks = 8
	size := worthSharing(l, indices)
	if hasRoundedReduction(l) {
		return min(size, oddShare(indices, fewestChunks))
	}
	return size
}

// oddShare returns the least odd size of which so many pieces cover the indices.
func oddShare(indices, pieces int) int { return (indices+pieces-1)/pieces | 1 }

// hasRoundedReduction reports whether a result may depend on how the indices are grouped.
func hasRoundedReduction(l *plan.Launch) bool {
	return l.Code.Reductions > 0 && slices.ContainsFunc(l.Code.IR.Params, func(p ir.Param) bool {
		return p.Combiner != nil || p.Combine == ir.Add && p.Type.IsFloat()
	})
}

func (q *queue) launch(l *plan.Launch) error {
	indices := l.Range.Size()
	var results []byte
	if simt.DetectsRaces && indices*threadsOf(l) > 1 {
		effort := q.device.examined.effortFor(l)
		grain := effort.grain(l, indices)
		results = q.resultsFor(l, indices, grain)
		q.runUnordered(l, effort, indices, grain)
	} else {
		grain := chunkSize(l, indices)
		results = q.resultsFor(l, indices, grain)
		q.run(l, indices, grain, worthSharing(l, indices))
	}
	if fault := q.fault.Swap(nil); fault != nil {
		return *fault
	}
	if q.gate.Err() == nil { // or else some chunks have no results
		l.Gather(results)
	}
	return nil
}

// resultsFor returns the part of q.partials in which the chunks of a launch leave their results.
func (q *queue) resultsFor(l *plan.Launch, indices, grain int) []byte {
	bytes := (indices + grain - 1) / grain * l.Code.ResultBytes
	if bytes > len(q.partials) {
		q.partials = plan.HostBytes(bytes)
	}
	return q.partials[:bytes]
}

// A paddedChunk keeps the index, which changes constantly, off other cores' cache lines.
type paddedChunk struct {
	plan.Chunk
	_ [128]byte
}

func newChunk() *paddedChunk {
	c := new(paddedChunk)
	c.Explain = func(r any) error { return faultOf(r, &c.Chunk) }
	return c
}

var chunks = sync.Pool{New: func() any { return newChunk() }}

// runChunk runs some indices of a launch in c, and leaves that ready for more.
func (q *queue) runChunk(c *paddedChunk, l *plan.Launch, piece, from, to int) {
	defer func() {
		if r := recover(); r != nil {
			var fault error = faultOf(r, &c.Chunk)
			if l.Parts != nil {
				fault = l.Parts[c.Part].Site.Wrap(fault)
			}
			q.fault.CompareAndSwap(nil, &fault)
		}
		c.Chunk = plan.Chunk{Explain: c.Explain}
	}()
	c.Launch, c.Results = l, q.partials[piece*l.Code.ResultBytes:]
	c.Reset(from, to)
	l.Code.Native(&c.Chunk)
}

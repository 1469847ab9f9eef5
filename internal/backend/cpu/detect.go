package cpu

// This file runs launches so that Go's race detector can see their indices race.
//
// The detector finds two accesses that are made by different goroutines, with no
// synchronisation between them. It does not need them to overlap in time, so one core
// will do. But a small launch is usually one goroutine's work, and the helpers of a
// large one synchronise as they claim pieces. So in a build with -race, a launch is cut
// finely, and its pieces are dealt out beforehand to goroutines that share nothing.

import (
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/plan"
)

// An effort says how finely to cut a launch. Two indices that are in one piece, or
// that are a multiple of the goroutines apart, go unchecked. So pieces have an odd
// length, and the number of goroutines is a prime.
type effort struct {
	pieces, goroutines int
	watchesThreads     bool // those of the blocks in the first piece
}

// Goroutines are slow to start under the detector, so a kernel gets a close look only the first time at each size.
var (
	closeLook       = effort{pieces: 1024, goroutines: 127}
	closeLookAtGrid = effort{pieces: 16, goroutines: 17, watchesThreads: true}
	glance          = effort{pieces: 12, goroutines: 3}
)

// examined remembers some of the launches that have had a close look, by a hash of their kernel and size.
type examined [251]atomic.Uint64

func (e *examined) effortFor(l *plan.Launch) effort {
	const spread = 0x9e3779b97f4a7c15
	key := uint64(l.Code.ID)*spread + uint64(l.Range.Size()*threadsOf(l))
	slot := &e[key%uint64(len(e))]
	if slot.Load() == key {
		return glance
	}
	slot.Store(key)
	if l.Code.IR.Threaded {
		return closeLookAtGrid
	}
	return closeLook
}

// grain returns the indices in a piece. The results of a launch must not depend
// on -race, so one whose sums depend on its chunks keeps those.
func (e effort) grain(l *plan.Launch, indices int) int {
	usual := chunkSize(l, indices)
	if hasRoundedReduction(l) {
		return usual
	}
	return min(usual, oddShare(indices, e.pieces))
}

// runUnordered runs the pieces of a launch on goroutines that the detector sees as unordered.
//
// A launch that would be one goroutine's work keeps its order, so that its output and its
// first fault are as without -race: the goroutines take turns, unseen by the detector.
func (q *queue) runUnordered(l *plan.Launch, e effort, indices, grain int) {
	pieces := (indices + grain - 1) / grain
	goroutines := min(pieces, e.goroutines)
	takeTurns := indices <= worthSharing(l, indices)
	if !takeTurns {
		goroutines = min(pieces, max(goroutines, q.device.info.Processors|1))
	}
	turns := make([]chan struct{}, goroutines)
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	var group sync.WaitGroup
	for first := range goroutines {
		group.Go(func() {
			c := newChunk()
			for piece := first; piece < pieces; piece += goroutines {
				if takeTurns && piece > 0 {
					simt.Unseen(func() { <-turns[first] })
				}
				if q.isLive() {
					// The threads of a block add to one variable for each reduction, which would look like a race.
					c.WatchesThreads = e.watchesThreads && piece == 0 && l.Code.Reductions == 0
					q.runChunk(c, l, piece, piece*grain, min((piece+1)*grain, indices))
				}
				if takeTurns {
					simt.Unseen(func() { turns[(first+1)%goroutines] <- struct{}{} })
				}
			}
		})
	}
	group.Wait()
}

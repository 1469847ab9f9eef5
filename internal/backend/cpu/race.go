package cpu

// This file runs launches so that Go's race detector can see their indices race.
//
// The detector finds two accesses that are made by different goroutines, with no
// synchronisation between them. It does not need them to overlap in time, so one core
// will do. But a small launch is usually one goroutine's work, and the helpers of a
// large one synchronise as they claim chunks. So in a build with -race, a launch is cut
// finely, and its chunks are dealt out beforehand to goroutines that share nothing.

import (
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/plan"
)

// A raceEffort says how finely to cut a launch. Two indices go unchecked if they are in
// one chunk, or in chunks that are a multiple of the goroutines apart. So chunks have
// an odd length, and the number of goroutines is a prime.
type raceEffort struct {
	chunks, goroutines int

	// watchesThreads also shows the detector the threads of each block in the first chunk.
	watchesThreads bool
}

// Goroutines are slow to start under the detector, so a kernel gets a thorough
// effort only the first time at each size, and a quick one after that.
var (
	thorough        = raceEffort{chunks: 1024, goroutines: 127}
	thoroughForGrid = raceEffort{chunks: 16, goroutines: 17, watchesThreads: true}
	quick           = raceEffort{chunks: 12, goroutines: 3}
)

// examined remembers some of the launches that have had a thorough effort. It is a hash
// table of their kernels and sizes, in which a newer key replaces an older one.
type examined [251]atomic.Uint64

func (e *examined) effortFor(l *plan.Launch) raceEffort {
	const goldenRatio = 0x9e3779b97f4a7c15 // as a fraction of 2⁶⁴; it scatters consecutive IDs
	key := uint64(l.Code.ID)*goldenRatio + uint64(l.Range.Size()*l.ThreadsPerIndex())
	slot := &e[key%uint64(len(e))]
	if slot.Load() == key {
		return quick
	}
	slot.Store(key)
	if l.Code.IR.Threaded {
		return thoroughForGrid
	}
	return thorough
}

// chunkSize returns the size to use in place of the usual one. The results of a launch
// must not depend on -race, so one whose sums depend on its chunks keeps those.
func (e raceEffort) chunkSize(l *plan.Launch, indices, usual int) int {
	if hasRoundedReduction(l) {
		return usual
	}
	return min(usual, oddSize(indices, e.chunks))
}

// runUnordered runs the chunks of a launch on goroutines that the detector sees as unordered.
//
// A launch that would be one goroutine's work keeps its order, so that its output and its
// first fault are as without -race: the goroutines take turns, unseen by the detector.
func (q *queue) runUnordered(l *plan.Launch, e raceEffort, indices, chunkSize int) {
	takeTurns := q.device.goroutinesFor(l, indices) == 1
	goroutines := e.goroutines
	if !takeTurns {
		goroutines = max(goroutines, q.device.info.Processors|1) // an odd number that uses every core
	}
	chunks := divideUp(indices, chunkSize)
	goroutines = min(goroutines, chunks)

	// The threads of a block add to one variable for each reduction, which would look like a race.
	watchesThreads := e.watchesThreads && l.Code.Reductions == 0

	turns := newTurns(goroutines)
	var group sync.WaitGroup
	for goroutine := range goroutines {
		group.Go(func() {
			c := newChunk()
			for number := goroutine; number < chunks; number += goroutines {
				if takeTurns && number > 0 {
					turns.await(goroutine)
				}
				if q.isLive() {
					c.WatchesThreads = watchesThreads && number == 0
					from := number * chunkSize
					q.runChunk(c, l, number, from, min(from+chunkSize, indices))
				}
				if takeTurns {
					turns.handOn(goroutine)
				}
			}
		})
	}
	group.Wait()
}

// turns lets goroutines run one after another in a ring, without the race detector
// seeing that they do. Each goroutine is told of its turn on its own channel.
type turns []chan struct{}

func newTurns(goroutines int) turns {
	t := make(turns, goroutines)
	for i := range t {
		t[i] = make(chan struct{}, 1)
	}
	return t
}

func (t turns) await(goroutine int) {
	simt.Unseen(func() { <-t[goroutine] })
}

func (t turns) handOn(goroutine int) {
	next := (goroutine + 1) % len(t)
	simt.Unseen(func() { t[next] <- struct{}{} })
}

package dataflow

// This file gives nodes that are ready to goroutines, which exist only while there are such
// nodes. Each kind of node has a pool of its own, so that one kind that takes long cannot keep
// another from starting.

import (
	"container/heap"
	"math"

	"github.com/braid-gpu/braid/internal/run/runner"
)

type poolID uint8

const (
	issuerPool    poolID = iota // kernels that the issuer hands to an asynchronous device
	computePool                 // kernels that have ended by the time they are issued
	planPool                    // branches, loops and whole plans
	largePlanPool               // plans whose temporaries are a good part of the device's memory
	hostPool                    // whatever may wait for Go code
	poolCount
)

// A pool is guarded by its flow's mutex.
type pool struct {
	ready      readyNodes
	goroutines int
	busy       int // goroutines that are running a node
}

// maxGoroutines returns how many nodes of a pool can run at once.
func (f *Flow) maxGoroutines(id poolID) int {
	switch id {
	case computePool:
		return f.device.Width()
	case planPool:
		return f.device.Target.Engine.FlowPlans
	case hostPool:
		return math.MaxInt // any of them may be waiting for any other
	default:
		return 1
	}
}

// makeReady puts a node that can start in its pool, and starts a goroutine if that would help. It needs f.mu.
func (f *Flow) makeReady(n *node) {
	p := &f.pools[n.pool]
	heap.Push(&p.ready, n)
	if n.pool == issuerPool && p.goroutines > 0 {
		f.issuer.endNap()
	}
	idle := p.goroutines - p.busy
	if len(p.ready) <= idle || p.goroutines == f.maxGoroutines(n.pool) {
		return
	}
	p.goroutines++
	f.goroutines++
	if n.pool == issuerPool {
		go f.issuer.run()
	} else {
		go f.runWorker(p)
	}
}

// leavePool is the last thing that a pool's goroutine does. It needs f.mu.
func (f *Flow) leavePool(p *pool, r *runner.Runner) {
	r.Release()
	p.goroutines--
	f.goroutines--
	f.deactivateIfIdle()
}

// readyNodes is a heap that yields nodes in the order submitted, so that a flow uses
// little more memory at once than a stream would.
type readyNodes []*node

// take removes the earliest node, and returns it.
func (r *readyNodes) take() *node { return heap.Pop(r).(*node) }

func (r readyNodes) Len() int           { return len(r) }
func (r readyNodes) Less(i, j int) bool { return r[i].position < r[j].position }
func (r readyNodes) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *readyNodes) Push(n any)        { *r = append(*r, n.(*node)) }

func (r *readyNodes) Pop() any {
	last := len(*r) - 1
	n := (*r)[last]
	(*r)[last] = nil
	*r = (*r)[:last]
	return n
}

package engine

// This file runs a flow's nodes on goroutines, which exist only while there are
// nodes ready. Each kind of node has a pool of its own, so that one kind that
// takes long cannot keep another from starting.

import (
	"container/heap"
	"math"
)

type poolID uint8

const (
	tracked  poolID = iota // kernels that the issuer hands to a device
	computed               // kernels that end before Issue returns
	planned                // branches, loops and whole plans
	bulky                  // plans whose temporaries are a good part of the device's memory
	hosted                 // whatever may wait for Go code
	poolCount
)

const (
	maxPlans     = 8
	maxTransfers = 4
)

type pool struct {
	ready         readyNodes
	workers, busy int
}

func (f *Flow) limit(id poolID) int {
	return [...]int{tracked: 1, computed: f.device.width, planned: maxPlans, bulky: 1, hosted: math.MaxInt}[id]
}

// start needs f.mu.
func (f *Flow) start(n *node) {
	p := &f.pools[n.pool]
	heap.Push(&p.ready, n)
	if n.pool == tracked && p.workers > 0 {
		f.issuer.rouse()
	}
	if len(p.ready) <= p.workers-p.busy || p.workers == f.limit(n.pool) {
		return
	}
	p.workers++
	f.workers++
	if n.pool == tracked {
		go f.issue()
	} else {
		go f.work(p)
	}
}

// leave needs f.mu. It is the last thing that a worker does.
func (f *Flow) leave(p *pool, l *lane) {
	l.release()
	p.workers--
	f.workers--
	f.rest()
}

func (f *Flow) work(p *pool) {
	porter := &Porter{flow: f, lane: lane{device: f.device, gate: f.gate, work: work{client: f}}}
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(p.ready) > 0 {
		n := p.ready.take()
		p.busy++
		f.mu.Unlock()
		started := f.gate.Err() == nil
		if started {
			porter.carry(n)
		}
		if f.gate.Err() != nil {
			n.noteUnfinished(f.gate, started)
		}
		n.release(f.gate.Err())
		f.mu.Lock()
		p.busy--
		f.end(n)
	}
	f.leave(p, &porter.lane)
}

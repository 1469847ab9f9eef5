package cuda

// This file gets a launch's overflow to the device. That is the words that its argument cannot
// hold, such as a large array that is passed by value; see package schedule.
//
// A queue has one piece of device memory for the overflow of all its launches, and its stream keeps them apart:
//
//	copy overflow 1 ── kernel 1 ── copy overflow 2 ── kernel 2
//
// A compiled graph has a piece for each node. It is written before the first launch of the graph, and
// before the first after an update. The graph itself has no copies, so its loops cost no more than others.

import (
	"errors"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// A queueOverflow is what a queue needs for launches that have an overflow. It has nothing until the first.
type queueOverflow struct {
	memory  queueMemory
	written []uint64 // what that holds once the stream has caught up
}

// overflowOfSize returns the memory for the overflow of a queue's next launch.
func (q *queue) overflowOfSize(bytes int) (uint64, error) {
	if bytes > q.overflow.memory.bytes {
		q.overflow.written = nil // as the memory is about to be replaced
	}
	return q.reserve(&q.overflow.memory, bytes)
}

// sendOverflow puts the overflow of the launch that has just been encoded in the queue's memory, unless it is there.
func (q *queue) sendOverflow() error {
	o := &q.overflow
	if slices.Equal(o.written, q.overflowWords) {
		return nil
	}
	o.written = o.written[:0]
	if err := q.send(o.memory.Device, q.overflowWords); err != nil {
		return err
	}
	o.written = append(o.written, q.overflowWords...)
	return nil
}

// A graphOverflow is what a compiled graph needs for nodes that have an overflow. It has nothing until the first.
type graphOverflow struct {
	unsent map[uint64][]uint64 // what the next launch must write first, by address
	// ended follows the latest launch, which may be on another stream. That may still be reading the old words, or waiting for its own.
	ended     driver.Event
	resources resourceGroup // has that event
}

// noteOverflow keeps for the graph's next launch any overflow of a node that has just been encoded.
func (cg *compiledGraph) noteOverflow(n *node) {
	if len(cg.overflowWords) == 0 {
		return
	}
	if cg.overflow.unsent == nil {
		cg.overflow.unsent = map[uint64][]uint64{}
	}
	cg.overflow.unsent[n.overflow.address] = slices.Clone(cg.overflowWords)
}

// startWithOverflow is [queue.start] for a graph in which some node has had an overflow.
func (cg *compiledGraph) startWithOverflow(q *queue) (err error) {
	o := &cg.overflow
	ctx := cg.device.ctx
	if o.ended == 0 {
		o.resources.table = &cg.device.resources
		const sleeps = false // only streams wait for it
		o.ended, err = cg.device.newEvent(&o.resources, sleeps)
	} else {
		err = ctx.Follow(q.stream, o.ended)
	}
	if err != nil {
		return err
	}
	for address, words := range o.unsent {
		if err := q.send(address, words); err != nil {
			return err
		}
	}
	clear(o.unsent)
	return errors.Join(q.start(cg), ctx.Record(o.ended, q.stream))
}

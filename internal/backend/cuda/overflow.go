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
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// A queueOverflow is what a queue needs for launches that have an overflow. It has nothing until the first.
type queueOverflow struct {
	memory  queueMemory
	written []uint64 // what that holds once the stream has caught up
	outbox  outbox
}

// overflowOfSize returns the memory for the overflow of a queue's next launch.
func (q *queue) overflowOfSize(bytes int) (uint64, error) {
	if bytes > q.overflow.memory.bytes {
		q.overflow.written = nil // as the memory is about to be replaced
	}
	return q.ofSize(&q.overflow.memory, bytes)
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

// An outbox is page-locked memory in which bytes wait for a stream to copy them to the device.
// It has two halves, so that the host can fill one while the stream works through the other.
type outbox struct {
	halves  [2]outboxHalf
	current int // the half that is being filled
	used    int // how many of its bytes have been
}

// An outboxHalf has an event that follows the last copy from it. Both are made on first use.
type outboxHalf struct {
	memory  []byte
	emptied driver.Event
}

// send has the queue's stream copy some words to the device, after its earlier work. The caller may change them at once.
func (q *queue) send(address uint64, words []uint64) error {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*int(unsafe.Sizeof(words[0])))
	for piece := range slices.Chunk(bytes, q.device.target.Driver.OutboxBytes) {
		locked, err := q.takeFromOutbox(len(piece))
		if err != nil {
			return err
		}
		copy(locked, piece)
		if err := q.device.ctx.Copy(address, driver.Address(locked), len(piece), q.stream); err != nil {
			return err
		}
		address += uint64(len(piece))
	}
	return nil
}

// takeFromOutbox returns page-locked bytes that no copy is waiting to read. It blocks if the stream is a whole outbox behind.
func (q *queue) takeFromOutbox(bytes int) ([]byte, error) {
	o := &q.overflow.outbox
	ctx := q.device.ctx
	if o.used+bytes > q.device.target.Driver.OutboxBytes {
		if err := ctx.Record(o.halves[o.current].emptied, q.stream); err != nil {
			return nil, err
		}
		o.current = 1 - o.current
		o.used = 0
	}
	half := &o.halves[o.current]
	if o.used == 0 {
		if err := half.prepare(q); err != nil {
			return nil, err
		}
	}
	taken := half.memory[o.used:][:bytes]
	o.used += bytes
	return taken, nil
}

// prepare makes a half fit to be filled from its start.
func (h *outboxHalf) prepare(q *queue) (err error) {
	d := q.device
	if h.memory != nil {
		return d.ctx.AwaitRecorded(h.emptied)
	}
	if h.emptied == 0 {
		const sleeps = true // since the work ahead of the copies may be long
		h.emptied, err = d.newEvent(q.resources, sleeps)
		if err != nil {
			return err
		}
	}
	h.memory, err = d.allocHost(q.resources, d.target.Driver.OutboxBytes)
	return err
}

// A graphOverflow is what a compiled graph needs for nodes that have an overflow. It has nothing until the first.
type graphOverflow struct {
	unsent map[uint64][]uint64 // what the next launch must write first, by address
	// ended follows the latest launch. That may still be reading the old words, and on another stream.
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
		o.ended, err = cg.device.newEvent(&o.resources, false)
	} else if len(o.unsent) > 0 {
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

package cuda

// This file copies small amounts of Go memory to the device in the order of a stream, without waiting for that.

import (
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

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
	o := &q.outbox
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

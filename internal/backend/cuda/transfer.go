package cuda

// This file moves data between Go slices and the device.
//
// A slice that is page-locked goes straight over the bus. The driver would copy any other on
// one thread. Here several goroutines copy pieces of it through page-locked staging buffers,
// so that their copying overlaps the transfers on the bus.

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

// Transfer implements [backend.Queue].
func (q *queue) Transfer(t *plan.Transfer) error {
	if len(t.Slice) == 0 {
		return nil
	}
	if err := q.device.awaitZeros(t); err != nil {
		return err
	}
	if !t.View.Contiguous() {
		return q.transferStrided(t)
	}
	if pin := q.device.pins.acquire(t.Slice); pin != nil {
		defer pin.RUnlock()
		return q.transferPinned(t)
	}
	return q.device.copyThroughBuffers(pageableCopy{address: t.View.Device(), slice: t.Slice, download: t.Download, stream: q.stream, gate: q.gate})
}

// transferStrided takes a view that has gaps. It goes through a packed copy on the device.
func (q *queue) transferStrided(t *plan.Transfer) error {
	memory, err := q.device.Alloc(len(t.Slice))
	if err != nil {
		return err
	}
	defer q.device.Free(memory)
	packed := &plan.Transfer{View: t.View.Packed(memory), Slice: t.Slice, Download: t.Download}
	copyOnDevice := func(dst, src *plan.View) error {
		return errors.Join(q.Issue(&plan.Copy{Dst: dst, Src: src}, 0), q.Wait())
	}
	if t.Download {
		if err := copyOnDevice(packed.View, t.View); err != nil {
			return err
		}
		return q.Transfer(packed)
	}
	if err := q.Transfer(packed); err != nil {
		return err
	}
	return copyOnDevice(t.View, packed.View)
}

// transferPinned takes a slice that is page-locked.
func (q *queue) transferPinned(t *plan.Transfer) error {
	const pieceBytes = 64 << 20 // keeps cancellation prompt
	for from := 0; from < len(t.Slice); from += pieceBytes {
		piece := t.Slice[from:min(from+pieceBytes, len(t.Slice))]
		address := t.View.Device() + uint64(from)
		var copyErr error
		gateErr := q.gate.Access(func() {
			copyErr = errors.Join(q.device.startCopy(address, piece, t.Download, q.stream), q.device.ctx.Sync(q.stream))
		})
		if gateErr != nil {
			return gateErr
		}
		if copyErr != nil {
			return copyErr
		}
	}
	return nil
}

// startCopy starts a copy between device memory and page-locked memory.
func (d *Device) startCopy(address uint64, locked []byte, download bool, stream driver.Stream) error {
	if download {
		return d.ctx.Copy(driver.Address(locked), address, len(locked), stream)
	}
	return d.ctx.Copy(address, driver.Address(locked), len(locked), stream)
}

// A pageableCopy is a copy between device memory and a slice that is not page-locked.
type pageableCopy struct {
	address  uint64
	slice    []byte
	download bool
	stream   driver.Stream
	gate     *backend.Gate // guards the slice if it is a user's, and is nil otherwise
}

// piece returns the part of the copy that starts at an offset and has at most so many bytes.
func (c pageableCopy) piece(offset, bytes int) pageableCopy {
	c.address += uint64(offset)
	c.slice = c.slice[offset:min(offset+bytes, len(c.slice))]
	return c
}

// hostCopy copies to or from the slice, unless its gate is shut.
func (c pageableCopy) hostCopy(dst, src []byte) error {
	if c.gate == nil {
		copy(dst, src)
		return nil
	}
	return c.gate.Access(func() { copy(dst, src) })
}

// copyThroughBuffers has several goroutines each take the next piece, until none is left or one has failed.
func (d *Device) copyThroughBuffers(c pageableCopy) error {
	tuning := &d.target.Driver
	pieces := ceilDiv(len(c.slice), tuning.StagingBytes)
	var (
		taken    atomic.Int64 // how many pieces have been
		firstErr atomic.Pointer[error]
		helpers  sync.WaitGroup
	)
	work := func() {
		for firstErr.Load() == nil {
			next := int(taken.Add(1)) - 1
			if next >= pieces {
				return
			}
			if err := d.copyPiece(c.piece(next*tuning.StagingBytes, tuning.StagingBytes)); err != nil {
				firstErr.CompareAndSwap(nil, &err)
			}
		}
	}
	workers := min(pieces, tuning.StagingBuffers, runtime.GOMAXPROCS(0))
	for range workers - 1 { // this goroutine is one of them
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := firstErr.Load(); err != nil {
		return *err
	}
	return nil
}

// copyPiece makes a copy that fits one staging buffer. It waits for a buffer if all are in use.
func (d *Device) copyPiece(c pageableCopy) error {
	buffer := <-d.stagingBuffers
	defer func() { d.stagingBuffers <- buffer }()
	if err := buffer.prepare(d); err != nil {
		return err
	}
	locked := buffer.memory[:len(c.slice)]
	overBus := func() error {
		return errors.Join(d.startCopy(c.address, locked, c.download, c.stream), d.ctx.Await(buffer.done, c.stream))
	}
	if c.download {
		if err := overBus(); err != nil {
			return err
		}
		return c.hostCopy(c.slice, locked)
	}
	if err := c.hostCopy(locked, c.slice); err != nil {
		return err
	}
	return overBus()
}

// A stagingBuffer is page-locked memory, with an event by which to wait for its copy. Both are made on first use.
type stagingBuffer struct {
	memory []byte
	done   driver.Event
}

func newStagingBuffers(count int) chan *stagingBuffer {
	buffers := make(chan *stagingBuffer, count)
	for range count {
		buffers <- new(stagingBuffer)
	}
	return buffers
}

func (b *stagingBuffer) prepare(d *Device) (err error) {
	if b.done == 0 {
		b.done, err = d.newEvent(&d.permanent, false)
		if err != nil {
			return err
		}
	}
	if b.memory == nil {
		b.memory, err = d.allocHost(&d.permanent, d.target.Driver.StagingBytes)
	}
	return err
}

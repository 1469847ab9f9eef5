package cuda

// This file moves data between Go slices and the device. The driver copies
// pageable memory on one thread; here several goroutines copy pieces through
// page-locked buffers, so that their copying overlaps the bus transfers.

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

const (
	pieceBytes = 2 << 20
	maxStagers = 8
)

// A stager is a page-locked buffer, allocated on first use.
type stager struct {
	buffer []byte
	done   driver.Event
}

func newStagers() chan *stager {
	stagers := make(chan *stager, maxStagers)
	for range maxStagers {
		stagers <- new(stager)
	}
	return stagers
}

func (s *stager) prepare(d *Device) (err error) {
	if s.done == 0 {
		s.done, err = d.newEvent(&d.lasting, false)
	}
	if err == nil && s.buffer == nil {
		s.buffer, err = d.allocHost(&d.lasting, pieceBytes)
	}
	return err
}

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
	return q.stage(t.View.Device(), t.Slice, t.Download, q.gate.Pass)
}

// transferStrided goes through a packed copy on the device.
func (q *queue) transferStrided(t *plan.Transfer) error {
	memory, err := q.device.Alloc(len(t.Slice))
	if err != nil {
		return err
	}
	defer q.device.Free(memory)
	packed := &plan.Transfer{View: t.View.Packed(memory), Slice: t.Slice, Download: t.Download}
	move := func(dst, src *plan.View) error {
		return errors.Join(q.Issue(&plan.Copy{Dst: dst, Src: src}, 0), q.Wait())
	}
	if t.Download {
		if err := move(packed.View, t.View); err != nil {
			return err
		}
		return q.Transfer(packed)
	}
	if err := q.Transfer(packed); err != nil {
		return err
	}
	return move(t.View, packed.View)
}

func (q *queue) transferPinned(t *plan.Transfer) (err error) {
	const piece = 64 << 20 // keeps cancellation prompt
	for from := 0; from < len(t.Slice) && err == nil; from += piece {
		part := t.Slice[from:min(from+piece, len(t.Slice))]
		shut := q.gate.Pass(func() {
			err = errors.Join(q.copyHost(t.View.Device()+uint64(from), part, t.Download), q.device.ctx.Sync(q.stream))
		})
		if shut != nil {
			return shut
		}
	}
	return err
}

func (q *queue) copyHost(address uint64, locked []byte, download bool) error {
	dst, src := address, driver.Address(locked)
	if download {
		dst, src = src, dst
	}
	return q.device.ctx.Copy(dst, src, len(locked), q.stream)
}

// stage moves a slice through stagers, touching it only within pass.
func (q *queue) stage(address uint64, slice []byte, download bool, pass func(func()) error) error {
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		helpers sync.WaitGroup
	)
	work := func() {
		for failure.Load() == nil {
			from := int(next.Add(pieceBytes)) - pieceBytes
			if from >= len(slice) {
				return
			}
			if err := q.stagePiece(address+uint64(from), slice[from:min(from+pieceBytes, len(slice))], download, pass); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	for range min(ceilDiv(len(slice), pieceBytes), maxStagers, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (q *queue) stagePiece(address uint64, piece []byte, download bool, pass func(func()) error) error {
	s := <-q.device.stagers
	defer func() { q.device.stagers <- s }()
	if err := s.prepare(q.device); err != nil {
		return err
	}
	locked := s.buffer[:len(piece)]
	if !download {
		if err := pass(func() { copy(locked, piece) }); err != nil {
			return err
		}
	}
	if err := errors.Join(q.copyHost(address, locked, download), q.device.ctx.Await(s.done, q.stream)); err != nil || !download {
		return err
	}
	return pass(func() { copy(piece, locked) })
}

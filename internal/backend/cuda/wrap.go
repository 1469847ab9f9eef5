package cuda

// This file checks the memory that other code lends to Braid.
//
// Work is ordered by the arrays that it uses, so two arrays over the same memory
// would race unseen. Memory can therefore be wrapped only while no other array has it.

import (
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A wrap is the foreign memory of one array.
type wrap struct {
	start, end uint64
	buffer     weak.Pointer[plan.Buffer] // nil once neither the user nor any work can reach the array
}

// A wrapSet is the wraps on one GPU.
type wrapSet struct {
	mu sync.Mutex
	// byAllocation has them by [driver.Allocation.ID], so that memory that was freed
	// and allocated again is not taken for the old.
	byAllocation map[uint64][]*wrap
}

// Wrap returns an error unless a buffer can have foreign memory at an address.
// The memory is then the buffer's alone until release is called or the device is closed.
func (d *Device) Wrap(b *plan.Buffer, address uint64) (release func(), err error) {
	if b.Bytes == 0 {
		return func() {}, nil
	}
	allocation, err := d.ctx.AllocationAt(address)
	if err != nil {
		return nil, err
	}
	if err := d.checkWrappable(allocation, address, b.Bytes); err != nil {
		return nil, err
	}

	wraps := &d.card.wraps
	w := &wrap{start: address, end: address + uint64(b.Bytes), buffer: weak.Make(b)}
	err = wraps.add(allocation.ID, w)
	if err != nil {
		runtime.GC() // the other array may have been dropped without being closed
		err = wraps.add(allocation.ID, w)
	}
	if err != nil {
		return nil, err
	}
	ticket := d.resources.add(func() error {
		wraps.remove(allocation.ID, w)
		return nil
	})
	return func() { d.resources.release(ticket) }, nil
}

// checkWrappable returns an error unless an allocation is foreign device memory that can hold an array at an address.
func (d *Device) checkWrappable(allocation driver.Allocation, address uint64, bytes int) error {
	remaining := allocation.Start + allocation.Bytes - address
	switch {
	case allocation.Bytes == 0:
		return errs.Invalid("%#x is not device memory of %s; host and managed memory cannot be wrapped", address, d.info.ID)
	case d.card.allocated(allocation):
		return errs.Invalid("%#x is Braid's own memory; use the array that has it, or a view of that", address)
	case address%ir.VectorBytes != 0:
		return errs.Invalid("the address %#x is not a multiple of %d", address, ir.VectorBytes)
	case remaining < uint64(bytes):
		return errs.Invalid("the array has %d bytes, and the allocation has only %d from %#x", bytes, remaining, address)
	}
	return nil
}

// add returns an error if an array that can still be reached has any of the wrap's memory.
func (s *wrapSet) add(allocation uint64, w *wrap) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.byAllocation[allocation] {
		areApart := other.end <= w.start || w.end <= other.start
		if areApart {
			continue
		}
		if buffer := other.buffer.Value(); buffer != nil {
			return errs.Invalid("the memory at %#x is already wrapped by %v; use a view of that, or close it and wait for its work", max(w.start, other.start), buffer)
		}
	}
	if s.byAllocation == nil {
		s.byAllocation = map[uint64][]*wrap{}
	}
	s.byAllocation[allocation] = append(s.byAllocation[allocation], w)
	return nil
}

func (s *wrapSet) remove(allocation uint64, w *wrap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byAllocation[allocation] = slices.DeleteFunc(s.byAllocation[allocation], func(other *wrap) bool { return other == w })
	if len(s.byAllocation[allocation]) == 0 {
		delete(s.byAllocation, allocation)
	}
}

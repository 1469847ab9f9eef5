package memory

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"weak"

	"golang.org/x/sys/cpu"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// An Allocation is the storage of one buffer, or of temporaries that share their memory. It gets
// its memory when first needed, and gives it up once it is closed and no work holds it.
type Allocation struct {
	manager *Manager
	bytes   int
	owner   client.ID // the one flow that may use it, or client.None if any client may

	allocating sync.Mutex
	ready      atomic.Bool // memory has been set
	memory     plan.Memory
	giveBack   func() // called in place of freeing, if the memory is lent

	collectable bool                      // it belongs to one buffer, and is closed when that is unreachable
	buffer      weak.Pointer[plan.Buffer] // that buffer

	// Every submission writes what follows, while another core reads the above for each launch.
	_     cpu.CacheLinePad
	state atomic.Int64 // oneHolder for each holder, plus closedBit once it is closed
	users users
}

// The parts of an allocation's state. They share a word so that exactly one goroutine
// sees the allocation become both closed and free of holders.
const (
	closedBit = 1
	oneHolder = 2
)

// Of returns the allocation of a buffer that a device has adopted.
func Of(b *plan.Buffer) *Allocation {
	if owned, ok := b.Storage.(*ownedStorage); ok {
		return owned.Allocation
	}
	return b.Storage.(*Allocation)
}

// Memory implements [plan.Storage].
func (a *Allocation) Memory() plan.Memory { return a.memory }

// Bytes returns the size of the memory.
func (a *Allocation) Bytes() int { return a.bytes }

// Device returns the registry of the device that the memory is on.
func (a *Allocation) Device() *client.Registry { return a.manager.clients }

// Allocate gets the memory, unless that has been done. The caller must be keeping the device open.
func (a *Allocation) Allocate() error {
	a.allocating.Lock()
	defer a.allocating.Unlock()
	if a.ready.Load() {
		return nil
	}
	m := a.manager
	memory, err := m.alloc(a.bytes)
	if err != nil {
		return fmt.Errorf("allocating %d bytes: %w", a.bytes, err)
	}
	m.addLive(int64(a.bytes))
	if a.collectable {
		m.collector.add(a)
	}
	a.memory = memory
	a.ready.Store(true)
	return nil
}

// alloc asks the back end for memory. If there is too little, it collects and asks again,
// up to and including the first collection that seems to release nothing.
func (m *Manager) alloc(bytes int) (plan.Memory, error) {
	m.collectIfDue()
	memory, err := m.backend.Alloc(bytes)
	worthTrying := int64(bytes) <= m.capacity
	for worthTrying && errors.Is(err, errs.ErrOutOfMemory) {
		worthTrying = m.reclaim()
		memory, err = m.backend.Alloc(bytes)
	}
	return memory, err
}

// Close refuses new holders, and frees the memory once there are none. A second call does nothing.
func (a *Allocation) Close() {
	before := a.state.Or(closedBit)
	if before == 0 {
		a.free()
	}
}

func (a *Allocation) isClosed() bool { return a.state.Load()&closedBit != 0 }

// hold adds a holder, and reports false if the allocation is closed.
func (a *Allocation) hold() bool {
	for {
		state := a.state.Load()
		if state&closedBit != 0 {
			return false
		}
		if a.state.CompareAndSwap(state, state+oneHolder) {
			return true
		}
	}
}

// drop undoes a hold that returned true.
func (a *Allocation) drop() {
	after := a.state.Add(-oneHolder)
	if after == closedBit {
		a.free()
	}
}

// WhileHeld calls f and keeps the memory alive meanwhile. It returns false, and does not
// call f, if the allocation is closed.
func (a *Allocation) WhileHeld(f func()) bool {
	if !a.hold() {
		return false
	}
	defer a.drop()
	f()
	return true
}

func (a *Allocation) free() {
	if !a.ready.Load() {
		return
	}
	m := a.manager
	m.clients.UnlessClosed(func() {
		if a.giveBack != nil {
			a.giveBack()
		} else {
			m.backend.Free(a.memory)
		}
	})
	a.memory = plan.Memory{}
	m.collector.remove(a)
	m.addLive(-int64(a.bytes))
}

// isOpenTo reports whether the allocation is shared, or else belongs to a client.
func (a *Allocation) isOpenTo(user client.ID) bool {
	return a.owner == client.None || a.owner == user
}

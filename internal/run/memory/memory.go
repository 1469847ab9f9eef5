// Package memory allocates the arrays of a device, and keeps each alive for as long as work needs it.
//
// An [Allocation] is the storage of one buffer. It gets its memory when first needed. Work holds
// the allocations of its operands from when it is submitted until it ends, and the memory is freed
// once the allocation is closed and the last holder has dropped it:
//
//	Adopt ─▶ Hold ─▶ Allocate ─▶ Close ─▶ Drop  // Drop frees; a Hold after Close fails
//
// The user closes an array, or else Go's collector does; see collect.go. An allocation also knows
// which streams and flows have been given work on it, and which of its elements failed work has
// left unspecified; see users.go and spoiled.go.
//
// Any goroutine may call anything. Holding and dropping take no lock, and freeing happens on the
// goroutine that drops or closes last, which may be the one that runs Go's cleanups.
//
// The order of locks is: an allocation's own, held while it is allocated; the collector's
// running, held during a collection; then the mutex of any stream or flow, since a collection asks
// those to forget ended work. So no one may allocate while holding a stream's or a flow's mutex.
// An array's users, the collector's list and the count of bytes each have a mutex that comes
// after all those.
package memory

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// A Manager is the memory of one device.
type Manager struct {
	backend  backend.Device
	capacity int64 // the device's memory, in bytes
	clients  *client.Registry

	collector  collector
	anySpoiled atomic.Bool // some array has had a spoiled box

	mu   sync.Mutex
	live int64 // bytes in arrays and temporaries
	peak int64 // the most that live has been
}

// NewManager returns the manager for a back end of so many bytes.
func NewManager(b backend.Device, capacity int64, clients *client.Registry) *Manager {
	m := &Manager{backend: b, capacity: capacity, clients: clients}
	m.collector.allocations = map[*Allocation]bool{}
	return m
}

// Adopt gives a buffer storage on the device, to be allocated when first needed.
func (m *Manager) Adopt(b *plan.Buffer) { b.Storage = m.newCollectable(b) }

// Allocate gives an adopted buffer its memory at once, unless the device is closed.
func (m *Manager) Allocate(b *plan.Buffer) error {
	defer runtime.KeepAlive(b)
	return m.clients.Use(Of(b).Allocate)
}

// Lend gives a buffer memory that the device did not allocate, and does not count.
// Once the buffer is closed and no work holds it, giveBack is called unless the device is closed.
func (m *Manager) Lend(b *plan.Buffer, memory plan.Memory, giveBack func()) {
	a := m.newCollectable(b)
	a.bytes = 0
	a.memory = memory
	a.giveBack = giveBack
	a.ready.Store(true)
	b.Storage = a
}

// NewTemp returns an allocation for temporaries to share. Only its maker closes it.
func (m *Manager) NewTemp(bytes int) *Allocation { return &Allocation{manager: m, bytes: bytes} }

// A Coherence is what package flow knows of one of a flow's arrays. This package only carries it.
type Coherence interface{ IsCoherence() }

// ownedStorage is the storage of an array that belongs to a flow. Keeping its coherence here,
// and not in the flow, lets both be collected once the array is unreachable.
type ownedStorage struct {
	*Allocation
	coherence Coherence
}

// AdoptFor is Adopt for a buffer that only one flow may use.
func (m *Manager) AdoptFor(owner client.ID, b *plan.Buffer, c Coherence) {
	a := m.newCollectable(b)
	a.owner = owner
	b.Storage = &ownedStorage{a, c}
}

// CoherenceOf returns what was given to AdoptFor, or nil if the buffer is not that flow's.
func CoherenceOf(b *plan.Buffer, owner client.ID) Coherence {
	if owned, ok := b.Storage.(*ownedStorage); ok && owned.owner == owner {
		return owned.coherence
	}
	return nil
}

// addLive adds to the count of live bytes, and returns the new count.
func (m *Manager) addLive(bytes int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live += bytes
	m.peak = max(m.peak, m.live)
	return m.live
}

// Stats counts the bytes of arrays and temporaries.
func (m *Manager) Stats() (stats backend.MemoryStats, err error) {
	err = m.clients.Use(func() (err error) {
		stats.Reserved, err = m.backend.Reserved()
		return err
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	stats.Live = m.live
	stats.Peak = m.peak
	return stats, err
}

// Trim gives unused memory back to the system.
func (m *Manager) Trim() error { return m.clients.Use(m.backend.Trim) }

// Pin returns Go memory that transfers faster until unpin is called.
func (m *Manager) Pin(bytes int) (memory []byte, unpin func(), err error) {
	var unpinInBackend func()
	err = m.clients.Use(func() (err error) {
		memory, unpinInBackend, err = m.backend.Pin(bytes)
		return err
	})
	return memory, func() { m.clients.UnlessClosed(unpinInBackend) }, err
}

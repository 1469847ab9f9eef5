package memory

// This file releases the memory of arrays that the user has dropped without closing.
//
// Go's collector does not see device memory, so it may not run for a long time while
// that fills up. A device therefore asks for a collection whenever the memory of its
// arrays has doubled since the last one, much as Go does for its own heap.

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
	"weak"

	"github.com/braid-gpu/braid/internal/plan"
)

const (
	// leastToCollect is how much memory arrays can hold without any collection.
	leastToCollect = 128 << 20
	// restPerCollection bounds the share of time that collections take in a program whose
	// memory rises and falls: between two, this many times the cost of one must pass.
	restPerCollection = 100
	// cleanupTime is how long the cleanups of executables, and of other devices' arrays,
	// get to run after a collection that a failed allocation asked for.
	cleanupTime = 5 * time.Millisecond
)

// A collector knows the arrays of a device that have memory, without keeping them alive.
type collector struct {
	running sync.Mutex // held during a collection that growth has made due

	mu          sync.Mutex
	allocations map[*Allocation]bool
	bytes       int64     // the total of the allocations
	survived    int64     // the bytes that the latest collection left
	lowest      int64     // the fewest bytes since the latest collection
	restUntil   time.Time // before this, only growth to twice survived starts a collection
}

// newCollectable returns an allocation for a buffer, which is closed once the buffer is unreachable.
func (m *Manager) newCollectable(b *plan.Buffer) *Allocation {
	a := &Allocation{manager: m, bytes: b.Bytes, collectable: true, buffer: weak.Make(b)}
	runtime.AddCleanup(b, (*Allocation).Close, a)
	return a
}

func (c *collector) add(a *Allocation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.allocations[a] = true
	c.bytes += int64(a.bytes)
}

// remove does nothing for an allocation that is not listed.
func (c *collector) remove(a *Allocation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.allocations[a] {
		delete(c.allocations, a)
		c.bytes -= int64(a.bytes)
		c.lowest = min(c.lowest, c.bytes)
	}
}

// unreachable returns the allocations whose buffers have been collected.
func (c *collector) unreachable() []*Allocation {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []*Allocation
	for a := range c.allocations {
		if a.buffer.Value() == nil {
			list = append(list, a)
		}
	}
	return list
}

// CollectionIsDue reports whether there may be enough unreachable memory to repay a collection.
// If so, the next allocation starts one.
func (m *Manager) CollectionIsDue() bool {
	c := &m.collector
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes < max(leastToCollect, 2*c.lowest) {
		return false
	}
	if c.bytes < 2*c.survived && time.Now().Before(c.restUntil) {
		return false
	}
	return c.bytes >= scannedHeap()
}

// scannedHeap returns the bytes of Go memory that a collection must read.
func scannedHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// collectIfDue collects unless another goroutine has just done so.
func (m *Manager) collectIfDue() {
	if !m.CollectionIsDue() {
		return
	}
	m.collector.running.Lock()
	defer m.collector.running.Unlock()
	if m.CollectionIsDue() {
		m.collect()
	}
}

// collect runs Go's collector, and releases the arrays that it finds unreachable.
func (m *Manager) collect() {
	began := time.Now()
	for _, c := range m.clients.AllActive() {
		c.ForgetEnded()
	}
	runtime.GC()
	c := &m.collector
	for _, a := range c.unreachable() { // their cleanups would do this, but at no known time
		a.Close()
		c.remove(a)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.survived = c.bytes
	c.lowest = c.bytes
	c.restUntil = time.Now().Add(restPerCollection * time.Since(began))
}

// reclaim collects when an allocation has failed, and reports whether less memory is
// then in use. Other allocations can hide what it released.
func (m *Manager) reclaim() bool {
	before := m.addLive(0)
	m.collect()
	time.Sleep(cleanupTime)
	return m.addLive(0) < before
}

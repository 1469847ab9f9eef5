package engine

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
)

// A collector knows the arrays of a device that have memory, without keeping them alive.
type collector struct {
	running sync.Mutex // held during a collection

	mu        sync.Mutex
	buffers   map[*allocation]bool
	bytes     int64     // of those
	survived  int64     // the bytes that the latest collection left
	lowest    int64     // the fewest bytes since then
	restUntil time.Time // before which only growth beyond survived starts a collection
}

func (c *collector) add(a *allocation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buffers == nil {
		c.buffers = map[*allocation]bool{}
	}
	c.buffers[a] = true
	c.bytes += int64(a.bytes)
}

func (c *collector) remove(a *allocation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buffers[a] {
		delete(c.buffers, a)
		c.bytes -= int64(a.bytes)
		c.lowest = min(c.lowest, c.bytes)
	}
}

// isDue reports whether there may be enough unreachable memory to repay a collection.
func (c *collector) isDue() bool {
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

// unreachable returns the allocations whose buffers have been collected.
func (c *collector) unreachable() (list []*allocation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for a := range c.buffers {
		if a.buffer.Value() == nil {
			list = append(list, a)
		}
	}
	return list
}

// collectIfDue collects unless another goroutine has just done so.
func (d *Device) collectIfDue() {
	if !d.collector.isDue() {
		return
	}
	d.collector.running.Lock()
	defer d.collector.running.Unlock()
	if d.collector.isDue() {
		d.collect()
	}
}

// collect runs Go's collector, and releases the arrays that it finds unreachable.
func (d *Device) collect() {
	began := time.Now()
	for _, c := range d.activeClients() {
		c.forgetEnded()
	}
	runtime.GC()
	c := &d.collector
	for _, a := range c.unreachable() { // their cleanups would do this, but at no known time
		a.close()
		c.remove(a)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.survived, c.lowest = c.bytes, c.bytes
	c.restUntil = time.Now().Add(restPerCollection * time.Since(began))
}

// reclaim collects when an allocation has failed, and reports whether less memory is
// then in use. Other allocations can hide what it released.
func (d *Device) reclaim() bool {
	before := d.account(0)
	d.collect()
	time.Sleep(5 * time.Millisecond) // for the cleanups of executables and of other devices' arrays
	return d.account(0) < before
}

// watchBuffer closes an allocation once its buffer is unreachable.
func (a *allocation) watchBuffer(b *plan.Buffer) {
	a.collectable, a.buffer = true, weak.Make(b)
	runtime.AddCleanup(b, (*allocation).close, a)
}

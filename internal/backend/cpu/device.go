// Package cpu runs tasks on the host's cores. A kernel runs as its generated row loops, or
// else as the user's own Go function, which the debugger, coverage and the race detector see.
//
//	queue.go      cuts each task into chunks
//	pool.go       shares those among the cores, with posting.go, share.go and worker.go
//	chunk.go      the size of a launch's chunks
//	launch.go     runs a launch, and race.go does so under the race detector
//	rows.go       runs a chunk's row loops; build.go says when none may, and explain.go why
//	round.go      runs several tasks band by band, with roundpart.go
//	elements.go   copies, fills and transfers
//	fault.go      turns a panic into a fault, with subject.go and replay.go
//	room.go       checks that an allocation fits, with mappings.go and the files of each system
package cpu

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// Device is the host. Its memory is on the Go heap, unless the process has little address space.
type Device struct {
	info     backend.Info
	target   target.Target
	live     atomic.Int64 // the bytes that are allocated and not yet freed
	pool     *pool
	mappings mappings
	examined examined
}

// Open returns a new device.
func Open() (*Device, error) {
	memory, err := memoryLimit()
	if err != nil {
		return nil, fmt.Errorf("reading the size of memory: %w", err)
	}
	cores := runtime.GOMAXPROCS(0)
	d := &Device{
		info:   backend.Info{ID: "cpu", Name: runtime.GOARCH + " CPU", Memory: memory, Processors: cores},
		target: target.CPU(target.Properties{Cores: cores}, capabilities),
	}
	d.pool = newPool(cores, &d.target.Workers)
	if watchingTool() != "" {
		d.CallFunctions()
	}
	return d, nil
}

// Info implements [backend.Device].
func (d *Device) Info() backend.Info { return d.info }

// Target implements [backend.Device].
func (d *Device) Target() *target.Target { return &d.target }

// CallFunctions keeps a device that has not been used from running row loops.
func (d *Device) CallFunctions() { d.target.Rows.UsesLoops = false }

// capabilities is what the CPU can do. It runs any kernel, but as a Go function, and the engine steers for it.
// Under the race detector each launch must run by itself; see race.go.
var capabilities = target.Capabilities{WarpSize: simt.WarpSize, SharedBytes: ir.MaxSharedBytes, Float64: true, RunsBands: !simt.DetectsRaces}

// Alloc implements [backend.Device].
func (d *Device) Alloc(bytes int) (memory plan.Memory, err error) {
	if needsMapping(bytes) {
		memory, err = d.mappings.add(bytes)
	} else {
		err = WithRoom(bytes, func() { memory.Host = staggeredBytes(bytes) })
	}
	d.live.Add(int64(len(memory.Host)))
	return memory, err
}

// staggered counts the large arrays that have been made.
var staggered atomic.Uint32

// staggeredBytes starts each large array at another distance from the start of a page. Equal elements of
// two arrays would otherwise have equal low address bits, and a core would hold up a load of one after a store to the other.
func staggeredBytes(bytes int) []byte {
	const least, places, step = 1 << 20, 8, 4096 + 512
	if bytes < least {
		return plan.HostBytes(bytes)
	}
	offset := int(staggered.Add(1)%places) * step
	return plan.HostBytes(offset + bytes)[offset:]
}

// Free leaves memory of the Go heap to the garbage collector.
func (d *Device) Free(m plan.Memory) {
	d.live.Add(-int64(len(m.Host)))
	if m.Ticket != 0 {
		d.mappings.remove(m.Ticket)
	}
}

// Reserved implements [backend.Device]. The Go heap's spare memory is not counted.
func (d *Device) Reserved() (int64, error) { return d.live.Load(), nil }

// Trim implements [backend.Device].
func (d *Device) Trim() error {
	debug.FreeOSMemory()
	return nil
}

// Pin returns ordinary memory.
func (d *Device) Pin(bytes int) ([]byte, func(), error) { return plan.HostBytes(bytes), func() {}, nil }

// NewQueue implements [backend.Device].
func (d *Device) NewQueue(int) (backend.Queue, error) { return newQueue(d), nil }

// Close implements [backend.Device].
func (d *Device) Close() error {
	d.mappings.removeAll()
	return nil
}

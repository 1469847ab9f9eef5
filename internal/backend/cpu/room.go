package cpu

// This file decides whether the process has room for an allocation. It must be
// asked beforehand: when Go's heap cannot grow the process dies, and a container
// kills it only later, as the pages are touched.
//
// The limits hold for the whole process, so all devices share this state. What is
// in use is taken from the Go runtime, which counts every device's arrays, touched
// or not, along with their garbage and the rest of the program.

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/errs"
)

const (
	// checkEvery is how many bytes of small allocations share one check, which takes some system calls.
	checkEvery = 4 << 20

	// spareMemory is left for the rest of the program, or a sixteenth of the limit if that is less.
	spareMemory = 64 << 20

	// spareAddresses is left likewise. Go's heap grows by 64 MiB at a time, and aligns each step to that.
	spareAddresses = 192 << 20
)

var (
	unchecked atomic.Int64 // bytes that were asked for since a check last passed
	promised  atomic.Int64 // bytes that have passed a check, and are being allocated
	mapped    atomic.Int64 // bytes in the mappings of all devices
	checking  sync.Mutex   // held from a check until its bytes are promised
)

// A limit bounds the memory of this process, together with that of any others under it.
type limit struct {
	name  string
	bytes int64
	used  int64 // the bytes in use that the system cannot reclaim, or 0 if that is unknown
}

// limits returns the size of the host's memory, and the limits of the process's containers.
func limits() ([]limit, error) {
	physical, err := hostMemory()
	return append(containerLimits(), limit{name: "the host", bytes: physical}), err
}

// memoryLimit returns the most memory that the process could have.
func memoryLimit() (int64, error) {
	all, err := limits()
	least := all[0].bytes
	for _, l := range all {
		least = min(least, l.bytes)
	}
	return least, err
}

// WithRoom calls allocate if the process has room for so many bytes, and otherwise returns [errs.ErrOutOfMemory].
func WithRoom(bytes int, allocate func()) error {
	if bytes < checkEvery && unchecked.Add(int64(bytes)) < checkEvery {
		allocate()
		return nil
	}
	if err := promise(bytes); err != nil {
		return err
	}
	defer promised.Add(-int64(bytes))
	allocate()
	return nil
}

// promise adds bytes to those promised if there is room for them, if need be after collecting garbage.
func promise(bytes int) error {
	checking.Lock()
	defer checking.Unlock()
	all, err := limits()
	if err != nil {
		return fmt.Errorf("reading the size of memory: %w", err)
	}
	for _, l := range all {
		if int64(bytes) > l.bytes {
			return fmt.Errorf("%w: %s has %d bytes", errs.ErrOutOfMemory, l.name, l.bytes)
		}
	}
	if checkRoom(bytes, all) != nil {
		debug.FreeOSMemory()
		all, _ = limits() // which has just succeeded
		if err := checkRoom(bytes, all); err != nil {
			return err
		}
	}
	unchecked.Store(0)
	promised.Add(int64(bytes))
	return nil
}

// checkRoom returns an error unless so many more bytes fit under each limit, and in the address space.
func checkRoom(bytes int, limits []limit) error {
	own := heldByRuntime() + mapped.Load() + promised.Load()
	for _, l := range limits {
		used := max(own, l.used)
		spare := min(spareMemory, l.bytes/16)
		if int64(bytes) > l.bytes-used-spare {
			return fmt.Errorf("%w: %s has %d bytes, and %d are in use", errs.ErrOutOfMemory, l.name, l.bytes, used)
		}
	}
	if err := probeAddresses(int(promised.Load()) + bytes + spareAddresses); err != nil {
		return fmt.Errorf("%w: the system refuses the process so much more: %w", errs.ErrOutOfMemory, err)
	}
	return nil
}

// heldByRuntime returns the bytes that the Go runtime has from the system and has not given back.
func heldByRuntime() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

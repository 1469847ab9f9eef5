package kernel

// This file changes a number atomically on the CPU, by a loop around a compare-and-swap of its bits.
//
// Go has none for 8 and 16 bits, so those are changed within the aligned 32-bit word around them. That
// word lies in any allocation that the integer does. A swap stores the neighbours only if they
// are still as it read them, so it never undoes a store to one.
//
// The race detector would count that as an access to the neighbours. Under it, a lock takes the word's place.

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
)

// wordBytes is the size of the smallest integer that package atomic takes.
const wordBytes = 4

// update sets *p to what change makes of it, and returns the old value.
func update[T Number](p *T, change func(T) T) T {
	if unsafe.Sizeof(*p) < wordBytes {
		return updateNarrow(p, change)
	}
	for {
		if old := load(p); exchange(p, old, change(old)) {
			return old
		}
	}
}

// load reads a number of 32 or 64 bits.
func load[T Number](p *T) T {
	if unsafe.Sizeof(*p) == wordBytes {
		return recast[T](atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	}
	return recast[T](atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
}

// exchange sets a number of 32 or 64 bits to v if it has the bits of old, and reports whether it did.
func exchange[T Number](p *T, old, v T) bool {
	if unsafe.Sizeof(v) == wordBytes {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), recast[uint32](old), recast[uint32](v))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), recast[uint64](old), recast[uint64](v))
}

// recast reads a number's bits as another type of the same size.
func recast[To, From Number](v From) To { return *(*To)(unsafe.Pointer(&v)) }

// updateNarrow is update for an integer of 8 or 16 bits. It writes nothing if that stays the same.
func updateNarrow[T Number](p *T, change func(T) T) T {
	if simt.DetectsRaces {
		return updateUnderLock(p, change)
	}
	offset := int(uintptr(unsafe.Pointer(p)) % wordBytes)
	word := (*uint32)(unsafe.Add(unsafe.Pointer(p), -offset))
	for {
		seen := atomic.LoadUint32(word)
		changed := seen
		part := (*T)(unsafe.Add(unsafe.Pointer(&changed), offset))
		old := *part
		*part = change(old)
		if changed == seen || atomic.CompareAndSwapUint32(word, seen, changed) {
			return old
		}
	}
}

// narrowLocks guard narrow integers under the race detector. To the detector a lock orders
// the goroutines that take it, so there are many, and it still finds most races beside them.
var narrowLocks [251]sync.Mutex

func updateUnderLock[T Number](p *T, change func(T) T) T {
	lock := &narrowLocks[uintptr(unsafe.Pointer(p))%uintptr(len(narrowLocks))]
	lock.Lock()
	defer lock.Unlock()
	old := *p
	if changed := change(old); changed != old {
		*p = changed
	}
	return old
}

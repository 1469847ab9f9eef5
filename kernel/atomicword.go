package kernel

// This file has the two operations from which the CPU builds all atomics: a load, and a
// compare-and-swap of bits.
//
// Go has neither for 8 and 16 bits, so those act on the aligned 32-bit word around the integer. That
// word lies within any allocation that the integer does. A swap stores the neighbours only if they
// are still as it read them, so it never undoes a store to one.
//
// The race detector would count that as an access to the neighbours. Under it, a lock takes the word's place.

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
)

func load[T Number](p *T) T {
	switch unsafe.Sizeof(*p) {
	case 8:
		return recast[T](atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
	case 4:
		return recast[T](atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	}
	return loadNarrow(p)
}

// exchange sets *p to v if it has the bits of old, and reports whether it did.
func exchange[T Number](p *T, old, v T) bool {
	switch unsafe.Sizeof(v) {
	case 8:
		return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), recast[uint64](old), recast[uint64](v))
	case 4:
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), recast[uint32](old), recast[uint32](v))
	}
	return exchangeNarrow(p, old, v)
}

func loadNarrow[T Number](p *T) T {
	if simt.DetectsRaces {
		defer lock(p).Unlock()
		return *p
	}
	word, offset := wordAround(p)
	seen := atomic.LoadUint32(word)
	return *partOf[T](&seen, offset)
}

func exchangeNarrow[T Number](p *T, old, v T) bool {
	if simt.DetectsRaces {
		defer lock(p).Unlock()
		if *p != old {
			return false
		}
		*p = v
		return true
	}
	word, offset := wordAround(p)
	for {
		seen := atomic.LoadUint32(word)
		if *partOf[T](&seen, offset) != old {
			return false
		}
		changed := seen
		*partOf[T](&changed, offset) = v
		if atomic.CompareAndSwapUint32(word, seen, changed) {
			return true
		}
	}
}

// wordAround returns the aligned word that holds a narrow integer, and how many bytes into it that is.
func wordAround[T Number](p *T) (word *uint32, offset int) {
	offset = int(uintptr(unsafe.Pointer(p)) % unsafe.Sizeof(*word))
	return (*uint32)(unsafe.Add(unsafe.Pointer(p), -offset)), offset
}

// partOf is the inverse of wordAround.
func partOf[T Number](word *uint32, offset int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(word), offset))
}

// narrowLocks guard narrow integers under the race detector. To the detector a lock orders
// the goroutines that take it, so there are many, and it still finds most races beside them.
var narrowLocks [251]sync.Mutex

// lock takes the lock of a narrow integer, and returns it.
func lock[T Number](p *T) *sync.Mutex {
	mutex := &narrowLocks[uintptr(unsafe.Pointer(p))%uintptr(len(narrowLocks))]
	mutex.Lock()
	return mutex
}

// sameBits reports whether two numbers have the same bits.
func sameBits[T Number](x, y T) bool {
	switch unsafe.Sizeof(x) {
	case 8:
		return recast[uint64](x) == recast[uint64](y)
	case 4:
		return recast[uint32](x) == recast[uint32](y)
	}
	return x == y
}

// recast reads a number's bits as another type of the same size.
func recast[To, From Number](v From) To { return *(*To)(unsafe.Pointer(&v)) }

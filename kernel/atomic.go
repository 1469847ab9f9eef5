package kernel

// The atomic operations are indivisible across all the indices or threads of a launch. They order
// nothing else: use package sync/atomic, a barrier or another kernel for that.

import (
	"reflect"
	"unsafe"
)

// AtomicInteger is the set of integers whose atomic operations are each one instruction of a GPU.
type AtomicInteger interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// AtomicNumber is the set of numbers that one instruction of a GPU can add, swap or load atomically.
type AtomicNumber interface {
	AtomicInteger | ~float32 | ~float64
}

// AtomicAddend is the set of types that [AtomicAdd] takes: numbers, and the arrays that serve as small vectors and matrices.
type AtomicAddend interface {
	Number | ~complex64 | ~complex128 |
		~[2]float32 | ~[3]float32 | ~[4]float32 | ~[6]float32 | ~[8]float32 | ~[9]float32 | ~[12]float32 | ~[16]float32 |
		~[2]float64 | ~[3]float64 | ~[4]float64 | ~[6]float64 | ~[8]float64 | ~[9]float64 | ~[12]float64 | ~[16]float64 |
		~[2]int | ~[3]int | ~[4]int |
		~[2]int32 | ~[3]int32 | ~[4]int32 | ~[2]uint32 | ~[3]uint32 | ~[4]uint32 |
		~[2]int64 | ~[3]int64 | ~[4]int64 | ~[2]uint64 | ~[3]uint64 | ~[4]uint64
}

// AtomicLoad returns *p.
func AtomicLoad[T Number](p *T) T {
	if unsafe.Sizeof(*p) < wordBytes {
		return updateNarrow(p, func(old T) T { return old })
	}
	return load(p)
}

// AtomicAdd adds v to *p and returns the old value.
//
// It adds to an array one element at a time, and to a complex number one part at a time. No addition
// is lost, but the old value may have some of another's elements added and not the rest.
func AtomicAdd[T AtomicAddend](p *T, v T) T {
	var hasFloats bool
	switch any(p).(type) { // which is quicker than reflection
	case *float32, *float64:
		hasFloats = true
	case *int32, *uint32, *int, *int64, *uint64:
	default:
		hasFloats = isMadeOfFloats(reflect.TypeFor[T]())
	}

	// A T is aligned as its elements are, so that gives their size. Go's compiler knows it, and drops the other cases.
	size := unsafe.Alignof(v)
	for offset := uintptr(0); offset < unsafe.Sizeof(v); offset += size {
		sum := unsafe.Add(unsafe.Pointer(p), offset)
		element := unsafe.Add(unsafe.Pointer(&v), offset) // which the old value replaces
		switch {
		case size == 1:
			addNarrow((*uint8)(sum), (*uint8)(element))
		case size == 2:
			addNarrow((*uint16)(sum), (*uint16)(element))
		case size == 4 && hasFloats:
			addFloat32((*uint32)(sum), (*float32)(element))
		case size == 4:
			addUint32((*uint32)(sum), (*uint32)(element))
		case hasFloats:
			addFloat64((*uint64)(sum), (*float64)(element))
		default:
			addUint64((*uint64)(sum), (*uint64)(element))
		}
	}
	return v
}

// AtomicSwap sets *p to v and returns the old value.
func AtomicSwap[T Number](p *T, v T) T { return update(p, func(T) T { return v }) }

// AtomicMin does *p = min(*p, v) and returns the old value. As with Go's min, a NaN wins, and −0 is less than +0.
func AtomicMin[T Number](p *T, v T) T { return update(p, func(old T) T { return min(old, v) }) }

// AtomicMax does *p = max(*p, v) and returns the old value. As with Go's max, a NaN wins, and +0 is greater than −0.
func AtomicMax[T Number](p *T, v T) T { return update(p, func(old T) T { return max(old, v) }) }

// AtomicAnd does *p &= v and returns the old value.
func AtomicAnd[T Integer](p *T, v T) T { return update(p, func(old T) T { return old & v }) }

// AtomicOr does *p |= v and returns the old value.
func AtomicOr[T Integer](p *T, v T) T { return update(p, func(old T) T { return old | v }) }

// AtomicXor does *p ^= v and returns the old value.
func AtomicXor[T Integer](p *T, v T) T { return update(p, func(old T) T { return old ^ v }) }

// AtomicCompareAndSwap sets *p to v if it holds old, and reports whether it did.
//
// Floats are not compared with ==. A NaN matches any NaN, and −0 does not match +0.
// So the value that [AtomicLoad] returns always matches, unless *p has changed since.
func AtomicCompareAndSwap[T Number](p *T, old, v T) bool {
	if unsafe.Sizeof(v) >= wordBytes && !isNaN(old) {
		return exchange(p, old, v)
	}
	// What is left is narrow integers, and a NaN.
	matches := func(found T) bool { return found == old || isNaN(found) && isNaN(old) }
	return matches(update(p, func(found T) T {
		if matches(found) {
			return v
		}
		return found
	}))
}

package kernel

// The atomic operations are indivisible across all the indices or threads of a launch. They order
// nothing else: use package sync/atomic, a barrier or another kernel for that.

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// Integer is the set of types that every atomic operation takes.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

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
func AtomicLoad[T Number](p *T) T { return load(p) }

// AtomicAdd adds v to *p and returns the old value.
//
// It adds to an array one element at a time, and to a complex number one part at a time. No addition
// is lost, but the old value may have some of another's elements added and not the rest.
func AtomicAdd[T AtomicAddend](p *T, v T) T {
	t := reflect.TypeFor[T]()
	kind := t.Kind()
	if kind == reflect.Array {
		kind = t.Elem().Kind()
	}
	switch kind {
	case reflect.Float32, reflect.Complex64:
		return addEach(p, v, addBySwapping[float32])
	case reflect.Float64, reflect.Complex128:
		return addEach(p, v, addBySwapping[float64])
	case reflect.Int8, reflect.Uint8:
		return addEach(p, v, addBySwapping[uint8])
	case reflect.Int16, reflect.Uint16:
		return addEach(p, v, addBySwapping[uint16])
	case reflect.Int32, reflect.Uint32:
		return addEach(p, v, func(p *uint32, v uint32) uint32 { return atomic.AddUint32(p, v) - v })
	}
	return addEach(p, v, func(p *uint64, v uint64) uint64 { return atomic.AddUint64(p, v) - v })
}

// addEach takes a T for so many Es, and adds each of those in v to its place in *p. It returns their old values.
func addEach[T AtomicAddend, E Number](p *T, v T, add func(*E, E) E) T {
	count := unsafe.Sizeof(v) / unsafe.Sizeof(E(0))
	sums := unsafe.Slice((*E)(unsafe.Pointer(p)), count)
	elements := unsafe.Slice((*E)(unsafe.Pointer(&v)), count)
	for i, addend := range elements {
		elements[i] = add(&sums[i], addend)
	}
	return v
}

func addBySwapping[T Number](p *T, v T) T { return update(p, func(old T) T { return old + v }) }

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
	for {
		found := load(p)
		bothNaN := isNaN(found) && isNaN(old)
		if !sameBits(found, old) && !bothNaN {
			return false
		}
		if exchange(p, found, v) {
			return true
		}
	}
}

func isNaN[T Number](x T) bool { return x != x }

// update sets *p to what change makes of it, and returns the old value.
func update[T Number](p *T, change func(T) T) T {
	for {
		old := load(p)
		changed := change(old)
		if sameBits(changed, old) || exchange(p, old, changed) {
			return old
		}
	}
}

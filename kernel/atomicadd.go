package kernel

// This file adds atomically on the CPU. Each function adds *v to *sum, and leaves the old sum in *v.
// Most are not generic, since Go's compiler would then inline none of their steps.

import (
	"math"
	"reflect"
	"sync/atomic"
)

// isMadeOfFloats reports whether an [AtomicAddend] is a float, a complex number or an array of floats.
func isMadeOfFloats(t reflect.Type) bool {
	kind := t.Kind()
	if kind == reflect.Array {
		kind = t.Elem().Kind()
	}
	return kind == reflect.Float32 || kind == reflect.Float64 || kind == reflect.Complex64 || kind == reflect.Complex128
}

func addNarrow[T uint8 | uint16](sum, v *T) {
	*v = updateNarrow(sum, func(old T) T { return old + *v })
}

func addUint32(sum, v *uint32) { *v = atomic.AddUint32(sum, *v) - *v }

func addUint64(sum, v *uint64) { *v = atomic.AddUint64(sum, *v) - *v }

func addFloat32(sum *uint32, v *float32) {
	for {
		bits := atomic.LoadUint32(sum)
		old := math.Float32frombits(bits)
		if atomic.CompareAndSwapUint32(sum, bits, math.Float32bits(old+*v)) {
			*v = old
			return
		}
	}
}

func addFloat64(sum *uint64, v *float64) {
	for {
		bits := atomic.LoadUint64(sum)
		old := math.Float64frombits(bits)
		if atomic.CompareAndSwapUint64(sum, bits, math.Float64bits(old+*v)) {
			*v = old
			return
		}
	}
}

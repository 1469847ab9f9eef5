package algo

// This file maps numbers of any type to unsigned ones in the same order, which are called ranks.
// The kernels then need only the bits of a key, and have two instances, not one for each type.
//
//	float32    NaN    −Inf        −1          −0 and +0    1           +Inf
//	rank       0      0080_0000   4080_0000   8000_0000    bf80_0000   ff80_0000

import (
	"math"
	"reflect"

	"github.com/braid-gpu/braid/kernel"
)

// A word holds the bits of a key, its rank, or its payload.
type word interface {
	uint32 | uint64
}

// An order gives the bits of keys their ranks.
type order[K word] struct {
	sign     K // the sign bit of a float, or 0 for an integer
	greatest K // the greatest magnitude that is not NaN
	flip     K // the bits to invert last, which puts negative numbers before the others
}

// orderOf returns the ascending order of a type whose numbers are in the low bytes of a K.
func orderOf[K word, T kernel.Number]() order[K] {
	top := K(1) << (8*sizeOf[T]() - 1)
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Float32:
		return order[K]{sign: top, greatest: K(math.Float32bits(float32(math.Inf(1)))), flip: top}
	case reflect.Float64:
		return order[K]{sign: top, greatest: K(math.Float64bits(math.Inf(1))), flip: top}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return order[K]{greatest: ^K(0), flip: top}
	}
	return orderOfRanks[K]()
}

// orderOfRanks returns the order in which each key is its own rank.
func orderOfRanks[K word]() order[K] { return order[K]{greatest: ^K(0)} }

// reversed returns the order in which the greatest key has the least rank.
func (o order[K]) reversed() order[K] {
	o.flip = ^o.flip
	return o
}

// rank turns the sign and magnitude of a float to two's complement, which has only one zero.
// That leaves its most negative number free for NaN.
func (o order[K]) rank(key K) K {
	magnitude := key &^ o.sign
	signed := magnitude
	if key&o.sign != 0 {
		signed = -magnitude
	}
	if magnitude > o.greatest {
		signed = o.sign
	}
	return signed ^ o.flip
}

// sizeOf returns the bytes of a T.
func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

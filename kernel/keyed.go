package kernel

// This file holds the reductions by key.

import (
	"math"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/keyed"
)

// Sums keeps a [Sum] for each key. A kernel takes a pointer to it, and a launch
// overwrites the target array, whose element k gets the sum of the values of key k.
//
// Floats are added in float64, in an order that may differ from one run to the next.
type Sums[T Number] keyed.Totals

// NewSums returns empty sums for so many keys, for a unit test.
func NewSums[T Number](keys int) *Sums[T] { return (*Sums[T])(newTotals(keys, T(0))) }

// Len returns the number of keys.
func (s *Sums[T]) Len() int { return len(keyed.Totals(*s).Words()) }

// Add contributes v to the sum of a key. It panics if the key is out of range.
func (s *Sums[T]) Add(key int, v T) {
	total := &keyed.Totals(*s).Words()[key]
	if isFloat[T]() {
		AtomicAdd((*float64)(unsafe.Pointer(total)), float64(v))
	} else {
		AtomicAdd(total, uint64(v))
	}
}

// Value returns the sum of a key, for a unit test.
func (s *Sums[T]) Value(key int) T { return valueOfWord[T](keyed.Totals(*s).Words()[key]) }

// Mins keeps a [Min] for each key, as [Sums] keeps a Sum.
type Mins[T Number] keyed.Totals

// NewMins returns empty minimums for so many keys, for a unit test.
func NewMins[T Number](keys int) *Mins[T] {
	_, greatest := limits[T]()
	return (*Mins[T])(newTotals(keys, greatest))
}

// Len returns the number of keys.
func (m *Mins[T]) Len() int { return len(keyed.Totals(*m).Words()) }

// Add contributes v to the minimum of a key. It panics if the key is out of range.
func (m *Mins[T]) Add(key int, v T) {
	least := &keyed.Totals(*m).Words()[key]
	switch {
	case isFloat[T]():
		AtomicMin((*float64)(unsafe.Pointer(least)), float64(v))
	case isSigned[T]():
		AtomicMin((*int64)(unsafe.Pointer(least)), int64(v))
	default:
		AtomicMin(least, uint64(v))
	}
}

// Value returns the minimum of a key, for a unit test.
func (m *Mins[T]) Value(key int) T { return valueOfWord[T](keyed.Totals(*m).Words()[key]) }

// Maxes keeps a [Max] for each key, as [Sums] keeps a Sum.
type Maxes[T Number] keyed.Totals

// NewMaxes returns empty maximums for so many keys, for a unit test.
func NewMaxes[T Number](keys int) *Maxes[T] {
	least, _ := limits[T]()
	return (*Maxes[T])(newTotals(keys, least))
}

// Len returns the number of keys.
func (m *Maxes[T]) Len() int { return len(keyed.Totals(*m).Words()) }

// Add contributes v to the maximum of a key. It panics if the key is out of range.
func (m *Maxes[T]) Add(key int, v T) {
	greatest := &keyed.Totals(*m).Words()[key]
	switch {
	case isFloat[T]():
		AtomicMax((*float64)(unsafe.Pointer(greatest)), float64(v))
	case isSigned[T]():
		AtomicMax((*int64)(unsafe.Pointer(greatest)), int64(v))
	default:
		AtomicMax(greatest, uint64(v))
	}
}

// Value returns the maximum of a key, for a unit test.
func (m *Maxes[T]) Value(key int) T { return valueOfWord[T](keyed.Totals(*m).Words()[key]) }

// newTotals returns totals that all start with one value.
func newTotals[T Number](keys int, identity T) *keyed.Totals {
	word := uint64(identity)
	if isFloat[T]() {
		word = math.Float64bits(float64(identity))
	}
	return new(keyed.Over(slices.Repeat([]uint64{word}, keys)))
}

// valueOfWord returns the T that one of the words of [keyed.Totals] stands for.
func valueOfWord[T Number](word uint64) T {
	if isFloat[T]() {
		return T(math.Float64frombits(word))
	}
	return T(word)
}

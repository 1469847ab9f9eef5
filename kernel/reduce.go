package kernel

import (
	"math"
	"unsafe"
)

// Min keeps the least value given to Add, as the built-in min does: a NaN wins.
type Min[T Number] struct {
	least T
	seen  bool
}

// Add contributes v.
func (m *Min[T]) Add(v T) {
	if m.seen {
		v = min(m.least, v)
	}
	m.least, m.seen = v, true
}

// Value returns the minimum, which is T's greatest value (or +Inf) when empty.
func (m *Min[T]) Value() T {
	if m.seen {
		return m.least
	}
	_, greatest := limits[T]()
	return greatest
}

// Max keeps the greatest value given to Add, as the built-in max does: a NaN wins.
type Max[T Number] struct {
	greatest T
	seen     bool
}

// Add contributes v.
func (m *Max[T]) Add(v T) {
	if m.seen {
		v = max(m.greatest, v)
	}
	m.greatest, m.seen = v, true
}

// Value returns the maximum, which is T's least value (or −Inf) when empty.
func (m *Max[T]) Value() T {
	if m.seen {
		return m.greatest
	}
	least, _ := limits[T]()
	return least
}

// All notes whether every value given to Add is true.
type All struct{ failed bool }

// Add contributes v.
func (a *All) Add(v bool) {
	if !v {
		a.failed = true
	}
}

// Value returns the conjunction, which is true when empty.
func (a *All) Value() bool { return !a.failed }

// Any notes whether some value given to Add is true.
type Any struct{ found bool }

// Add contributes v.
func (a *Any) Add(v bool) {
	if v {
		a.found = true
	}
}

// Value returns the disjunction, which is false when empty.
func (a *Any) Value() bool { return a.found }

// A Combiner is a number, or a struct or array of numbers and bools, that defines a reduction.
type Combiner[T any] interface {
	// Identity returns the value that changes nothing when combined. It is called on the zero T.
	Identity() T
	// Combine must be associative and commutative, and unable to panic except by an index or a shift.
	Combine(T) T
}

// Reduce combines the values given to Add by their own methods.
type Reduce[T Combiner[T]] struct {
	total T
	seen  bool
}

// Add contributes v.
func (r *Reduce[T]) Add(v T) { r.total, r.seen = r.Value().Combine(v), true }

// Value returns the combination, which is T's identity when empty.
func (r *Reduce[T]) Value() T {
	if r.seen {
		return r.total
	}
	return r.total.Identity()
}

func limits[T Number]() (least, greatest T) {
	var zero T
	one := zero + 1
	switch {
	case isFloat[T]():
		return T(math.Inf(-1)), T(math.Inf(1))
	case !isSigned[T]():
		return 0, zero - one
	}
	least = T(int64(-1) << (8*unsafe.Sizeof(zero) - 1))
	return least, least - one
}

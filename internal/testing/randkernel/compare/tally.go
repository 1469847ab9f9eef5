package compare

// This file has the memory that all the indices of a launch change, with atomics.

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// LenTallies is the length of the slice of tallies.
const LenTallies = 61

// Counters has a number for each atomic operation whose result does not depend on order, and is named after it.
type Counters[T kernel.Number] struct{ Add, Min, Max, And, Or, Xor T }

// A Tally has counters for several types, each named after its type. The narrow ones share words.
type Tally struct {
	Int8    Counters[int8]
	Uint8   Counters[uint8]
	Int16   Counters[int16]
	Uint16  Counters[uint16]
	Int32   Counters[int32]
	Uint32  Counters[uint32]
	Int64   Counters[int64]
	Uint64  Counters[uint64]
	Float32 Counters[float32]
	Float64 Counters[float64]
	Vector  [3]float32

	lock    uint32
	Guarded uint64 // is for plain accesses, between Acquire and Release
}

// locked is the value of a lock that is held. Any other is free, as is nearly all the memory that package roundtrip makes up.
const locked = 0x10c4ed

// Acquire waits until the caller alone may use t.Guarded.
func (t *Tally) Acquire() {
	for atomic.SwapUint32(&t.lock, locked) == locked {
	}
}

// Release undoes Acquire.
func (t *Tally) Release() { atomic.StoreUint32(&t.lock, 0) }

// start sets the counters that would hardly change from zero.
func (c *Counters[T]) start() {
	c.And--
	c.Min = max(c.And, 100)
}

// newTallies makes the tallies for one launch.
func newTallies(t *testing.T, dev *braid.Device) output[Tally] {
	var first Tally
	for _, start := range []func(){
		first.Int8.start, first.Uint8.start, first.Int16.start, first.Uint16.start, first.Int32.start,
		first.Uint32.start, first.Int64.start, first.Uint64.start, first.Float32.start, first.Float64.start,
	} {
		start()
	}
	tallies := newOutput[Tally](t, dev, LenTallies)
	devicetest.OK(t, devicetest.Run(t, dev, braid.Upload(tallies.array, slices.Repeat([]Tally{first}, LenTallies))))
	return tallies
}

// spelled returns downloaded tallies as text, in which all NaNs are equal and −0 is not +0.
func spelled(tallies output[Tally]) output[string] {
	return output[string]{host: devicetest.Sequence(len(tallies.host), func(i int) string { return fmt.Sprintf("%+v", tallies.host[i]) })}
}

package kernel_test

import (
	"math"
	"sync"
	"testing"

	"github.com/braid-gpu/braid/kernel"
)

func checkAtomics[T kernel.Integer](t *testing.T) {
	t.Helper()
	const old = 12
	for name, c := range map[string]struct {
		apply   func(*T, T) T
		v, want T
	}{
		"Add": {kernel.AtomicAdd[T], ^T(0), 11}, "Swap": {kernel.AtomicSwap[T], 5, 5},
		"Min": {kernel.AtomicMin[T], ^T(0), min(old, ^T(0))}, "Max": {kernel.AtomicMax[T], ^T(0), max(old, ^T(0))},
		"And": {kernel.AtomicAnd[T], 6, 4}, "Or": {kernel.AtomicOr[T], 6, 14}, "Xor": {kernel.AtomicXor[T], 6, 10},
	} {
		x := [3]T{1, old, 1}
		if got := c.apply(&x[1], c.v); got != old || x != [3]T{1, c.want, 1} || kernel.AtomicLoad(&x[1]) != c.want {
			t.Errorf("Atomic%s[%T] of %d and %d returns %d and leaves %v, want %d in the middle", name, got, old, c.v, got, x, c.want)
		}
	}
	x := T(old)
	if kernel.AtomicCompareAndSwap(&x, 1, 2) || x != old || !kernel.AtomicCompareAndSwap(&x, old, 3) || x != 3 {
		t.Errorf("AtomicCompareAndSwap[%T] leaves %[1]d", x)
	}
}

func TestAtomicsReturnTheOldValue(t *testing.T) {
	checkAtomics[int8](t)
	checkAtomics[uint8](t)
	checkAtomics[int16](t)
	checkAtomics[uint16](t)
	checkAtomics[int](t)
	checkAtomics[int32](t)
	checkAtomics[uint32](t)
	checkAtomics[uint64](t)
}

func TestFloatAtomicsFinishOnNaN(t *testing.T) {
	x := float32(math.NaN())
	kernel.AtomicAdd(&x, 1)
	if old := kernel.AtomicSwap(&x, 2); !math.IsNaN(float64(old)) || x != 2 {
		t.Errorf("swapped %v for %v, want NaN for 2", old, x)
	}
}

func TestAtomicsLoseNoUpdate(t *testing.T) {
	var (
		count int32
		sum   float64
		wg    sync.WaitGroup
	)
	for range 8 {
		wg.Go(func() {
			for range 5000 {
				kernel.AtomicAdd(&count, 1)
				kernel.AtomicAdd(&sum, 0.5)
			}
		})
	}
	wg.Wait()
	if count != 40_000 || sum != 20_000 {
		t.Errorf("count = %d and sum = %v, want 40000 and 20000", count, sum)
	}
}

// Under -race, this also shows that neither the detector nor checkptr minds the neighbours.
func TestNarrowAtomicsLeaveTheirNeighboursToOthers(t *testing.T) {
	const rounds = 5000
	bytes := make([]uint8, 7) // the last lies in a word that is not all in the slice
	var wg sync.WaitGroup
	for i := range bytes {
		wg.Go(func() {
			for range rounds {
				if i%2 == 0 {
					kernel.AtomicAdd(&bytes[i], 1)
				} else {
					bytes[i]++
				}
			}
		})
	}
	wg.Wait()
	for i, b := range bytes {
		if b != rounds%256 {
			t.Errorf("byte %d is %d, want %d", i, b, rounds%256)
		}
	}
}

func TestAtomicAddKnowsWhatANamedTypeHolds(t *testing.T) {
	type (
		metres float32
		count  int32
		pair   [2]float32
		ids    [2]uint32
	)
	var (
		m = metres(1.5)
		c = count(-2)
		p = pair{1.5, 2}
		i = ids{1<<32 - 1, 2}
	)
	returnsOld := kernel.AtomicAdd(&m, 1) == 1.5 && kernel.AtomicAdd(&c, 1) == -2 &&
		kernel.AtomicAdd(&p, pair{1, 1}) == pair{1.5, 2} && kernel.AtomicAdd(&i, ids{1, 1}) == ids{1<<32 - 1, 2}
	if !returnsOld || m != 2.5 || c != -1 || p != (pair{2.5, 3}) || i != (ids{0, 3}) {
		t.Errorf("adding ones leaves %v, %v, %v and %v; that it returns the old values is %t", m, c, p, i, returnsOld)
	}
}

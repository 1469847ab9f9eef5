package language

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type counters[T kernel.AtomicInteger] struct{ sum, least, greatest, and, or, xor, retried T }

func (c *counters[T]) add(v T) {
	kernel.AtomicAdd(&c.sum, v)
	kernel.AtomicMin(&c.least, v)
	kernel.AtomicMax(&c.greatest, v)
	kernel.AtomicAnd(&c.and, v|0x0ff0)
	kernel.AtomicOr(&c.or, v&^0x0ff0)
	kernel.AtomicXor(&c.xor, v)
	for {
		if old := kernel.AtomicLoad(&c.retried); kernel.AtomicCompareAndSwap(&c.retried, old, old*(v|1)) {
			return
		}
	}
}

type allCounters struct {
	i32 counters[int32]
	u32 counters[uint32]
	i64 counters[int]
	u64 counters[uint64]
	f32 float32
	f64 float64
}

//braid:kernel
func contend(i kernel.Index, values []uint64, all []allCounters) {
	v, c := values[i], &all[i%len(all)]
	c.i32.add(int32(v))
	c.u32.add(uint32(v))
	c.i64.add(int(v))
	c.u64.add(v)
	kernel.AtomicAdd(&c.f32, float32(v%16)/4) // these sums are exact in any order
	kernel.AtomicAdd(&c.f64, float64(int32(v)))
}

func TestAtomicsLoseNoUpdate(t *testing.T) {
	start := slices.Repeat([]allCounters{{
		i32: counters[int32]{and: -1, retried: 1}, u32: counters[uint32]{least: 1 << 31, and: 1<<32 - 1, retried: 1},
		i64: counters[int]{and: -1, retried: 1}, u64: counters[uint64]{least: 1 << 63, and: 1<<64 - 1, retried: 1},
	}}, 7)
	values, want := draws(1500, (*rand.Rand).Uint64), slices.Clone(start)
	for i := range values {
		contend(i, values, want)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		all := Array(t, dev, start)
		OK(t, Run(t, dev, contendOp(braid.Span(0, len(values)), Array(t, dev, values), all)))
		Holds(t, dev, all, want...)
	})
}

//braid:kernel
func takeTurns(i kernel.Index, next *int32, baton *float64, tickets []int32, handed []float64) {
	tickets[i], handed[i] = kernel.AtomicAdd(next, 1), kernel.AtomicSwap(baton, float64(i+1))
}

func TestAtomicsReturnEachOldValueOnce(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const n = 20_000
		next, baton, tickets, handed := Zeros[int32](t, dev), Zeros[float64](t, dev), Zeros[int32](t, dev, n), Zeros[float64](t, dev, n)
		OK(t, Run(t, dev, takeTurnsOp(tickets.Range(), next, baton, tickets, handed)))
		Equal(t, slices.Sorted(slices.Values(Get(t, dev, tickets))), Sequence(n, func(i int) int32 { return int32(i) }))
		batons := append(Get(t, dev, handed), Get(t, dev, baton)...)
		Equal(t, slices.Sorted(slices.Values(batons)), Sequence(n+1, func(i int) float64 { return float64(i) }))
	})
}

//braid:kernel
func histogram(t kernel.Thread, data []byte, bins []uint64, partial *kernel.Shared[[256]uint32]) {
	for i := t.Global().X; i < len(data); i += t.GridSize().X * t.BlockSize().X {
		kernel.AtomicAdd(&partial.Data[data[i]], 1)
	}
	t.Barrier()
	for bin := t.Rank(); bin < len(bins); bin += t.BlockSize().X {
		kernel.AtomicAdd(&bins[bin], uint64(partial.Data[bin]))
	}
}

func TestAtomicsOnSharedMemory(t *testing.T) {
	want := make([]uint64, 256)
	data := draws(10_007, func(r *rand.Rand) byte {
		b := byte(r.Uint32() & r.Uint32())
		want[b]++
		return b
	})
	Each(t, func(t *testing.T, dev *braid.Device) {
		bins := Zeros[uint64](t, dev, 256)
		OK(t, Run(t, dev, histogramOp(braid.Blocks(5).Threads(96), Array(t, dev, data), bins)))
		Holds(t, dev, bins, want...)
	})
}

//braid:kernel
func localAtomics(i kernel.Index, in []int, out []counters[int]) {
	c := counters[int]{and: -1, retried: 3}
	for _, v := range in[:i] {
		c.add(v)
	}
	c.sum += kernel.AtomicSwap(&c.xor, 5) + count(kernel.AtomicCompareAndSwap(&c.or, 0, 1))
	out[i] = c
}

func TestAtomicsOnLocalVariables(t *testing.T) {
	agree(t, draws(9, func(r *rand.Rand) int { return int(r.Uint64()) }), localAtomics, localAtomicsOp)
}

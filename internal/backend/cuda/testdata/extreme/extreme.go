// Package extreme has kernels that nobody would write, and whose PTX the assembler must accept all the same.
package extreme

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/kernel"
)

// at hides a constant index from Go's compiler, which would refuse one that is out of range.
func at(i int) int { return i }

//braid:kernel
func pastValue(i kernel.Index, table [4]int32, out []int32) {
	if i == 0 {
		out[0] = table[at(4000)]
	}
	if i == 1 {
		out[1] = table[at(-4000)]
	}
	if i == 2 {
		out[2] = table[at(1<<40)]
	}
}

//braid:kernel
func pastFirstWord(table [4]int32, total *kernel.Sum[int32]) {
	total.Add(table[at(4000)] + table[at(-4000)])
}

//braid:kernel
func pastShared(t kernel.Thread, s *kernel.Shared[[4]int32], out []int32) {
	memory := &s.Data
	memory[at(8000)] = 1
	memory[at(-8000)] = 2
	memory[at(1<<40)] = 3
	t.Barrier()
	out[0] = memory[at(8001)] + memory[at(-1)] + kernel.AtomicAdd(&memory[at(-2)], 1)
}

//braid:kernel
func pastLocal(i kernel.Index, out []int32) {
	var local [100]int32
	local[i] = 1
	local[at(8000)] = 2
	local[at(-8000)] = 3
	out[i] = local[out[0]] + local[at(-1)] + local[at(1<<40)]
}

//braid:kernel
func pastArray(i kernel.Index, x []float64, m kernel.Mat[[2000]float64]) {
	x[i-32768] = x[i+32768] + x[at(math.MinInt64)] + x[at(math.MaxInt64)] + x[i+1<<31]
	m.Row(at(-1))[i-32768][at(-4000)] = m.Row(at(1 << 50))[i+32768][at(4000)]
}

//braid:kernel
func empty() {}

//braid:kernel
func emptyValues(i kernel.Index, none [0]int32, out []int32) {
	var local [0]int32
	out[i] = none[i] + local[i]
}

//braid:kernel
func spins(i kernel.Index, total *kernel.Sum[int]) {
	for {
	}
}

//braid:kernel
func spinsAtBarrier(t kernel.Thread, total *kernel.Sum[int]) {
	for {
		t.Barrier()
		total.Add(kernel.Shuffle(t, t.Lane(), 0))
	}
}

//braid:kernel
func panics(i kernel.Index, total *kernel.Sum[int]) { panic("always") }

//braid:kernel
func panicsOnce() { panic("always") }

//braid:kernel
func panicsInBlock(t kernel.Thread, any *kernel.Any) {
	t.Barrier()
	panic("always")
}

//braid:kernel
func dividesByZero(i kernel.Index, x []int8, y []uint64) {
	x[i] = x[i]/int8(at(0)) + x[i]%int8(at(0)) + x[i]<<at(-1)
	y[i] = y[i]/uint64(at(0)) + y[i]%uint64(at(0)) + y[i]>>at(1<<40)
}

type mixture struct {
	flag  bool
	small int8
	wide  uint64
	root  float64
}

func (mixture) Identity() mixture { return mixture{flag: true, small: -128, root: math.Inf(-1)} }

func (a mixture) Combine(b mixture) mixture {
	if a.flag != b.flag {
		a, b = b, a
	}
	for a.small < b.small {
		high, low := bits.Mul64(a.wide, b.wide)
		a.wide = high ^ low
		a.small++
	}
	a.root = math.Log(math.Exp(a.root) + math.Exp(b.root))
	return a
}

//braid:kernel
func combinesWithCalls(t kernel.Thread, x []mixture, r *kernel.Reduce[mixture]) {
	r.Add(x[t.Rank()])
	r.Add(mixture{small: -1})
}

func everyIntegerAtomic[T kernel.AtomicInteger](p *T, v T) T {
	sum := kernel.AtomicAdd(p, v) + kernel.AtomicAnd(p, v) + kernel.AtomicOr(p, v) + kernel.AtomicXor(p, v)
	sum += kernel.AtomicMin(p, v) + kernel.AtomicMax(p, v) + kernel.AtomicSwap(p, v) + kernel.AtomicLoad(p)
	if kernel.AtomicCompareAndSwap(p, v, v) {
		sum++
	}
	return sum
}

func everyFloatAtomic[T float32 | float64](p *T, v T) T {
	return kernel.AtomicAdd(p, v) + kernel.AtomicSwap(p, v) + kernel.AtomicLoad(p)
}

type numbers struct {
	i32 int32
	u32 uint32
	i64 int64
	u64 uint64
	f32 float32
	f64 float64
}

func everyAtomic(p *numbers, v numbers) numbers {
	return numbers{
		everyIntegerAtomic(&p.i32, v.i32), everyIntegerAtomic(&p.u32, v.u32),
		everyIntegerAtomic(&p.i64, v.i64), everyIntegerAtomic(&p.u64, v.u64),
		everyFloatAtomic(&p.f32, v.f32), everyFloatAtomic(&p.f64, v.f64),
	}
}

//braid:kernel
func atomics(t kernel.Thread, s *kernel.Shared[numbers], global *numbers, v numbers, out []numbers) {
	constants := numbers{math.MinInt32, math.MaxUint32, math.MinInt64, math.MaxUint64, -1.5, -2.5}
	first := 4 * t.Global().X
	out[first] = everyAtomic(global, v)
	out[first+1] = everyAtomic(global, constants)
	out[first+2] = everyAtomic(&s.Data, v)
	out[first+3] = everyAtomic(&s.Data, constants)
}

// voteOnBits has a predicate for each bit of a digit, and so for all seven that a thread has.
//
//braid:kernel
func voteOnBits(t kernel.Thread, peers []uint32, digits []uint8) {
	peers[t.Rank()] = lanesAlike(t, uint32(digits[t.Rank()]), 8)
}

// voteOnManyBits has a loop that is too long for Braid to unroll, but not for the assembler.
//
//braid:kernel
func voteOnManyBits(t kernel.Thread, peers, keys []uint32) {
	peers[t.Rank()] = lanesAlike(t, keys[t.Rank()], 33)
}

// lanesAlike returns the lanes whose x has the same low bits as the caller's.
func lanesAlike(t kernel.Thread, x uint32, lowBits int) uint32 {
	peers := ^uint32(0)
	for bit := range lowBits {
		isSet := x&(1<<bit) != 0
		alike := t.Ballot(isSet)
		if !isSet {
			alike = ^alike
		}
		peers &= alike
	}
	return peers
}

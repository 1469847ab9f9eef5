package schedule_test

// This file has the kernels of the scenarios.

//go:generate go tool braid gen

import (
	"math"

	"github.com/braid-gpu/braid/kernel"
)

// Kernels over indices. Each adds to what it writes, so that an index that runs twice shows.

//braid:kernel
func blend[T uint8 | float32 | int](i kernel.Index, y, x []T) { y[i] += 2*x[i] + x[i+1] }

//braid:kernel
func swapParts(i, j kernel.Index, m kernel.Mat[[2]int32]) {
	element := m.At(i, j)
	m.Set(i, j, [2]int32{element[1], element[0]})
}

//braid:kernel
func relax(i, j kernel.Index, next, a kernel.Mat[int32]) {
	next.Set(i, j, next.At(i, j)+a.At(i-1, j)+3*a.At(i+1, j)+5*a.At(i, j-1)+7*a.At(i, j+1))
}

//braid:kernel
func number(i, j, k kernel.Index, v kernel.Vol[int32]) {
	v.Set(i, j, k, v.At(i, j, k)+int32(10000*i+100*j+k))
}

type weights struct {
	of   [5]int16
	bias int
}

//braid:kernel
func weigh(i kernel.Index, x []int, w weights) {
	var seen [40]int
	for n := range i % 7 {
		seen[n*11%40] += int(w.of[(i+n)%5])
	}
	x[i] += seen[11*(i%4)] + w.bias
}

//braid:kernel
func tally(i kernel.Index, counts []int32, tiny *float32, x []int) {
	kernel.AtomicAdd(&counts[x[i]&3], 1)
	kernel.AtomicAdd(tiny, math.SmallestNonzeroFloat32)
}

//braid:kernel
func quarter(i kernel.Index, results [][12]int, x []int) {
	n := x[i]
	results[i] = [12]int{
		n / 4, n % 4, n / (1 << 62), n % (1 << 40),
		int(int8(n) / 64), int(int8(n) % 64), int(int32(n) / 2), int(int8(n) / -128),
		int(uint8(n) / 128), int(uint16(n) % 8), int(uint64(n) / 16), int(uint64(n) / (1 << 63)),
	}
}

// Reductions.

//braid:kernel
func group(i kernel.Index, x []int, sums *kernel.Sums[float32], tops *kernel.Maxes[int], total *kernel.Sum[int]) {
	if x[i]%3 != 0 {
		sums.Add(x[i]/80, 0.5)
		tops.Add(x[i]%5, x[i])
	}
	total.Add(x[i])
}

//braid:kernel
func sum(i kernel.Index, x []int, total *kernel.Sum[int]) { total.Add(x[i]) }

type peak struct {
	value float32
	at    int
}

func (peak) Identity() peak { return peak{-math.MaxFloat32, math.MaxInt} }

func (p peak) Combine(q peak) peak {
	if q.value > p.value || q.value == p.value && q.at < p.at {
		return q
	}
	return p
}

//braid:kernel
func survey(i kernel.Index, x []int, halves *kernel.Sum[float32], least *kernel.Min[int8], best *kernel.Reduce[peak]) {
	halves.Add(float32(x[i]%100) / 2)
	least.Add(int8(x[i]))
	best.Add(peak{float32(x[i] % 89), i})
}

// vote finds one index that differs from all others, but only if that is in range.
//
//braid:kernel
func vote(i kernel.Index, odd *int, found *kernel.Any, missed *kernel.All) {
	found.Add(i == *odd)
	missed.Add(i != *odd+1)
}

// Kernels that take a thread.

//braid:kernel
func sumByThreads(t kernel.Thread, x []int, total *kernel.Sum[int], found *kernel.Any) {
	at := t.Global()
	v := x[at.X+7*at.Y+31*at.Z]
	total.Add(v)
	found.Add(t.Rank() == 44)
}

// drawTickets uses shared memory, but no barrier.
//
//braid:kernel
func drawTickets(t kernel.Thread, drawn []int32, next *kernel.Shared[[4]int32]) {
	ticket := kernel.AtomicAdd(&next.Data[t.Block().X%4], 1)
	drawn[t.Block().X*t.BlockSize().X+int(ticket)]++
}

// reverseBlock has some threads return before the barrier. Their elements of shared memory stay zero.
//
//braid:kernel
func reverseBlock(t kernel.Thread, x []int, tile *kernel.Shared[[70]int]) {
	if t.Rank()%5 == 0 {
		return
	}
	tile.Data[t.Rank()] = x[t.Global().X]
	t.Barrier()
	x[t.Global().X] = tile.Data[t.BlockSize().X-1-t.Rank()]
}

// sumReversed is reverseBlock with a reduction, for which the threads that have returned are still needed.
//
//braid:kernel
func sumReversed(t kernel.Thread, x []int, total *kernel.Sum[int], tile *kernel.Shared[[70]int]) {
	total.Add(1)
	if t.Rank()%5 == 0 {
		return
	}
	tile.Data[t.Rank()] = x[t.Global().X]
	t.Barrier()
	total.Add(t.Rank() * tile.Data[t.BlockSize().X-1-t.Rank()])
}

// diverge has the lanes of a warp shuffle, vote, wait and return all at once.
//
//braid:kernel
func diverge(t kernel.Thread, x []int) {
	v := x[t.Global().X]
	switch t.Lane() % 5 {
	case 0:
		return
	case 1:
		v = kernel.ShuffleDown(t, v, 5)
	case 2:
		v = int(kernel.ShuffleUp(t, int16(v), 5))
	case 3:
		v = int(t.Ballot(v%3 == 0))
	}
	t.Barrier()
	x[t.Global().X] = v + kernel.ShuffleXor(t, v, 1)
}

// sumInSteps keeps its lanes in step, though some return and only the first warp ends the sum.
//
//braid:kernel
func sumInSteps(t kernel.Thread, sums, x []int, warps *kernel.Shared[[kernel.WarpSize]int]) {
	if t.Global().X >= len(x) {
		return
	}
	v := x[t.Global().X]
	for t.Any(v > 100) {
		v = (v + kernel.ShuffleDown(t, v, 3)) / 3
	}
	if t.Lane() == 0 {
		warps.Data[t.Rank()/kernel.WarpSize] = v
	}
	t.Barrier()
	if t.Rank() < kernel.WarpSize {
		v = warps.Data[t.Lane()]
		v += kernel.ShuffleXor(t, v, 1)
		if t.Lane() == 0 {
			sums[t.Block().X] = v
		}
	}
}

//braid:kernel
func swapLanes(t kernel.Thread, x []int32) {
	x[t.Global().X] = kernel.ShuffleXor(t, x[t.Global().X], 4)
}

// Kernels that may fault.

// panicAmongShuffles has one thread panic at the first, second or third of its steps.
//
//braid:kernel
func panicAmongShuffles(t kernel.Thread, x []int, culprit, step int) {
	panicAt := func(here int) {
		if t.Global().X == culprit && step == here {
			panic("culprit")
		}
	}
	panicAt(0)
	v := kernel.ShuffleXor(t, t.Rank(), 1)
	panicAt(1)
	t.Barrier()
	v = kernel.Shuffle(t, v, culprit&31) + int(t.Ballot(true))
	panicAt(2)
	x[t.Global().X] = v
}

//braid:kernel
func gather(i kernel.Index, y, x, from []int) { y[i] = x[from[i]] }

//braid:kernel
func divide(i, j kernel.Index, m kernel.Mat[int32], row, col int) {
	m.Set(i, j, m.At(i, j)/int32((i-row)|(j-col)))
}

//braid:kernel
func panicAtBarrier(t kernel.Thread, culprit int, total *kernel.Sum[int]) {
	if t.Global().X == culprit {
		panic("culprit")
	}
	t.Barrier()
	total.Add(1)
}

//braid:kernel
func fail(code int) {
	if code != 0 {
		panic("earlier")
	}
}

//braid:kernel
func chatter(i kernel.Index, x []int) { println(i, int8(-x[i]), float32(x[i])/2, x[i] == 1) }

// Stages of folded launches and persistent loops.

//braid:kernel
func count(n *int) { *n++ }

//braid:kernel
func alternate(n *int, isOdd *bool) {
	*n++
	*isOdd = *n%2 != 0
}

//braid:kernel
func addEnds(x []int, result *int) { *result += x[0] + x[len(x)/2] + x[len(x)-1] }

//braid:kernel
func double(result, total *int) { *result += 2 * *total }

// mirror makes each index need what another block has written.
//
//braid:kernel
func mirror(i kernel.Index, dst, src []int, offset *int) { dst[i] += src[len(src)-1-i] + *offset }

//braid:kernel
func copyGrid(i, j kernel.Index, a, next kernel.Mat[int32]) { a.Set(i, j, next.At(i, j)) }

//braid:kernel
func spread(i, j kernel.Index, next, a kernel.Mat[int32]) {
	next.Set(i, j, a.At(i-1, j)+3*a.At(i+1, j)+5*a.At(i, j-1)+7*a.At(i, j+1))
}

//braid:kernel
func noteVotes(votes *int, found, missed, again *bool, odd *int) {
	*votes *= 4
	if *found {
		*votes++
	}
	if *missed {
		*votes += 2
	}
	*odd += 33
	*again = *odd < 300
}

// note writes an array from a stage that every block runs. It faults when the history is full.
//
//braid:kernel
func note(history []int, pass, total *int) {
	history[*pass] = *total
	*pass++
}

// halve sums numbers that are so coarse that the order does not matter.
//
//braid:kernel
func halve(i kernel.Index, x []float32, before *float32, total *kernel.Sum[float32]) {
	x[i] = float32(int(x[i]+*before/4)%1000) / 2
	total.Add(x[i])
}

// takePeak changes an array from a stage that only one block runs.
//
//braid:kernel
func takePeak(x []int, best *peak) { x[best.at]++ }

// creep goes out of range in its last index, once enough passes have been counted.
//
//braid:kernel
func creep(i kernel.Index, x []int, pass *int) { x[i+*pass]++ }

// counts is so large that a block's warps cannot all save it at once.
type counts [130]int8

func (counts) Identity() counts { return counts{} }

func (c counts) Combine(d counts) counts {
	for i := range c {
		c[i] += d[i]
	}
	return c
}

//braid:kernel
func countRanks(t kernel.Thread, total *kernel.Reduce[counts]) {
	var one counts
	one[t.Rank()] = 1
	total.Add(one)
}

//braid:kernel
func sumGrid(i, j kernel.Index, a kernel.Mat[int32], total *kernel.Sum[int]) {
	total.Add(int(a.At(i, j)))
}

// burn brings every cell down to zero.
//
//braid:kernel
func burn(i, j kernel.Index, next, a kernel.Mat[int32], isBurning *kernel.Any) {
	left := min(a.At(i, j), a.At(i-1, j)+a.At(i, j+1)) / 2
	next.Set(i, j, left)
	isBurning.Add(left > 0)
}

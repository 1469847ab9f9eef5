package limits

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A pair of volumes counts as two parameters.
type pair struct{ a, b kernel.Vol[int] }

func (p pair) sum(i, j, k int) int { return p.a.At(i, j, k) + p.b.At(i, j, k) }

// widest has the most parameters, of the kind that takes the most room, and the most bytes by value.
//
//braid:kernel
func widest(i, j, k kernel.Index, out kernel.Vol[int], table [128]int,
	p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, p19, p20, p21, p22, p23, p24, p25, p26, p27, p28 pair,
) {
	total := table[127-(i+j+k)]
	total += p0.sum(i, j, k) + p1.sum(i, j, k) + p2.sum(i, j, k) + p3.sum(i, j, k) + p4.sum(i, j, k)
	total += p5.sum(i, j, k) + p6.sum(i, j, k) + p7.sum(i, j, k) + p8.sum(i, j, k) + p9.sum(i, j, k)
	total += p10.sum(i, j, k) + p11.sum(i, j, k) + p12.sum(i, j, k) + p13.sum(i, j, k) + p14.sum(i, j, k)
	total += p15.sum(i, j, k) + p16.sum(i, j, k) + p17.sum(i, j, k) + p18.sum(i, j, k) + p19.sum(i, j, k)
	total += p20.sum(i, j, k) + p21.sum(i, j, k) + p22.sum(i, j, k) + p23.sum(i, j, k) + p24.sum(i, j, k)
	total += p25.sum(i, j, k) + p26.sum(i, j, k) + p27.sum(i, j, k) + p28.sum(i, j, k)
	out.Set(i, j, k, total)
}

func TestMostParametersAndArgumentBytes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		in, out := Array(t, dev, []int{1, 2, 3, 4, 5, 6, 7, 8}, 2, 2, 2), Zeros[int](t, dev, 2, 2, 2)
		p, table := pairArrays{in, in}, [128]int{124: 4000, 3000, 2000, 1000}
		op := widestOp(out.Range(), out, table, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p)
		want := []int{1058, 2116, 2174, 3232, 2290, 3348, 3406, 4464}
		OK(t, Run(t, dev, op))
		Holds(t, dev, out, want...)

		e, err := graphOf(dev, braid.Repeat(10, braid.Fill(out, 0), op, op)).Instantiate() // which tempts the optimiser
		OK(t, err)
		s := dev.NewStream()
		e.Launch(s)
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, out, want...)
	})
}

type tally [16]int

func (tally) Identity() tally { return tally{} }

func (a tally) Combine(b tally) tally {
	return tally{
		a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5], a[6] + b[6], a[7] + b[7],
		a[8] + b[8], a[9] + b[9], a[10] + b[10], a[11] + b[11], a[12] + b[12], a[13] + b[13], a[14] + b[14], a[15] + b[15],
	}
}

// fullest has the most shared memory, beside the most numbers in reductions.
//
//braid:kernel
func fullest(t kernel.Thread, s *kernel.Shared[[44 << 7]int], total *kernel.Reduce[tally]) {
	last := len(s.Data) - 1
	s.Data[last-t.Rank()] = t.Rank()
	t.Barrier()
	total.Add(tally{0: 1, 15: s.Data[last-1023+t.Rank()]})
}

func TestMostSharedMemoryThreadsAndReducedNumbers(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		total := Zeros[tally](t, dev)
		OK(t, Run(t, dev, fullestOp(braid.Blocks(3).Threads(16, 1, 64), total)))
		Holds(t, dev, total, tally{0: 3 * 1024, 15: 3 * 1023 * 512})
	})
}

//braid:kernel
func hoard(x []int) {
	var local [2048]int
	local[x[0]] = 7
	x[0], x[1] = local[x[1]], local[x[2]]
}

func TestMostLocalMemory(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{2047, 2047, 5})
		OK(t, Run(t, dev, hoardOp(x)))
		Holds(t, dev, x, 7, 0, 5)
	})
}

// Each of these makes as many calls as its name says, counting its own.

func calls1(v int) int { return v + 1 }
func calls11(v int) int {
	return calls1(calls1(calls1(calls1(calls1(calls1(calls1(calls1(calls1(calls1(v))))))))))
}
func calls111(v int) int {
	return calls11(calls11(calls11(calls11(calls11(calls11(calls11(calls11(calls11(calls11(v))))))))))
}
func calls1111(v int) int {
	return calls111(calls111(calls111(calls111(calls111(calls111(calls111(calls111(calls111(calls111(v))))))))))
}
func calls10000(v int) int {
	return calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(v)))))))))
}

// longest has the most calls. They fold to a constant, so it is quick to assemble.
//
//braid:kernel
func longest(x *int) { *x = calls10000(0) }

func TestMostCalls(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev)
		OK(t, Run(t, dev, longestOp(x)))
		Holds(t, dev, x, 9000)
	})
}

//braid:kernel
func countBlocks(_ kernel.Thread, blocks *kernel.Sum[int]) { blocks.Add(1) }

func TestMostBlocks(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		blocks := Zeros[int](t, dev)
		for _, grid := range []braid.Grid{braid.Blocks(1, math.MaxUint16), braid.Blocks(1, 1, math.MaxUint16)} {
			OK(t, Run(t, dev, braid.Fill(blocks, 0), countBlocksOp(grid, blocks)))
			Holds(t, dev, blocks, math.MaxUint16)
		}
		OK(t, graphOf(dev, countBlocksOp(braid.Blocks(math.MaxInt32), blocks)).Check()) // running it takes seconds
		for text, grid := range map[string]braid.Grid{
			"2147483647 blocks along X": braid.Blocks(math.MaxInt32 + 1),
			"65535 blocks along Y":      braid.Blocks(1, math.MaxUint16+1),
			"65535 blocks along Z":      braid.Blocks(1, 1, math.MaxUint16+1),
			"1 to 1024 threads":         braid.Blocks(1).Threads(1025),
			"at most 64 along Z":        braid.Blocks(1).Threads(1, 1, 65),
		} {
			Fails(t, Run(t, dev, countBlocksOp(grid, blocks)), braid.ErrInvalid, text)
		}
	})
}

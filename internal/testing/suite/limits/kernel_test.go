package limits

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type (
	four    struct{ a, b, c, d []int }
	sixteen struct{ a, b, c, d four }
	quarter struct{ a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p sixteen } // of the parameters that a kernel can have
	most    struct {
		a, b, c                                     quarter
		d, e, f, g, h, i, j, k, l, m, n, o, p, q, r sixteen
		s, t, u                                     four
	}
)

// widest has the most parameters, and the most bytes by value.
//
//braid:kernel
func widest(i kernel.Index, out []int, arrays most, scale, shift int, table [8192]int) {
	out[i] = (arrays.a.a.a.a[i]+arrays.u.d[i])*scale + shift + table[8191-i]
}

func TestMostParametersAndArgumentBytes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		in, out := Array(t, dev, []int{1, 2}), Zeros[int](t, dev, 2)
		f := fourArrays{in, in, in, in}
		s := sixteenArrays{f, f, f, f}
		q := quarterArrays{s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s}
		arrays := mostArrays{q, q, q, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, f, f, f}
		op := widestOp(out.Range(), out, arrays, 10, 3, [8192]int{8190: 2000, 1000})
		OK(t, Run(t, dev, op))
		Holds(t, dev, out, 1023, 2043)

		e, err := graphOf(dev, braid.Repeat(10, braid.Fill(out, 0), op, op)).Instantiate() // which tempts the optimiser
		OK(t, err)
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, out, 1023, 2043)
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

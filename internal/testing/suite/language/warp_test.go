package language

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type shuffled struct {
	down      int8
	up        float32
	xor       float64
	broadcast uint64
	outside   [2]uint16
}

//braid:kernel
func shuffles(t kernel.Thread, out []shuffled) {
	me := t.Rank()
	out[me] = shuffled{
		kernel.ShuffleDown(t, int8(-me), 3), kernel.ShuffleUp(t, float32(me)/2, 1), kernel.ShuffleXor(t, float64(me)/3, 21),
		kernel.Shuffle(t, uint64(me)<<40|1, 5), [2]uint16{kernel.Shuffle(t, uint16(me), -1), kernel.Shuffle(t, uint16(me), 1<<32)},
	}
}

func TestShuffles(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, size := range [][3]int{{1, 1, 1}, {64, 1, 1}, {5, 3, 5}} {
			n := size[0] * size[1] * size[2]
			out := Zeros[shuffled](t, dev, n)
			OK(t, Run(t, dev, shufflesOp(braid.Blocks(1).Threads(size[:]...), out)))
			Holds(t, dev, out, Sequence(n, func(me int) shuffled {
				lane := me % 32
				from := func(other int) int {
					if other < 0 || other >= 32 || me-lane+other >= n {
						return me
					}
					return me - lane + other
				}
				return shuffled{int8(-from(lane + 3)), float32(from(lane-1)) / 2, float64(from(lane^21)) / 3, uint64(from(5))<<40 | 1, [2]uint16{uint16(me), uint16(me)}}
			})...)
		}
	})
}

type votes struct {
	thirds    uint32
	some, all bool
}

//braid:kernel
func vote(t kernel.Thread, out []votes) {
	me := t.Rank()
	out[me] = votes{t.Ballot(me%3 == 0), t.Any(me == 40), t.All(me >= 33)}
}

func TestVotes(t *testing.T) {
	warps := []votes{{0x49249249, false, false}, {0x92492492, true, false}, {0x24, false, true}}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[votes](t, dev, 70)
		OK(t, Run(t, dev, voteOp(braid.Blocks(1).Threads(70), out)))
		Holds(t, dev, out, Sequence(70, func(me int) votes { return warps[me/32] })...)
	})
}

// diverge has lanes that return, that vote, that shuffle and that go straight to the barrier.
//
//braid:kernel
func diverge(t kernel.Thread, out [][3]uint32) {
	me := t.Rank()
	switch me % 4 {
	case 0:
		return
	case 1:
		out[me][0] = t.Ballot(true)
	case 2:
		out[me][0] = kernel.ShuffleXor(t, uint32(me), 4)
		out[me][1] = kernel.ShuffleXor(t, uint32(me), 1)
	}
	t.Barrier()
	out[me][2] = t.Ballot(true)
}

func TestOnlyLanesThatArriveTakePart(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[[3]uint32](t, dev, 64)
		OK(t, Run(t, dev, divergeOp(braid.Blocks(1).Threads(64), out)))
		Holds(t, dev, out, Sequence(64, func(me int) [3]uint32 {
			return [][3]uint32{{}, {0x22222222, 0, 0xeeeeeeee}, {uint32(me ^ 4), uint32(me), 0xeeeeeeee}, {0, 0, 0xeeeeeeee}}[me%4]
		})...)
	})
}

func warpSum(t kernel.Thread, v int) int {
	for step := kernel.WarpSize / 2; step > 0; step /= 2 {
		v += kernel.ShuffleXor(t, v, step)
	}
	return v
}

//braid:kernel
func blockSums(t kernel.Thread, sums []int, total *kernel.Sum[int], warps *kernel.Shared[[32]int]) {
	if sum := warpSum(t, t.Global().X); t.Lane() == 0 {
		warps.Data[t.Rank()/kernel.WarpSize] = sum
	}
	t.Barrier()
	if t.Rank() >= kernel.WarpSize {
		return
	}
	if sum := warpSum(t, warps.Data[t.Lane()]); t.Lane() == 0 {
		sums[t.Block().X] = sum
		total.Add(sum)
	}
}

func TestShufflesBarriersAndAReductionTogether(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const blocks, n = 9, 160
		sums, total := Zeros[int](t, dev, blocks), Zeros[int](t, dev)
		OK(t, Run(t, dev, blockSumsOp(braid.Blocks(blocks).Threads(n), sums, total)))
		Holds(t, dev, sums, Sequence(blocks, func(b int) int { return b*n*n + n*(n-1)/2 })...)
		Holds(t, dev, total, blocks*n*(blocks*n-1)/2)
	})
}

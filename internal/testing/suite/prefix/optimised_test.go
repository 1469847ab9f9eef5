package prefix

// This file tests what the optimiser makes of launches over a prefix.

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func TestKernelsFuseWhileTheCountStays(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, y, temp := Zeros[int32](t, dev, 6), Zeros[int32](t, dev, 6), braid.Temp[int32](6)
		n, m := one(t, dev, 2).Named("n"), one(t, dev, 5).Named("m")
		first := func() braid.Range { return braid.Prefix(x.Range(), n) }

		// The reduction changes the count, but only once all three have run.
		fused := braid.Seq(setOp(first(), temp, 2), assignOp(first(), x, temp), totalOp(first(), x, n), bumpOp(first(), x))
		explains(t, dev, fused, "fused: set+assign+total", "over [Prefix(0:6)] counted by n", "total may change n, which counts the Prefix of bump")
		OK(t, runGraph(t, dev, fused))
		Holds(t, dev, x, 3, 3, 1, 1, 0, 0)

		apart := braid.Seq(
			bumpOp(y.Range(), y),
			bumpOp(first(), y),
			bumpOp(braid.Prefix(y.Range(), m), y),
		)
		explains(t, dev, apart, "is over [Prefix(0:6)] counted by n, and", "is over [Prefix(0:6)] counted by m, and")
		OK(t, runGraph(t, dev, apart))
		Holds(t, dev, y, 3, 3, 3, 3, 2, 1)

		sizes := Zeros[int](t, dev, 2).Named("sizes")
		level := func(i int) braid.Op { return bumpOp(braid.Prefix(y.Range(), sizes.Sub(i)), y) }
		explains(t, dev, braid.Seq(level(0), level(1)), "counted by sizes[0:1]", "counted by sizes[1:2]")
	})
}

func TestTheLastBlockMayChangeTheCount(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, count := Zeros[int32](t, dev, 5000), one(t, dev, 300)
		op := braid.Seq(bumpOp(braid.Prefix(x.Range(), count), x), growOp(count, 4000))
		if RunsIR(dev) {
			explains(t, dev, op, "folded:")
		}
		OK(t, runGraph(t, dev, op))
		Holds(t, dev, x, ones(5000, 0, 300)...)
		Holds(t, dev, count, 4300)
	})
}

func TestNoRotationCountsOnAPrefix(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		a, b := Zeros[int32](t, dev, 40).Named("a"), Zeros[int32](t, dev, 40).Named("b")
		first := braid.Prefix(a.Range(), one(t, dev, 1))
		for reason, c := range map[string]struct {
			body       braid.Op
			head, rest int32
		}{
			"only a Prefix is copied":               {braid.Seq(setOp(b.Range(), b, 5), assignOp(first, a, b)), 6, manyPasses},
			"over a Prefix, and so perhaps not all": {braid.Seq(setOp(first, b, 5), braid.Copy(a, b)), 6, 1},
		} {
			loop := braid.Repeat(manyPasses, c.body, bumpOp(a.Range(), a))
			explains(t, dev, loop, "b is still copied to a", reason)
			OK(t, Run(t, dev, braid.Fill(a, 0), braid.Fill(b, 0), loop))
			Holds(t, dev, a, append([]int32{c.head}, slices.Repeat([]int32{c.rest}, 39)...)...)
		}
	})
}

//braid:kernel
func successor(i kernel.Index, dst, src []int32) { dst[i] = src[i] + 1 }

func TestTheCountMayBeInAnArrayThatRotates(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		a, next, x := Zeros[int32](t, dev, 300), braid.Temp[int32](300), Zeros[int32](t, dev, manyPasses)
		first := braid.Prefix(x.Range(), a.View(braid.Span(7, 8)))
		loop := braid.Repeat(manyPasses, successorOp(a.Range(), next, a), braid.Copy(a, next), bumpOp(first, x))
		explains(t, dev, loop, "rotated:")
		persists(t, dev, loop)
		OK(t, Run(t, dev, loop))
		Holds(t, dev, x, Sequence(manyPasses, func(i int) int32 { return int32(manyPasses - i) })...)
	})
}

//braid:kernel
func growSlice(count []int, by int) { count[0] += by }

// growInMemory cannot be repeated by every block, so none keeps a copy of the count.
//
//braid:kernel
func growInMemory(count *int, by int) { kernel.AtomicAdd(count, by) }

func TestACountThatOutgrowsItsRangeEndsTheLoop(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, step := range []func(*braid.Array[int], int) braid.Op{growOp, growSliceOp, growInMemoryOp} {
			x, count := Zeros[int32](t, dev, 1000), Zeros[int](t, dev)
			loop := braid.Repeat(manyPasses, bumpOp(braid.Prefix(x.Range(), count), x), step(count, 300))
			persists(t, dev, loop)
			faults(t, Run(t, dev, loop), "is 1200, and must be from 0 to 1000, in pass 5")
			Holds(t, dev, x, Sequence(1000, func(i int) int32 { return int32(3 - i/300) })...)
			Holds(t, dev, count, 1200)
		}
	})
}

// draw takes one ticket or two, and marks them.
//
//braid:kernel
func draw(i kernel.Index, marks []int32, tickets *int32, spent *int) {
	for _, wanted := range [2]bool{true, i%2 == 1} {
		if wanted {
			marks[kernel.AtomicAdd(tickets, 1)]++
		}
	}
	kernel.AtomicAdd(spent, -1)
}

//braid:kernel
func settle(tickets *int32, spent, log *int) {
	*log = *log*3 + int(*tickets) + *spent
	*spent = 1 << 40
}

func TestAdditionsToTheScalarsOfALoop(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{20, 2000} { // for one block, and for several
			count := min(n, 200)
			perDraw := int32(count + count/2)
			marks, tickets := Zeros[int32](t, dev, 5+4*manyPasses*int(perDraw)), one[int32](t, dev, 5)
			spent, log := Zeros[int](t, dev), Zeros[int](t, dev)
			drawing := drawOp(braid.Prefix(braid.Span(0, n), one(t, dev, count)), marks, tickets, spent)
			loop := braid.Repeat(manyPasses, drawing, settleOp(tickets, spent, log), drawing)
			persists(t, dev, loop)
			OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, loop)), 2))

			wantTickets, wantSpent, wantLog := int32(5), 0, 0
			for range 2 * manyPasses {
				wantTickets += perDraw
				wantSpent -= count
				settle(&wantTickets, &wantSpent, &wantLog)
				wantTickets += perDraw
				wantSpent -= count
			}
			Holds(t, dev, marks, ones(marks.Len(), 5, marks.Len())...)
			Holds(t, dev, tickets, wantTickets)
			Holds(t, dev, spent, wantSpent)
			Holds(t, dev, log, wantLog)
		}
	})
}

//braid:kernel
func enqueue(i kernel.Index, queue []int32, head kernel.Mat[int32], tail []int32) {
	queue[kernel.AtomicAdd(&tail[0], 1)] = queue[int(head.At(0, 0))+i] + 1
}

//braid:kernel
func dequeue(head, size, tail []int32) {
	head[0] += size[0]
	size[0] = tail[0] - head[0]
}

func TestASliceOfOneElementIsAScalar(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const width = 70
		queue := Zeros[int32](t, dev, (manyPasses+1)*width)
		head, size, tail := Zeros[int32](t, dev, 1, 1), one[int32](t, dev, width), one[int32](t, dev, width)
		loop := braid.Repeat(manyPasses, enqueueOp(braid.Prefix(queue.Range(), size), queue, head, tail), dequeueOp(head, size, tail))
		if RunsIR(dev) {
			explains(t, dev, loop, "barriers in a pass: 1")
		}
		OK(t, Run(t, dev, loop))
		Holds(t, dev, queue, Sequence(queue.Len(), func(i int) int32 { return int32(i / width) })...)
		Holds(t, dev, head, manyPasses*width)
	})
}

//braid:kernel
func peek(_ kernel.Index, shared *int, seen *kernel.Max[int]) { seen.Add(*shared) }

//braid:kernel
func tally(_ kernel.Index, shared *int) { kernel.AtomicAdd(shared, 1) }

// A loop that never runs its plain read may share a total with other work, so its blocks must not keep copies of that.
func TestAnEmptyPrefixClaimsNoScalar(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		shared, all := Zeros[int](t, dev), braid.Span(0, 100)
		none := braid.Prefix(all, Zeros[int](t, dev))
		g := braid.NewGraph(dev)
		for range 2 {
			g.Add(braid.Repeat(30, tallyOp(all, shared), peekOp(none, shared, Zeros[int](t, dev))))
		}
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, shared, 2*30*100)
	})
}

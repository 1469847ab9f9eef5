package optimiser

// This file runs optimised loops beside other work that shares their arrays, but races on no element.

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// sideBySide runs test with two ways to run ops at the same time: as the nodes of a graph, and on a stream each.
func sideBySide(t *testing.T, test func(t *testing.T, dev *braid.Device, run func(...braid.Op))) {
	evenIfBlocked(t, func(t *testing.T, dev *braid.Device) {
		t.Run("nodes", func(t *testing.T) {
			test(t, dev, func(ops ...braid.Op) {
				g := braid.NewGraph(dev)
				for _, op := range ops {
					g.Add(op)
				}
				OK(t, Launch(t, dev, Instantiate(t, g), 1))
			})
		})
		t.Run("streams", func(t *testing.T) {
			test(t, dev, func(ops ...braid.Op) {
				var streams []*braid.Stream
				for _, op := range ops {
					s := dev.NewStream()
					s.Do(op)
					streams = append(streams, s)
				}
				for _, s := range streams {
					OK(t, s.Sync(Context(t)))
				}
			})
		})
	})
}

// fewerIfSlow returns a number of passes that a device gets through quickly.
func fewerIfSlow(dev *braid.Device, passes int) int {
	if dev.Info().Name == Interpreter || simt.DetectsRaces {
		return max(passes/50, 10)
	}
	return passes
}

//braid:kernel
func spread(i, j kernel.Index, next, a kernel.Mat[int]) {
	next.Set(i, j, a.At(i-1, j)+3*a.At(i+1, j)+5*a.At(i, j-1)+7*a.At(i, j+1))
}

//braid:kernel
func copyBack(i, j kernel.Index, a, next kernel.Mat[int]) { a.Set(i, j, next.At(i, j)) }

const side = 64

// grids is two square arrays, and what they should hold.
type grids struct {
	a, next         *braid.Array[int]
	wantA, wantNext []int
}

func newGrids(t *testing.T, dev *braid.Device) grids {
	g := grids{
		wantA:    Sequence(side*side, func(i int) int { return i * i }),
		wantNext: Sequence(side*side, func(i int) int { return -i }),
	}
	g.a = Array(t, dev, g.wantA, side, side)
	g.next = Array(t, dev, g.wantNext, side, side)
	return g
}

// sweeps returns a loop over the rows from lo up to hi of the whole arrays, and notes what it should leave.
func (g grids) sweeps(passes, lo, hi int) braid.Op {
	a, next := kernel.NewMat(g.wantA, side, side, side), kernel.NewMat(g.wantNext, side, side, side)
	for range passes {
		for _, step := range []func(i, j int){
			func(i, j int) { spread(i, j, next, a) },
			func(i, j int) { copyBack(i, j, a, next) },
		} {
			for n := range (hi - lo) * (side - 2) {
				step(lo+n/(side-2), 1+n%(side-2))
			}
		}
	}
	rows := braid.Box(braid.Span(lo, hi), braid.Span(1, side-1))
	return braid.Repeat(passes, spreadOp(rows, g.next, g.a), copyBackOp(rows, g.a, g.next))
}

func (g grids) check(t *testing.T, dev *braid.Device) {
	t.Helper()
	Equal(t, Get(t, dev, g.a), g.wantA)
	Equal(t, Get(t, dev, g.next), g.wantNext)
}

func TestLoopsOnPartsOfTheSameArrays(t *testing.T) {
	sideBySide(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
		for secondStart, passes := range map[int]int{40: 2000, 21: 200} { // in the latter case both loops read row 20
			passes = fewerIfSlow(dev, passes)
			g := newGrids(t, dev)
			first, second := g.sweeps(passes, 1, 20), g.sweeps(passes+1, secondStart, 63)
			says(t, dev, compile(t, dev, first), "rotated:", "persistent:")
			run(first, second)
			g.check(t, dev)
		}
	})
}

//braid:kernel
func bump(i, j kernel.Index, a kernel.Mat[int]) { a.Set(i, j, a.At(i, j)+1) }

func TestOtherWorkWritesWhatALoopLeavesAlone(t *testing.T) {
	sideBySide(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
		passes := fewerIfSlow(dev, 200)
		g := newGrids(t, dev)
		topRow, corner := braid.Box(braid.Span(0, 1), braid.Span(0, side)), braid.Box(braid.Span(0, 1), braid.Span(0, 1))
		loop := g.sweeps(passes, 1, side-1)
		for j := range side {
			g.wantNext[j] += passes
		}
		g.wantA[0] += passes
		run(loop, braid.Repeat(passes, bumpOp(topRow, g.next), bumpOp(corner, g.a)))
		g.check(t, dev)
	})
}

// checkBorders checks the elements that sweeps over the whole interior leave alone.
func (g grids) checkBorders(t *testing.T, dev *braid.Device) {
	t.Helper()
	a, next := Get(t, dev, g.a), Get(t, dev, g.next)
	for n := range a {
		i, j := n/side, n%side
		onBorder := min(i, j) == 0 || max(i, j) == side-1
		if onBorder && (a[n] != g.wantA[n] || next[n] != g.wantNext[n]) {
			t.Fatalf("the border holds %d and %d at (%d, %d), want %d and %d", a[n], next[n], i, j, g.wantA[n], g.wantNext[n])
		}
	}
}

//braid:kernel
func failInPass(passes *int, fatal int) {
	*passes++
	if *passes == fatal {
		panic("the fatal pass")
	}
}

func TestAFaultLeavesUnwrittenElementsIntact(t *testing.T) {
	evenIfBlocked(t, func(t *testing.T, dev *braid.Device) {
		for fatal := 1; fatal <= 4; fatal++ {
			g := newGrids(t, dev)
			inner := g.a.Range().Inner(1)
			e := compile(t, dev, braid.Repeat(100,
				spreadOp(inner, g.next, g.a), copyBackOp(inner, g.a, g.next), failInPassOp(Zeros[int](t, dev), fatal)))
			says(t, dev, e, "rotated:")
			if _, ok := errors.AsType[*braid.Fault](Launch(t, dev, e, 1)); !ok {
				t.Fatalf("pass %d does not fault", fatal)
			}
			g.checkBorders(t, dev)
		}
	})
}

//braid:kernel
func addAtomically(total *int64) { kernel.AtomicAdd(total, 1) }

//braid:kernel
func loadAtomically(dst, src *int64) { *dst = kernel.AtomicLoad(src) }

// awaitCount waits until other work has atomically raised a counter above zero.
func awaitCount(t *testing.T, dev *braid.Device, counter *braid.Array[int64]) {
	seen := Zeros[int64](t, dev)
	Eventually(t, "the loop to start", func() bool {
		OK(t, Run(t, dev, loadAtomicallyOp(seen, counter)))
		return Get(t, dev, seen)[0] > 0
	})
}

func TestCancellingLeavesUnwrittenElementsIntact(t *testing.T) {
	evenIfBlocked(t, func(t *testing.T, dev *braid.Device) {
		g := newGrids(t, dev)
		inner, passes, yes := g.a.Range().Inner(1), Zeros[int64](t, dev), Array(t, dev, []bool{true})
		e := compile(t, dev, braid.While(yes, spreadOp(inner, g.next, g.a), copyBackOp(inner, g.a, g.next), addAtomicallyOp(passes)))
		says(t, dev, e, "rotated:", "persistent:")
		s := dev.NewStream()
		e.Launch(s)
		awaitCount(t, dev, passes)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Sync(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelling gives %v", err)
		}
		OK(t, s.Sync(Context(t)))
		g.checkBorders(t, dev)
	})
}

func TestConcurrentLoopsShareAnAtomic(t *testing.T) {
	sideBySide(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
		passes := fewerIfSlow(dev, 5000)
		total, counted, again := Zeros[int64](t, dev), Zeros[int](t, dev), Zeros[bool](t, dev)
		counting := braid.Repeat(passes, addAtomicallyOp(total))
		fused := braid.DoWhile(again, addAtomicallyOp(total), tickOp(counted, passes, again))
		says(t, dev, compile(t, dev, counting), "persistent:")
		run(counting, fused)
		Holds(t, dev, total, int64(2*passes))
		Holds(t, dev, counted, passes)
	})
}

//braid:kernel
func poll(stop, polls *int64, again *bool) {
	kernel.AtomicAdd(polls, 1)
	*again = kernel.AtomicLoad(stop) == 0
}

func TestAnotherStreamStopsALoopAtomically(t *testing.T) {
	evenIfBlocked(t, func(t *testing.T, dev *braid.Device) {
		n := slices.Max(sizes(dev))
		x, y := counting(t, dev, n), Zeros[int](t, dev, n)
		stop, polls, again := Zeros[int64](t, dev), Zeros[int64](t, dev), Zeros[bool](t, dev)
		e := compile(t, dev, braid.DoWhile(again, mirrorOp(x.Range(), y, x), pollOp(stop, polls, again)))
		says(t, dev, e, "persistent:")
		s := dev.NewStream()
		e.Launch(s)
		awaitCount(t, dev, polls)
		OK(t, Run(t, dev, addAtomicallyOp(stop)))
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, stop, 1)
	})
}

type tally struct{ left, right int }

// countIf never counts, if it is not told to.
//
//braid:kernel
func countIf(n *int, told bool) {
	if told {
		*n++
	}
}

//braid:kernel
func countLeft(t *tally) { t.left++ }

//braid:kernel
func countRight(t *tally) { t.right++ }

func TestALoopStoresNoScalarThatItLeavesAlone(t *testing.T) {
	sideBySide(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
		passes := fewerIfSlow(dev, 5000)
		n, both := Zeros[int](t, dev), Zeros[tally](t, dev)
		idle := braid.Repeat(passes, countIfOp(n, false), countLeftOp(both))
		says(t, dev, compile(t, dev, idle), "persistent:")
		run(idle, braid.Repeat(passes, countIfOp(n, true), countRightOp(both)))
		Holds(t, dev, n, passes)
		Holds(t, dev, both, tally{passes, passes})
	})
}

//braid:kernel
func smooth(i kernel.Index, dst, src []int) { dst[i] = src[i-1] + 3*src[i+1] }

//braid:kernel
func countAtEnd(x []int, told *bool) {
	if *told {
		x[len(x)-1]++
	}
}

//braid:kernel
func addAtEnd(x []int) { kernel.AtomicAdd(&x[len(x)-1], 1) }

func TestABorderThatOthersMayWriteStaysInPlace(t *testing.T) {
	sideBySide(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
		const n = 100
		passes := fewerIfSlow(dev, 500)
		inner := braid.Span(1, n-2) // so the sweeps never use the last element
		x, y := Zeros[int](t, dev, n), Zeros[int](t, dev, n)
		sweep := braid.Seq(smoothOp(inner, y, x), braid.Copy(x.View(inner), y.View(inner)))
		last := x.View(braid.Span(n-1, n))

		idle := braid.Repeat(passes, sweep, countAtEndOp(x, Zeros[bool](t, dev)))
		says(t, dev, compile(t, dev, idle), "no rotated:", "may or may not write src[99:100]")
		run(idle, braid.Repeat(passes, countOp(last)))
		Holds(t, dev, last, passes)

		atomic := braid.Repeat(passes, sweep, addAtEndOp(x))
		says(t, dev, compile(t, dev, atomic), "no rotated:", "may use src[99:100] atomically")
		run(atomic, braid.Repeat(passes, addAtEndOp(last)))
		Holds(t, dev, last, 3*passes)
	})
}

// That is a data race, which only a GPU's kernels can have without the race detector's report.
func TestWritingALoopsConditionEndsIt(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		x, y, passes := counting(t, dev, 70_001), Zeros[int](t, dev, 70_001), Zeros[int64](t, dev)
		for range 20 {
			yes := Array(t, dev, []bool{true})
			OK(t, Run(t, dev, braid.Fill(passes, 0)))
			s := dev.NewStream()
			s.Do(braid.While(yes, mirrorOp(x.Range(), y, x), addOp(x.Range(), x, y), addAtomicallyOp(passes)))
			awaitCount(t, dev, passes)
			OK(t, Run(t, dev, braid.Fill(yes, false)))
			OK(t, s.Sync(Context(t)))
		}
	})
}

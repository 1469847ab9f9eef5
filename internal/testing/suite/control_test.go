package suite

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// bothWays runs a test with loops on the device, and again with a host function
// in each body, so that the host drives them.
func bothWays(t *testing.T, test func(t *testing.T, dev *braid.Device, extra braid.Op)) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		t.Run("device", func(t *testing.T) { test(t, dev, braid.Op{}) })
		t.Run("host", func(t *testing.T) { test(t, dev, do(func() {})) })
	})
}

func TestLoops(t *testing.T) {
	bothWays(t, func(t *testing.T, dev *braid.Device, extra braid.Op) {
		n, more := Zeros[int](t, dev), Zeros[bool](t, dev)
		upTo := func(limit int) braid.Op { return braid.Seq(bumpOp(n, 1), extra, lessOp(n, limit, more)) }
		for _, c := range []struct {
			start bool
			loop  braid.Op
			want  int
		}{
			{false, braid.While(more, upTo(5)), 0},
			{true, braid.While(more, upTo(5)), 5},
			{false, braid.DoWhile(more, upTo(0)), 1},
			{false, braid.DoWhile(more, upTo(5)), 5},
			{false, braid.DoWhile(more, extra), 0},
			{false, braid.Repeat(0, upTo(0)), 0},
			{false, braid.Repeat(1, upTo(0)), 1},
			{false, braid.Repeat(300, upTo(0)), 300},
			{false, braid.Repeat(3, extra), 0},
		} {
			OK(t, Run(t, dev, braid.Fill(n, 0), braid.Fill(more, c.start), c.loop))
			Holds(t, dev, n, c.want)
		}
	})
}

func TestNestedLoopsRestart(t *testing.T) {
	bothWays(t, func(t *testing.T, dev *braid.Device, extra braid.Op) {
		total, inner, more := Zeros[int](t, dev), braid.Temp[int](), braid.Temp[bool]()
		for _, fourPasses := range []braid.Op{
			braid.Repeat(4, bumpOp(total, 1)),
			braid.Seq(braid.Fill(inner, 0), braid.DoWhile(more, bumpOp(total, 1), bumpOp(inner, 1), lessOp(inner, 4, more))),
		} {
			g := GraphOf(dev, braid.Repeat(3, extra, fourPasses))
			for _, graph := range []*braid.Graph{g, g, g.Clone(), GraphOf(dev, braid.Child(g))} {
				e := Instantiate(t, graph)
				for range 2 {
					OK(t, errors.Join(Run(t, dev, braid.Fill(total, 0)), Launch(t, dev, e, 1)))
					Holds(t, dev, total, 12)
				}
			}
		}
	})
}

func TestLoopSumsThroughATemp(t *testing.T) {
	bothWays(t, func(t *testing.T, dev *braid.Device, extra braid.Op) {
		total, partial := Zeros[int](t, dev), braid.Temp[int]()
		OK(t, Run(t, dev, braid.Repeat(5, sumIndicesOp(braid.Span(1, 101), 1, partial), extra, addIntoOp(total, partial))))
		Holds(t, dev, total, 25250)
	})
}

func TestManyIfsInARow(t *testing.T) {
	bothWays(t, func(t *testing.T, dev *braid.Device, extra braid.Op) {
		total, cond := Zeros[int](t, dev), Zeros[bool](t, dev)
		one, two := braid.Seq(bumpOp(total, 1), extra), bumpOp(total, 2)
		for _, c := range []struct {
			op              braid.Op
			ifTrue, ifFalse int
		}{
			{braid.If(cond, one, two), 100, 200},
			{braid.If(cond, one, braid.Op{}), 100, 0},
			{braid.If(cond, braid.Op{}, one), 0, 100},
			{braid.If(cond, braid.Op{}, braid.Op{}), 0, 0},
		} {
			e := Instantiate(t, GraphOf(dev, slices.Repeat([]braid.Op{c.op}, 100)...))
			for value, want := range map[bool]int{true: c.ifTrue, false: c.ifFalse} {
				OK(t, errors.Join(Run(t, dev, braid.Fill(total, 0), braid.Fill(cond, value)), Launch(t, dev, e, 1)))
				Holds(t, dev, total, want)
			}
		}
	})
}

func TestIfRunsOneBranchEvenIfItFlipsTheCondition(t *testing.T) {
	bothWays(t, func(t *testing.T, dev *braid.Device, extra braid.Op) {
		x, cond := Zeros[int](t, dev), Zeros[bool](t, dev)
		OK(t, Run(t, dev, braid.Repeat(4, braid.If(cond,
			braid.Seq(digitOp(x, 1), braid.Fill(cond, false), extra),
			braid.Seq(digitOp(x, 2), braid.Fill(cond, true)),
		))))
		Holds(t, dev, x, 2121)
	})
}

// checkSwitch selects among cases that store their number plus 1.
func checkSwitch[T braid.Integer](t *testing.T, dev *braid.Device, extra braid.Op, cases int, indices ...T) {
	t.Helper()
	ran, around := Zeros[int](t, dev), Array(t, dev, []T{1, 0, 1})
	index := around.View(braid.Span(1, 2))
	e := Instantiate(t, GraphOf(dev, braid.Switch(index, Sequence(cases, func(i int) braid.Op { return braid.Seq(bumpOp(ran, i+1), extra) })...)))
	for _, i := range indices {
		want := 0
		if i >= 0 && uint64(i) < uint64(cases) {
			want = int(i) + 1
		}
		OK(t, errors.Join(Run(t, dev, braid.Fill(ran, 0), braid.Fill(index, i)), Launch(t, dev, e, 1)))
		Holds(t, dev, ran, want)
	}
}

func TestSwitch(t *testing.T) {
	bothWays(t, func(t *testing.T, dev *braid.Device, extra braid.Op) {
		checkSwitch(t, dev, extra, 3, 0, 1, 2, 3, -1, 1<<32, math.MinInt)
		checkSwitch[uint32](t, dev, extra, 1, 0, 1, 1<<31)
		checkSwitch[int16](t, dev, extra, 2, 0, 1, 2, 256, -256)
		checkSwitch[int8](t, dev, extra, 140, 127, -128, -120)
		checkSwitch[uint8](t, dev, extra, 140, 139, 140)
		checkSwitch(t, dev, extra, 0, 0)
	})
}

func TestDeepNesting(t *testing.T) {
	bothWays(t, func(t *testing.T, dev *braid.Device, extra braid.Op) {
		const depth = 100
		total, yes, no, zero := Zeros[int](t, dev), Array(t, dev, []bool{true}), Zeros[bool](t, dev), Zeros[int](t, dev)
		op := extra
		for level := range depth {
			body := braid.Seq(bumpOp(total, 1), op)
			op = []braid.Op{braid.If(yes, body, braid.Op{}), braid.DoWhile(no, body), braid.Switch(zero, body), braid.Repeat(1, body)}[level%4]
		}
		OK(t, Run(t, dev, braid.Repeat(2, op)))
		Holds(t, dev, total, 2*depth)
	})
}

func TestBodiesComeFromGraphsAndCapture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, s := Zeros[int](t, dev), dev.NewStream()
		g, body := braid.NewGraph(dev), braid.NewGraph(dev)
		loop := g.Add(braid.Op{})
		loop.Then(digitOp(x, 9))
		OK(t, s.BeginCapture(body, braid.Relaxed, body.Add(digitOp(x, 1))))
		s.Do(digitOp(x, 2))
		_, err := s.EndCapture()
		OK(t, errors.Join(err, loop.Set(braid.Repeat(2, braid.Child(body)))))
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, x, 12129)
	})
}

func TestTransfersAndEventsInBodies(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, slice, ready, done := Zeros[int](t, dev), []int{0}, dev.NewEvent(), dev.NewEvent()
		var seen []int
		dev.NewStream().Do(slowSetOp(x, 10), braid.Record(ready))
		dev.NewStream().Do(braid.Repeat(3, braid.Wait(ready), bumpOp(x, 1), braid.Record(done)))
		OK(t, Run(t, dev, braid.Wait(done), braid.Repeat(2, bumpOp(x, 1), braid.Download(slice, x), do(func() { seen = append(seen, slice[0]) }))))
		Equal(t, seen, []int{14, 15})
	})
}

//braid:kernel
func mix(x *int, with int) { *x = *x*31 + with }

// On a GPU, Trim suspends every loop. Resuming must neither skip nor repeat a node.
func TestLoopsSurviveInterruptions(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, y, n := Zeros[int](t, dev), Zeros[int](t, dev), Zeros[int](t, dev)
		flip, more := Zeros[bool](t, dev), Zeros[bool](t, dev)
		passes := 2 * quick(75)
		e := Instantiate(t, GraphOf(dev,
			mixOp(x, 1), mixOp(y, 1),
			braid.Repeat(passes,
				mixOp(x, 2),
				braid.If(flip,
					braid.Seq(braid.Fill(flip, false), braid.Repeat(7, mixOp(x, 3)), mixOp(x, 4)),
					braid.Seq(braid.Fill(flip, true), mixOp(x, 5))),
				braid.Fill(n, 0),
				braid.DoWhile(more, mixOp(x, 6), bumpOp(n, 1), lessOp(n, 9, more)),
				mixOp(x, 7),
			),
			braid.Repeat(20*passes, mixOp(y, 8)),
			mixOp(x, 9), mixOp(y, 9),
		))
		var wantX, wantY int
		apply := func(v *int, steps ...[]int) {
			for _, with := range slices.Concat(steps...) {
				mix(v, with)
			}
		}
		times := func(n, with int) []int { return slices.Repeat([]int{with}, n) }
		s := dev.NewStream()
		for range 3 {
			e.Launch(s)
			twoPasses := slices.Concat([]int{2, 5}, times(9, 6), []int{7, 2}, times(7, 3), []int{4}, times(9, 6), []int{7})
			apply(&wantX, []int{1}, slices.Repeat(twoPasses, passes/2), []int{9})
			apply(&wantY, []int{1}, times(20*passes, 8), []int{9})
		}
		Eventually(t, "the launches to end", func() bool { OK(t, dev.Trim()); return s.Done() })
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, x, wantX)
		Holds(t, dev, y, wantY)
	})
}

func TestTheHostCanSteer(t *testing.T) {
	t.Setenv("BRAID_CONDITIONALS", "host")
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		x, again := Zeros[int](t, dev), Zeros[bool](t, dev)
		inner := braid.DoWhile(again, bumpOp(x, 1), lessOp(x, 20, again))
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, braid.Repeat(10, inner, braid.If(again, braid.Op{}, bumpOp(x, 100))))), 2))
		Holds(t, dev, x, 20+19+20*100)
	})
	t.Setenv("BRAID_CONDITIONALS", "guest")
	_, err := braid.Open("cpu")
	Fails(t, err, braid.ErrInvalid, "BRAID_CONDITIONALS", "guest")
}

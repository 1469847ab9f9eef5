package suite

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestLaunchesOfOneExecTakeTurns(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, y := Zeros[int](t, dev), Zeros[int](t, dev)
		execs := []*braid.Exec{
			Instantiate(t, GraphOf(dev, bumpOp(x, 1))),
			Instantiate(t, GraphOf(dev, bumpOp(y, 2), bumpOp(y, -1))),
		}
		OK(t, inParallel(64, func(i int) error {
			s := dev.NewStream()
			for range quick(100) {
				execs[i%2].Launch(s)
				execs[1-i%2].Launch(s)
			}
			return s.Sync(Context(t))
		}))
		Holds(t, dev, x, 64*quick(100))
		Holds(t, dev, y, 64*quick(100))
	})
}

func TestEachExecHasItsOwnTemps(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		temp := braid.Temp[int]()
		var both sync.WaitGroup
		var total atomic.Int64
		both.Add(2)
		g := GraphOf(dev, bumpOp(temp, 1), do(func() { both.Done(); both.Wait() }),
			braid.Read(temp, func(_ context.Context, v []int) error { total.Add(int64(v[0])); return nil }))
		Instantiate(t, g).Launch(dev.NewStream())
		Instantiate(t, g).Launch(dev.NewStream())
		OK(t, dev.Sync(Context(t)))
		if total.Load() != 2 {
			t.Errorf("two executables saw a total of %d", total.Load())
		}
	})
}

func TestSetAffectsLaterLaunchesOnly(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, sum, s, g := Zeros[int](t, dev), braid.Temp[int](), dev.NewStream(), braid.NewGraph(dev)
		n := g.Add(digitOp(x, 1))
		n.Then(sumIndicesOp(braid.Span(0, 10), 0, sum)).Then(addIntoOp(x, sum))
		e := Instantiate(t, g)
		hold, open := blocked()
		s.Do(hold)
		e.Launch(s)
		for _, op := range []braid.Op{
			digitOp(x, 2),
			braid.Repeat(2, digitOp(x, 3)),
			braid.Repeat(2, digitOp(x, 4)),
			braid.Repeat(1, digitOp(x, 5)),
			braid.Update(x, func(_ context.Context, v []int) error { v[0] = v[0]*10 + 6; return nil }),
			digitOp(x, 7),
		} {
			OK(t, e.Set(n, op))
			e.Launch(s)
		}
		OK(t, errors.Join(e.SetEnabled(n, false), e.Set(n, digitOp(x, 8))))
		e.Launch(s)
		OK(t, e.SetEnabled(n, true))
		e.Launch(s)
		g.Submit(s)
		open()
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, x, 12334456781)
	})
}

func TestSetRedoesProofs(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const large = 100_000
		long, short, total := Array(t, dev, slices.Repeat([]int{1}, large)), Zeros[int](t, dev, 9), Zeros[int](t, dev)
		g := braid.NewGraph(dev)
		n := g.Add(sumGatheredOp(braid.Span(0, 10), long, total))
		n.Then(bumpOp(total, 1))
		e := Instantiate(t, g)
		OK(t, e.Set(n, sumGatheredOp(braid.Span(0, 10), short, total)))
		wantFault(t, Launch(t, dev, e, 1))
		OK(t, errors.Join(e.Set(n, sumGatheredOp(long.Range(), long, total)), Launch(t, dev, e, 1)))
		Holds(t, dev, total, large+1)
	})
}

func TestUpdateFromAnotherGraph(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev)
		chain := func(digits ...int) *braid.Graph {
			g := braid.NewGraph(dev)
			n := g.Root()
			for _, d := range digits {
				n = n.Then(digitOp(x, d))
			}
			return g
		}
		first, second, rewired := chain(1, 2, 3), chain(4, 5, 6), chain(7, 8, 9)
		e := Instantiate(t, first)
		OK(t, rewired.AddEdge(rewired.Root(), rewired.Nodes()[3]))
		Fails(t, e.Update(chain(1)), braid.ErrInvalid)
		Fails(t, e.Update(rewired), braid.ErrInvalid)
		OK(t, errors.Join(Launch(t, dev, e, 1), e.SetEnabled(first.Nodes()[2], false), e.Update(second), Launch(t, dev, e, 1)))
		OK(t, errors.Join(e.Set(second.Nodes()[1], digitOp(x, 7)), Launch(t, dev, e, 1)))
		Holds(t, dev, x, 1234676)
	})
}

func TestCancelledLaunchGivesUpItsTurn(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev)
		hold, open := blocked()
		e := Instantiate(t, GraphOf(dev, hold, bumpOp(x, 1)))
		s := Sequence(3, func(int) *braid.Stream { return dev.NewStream() })
		for _, stream := range s {
			e.Launch(stream)
		}
		Fails(t, s[1].Sync(cancelled()), context.Canceled)
		open()
		OK(t, errors.Join(s[2].Sync(Context(t)), e.Close()))
		Holds(t, dev, x, 2)
	})
}

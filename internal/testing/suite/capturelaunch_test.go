package suite

// This file captures launches of executables, which keep the rules that they have outside a capture.

import (
	"context"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// forked captures what two streams do side by side.
func forked(t *testing.T, dev *braid.Device, left, right func(*braid.Stream)) *braid.Graph {
	l, g := newLab(t, dev), braid.NewGraph(dev)
	OK(t, l.capture(g, braid.Relaxed, nil, func() {
		l.link(l.main, l.side)
		left(l.main)
		right(l.side)
		l.link(l.side, l.main)
	}))
	return g
}

func TestCapturedLaunchesOfOneExecTakeTurns(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		total, scratch := Zeros[int](t, dev), braid.Temp[int]()
		e := Instantiate(t, GraphOf(dev, bumpOp(scratch, 1), addIntoOp(total, scratch)))
		g := forked(t, dev, e.Launch, e.Launch)
		OK(t, g.Check())
		OK(t, Launch(t, dev, Instantiate(t, g), 50))
		Holds(t, dev, total, 100)
	})
}

func TestCapturedExecsHaveTheirOwnTemps(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		var (
			scratch, again = braid.Temp[int](), braid.Temp[bool]()
			both           sync.WaitGroup
			seen           = make([]int, 2)
		)
		both.Add(2)
		counting := func(to int) *braid.Exec {
			count := braid.DoWhile(again, bumpOp(scratch, 1), lessOp(scratch, to+1, again))
			meet := braid.Read(scratch, func(context.Context, []int) error { both.Done(); both.Wait(); return nil })
			return Instantiate(t, GraphOf(dev, count.Named("count"), meet, braid.If(again, braid.Op{}, bumpOp(scratch, 10)), braid.Download(seen[to:][:1], scratch)))
		}
		g := forked(t, dev, counting(0).Launch, counting(1).Launch)
		OK(t, g.Check())
		OK(t, Run(t, dev, braid.Child(g)))
		Equal(t, seen, []int{11, 12})
	})
}

func TestACapturedLaunchLeavesOtherTempsAlone(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		scratch, seen := braid.Temp[int](), []int{0}
		e := Instantiate(t, GraphOf(dev, bumpOp(scratch, 1)))
		g := forked(t, dev, func(s *braid.Stream) {
			s.Do(braid.Fill(scratch, 7))
			e.Launch(s)
			s.Do(braid.Download(seen, scratch))
		}, func(*braid.Stream) {})
		OK(t, Run(t, dev, braid.Child(g)))
		Equal(t, seen, []int{7})
	})
}

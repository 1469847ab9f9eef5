package graphs

// This file checks that a race which is certain fails, and that one which is only suspected runs.

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type point struct{ x, y int }

//braid:kernel
func moveX(i kernel.Index, p []point) { p[i].x++ }

//braid:kernel
func moveY(i kernel.Index, p []point) { p[i].y++ }

//braid:kernel
func copyNext(i kernel.Index, dst, src []int) { dst[i] = src[i+1] }

//braid:kernel
func addWhere(i kernel.Index, x, mask []int) {
	if mask[i] != 0 {
		x[i]++
	}
}

//braid:kernel
func addAt(x []int, at *int) { x[*at]++ }

//braid:kernel
func sumAndMax(i kernel.Index, x []int, total *kernel.Sum[int], most *kernel.Max[int]) {
	total.Add(x[i])
	most.Add(x[i])
}

//braid:kernel
func doubleAndSum(i kernel.Index, x []int, total *kernel.Sum[int]) {
	x[i] *= 2
	total.Add(x[i])
}

func unordered(dev *braid.Device, ops ...braid.Op) *braid.Graph {
	g := braid.NewGraph(dev)
	for _, op := range ops {
		g.Add(op)
	}
	return g
}

func isMissingEdge(err error) bool {
	_, found := errors.AsType[*braid.MissingEdge](err)
	return found
}

func TestACertainRaceFailsHoweverItIsLaunched(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, seen, between := Zeros[int](t, dev, 2), []int{-1, -1}, dev.NewEvent()
		write, read := plus(x, 1), braid.Download(seen, x)
		withEvent := braid.NewGraph(dev)
		withEvent.Add(write).Then(braid.Record(between))
		withEvent.Add(braid.Wait(between)).Then(read)
		forks, err := capture(t, dev, func(s *braid.Stream) {
			fork(dev, s, 2, func(i int, side *braid.Stream) { side.Do([]braid.Op{write, read}[i]) })
		})
		OK(t, err)

		for name, g := range map[string]*braid.Graph{"two nodes": unordered(dev, write, read), "an event": withEvent, "forks": forks} {
			s, f := dev.NewStream(), flow.New(dev)
			g.Submit(s)
			f.Do(braid.Child(g))
			for how, err := range map[string]error{
				"Submit": s.Sync(Context(t)),
				"Launch": Launch(t, dev, Instantiate(t, g), 1),
				"Child":  Run(t, dev, braid.Child(g)),
				"a loop": Run(t, dev, braid.Repeat(2, braid.Child(g))),
				"a flow": f.Finish(Context(t)),
			} {
				if !isMissingEdge(err) {
					t.Errorf("%s, by %s: got error %v, want a missing edge", name, how, err)
				}
			}
		}
		Equal(t, seen, []int{-1, -1})
		Holds(t, dev, x, 0, 0)
	})
}

func TestARaceCountsOnlyWhileBothNodesAreEnabled(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, seen := Zeros[int](t, dev, 1), []int{-1}
		g := unordered(dev, plus(x, 1), braid.Download(seen, x))
		e, write, read := Instantiate(t, g), g.Nodes()[0], g.Nodes()[1]
		OK(t, e.SetEnabled(read, false))
		OK(t, Launch(t, dev, e, 1))
		OK(t, e.SetEnabled(read, true))
		Fails(t, Launch(t, dev, e, 1), braid.ErrInvalid, "missing edge")
		OK(t, e.SetEnabled(write, false))
		OK(t, Launch(t, dev, e, 1))
		Equal(t, seen, []int{1})
	})
}

func TestOnlyCertainRacesFail(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, y, points := Zeros[int](t, dev, 4), Zeros[int](t, dev, 4), Zeros[point](t, dev, 4)
		no, all, slice := Zeros[bool](t, dev), x.Range(), make([]int, 4)
		left, right := braid.Span(0, 2), braid.Span(2, 4)
		for name, c := range map[string]struct {
			first, second braid.Op
			certain       bool
		}{
			"overlapping ranges": {addOp(braid.Span(0, 3), x, 1), addOp(right, x, 1), true},
			"a neighbour":        {copyNextOp(left, y, x), addOp(right, x, 1), true},
			"a field":            {moveXOp(all, points), braid.Download(make([]point, 4), points), true},
			"a reduction":        {sumOp(all, y, part(x, 0, 1)), plus(x, 1), true},
			"a condition":        {braid.If(no, braid.Op{}, braid.Op{}), braid.Fill(no, false), true},
			"a Go slice":         {braid.Download(slice, x), braid.Upload(y, slice), true},

			"atomics":            {addAtomicallyOp(all, x), addAtomicallyOp(all, x), false},
			"different fields":   {moveXOp(all, points), moveYOp(all, points), false},
			"a masked kernel":    {addWhereOp(all, x, Zeros[int](t, dev, 4)), plus(x, 1), false},
			"an index from data": {addAtOp(x, Zeros[int](t, dev)), addOp(right, x, 1), false},
			"a branch":           {braid.If(no, plus(x, 1), braid.Op{}), plus(x, 1), false},
			"a loop":             {braid.While(no, plus(x, 1)), plus(x, 1), false},
		} {
			g := unordered(dev, c.first, c.second)
			if err := Run(t, dev, braid.Child(g)); isMissingEdge(err) != c.certain || !c.certain && err != nil {
				t.Errorf("%s: got error %v", name, err)
			}
			if !isMissingEdge(g.Check()) {
				t.Errorf("%s: Check suspects nothing", name)
			}
		}
	})
}

func TestAReductionNeedsATargetOfItsOwn(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, results := Array(t, dev, []int{1, 2, 3}), Zeros[int](t, dev, 2)
		first, second, last := part(results, 0, 1), part(results, 1, 2), part(x, 2, 3)
		Fails(t, Run(t, dev, sumAndMaxOp(x.Range(), x, first, part(results, 0, 1))), braid.ErrInvalid, "total and most")
		Fails(t, Run(t, dev, doubleAndSumOp(x.Range(), x, last)), braid.ErrInvalid, "total and x")

		OK(t, Run(t, dev, sumAndMaxOp(x.Range(), x, first, second)))
		Holds(t, dev, results, 6, 3)
		OK(t, Run(t, dev, doubleAndSumOp(braid.Span(0, 2), x, last), sumOp(x.Range(), x, last)))
		Holds(t, dev, x, 2, 4, 12)
	})
}

package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestNodesRootsAndEdges(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, g := Zeros[int](t, dev), braid.NewGraph(dev)
		n := Sequence(3, func(i int) *braid.Node { return g.Add(digitOp(x, i+1)) })
		OK(t, errors.Join(g.AddEdge(n[2], n[0]), g.AddEdge(n[0], n[1]), g.AddEdge(n[0], n[1]), g.AddEdge(n[2], n[1]), g.RemoveEdge(n[2], n[1])))
		Fails(t, g.RemoveEdge(n[2], n[1]), braid.ErrInvalid, "no edge")
		Equal(t, g.Nodes(), n)
		Equal(t, g.Roots(), n[2:])
		Equal(t, g.Edges(), []braid.Edge{{From: n[2], To: n[0]}, {From: n[0], To: n[1]}})
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, x, 312)
	})
}

func TestCycleNamesItsNodes(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g := braid.NewGraph(dev)
		outside := g.WhenAll()
		a := g.WhenAll()
		b := a.Then(braid.Op{})
		c := b.Then(braid.Op{})
		OK(t, errors.Join(g.AddEdge(c, a), g.AddEdge(c, outside)))
		_, err := g.Instantiate()
		Fails(t, err, braid.ErrInvalid, fmt.Sprintf("cycle: %v → %v → %v → %v", c, a, b, c), "graph_test.go")
		Fails(t, Run(t, dev, braid.Child(g)), braid.ErrInvalid, "cycle")

		OK(t, errors.Join(g.RemoveEdge(c, a), Launch(t, dev, Instantiate(t, g), 1), g.AddEdge(a, a)))
		_, err = g.Instantiate()
		Fails(t, err, braid.ErrInvalid, fmt.Sprintf("cycle: %v → %v", a, a))
	})
}

func TestEmptyAndDisabledNodesKeepTheirEdges(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const readers = 37
		x, seen := Zeros[int](t, dev), Zeros[int](t, dev, readers)
		for kind, between := range []braid.Op{bumpOp(x, 100), {}, braid.Child(braid.NewGraph(dev)), scaleOp(braid.Span(0, 0), seen, seen, 1)} {
			g := braid.NewGraph(dev)
			middle := g.Add(slowSetOp(x, 5)).Then(between)
			for i := range readers {
				middle.Then(addIntoOp(seen.View(braid.Span(i, i+1)), x))
			}
			e := Instantiate(t, g)
			OK(t, e.SetEnabled(middle, kind > 0)) // the others are empty in themselves
			OK(t, errors.Join(Run(t, dev, braid.Fill(x, 0), braid.Fill(seen, 0)), Launch(t, dev, e, 1)))
			Holds(t, dev, seen, slices.Repeat([]int{5}, readers)...)
		}
	})
}

func TestSubmitFollowsChanges(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		a, b, total := Zeros[int](t, dev), Zeros[int](t, dev), Zeros[int](t, dev)
		g, s := braid.NewGraph(dev), dev.NewStream()
		g.Submit(s)
		left := g.Root().Then(sumIndicesOp(braid.Span(0, 5), 1, a))
		right := g.Root().Then(sumIndicesOp(braid.Span(0, 5), 10, b))
		last := g.WhenAll(left, right, left).Then(braid.Seq(addIntoOp(total, a), addIntoOp(total, b)))
		g.Submit(s)
		g.Submit(s)
		last.Then(digitOp(total, 7))
		g.Submit(s)
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, total, 3307)
		Equal(t, g.Roots(), []*braid.Node{g.Root()})
	})
}

func TestClonesAndChildrenAreSnapshots(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, g := Zeros[int](t, dev), braid.NewGraph(dev)
		n := g.Root().Then(digitOp(x, 1))
		child, clone, e := braid.Child(g), g.Clone(), Instantiate(t, g)
		twin, err := clone.Counterpart(n)
		OK(t, errors.Join(err, n.Set(digitOp(x, 2))))
		twin.Then(digitOp(x, 3))
		_, err = clone.Counterpart(n.Then(digitOp(x, 4)))
		Fails(t, err, braid.ErrInvalid)
		Equal(t, clone.Roots(), []*braid.Node{clone.Root()})
		OK(t, errors.Join(Run(t, dev, child, braid.Child(clone), braid.Child(g)), g.Close(), Launch(t, dev, e, 1)))
		Holds(t, dev, x, 113241)
	})
}

func TestEventNodes(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, in, out := Zeros[int](t, dev), dev.NewEvent(), dev.NewEvent()
		g, s := braid.NewGraph(dev), dev.NewStream()
		hold, open := blocked()
		g.Add(braid.Wait(in)).Then(digitOp(x, 1)).Then(braid.Record(out)).Then(hold)
		e := Instantiate(t, g)
		for _, start := range []int{4, 5} {
			dev.NewStream().Do(slowSetOp(x, start), braid.Record(in))
			e.Launch(s)
			OK(t, Run(t, dev, braid.Wait(out), digitOp(x, 2))) // the first time, before the graph ends
			Holds(t, dev, x, start*100+12)
			open()
		}
		OK(t, s.Sync(Context(t)))
	})
}

func TestSlicesAreAccessedAtEachLaunch(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, slice := Zeros[int](t, dev), []int{1}
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, braid.Upload(x, slice), digitOp(x, 2), braid.Download(slice, x))), 3))
		Equal(t, slice, []int{1222})
	})
}

func TestANodeRunsBesideAnEndlessOne(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, passed, s, g := Zeros[int](t, dev), dev.NewEvent(), dev.NewStream(), braid.NewGraph(dev)
		loop, _ := endless(t, dev)
		g.Root().Then(loop)
		g.Root().Then(bumpOp(x, 1)).Then(braid.Record(passed))
		g.Submit(s)
		OK(t, passed.Sync(Context(t)))
		Holds(t, dev, x, 1)
		Fails(t, s.Sync(cancelled()), context.Canceled)
	})
}

func TestAGraphThatCannotRunFailsItsEvents(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, submit := range []func(*braid.Graph, *braid.Stream){
			(*braid.Graph).Submit,
			func(g *braid.Graph, s *braid.Stream) { s.Do(braid.Child(g)) },
		} {
			g, event := braid.NewGraph(dev), dev.NewEvent()
			g.Add(bumpOp(nil, 1)).Then(braid.Record(event))
			submit(g, dev.NewStream())
			Fails(t, Run(t, dev, braid.Wait(event)), braid.ErrInvalid, "argument x")
		}
	})
}

func TestARemovedNodeHasNoCounterpart(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g, s := braid.NewGraph(dev), dev.NewStream()
		OK(t, s.BeginCapture(g, braid.Relaxed))
		removed := g.WhenAll()
		OK(t, s.Close())
		g.WhenAll() // which takes its number
		Fails(t, second(g.Clone().Counterpart(removed)), braid.ErrInvalid)
	})
}

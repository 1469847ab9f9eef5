package suite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestCheckFindsAMissingEdge(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g, a, b := braid.NewGraph(dev), Zeros[int](t, dev, 4, 4).Named("grid"), Zeros[int](t, dev, 2, 4)
		writer, firstLine := g.Add(braid.Fill(a.View(a.Range().Inner(1)), 1).Named("reset")), Here()
		reader, secondLine := g.Add(braid.Copy(b, a.View(b.Range()))), Here()
		err := g.Check()
		Fails(t, err, braid.ErrInvalid, fmt.Sprintf(`Fill in op "reset" (%s) writes and Copy (%s) reads [1:2, 1:3] of the array "grid"`, firstLine, secondLine))
		m, ok := errors.AsType[*braid.MissingEdge](err)
		if !ok || !m.First.Writes || m.Second.Writes || fmt.Sprint(path.Base(m.Second.File), ":", m.Second.Line) != secondLine {
			t.Errorf("got %#v", m)
		}
		OK(t, g.AddEdge(reader, g.WhenAll()))
		Fails(t, g.Check(), braid.ErrInvalid)
		OK(t, g.AddEdge(reader, writer))
		OK(t, g.Check())
	})
}

func TestCheckLooksInside(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, y, cond, slice := Zeros[int](t, dev), Zeros[int](t, dev), Zeros[bool](t, dev), []int{0}
		unordered := func(ops ...braid.Op) *braid.Graph {
			g := braid.NewGraph(dev)
			for _, op := range ops {
				g.Add(op)
			}
			return g
		}
		set, temp := braid.Fill(x, 1), braid.Temp[int]()
		for name, c := range map[string]struct {
			graph *braid.Graph
			pairs int
		}{
			"two readers":          {unordered(braid.Copy(y, x), braid.Download(slice, x)), 0},
			"a sequence":           {unordered(braid.Seq(set, set)), 0},
			"two cases":            {unordered(braid.If(cond, set, set)), 0},
			"a child":              {unordered(braid.Child(unordered(set)), set), 1},
			"within a body":        {unordered(braid.Repeat(2, braid.Child(unordered(set, set)))), 1},
			"a body and a node":    {unordered(braid.While(cond, set, set), set), 1},
			"a condition":          {unordered(braid.If(cond, set, braid.Op{}), braid.Fill(cond, true)), 1},
			"a temporary":          {unordered(braid.Fill(temp, 1), braid.Copy(x, temp)), 1},
			"a slice":              {unordered(braid.Download(slice, x), braid.Upload(y, slice)), 1},
			"more than it reports": {unordered(Sequence(100, func(int) braid.Op { return set })...), 20},
		} {
			if err := c.graph.Check(); strings.Count(fmt.Sprint(err), "missing edge") != c.pairs || c.pairs == 0 && err != nil {
				t.Errorf("%s: got %v, want %d pairs", name, err, c.pairs)
			}
		}
		Fails(t, (*braid.Graph)(nil).Check(), braid.ErrInvalid, "nil")
		Fails(t, unordered(braid.Repeat(-1)).Check(), braid.ErrInvalid, "repeat")
	})
}

func TestCheckAgreesWithTryingEveryPair(t *testing.T) {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	const size, nodes, trials = 6, 7, 3000
	a, random, flawed := Zeros[int](t, dev, size), rand.New(rand.NewPCG(3, 4)), 0
	for trial := range trials {
		type task struct {
			lo, hi  int
			writes  bool
			follows uint
			node    *braid.Node
		}
		g, tasks, want := braid.NewGraph(dev), []task{}, false
		for range nodes {
			n := task{lo: random.IntN(size), writes: random.IntN(2) == 0}
			n.hi = n.lo + 1 + random.IntN(size-n.lo)
			var deps []*braid.Node
			for i, earlier := range tasks {
				if random.IntN(3) > 0 {
					deps, n.follows = append(deps, earlier.node), n.follows|earlier.follows|1<<i
				}
			}
			for i, earlier := range tasks {
				want = want || n.follows&(1<<i) == 0 && (n.writes || earlier.writes) && n.lo < earlier.hi && earlier.lo < n.hi
			}
			view := a.View(braid.Span(n.lo, n.hi))
			op := braid.Download(make([]int, view.Len()), view)
			if n.writes {
				op = braid.Fill(view, 1)
			}
			n.node = g.Add(op, deps...)
			tasks = append(tasks, n)
		}
		if err := g.Check(); (err != nil) != want {
			t.Fatalf("trial %d: got error %v for %+v", trial, err, tasks)
		}
		if want {
			flawed++
		}
	}
	if flawed < trials/20 || flawed > trials-trials/20 {
		t.Errorf("%d of %d graphs lack an edge, which tests only one answer", flawed, trials)
	}
}

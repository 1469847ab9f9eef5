//go:build !race

package suite

import (
	"runtime"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// The race detector allocates, and makes sync.Pool forget.

func TestRelaunchAllocatesNothing(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, temp, g := Zeros[int](t, dev), braid.Temp[int](), braid.NewGraph(dev)
		g.WhenAll(
			g.Add(sumIndicesOp(braid.Span(0, 100_000), 0, temp)),
			g.Add(braid.Repeat(3, bumpOp(x, 1))),
		).Then(addIntoOp(x, temp))
		e, s, ctx := Instantiate(t, g), dev.NewStream(), Context(t)
		const runs = 200
		allocs := testing.AllocsPerRun(runs, func() {
			e.Launch(s)
			if err := s.Sync(ctx); err != nil {
				t.Error(err)
			}
		})
		Holds(t, dev, x, 3*(runs+1))
		if allocs != 0 {
			t.Errorf("a launch and a wait allocate %v times", allocs)
		}
	})
}

func TestARangeAllocatesNothing(t *testing.T) {
	indices := 0
	allocs := testing.AllocsPerRun(10, func() { indices = braid.Box(braid.Span(0, 4), braid.Span(2, 8)).Inner(1).Len() })
	if allocs != 0 || indices != 8 {
		t.Errorf("a range of %d indices allocates %v times", indices, allocs)
	}
}

func TestMemoryGrowsInProportionToNodes(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		allocated := func(nodes int) uint64 {
			var before, after runtime.MemStats
			x, g := Zeros[int](t, dev), braid.NewGraph(dev)
			runtime.ReadMemStats(&before)
			n := g.Root()
			for range nodes {
				n = n.Then(bumpOp(x, 1))
			}
			OK(t, Launch(t, dev, Instantiate(t, g), 1))
			Holds(t, dev, x, nodes)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(quick(10_000)), allocated(quick(100_000)); large > 15*small {
			t.Errorf("ten times the nodes allocate %d bytes against %d", large, small)
		}
	})
}

package cuda

// This file shortens the start of a process. Its first graph with a branch or a loop
// needs several modules, each of which takes tens of milliseconds to assemble, so
// they are assembled side by side before the graph is built.

import (
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

// warmUp loads the control kernels and those of a graph. It leaves any error for building the graph to meet.
func (d *Device) warmUp(g *plan.Graph) {
	var (
		workers sync.WaitGroup
		running = make(chan struct{}, runtime.GOMAXPROCS(0))
		seen    = map[plan.CodeID]bool{}
	)
	start := func(load func()) {
		running <- struct{}{}
		workers.Go(func() {
			load()
			<-running
		})
	}
	start(func() { _, _ = d.control(ptx.EntryIdle) })
	eachLeaf(g, func(t plan.Task) {
		// A Folded is left out, since its code depends on where it stands in a loop.
		if _, persists := t.(*plan.Persistent); persists {
			start(func() { d.preload(t) })
		}
		for _, l := range plan.Kernels(nil, t) {
			if !seen[l.Code.ID] {
				seen[l.Code.ID] = true
				start(func() { d.preload(l) })
			}
		}
	})
	workers.Wait()
}

func (d *Device) preload(t plan.Task) {
	if m, err := d.moduleOf(t); err == nil {
		m.drop()
	}
}

// eachLeaf calls visit for each task of a graph, at any depth, that is not a branch or a loop.
func eachLeaf(g *plan.Graph, visit func(plan.Task)) {
	for _, n := range g.Nodes {
		switch t := n.Task.(type) {
		case *plan.Loop:
			eachLeaf(t.Body, visit)
		case *plan.Branch:
			for _, body := range t.Cases {
				eachLeaf(body, visit)
			}
		default:
			visit(t)
		}
	}
}

// moduleOf returns the module that runs a Launch that has indices, a Persistent, or a
// Folded that decides nothing. The caller must drop it.
func (d *Device) moduleOf(t plan.Task) (*module, error) {
	l, isLaunch := t.(*plan.Launch)
	if !isLaunch {
		_, m, err := d.compile(t, false)
		return m, err
	}
	c, err := (&encoder{device: d}).choose(l)
	if err != nil {
		return nil, err
	}
	return c.module, nil
}

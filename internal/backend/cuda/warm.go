package cuda

// This file shortens the start of a process. Its first graph with a branch or a loop
// needs several modules, each of which takes tens of milliseconds to assemble, so
// they are assembled side by side before the graph is built.

import (
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/plan"
)

// warmUpOnce loads the control kernels and those of a graph, if it is the first that the device
// is called with. It leaves any error for building the graph to meet.
func (d *Device) warmUpOnce(g *plan.Graph) {
	wasWarm := d.warmedUp.Swap(true)
	if wasWarm {
		return
	}
	var (
		workers sync.WaitGroup
		running = make(chan struct{}, runtime.GOMAXPROCS(0)) // has an element for each load under way
		seen    = map[plan.CodeID]bool{}
	)
	start := func(load func()) {
		running <- struct{}{}
		workers.Go(func() {
			load()
			<-running
		})
	}
	start(func() { _, _ = d.controlLaunch(control.Idle) })
	eachLeaf(g, func(t plan.Task) {
		// A Folded is left out, since its code depends on where it stands in a loop.
		switch t.(type) {
		case *plan.Persistent, *plan.Blocked:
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

// preload puts the module of a task in the cache, if it can.
func (d *Device) preload(t plan.Task) {
	m, err := d.moduleOf(t)
	if err == nil {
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

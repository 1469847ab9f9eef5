package cuda

// This file changes the kernels of an instantiated graph in place, which is far
// cheaper than building it again.

import (
	"reflect"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

// A built is what the driver graph holds for one node of the plan.
type built struct {
	plan.Node
	handle     driver.Node
	single     bool    // whether handle is the task's only kernel
	module     *module // of its kernel, if it has one
	replaced   bool    // the module is not the one that the node was made with
	cooperates bool
	exposed    bool   // it is foreign work that has no guard, as nothing before it could fault
	loop       uint64 // the slot of the innermost loop around it, or 0
	scratch    span
	tested     uint64   // the address of a condition or selector
	decision   []uint64 // the words with which it decides on its loop's next pass
	bodies     [][]built
}

// A span is device memory that belongs to the program.
type span struct {
	address uint64
	bytes   int
}

func (p *program) Update(g *plan.Graph) (updated bool) {
	p.mayFault = false
	if p.device.awaitZeros(g) != nil {
		return false
	}
	err := p.device.ctx.Bind(func() error {
		updated = p.update(p.nodes, resumable(g))
		return nil
	})
	return updated && err == nil
}

func (p *program) update(old []built, g *plan.Graph) bool {
	if len(old) != len(g.Nodes) {
		return false
	}
	for i, n := range g.Nodes {
		if !slices.Equal(old[i].Deps, n.Deps) || !p.updateNode(&old[i], n) {
			return false
		}
		old[i].Node = n
		p.mayFault = p.mayFault || old[i].module != nil && old[i].module.mayFault
	}
	return true
}

func (p *program) updateNode(old *built, n plan.Node) bool {
	switch t := n.Task.(type) {
	case *plan.Folded, *plan.Persistent:
		if reflect.TypeOf(old.Task) != reflect.TypeOf(t) {
			return false
		}
		launch, m, err := p.encodeCompound(old, t)
		if err != nil {
			return false
		}
		if cooperates(t, launch) != old.cooperates { // which the driver cannot change
			m.drop()
			return false
		}
		return p.setKernel(old, launch, m)
	case *plan.Foreign:
		needsGuard := old.exposed && p.mayFault
		return old.Task == n.Task && !needsGuard
	case *plan.Stamp:
		return p.updateStamp(old, t)
	case *plan.Loop:
		was, ok := old.Task.(*plan.Loop)
		return ok && was.TestFirst == t.TestFirst && was.Count == t.Count &&
			old.tested == addressOf(t.Cond) && p.update(old.bodies[0], t.Body)
	case *plan.Branch:
		was, ok := old.Task.(*plan.Branch)
		ok = ok && len(was.Cases) == len(t.Cases) && old.tested == addressOf(t.Selector) &&
			(t.Selector == nil || was.Greatest() == t.Greatest() && was.Selector.Elem == t.Selector.Elem)
		for i := 0; ok && i < len(t.Cases); i++ {
			ok = p.update(old.bodies[i], t.Cases[i])
		}
		return ok
	}
	if old.Task == n.Task {
		return true
	}
	var one [1]*plan.Launch
	kernels := plan.Kernels(one[:0], n.Task)
	if !old.single || len(kernels) != 1 {
		return false
	}
	launch, m, err := p.encode(old, kernels[0], n.Site)
	return err == nil && p.setKernel(old, launch, m)
}

// setKernel changes what a node launches, and takes over the caller's hold on the module.
func (p *program) setKernel(n *built, launch *driver.Launch, m *module) bool {
	err := p.device.ctx.SetKernel(p.exec, n.handle, launch)
	if err != nil || m == n.module {
		m.drop()
		return err == nil
	}
	// The graph itself, unlike its executable, goes on naming the first module.
	if n.replaced {
		p.giveUp(n.module)
	}
	n.replaced = true
	p.keep(n, m)
	return true
}

// giveUp undoes keep.
func (p *program) giveUp(m *module) {
	p.modules[m]--
	if p.modules[m] == 0 {
		delete(p.modules, m)
	}
	m.drop()
}

func addressOf(v *plan.View) uint64 {
	if v == nil {
		return 0
	}
	return v.Device()
}

package cuda

// This file changes the kernels of an instantiated graph in place, which is far cheaper than building it again.
// That works if the new graph has the same nodes and edges, and if its control kernels would take the same words.
// Each function reports whether it could make its change.

import (
	"reflect"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

// Update implements [backend.CompiledGraph].
func (cg *compiledGraph) Update(g *plan.Graph) bool {
	cg.mayFault = false
	if err := cg.device.awaitZeros(g); err != nil {
		return false
	}
	updated := false
	err := cg.device.ctx.Bind(func() error {
		updated = cg.updateNodes(cg.nodes, forDriver(g))
		return nil
	})
	return updated && err == nil
}

func (cg *compiledGraph) updateNodes(nodes []node, g *plan.Graph) bool {
	if len(nodes) != len(g.Nodes) {
		return false
	}
	for i, wanted := range g.Nodes {
		n := &nodes[i]
		if !slices.Equal(n.Deps, wanted.Deps) || !cg.updateNode(n, wanted) {
			return false
		}
		n.Node = wanted
		if n.module != nil && n.module.MayFault {
			cg.mayFault = true
		}
	}
	return true
}

func (cg *compiledGraph) updateNode(n *node, wanted plan.Node) bool {
	switch t := wanted.Task.(type) {
	case *plan.Folded, *plan.Persistent, *plan.Blocked:
		return cg.updateCompound(n, t)
	case *plan.Foreign:
		needsGuard := n.unguarded && cg.mayFault
		return n.Task == wanted.Task && !needsGuard
	case *plan.Stamp:
		return cg.updateStamp(n, t)
	case *plan.Loop:
		return cg.updateLoop(n, t)
	case *plan.Branch:
		return cg.updateBranch(n, t)
	}
	return n.Task == wanted.Task || cg.updateKernel(n, wanted)
}

func (cg *compiledGraph) updateLoop(n *node, l *plan.Loop) bool {
	old, wasLoop := n.Task.(*plan.Loop)
	if !wasLoop {
		return false
	}
	decidesAlike := old.TestFirst == l.TestFirst && old.Count == l.Count && n.tested == addressOf(l.Cond)
	return decidesAlike && cg.updateNodes(n.bodies[0], l.Body)
}

func (cg *compiledGraph) updateBranch(n *node, b *plan.Branch) bool {
	old, wasBranch := n.Task.(*plan.Branch)
	if !wasBranch || len(old.Cases) != len(b.Cases) || n.tested != addressOf(b.Selector) {
		return false
	}
	if b.Selector != nil {
		readsAlike := old.Greatest() == b.Greatest() && old.Selector.Elem == b.Selector.Elem
		if !readsAlike {
			return false
		}
	}
	for i, body := range b.Cases {
		if !cg.updateNodes(n.bodies[i], body) {
			return false
		}
	}
	return true
}

// updateKernel takes a launch, a copy or a fill.
func (cg *compiledGraph) updateKernel(n *node, wanted plan.Node) bool {
	var room [1]*plan.Launch // spares an allocation
	kernels := plan.Kernels(room[:0], wanted.Task)
	if !n.isOneKernel || len(kernels) != 1 {
		return false
	}
	launch, m, err := cg.encodeLaunch(n, kernels[0], wanted.Site)
	return err == nil && cg.setKernel(n, launch, m)
}

// updateCompound takes a Folded, a Persistent or a Blocked.
func (cg *compiledGraph) updateCompound(n *node, t plan.Task) bool {
	if reflect.TypeOf(n.Task) != reflect.TypeOf(t) {
		return false
	}
	how, m, err := cg.device.chooseCompound(t, n.decision != nil)
	if err != nil {
		return false
	}
	launch, err := cg.encodeCompound(n, t, how, m)
	launchesAlike := how.Cooperative == n.cooperative // the driver cannot change that
	scratchIsFit := how.ScratchSums == n.scratchSums
	if err != nil || !launchesAlike || !scratchIsFit {
		m.drop()
		return false
	}
	return cg.setKernel(n, launch, m)
}

// setKernel changes what a node launches, and takes over the caller's hold on the module.
func (cg *compiledGraph) setKernel(n *node, launch *driver.Launch, m *module) bool {
	if err := cg.device.ctx.SetKernel(cg.exec, n.handle, launch); err != nil {
		m.drop()
		return false
	}
	if m == n.module { // the compiled graph holds it already
		m.drop()
		return true
	}
	// The graph itself, unlike its executable, goes on naming the first module, so that stays held.
	if n.moduleReplaced {
		cg.dropModule(n.module)
	}
	n.moduleReplaced = true
	cg.keepModule(n, m)
	return true
}

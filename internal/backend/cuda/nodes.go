package cuda

// This file adds a plan's nodes to a driver graph. Loops are in loop.go, branches in branch.go,
// and foreign work in guard.go. A function that adds a node sets its handle, which later nodes follow.

import (
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A node is what a compiled graph keeps for one node of the plan, so that it can be updated.
type node struct {
	plan.Node
	handle driver.Node // the last of the driver's nodes that stand for it

	// These are for a task that is made of kernels.
	isOneKernel    bool    // it is a launch, a copy or a fill, and handle is its only kernel
	module         *module // of its kernel
	moduleReplaced bool    // that is not the module that the driver's node was made with
	cooperative    bool    // it was made as a cooperative launch
	scratch        span
	scratchSums    int // see [dispatch.Dispatch.ScratchSums]
	overflow       span
	passAddress    uint64   // of the Pass in the slot of the innermost loop around it, or 0
	decision       []uint64 // the words with which it decides on its loop's next pass, if it does

	// This is for foreign work.
	unguarded bool // it could have a guard, but has none, as nothing before it could fault

	// These are for a loop or a branch.
	tested uint64 // the address of its condition or selector, or 0
	bodies [][]node
}

// addNodes adds the nodes of g to a driver graph. Those that follow no other come after first.
// If there is a decision, the last node makes it.
func (cg *compiledGraph) addNodes(graph driver.Graph, first []driver.Node, g *plan.Graph, decision []uint64) ([]node, error) {
	nodes := make([]node, len(g.Nodes))
	var deps []driver.Node
	for i, follows := range narrowedDeps(g, cg.device.target.Driver.MaxGraphWidth) {
		n := &nodes[i]
		n.Node = g.Nodes[i]
		n.passAddress = cg.passAddress
		if i == len(nodes)-1 {
			n.decision = decision
		}
		deps = deps[:0]
		if len(follows) == 0 {
			deps = append(deps, first...)
		}
		for _, earlier := range follows {
			deps = append(deps, nodes[earlier].handle)
		}
		if err := cg.addNode(graph, deps, n); err != nil {
			return nil, n.Site.Wrap(err)
		}
	}
	return nodes, nil
}

func (cg *compiledGraph) addNode(graph driver.Graph, deps []driver.Node, n *node) error {
	switch t := n.Task.(type) {
	case *plan.Loop:
		return cg.addLoop(graph, deps, n, t)
	case *plan.Branch:
		return cg.addBranch(graph, deps, n, t)
	case *plan.Folded, *plan.Persistent, *plan.Blocked:
		return cg.addCompound(graph, deps, n)
	case *plan.Foreign:
		return cg.addForeign(graph, deps, n, t)
	case *plan.Stamp:
		return cg.addStamp(graph, deps, n, t)
	}
	return cg.addKernels(graph, deps, n)
}

// addKernels adds a launch, a copy or a fill, as a chain of kernels or else as an empty node.
func (cg *compiledGraph) addKernels(graph driver.Graph, deps []driver.Node, n *node) (err error) {
	var room [1]*plan.Launch // most tasks are one kernel, and then need no allocation
	kernels := plan.Kernels(room[:0], n.Task)
	n.isOneKernel = len(kernels) == 1
	if len(kernels) == 0 {
		n.handle, err = cg.device.ctx.AddEmpty(graph, deps)
		return err
	}
	for i, l := range kernels {
		if i > 0 {
			deps = []driver.Node{n.handle}
		}
		launch, m, err := cg.encodeLaunch(n, l, n.Site)
		if err != nil {
			return err
		}
		cg.keepModule(n, m)
		n.handle, err = cg.device.ctx.AddKernel(graph, deps, launch)
		if err != nil {
			return err
		}
	}
	return nil
}

// addCompound adds a Folded, a Persistent or a Blocked.
func (cg *compiledGraph) addCompound(graph driver.Graph, deps []driver.Node, n *node) error {
	how, m, err := cg.device.chooseCompound(n.Task, n.decision != nil)
	if err != nil {
		return err
	}
	launch, err := cg.encodeCompound(n, n.Task, how, m)
	if err != nil {
		m.drop()
		return err
	}
	cg.keepModule(n, m)
	n.cooperative = how.Cooperative
	n.scratchSums = how.ScratchSums
	n.handle, err = cg.device.ctx.AddKernel(graph, deps, launch)
	if err != nil || !n.cooperative {
		return err
	}
	return cg.device.ctx.SetCooperative(n.handle)
}

// encodeLaunch is [encoder.encode] for a launch that a node is to run.
func (cg *compiledGraph) encodeLaunch(n *node, l *plan.Launch, site errs.Site) (*driver.Launch, *module, error) {
	scratch := func(bytes int) (uint64, error) { return cg.reserve(&n.scratch, bytes) }
	overflow := func(bytes int) (uint64, error) { return cg.reserve(&n.overflow, bytes) }
	launch, m, err := cg.encode(l, site, n.passAddress, scratch, overflow)
	if err == nil {
		cg.noteOverflow(n)
	}
	return launch, m, err
}

// encodeCompound returns the launch with which a node is to run a Folded, a Persistent or a Blocked.
func (cg *compiledGraph) encodeCompound(n *node, t plan.Task, how *dispatch.Dispatch, m *module) (*driver.Launch, error) {
	scratch, err := cg.reserve(&n.scratch, how.ScratchBytes)
	if err != nil {
		return nil, err
	}
	overflow, err := cg.reserve(&n.overflow, m.OverflowBytes)
	if err != nil {
		return nil, err
	}
	env := dispatch.Environment{PassAddress: n.passAddress, Scratch: scratch, Decision: n.decision, OverflowAddress: overflow}
	launch := cg.launchOf(how, m, t, n.Site, &env)
	cg.noteOverflow(n)
	return launch, nil
}

// reserve returns the address of some memory of a node's, after replacing it with zeroed memory if it is too small.
// Each node has its own, since nodes may run at once.
func (cg *compiledGraph) reserve(memory *span, bytes int) (uint64, error) {
	if bytes > memory.bytes {
		address, err := cg.alloc(bytes)
		if err != nil {
			return 0, err
		}
		*memory = span{address: address, bytes: bytes}
	}
	return memory.address, nil
}

// keepModule takes over the caller's hold on the module that a node runs.
func (cg *compiledGraph) keepModule(n *node, m *module) {
	n.module = m
	cg.modules[m]++
	cg.prints = cg.prints || m.Prints
	cg.mayFault = cg.mayFault || m.MayFault
}

// dropModule undoes keepModule.
func (cg *compiledGraph) dropModule(m *module) {
	cg.modules[m]--
	if cg.modules[m] == 0 {
		delete(cg.modules, m)
	}
	m.drop()
}

package cuda

import (
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

// This file turns a branch or loop into a conditional node with a control kernel
// before it. A loop has another at the end of its body, unless its last kernel does
// that work too. Setting the condition on every entry is what makes nested loops
// work: the driver applies a default only once a launch.
//
// Idle kernels make a loop's chains as long as [plan.MinChain]. One also fills an If's
// body that has no kernel, which would hang drivers before CUDA 12.8.

const (
	controlBytes = int(unsafe.Sizeof(ptx.Control{}))
	slotBytes    = int(unsafe.Sizeof(ptx.Slot{}))
)

// resumable returns g with the nodes that stand beside loops gathered into groups,
// so that a launch can skip them. A group is a Branch without a selector.
func resumable(g *plan.Graph) *plan.Graph {
	hasLoop := plan.Contains[*plan.Loop]
	if !hasLoop(g) {
		return g
	}
	parts := plan.Partition(g, hasLoop)
	for i, part := range parts {
		switch t := part.Task.(type) {
		case *plan.Graph:
			parts[i].Task = &plan.Branch{Cases: []*plan.Graph{{}, t}}
		case *plan.Loop:
			parts[i].Task = &plan.Loop{Cond: t.Cond, TestFirst: t.TestFirst, Count: t.Count, Body: resumable(t.Body)}
		case *plan.Branch:
			b := &plan.Branch{Selector: t.Selector, Signed: t.Signed}
			for _, c := range t.Cases {
				if hasLoop(c) || len(c.Nodes) == 0 {
					b.Cases = append(b.Cases, resumable(c))
				} else {
					b.Cases = append(b.Cases, plan.GraphOf(&plan.Branch{Cases: []*plan.Graph{{}, c}}))
				}
			}
			parts[i].Task = b
		}
	}
	return &plan.Graph{Nodes: parts}
}

func (p *program) takeSlot() uint64 {
	p.slot += uint64(slotBytes)
	return p.slot - uint64(slotBytes)
}

func (p *program) addControl(graph driver.Graph, deps []driver.Node, entry string, words ...uint64) (driver.Node, error) {
	launch, err := p.device.control(entry, words...)
	if err != nil {
		return 0, err
	}
	return p.device.ctx.AddKernel(graph, deps, launch)
}

// A conditional describes a node, and the control kernel before it.
type conditional struct {
	kind  driver.ConditionalType
	entry string
	words []uint64 // after the condition and the control block

	// Set by addConditional.
	cond   driver.Condition
	graphs []driver.Graph
}

func (p *program) addConditional(graph driver.Graph, deps []driver.Node, n *built, c *conditional, bodies int) (err error) {
	if c.cond, err = p.device.ctx.NewCondition(graph); err != nil {
		return err
	}
	before, err := p.addControl(graph, deps, c.entry, append([]uint64{uint64(c.cond), p.link}, c.words...)...)
	if err == nil {
		n.handle, c.graphs, err = p.device.ctx.AddConditional(graph, []driver.Node{before}, c.kind, c.cond, bodies)
	}
	return err
}

// launches reports whether a node is sure to hold a kernel.
func launches(n plan.Node) bool { return plan.LeastKernels(n.Task) > 0 }

// decidesItself reports whether a loop's body ends in a kernel that can decide on the next pass.
func decidesItself(body *plan.Graph) bool {
	if !body.LastMayDecide() {
		return false
	}
	_, folded := body.Nodes[len(body.Nodes)-1].Task.(*plan.Folded)
	return folded
}

func (p *program) addLoop(graph driver.Graph, deps []driver.Node, n *built, l *plan.Loop) error {
	slot := p.takeSlot()
	n.tested = addressOf(l.Cond)
	c := &conditional{kind: driver.While, entry: ptx.EntryEnter, words: []uint64{slot, 0, uint64(l.Count)}}
	if l.TestFirst {
		c.words[1] = n.tested
	}
	if err := p.addConditional(graph, deps, n, c, 1); err != nil {
		return err
	}
	outer := p.innermost
	p.innermost = slot
	defer func() { p.innermost = outer }()
	decision := func() []uint64 { return []uint64{uint64(c.cond), slot, n.tested, p.slot} }
	if decidesItself(l.Body) {
		return p.fillBody(n, c.graphs[0], l.Body, decision())
	}
	if err := p.fillBody(n, c.graphs[0], l.Body, nil); err != nil {
		return err
	}
	ends, err := p.lengthen(c.graphs[0], l.Body, n.bodies[0])
	if err != nil {
		return err
	}
	_, err = p.addControl(c.graphs[0], ends, ptx.EntryAgain, append([]uint64{p.link}, decision()...)...)
	return err
}

// lengthen adds idle kernels after those nodes of a loop's body whose chain would be too short, and
// returns what the kernel that decides must follow. The longer paths do not wait for the idle kernels:
//
//	sweep ── copy ─┬─ decide
//	count ── idle ─┘
func (p *program) lengthen(graph driver.Graph, body *plan.Graph, nodes []built) (ends []driver.Node, err error) {
	const needed = plan.MinChain - 1 // the kernel that decides is in every chain
	missing := 0
	if !slices.ContainsFunc(body.Nodes, launches) {
		missing = needed
	}
	isShort := map[int]bool{}
	var shortEnds []driver.Node
	for _, i := range body.OutsideChains(needed) {
		isShort[i] = true
		shortEnds = append(shortEnds, nodes[i].handle)
		missing = max(missing, needed-plan.LeastKernels(body.Nodes[i].Task))
	}
	for range missing {
		idle, err := p.addControl(graph, shortEnds, ptx.EntryIdle, 0)
		if err != nil {
			return nil, err
		}
		shortEnds = []driver.Node{idle}
	}

	for _, leaf := range body.Leaves() {
		if !isShort[leaf] {
			ends = append(ends, nodes[leaf].handle)
		}
	}
	return append(ends, shortEnds...), nil
}

func (p *program) fillBody(n *built, graph driver.Graph, body *plan.Graph, decision []uint64) error {
	p.depth++
	nodes, err := p.fill(graph, nil, body, decision)
	p.depth--
	n.bodies = append(n.bodies, nodes)
	return err
}

// fillCase fills the body of an If node.
func (p *program) fillCase(n *built, graph driver.Graph, body *plan.Graph) error {
	err := p.fillBody(n, graph, body, nil)
	if err == nil && !slices.ContainsFunc(body.Nodes, launches) {
		_, err = p.addControl(graph, nil, ptx.EntryIdle, 0)
	}
	return err
}

func (p *program) addBranch(graph driver.Graph, deps []driver.Node, n *built, b *plan.Branch) error {
	if b.Selector == nil {
		c := &conditional{kind: driver.If, entry: ptx.EntryOnce, words: []uint64{p.takeSlot()}}
		if err := p.addConditional(graph, deps, n, c, 1); err != nil {
			return err
		}
		n.bodies = [][]built{nil}
		return p.fillCase(n, c.graphs[0], b.Cases[1])
	}
	var slot uint64
	if plan.Contains[*plan.Loop](b) {
		slot = p.takeSlot()
	}
	n.tested = b.Selector.Device()
	none := uint64(len(b.Cases))
	choice := []uint64{slot, n.tested, uint64(b.Selector.Elem), b.Greatest(), none}

	isPlainIf := len(b.Cases) == 2 && len(b.Cases[0].Nodes) == 0
	if isPlainIf || !p.device.target.Switches {
		return p.addIfs(graph, deps, n, b, choice)
	}
	c := &conditional{kind: driver.Switch, entry: ptx.EntryChoose, words: append(choice, 0)}
	err := p.addConditional(graph, deps, n, c, len(b.Cases))
	for i := 0; i < len(b.Cases) && err == nil; i++ {
		err = p.fillBody(n, c.graphs[i], b.Cases[i], nil)
	}
	return err
}

// addIfs adds an If node for each case that does something. A case may change the
// selector, so all are decided before any runs:
//
//	is it 0? ── is it 1? ── If {case 0} ── If {case 1}
func (p *program) addIfs(graph driver.Graph, deps []driver.Node, n *built, b *plan.Branch, choice []uint64) (err error) {
	ctx := p.device.ctx
	conditions := map[int]driver.Condition{} // by case
	for i, body := range b.Cases {
		isLast := i == len(b.Cases)-1
		if len(body.Nodes) == 0 && (!isLast || len(conditions) > 0) { // a branch has at least one node
			continue
		}
		if conditions[i], err = ctx.NewCondition(graph); err != nil {
			return err
		}
		words := slices.Concat([]uint64{uint64(conditions[i]), p.link}, choice, []uint64{uint64(i + 1)})
		if n.handle, err = p.addControl(graph, deps, ptx.EntryChoose, words...); err != nil {
			return err
		}
		deps = []driver.Node{n.handle}
	}
	for i, body := range b.Cases {
		condition, hasNode := conditions[i]
		if !hasNode {
			n.bodies = append(n.bodies, nil)
			continue
		}
		var graphs []driver.Graph
		if n.handle, graphs, err = ctx.AddConditional(graph, []driver.Node{n.handle}, driver.If, condition, 1); err != nil {
			return err
		}
		if err := p.fillCase(n, graphs[0], body); err != nil {
			return err
		}
	}
	return nil
}

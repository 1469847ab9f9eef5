package cuda

// This file turns a branch into one Switch node, or into If nodes.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

func (cg *compiledGraph) addBranch(graph driver.Graph, deps []driver.Node, n *node, b *plan.Branch) error {
	if b.Selector == nil {
		return cg.addGroup(graph, deps, n, b.Cases[1])
	}
	var slot uint64 // a branch must remember its case only if a loop within it can suspend the graph
	if hasLoop(b) {
		slot = cg.takeSlot()
	}
	n.tested = b.Selector.Device()
	noCase := uint64(len(b.Cases))
	// These are the words of control.Choose between the header and the last.
	choice := []uint64{slot, n.tested, uint64(b.Selector.Elem), b.Greatest(), noCase}

	isPlainIf := len(b.Cases) == 2 && len(b.Cases[0].Nodes) == 0
	if isPlainIf || !cg.device.target.Switches {
		return cg.addIfs(graph, deps, n, b, choice)
	}
	return cg.addSwitch(graph, deps, n, b, choice)
}

// addGroup adds nodes that a resumed graph must not run again; see [runOnce].
func (cg *compiledGraph) addGroup(graph driver.Graph, deps []driver.Node, n *node, group *plan.Graph) error {
	once := conditional{kind: driver.If, bodies: 1, entry: control.Once, words: []uint64{cg.takeSlot()}}
	_, bodies, err := cg.addConditional(graph, deps, n, once)
	if err != nil {
		return err
	}
	n.bodies = [][]node{nil} // the first case is empty
	return cg.fillIf(n, bodies[0], group)
}

func (cg *compiledGraph) addSwitch(graph driver.Graph, deps []driver.Node, n *node, b *plan.Branch, choice []uint64) error {
	const wantsCaseNumber = 0
	c := conditional{kind: driver.Switch, bodies: len(b.Cases), entry: control.Choose, words: append(choice, wantsCaseNumber)}
	_, bodies, err := cg.addConditional(graph, deps, n, c)
	if err != nil {
		return err
	}
	for i, body := range b.Cases {
		if err := cg.fillBody(n, bodies[i], body, nil); err != nil {
			return err
		}
	}
	return nil
}

// addIfs adds an If node for each case that does something. A case may change the
// selector, so all are decided before any runs:
//
//	is it 0? ── is it 1? ── If {case 0} ── If {case 1}
func (cg *compiledGraph) addIfs(graph driver.Graph, deps []driver.Node, n *node, b *plan.Branch, choice []uint64) error {
	conditions, err := cg.addCaseTests(graph, deps, n, b, choice)
	if err != nil {
		return err
	}
	for i, body := range b.Cases {
		condition, hasNode := conditions[i]
		if !hasNode {
			n.bodies = append(n.bodies, nil)
			continue
		}
		handle, bodies, err := cg.device.ctx.AddConditional(graph, []driver.Node{n.handle}, driver.If, condition, 1)
		if err != nil {
			return err
		}
		n.handle = handle
		if err := cg.fillIf(n, bodies[0], body); err != nil {
			return err
		}
	}
	return nil
}

// addCaseTests adds the chain of control kernels for addIfs, and returns the conditions that they set, by case.
// If all cases are empty the last gets one, since a branch needs a node that others can follow.
func (cg *compiledGraph) addCaseTests(graph driver.Graph, deps []driver.Node, n *node, b *plan.Branch, choice []uint64) (map[int]driver.Condition, error) {
	conditions := map[int]driver.Condition{}
	for i, body := range b.Cases {
		isLastChance := i == len(b.Cases)-1 && len(conditions) == 0
		if len(body.Nodes) == 0 && !isLastChance {
			continue
		}
		condition, err := cg.device.ctx.NewCondition(graph)
		if err != nil {
			return nil, err
		}
		conditions[i] = condition
		wantsThisCase := uint64(i + 1)
		words := slices.Concat([]uint64{uint64(condition), cg.link}, choice, []uint64{wantsThisCase})
		n.handle, err = cg.addControl(graph, deps, control.Choose, words...)
		if err != nil {
			return nil, err
		}
		deps = []driver.Node{n.handle}
	}
	return conditions, nil
}

// fillIf fills the body of an If node. One that has no kernel would hang drivers before CUDA 12.8, so it gets an idle one.
func (cg *compiledGraph) fillIf(n *node, graph driver.Graph, body *plan.Graph) error {
	if err := cg.fillBody(n, graph, body, nil); err != nil {
		return err
	}
	if hasKernel(body) {
		return nil
	}
	_, err := cg.addIdle(graph, nil)
	return err
}

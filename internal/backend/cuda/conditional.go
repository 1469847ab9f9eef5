package cuda

// This file holds what loops and branches have in common. Each becomes a conditional node, which
// runs its body or not as a condition says, with a control kernel before it that sets the condition.
// Setting it on every entry is what makes nested loops work: the driver applies a default only once a launch.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

// A conditional describes a conditional node, and the control kernel before it.
type conditional struct {
	kind   driver.ConditionalType
	bodies int
	entry  string   // of the control kernel
	words  []uint64 // that it takes after the condition and the graph's header
}

// addConditional adds a control kernel and its conditional node. It returns the node's condition and its empty bodies.
func (cg *compiledGraph) addConditional(graph driver.Graph, deps []driver.Node, n *node, c conditional) (driver.Condition, []driver.Graph, error) {
	condition, err := cg.device.ctx.NewCondition(graph)
	if err != nil {
		return 0, nil, err
	}
	words := append([]uint64{uint64(condition), cg.link}, c.words...)
	setter, err := cg.addControl(graph, deps, c.entry, words...)
	if err != nil {
		return 0, nil, err
	}
	handle, bodies, err := cg.device.ctx.AddConditional(graph, []driver.Node{setter}, c.kind, condition, c.bodies)
	n.handle = handle
	return condition, bodies, err
}

// addControl adds one of the kernels of package control.
func (cg *compiledGraph) addControl(graph driver.Graph, deps []driver.Node, entry string, words ...uint64) (driver.Node, error) {
	launch, err := cg.device.controlLaunch(entry, words...)
	if err != nil {
		return 0, err
	}
	return cg.device.ctx.AddKernel(graph, deps, launch)
}

// addIdle adds a kernel that does nothing.
func (cg *compiledGraph) addIdle(graph driver.Graph, deps []driver.Node) (driver.Node, error) {
	return cg.addControl(graph, deps, control.Idle, 0)
}

// takeSlot returns the address of a control.Slot that no other node has.
func (cg *compiledGraph) takeSlot() uint64 {
	slot := cg.nextSlot
	cg.nextSlot += uint64(slotBytes)
	return slot
}

// fillBody adds the nodes of a conditional node's next body. If there is a decision, the last of them makes it.
func (cg *compiledGraph) fillBody(n *node, graph driver.Graph, body *plan.Graph, decision []uint64) error {
	cg.depth++
	nodes, err := cg.addNodes(graph, nil, body, decision)
	cg.depth--
	n.bodies = append(n.bodies, nodes)
	return err
}

// hasKernel reports whether a body is sure to hold one.
func hasKernel(body *plan.Graph) bool {
	return slices.ContainsFunc(body.Nodes, func(n plan.Node) bool { return plan.LeastKernels(n.Task) > 0 })
}

// addressOf returns the device address of a view, or 0 for nil.
func addressOf(v *plan.View) uint64 {
	if v == nil {
		return 0
	}
	return v.Device()
}

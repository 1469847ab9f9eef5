package cuda

// This file turns a loop into a While node. One control kernel before the node decides on the first pass.
// Another at the end of the body decides on each later one, unless the body's last kernel does that work too:
//
//	enter ── While{ body ── again }

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

func (cg *compiledGraph) addLoop(graph driver.Graph, deps []driver.Node, n *node, l *plan.Loop) error {
	slot := cg.takeSlot()
	n.tested = addressOf(l.Cond)
	var testedFirst uint64
	if l.TestFirst {
		testedFirst = n.tested
	}
	while := conditional{kind: driver.While, bodies: 1, entry: control.Enter, words: []uint64{slot, testedFirst, uint64(l.Count)}}
	condition, bodies, err := cg.addConditional(graph, deps, n, while)
	if err != nil {
		return err
	}
	body := bodies[0]

	outerPassAddress := cg.passAddress
	cg.passAddress = slot + uint64(unsafe.Offsetof(control.Slot{}.Pass))
	defer func() { cg.passAddress = outerPassAddress }()

	// The last word is the end of the slots within the loop, which is known once those have been taken.
	decision := func() []uint64 { return []uint64{uint64(condition), slot, n.tested, cg.nextSlot} }
	if decidesItself(l.Body) { // such a body takes no slots
		return cg.fillBody(n, body, l.Body, decision())
	}
	if err := cg.fillBody(n, body, l.Body, nil); err != nil {
		return err
	}
	ends, err := cg.lengthenChains(body, l.Body, n.bodies[0])
	if err != nil {
		return err
	}
	words := append([]uint64{cg.link}, decision()...)
	_, err = cg.addControl(body, ends, control.Again, words...)
	return err
}

// decidesItself reports whether a loop's body ends in a kernel that can decide on the next pass.
func decidesItself(body *plan.Graph) bool {
	if !body.LastMayDecide() {
		return false
	}
	_, isFolded := body.Nodes[len(body.Nodes)-1].Task.(*plan.Folded)
	return isFolded
}

// lengthenChains makes every chain of a loop's body as long as [plan.MinChain], by adding idle kernels
// after the nodes whose chain would be too short. It returns what the kernel that decides must follow.
// The longer paths do not wait for the idle kernels:
//
//	sweep ── copy ─┬─ decide
//	count ── idle ─┘
func (cg *compiledGraph) lengthenChains(graph driver.Graph, body *plan.Graph, nodes []node) ([]driver.Node, error) {
	const needed = plan.MinChain - 1 // the kernel that decides is in every chain
	missing := 0
	if !hasKernel(body) {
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
		idle, err := cg.addIdle(graph, shortEnds)
		if err != nil {
			return nil, err
		}
		shortEnds = []driver.Node{idle}
	}

	var ends []driver.Node
	for _, leaf := range body.Leaves() {
		if !isShort[leaf] {
			ends = append(ends, nodes[leaf].handle)
		}
	}
	return append(ends, shortEnds...), nil
}

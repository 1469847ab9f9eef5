package graph

// This file turns a graph into one op.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A snapshot is a graph as it was at one moment, without cycles. A node has two numbers in it:
// its id, and its position in an order where it comes after all that it follows.
type snapshot struct {
	graph     *Graph
	changes   int            // the graph's count of edits at that moment
	made      []*plan.Buffer // by MakeOn
	recording recording

	// By id.
	ops      []core.Op
	position []int

	// By position.
	order []plan.Node // without their tasks
	dos   []int       // the captured Do that each node came from, or 0
}

// The values of a snapshot's position while it is being made.
const (
	unplaced = -1
	placing  = -2 // its dependencies are being placed, so meeting it again means a cycle
)

// snapshot returns the graph as it is, or the first error made in building it.
func (g *Graph) snapshot() (s *snapshot, err error) {
	err = g.locked(func() error {
		if g.capturing {
			return errStillCapturing
		}
		s, err = g.snapshotLocked()
		return err
	})
	return s, err
}

// snapshotLocked is snapshot even during a capture. It needs g.mu.
func (g *Graph) snapshotLocked() (*snapshot, error) {
	size := 1
	for _, n := range g.nodes {
		size += 1 + n.deps.len()
	}
	if err := cmp.Or(g.err, core.CheckSize(size)); err != nil { // before place, which recurses along edges
		return nil, err
	}
	count := len(g.nodes)
	s := &snapshot{
		graph:     g,
		changes:   g.changes,
		made:      slices.Clip(g.made),
		recording: g.recording,
		ops:       make([]core.Op, count),
		position:  slices.Repeat([]int{unplaced}, count),
		order:     make([]plan.Node, 0, count),
		dos:       make([]int, 0, count),
	}
	for id, n := range g.nodes {
		if err := n.op.Err(); err != nil {
			return nil, err
		}
		s.ops[id] = n.op
		if path := s.place(n); path != nil {
			return nil, cycleError(path)
		}
	}
	return s, nil
}

// place orders n after all that it depends on. If it meets a cycle, it returns a
// path along edges that starts on the cycle and goes round it.
func (s *snapshot) place(n *Node) (path []*Node) {
	if s.position[n.id] == placing {
		return []*Node{n}
	}
	if s.position[n.id] != unplaced {
		return nil
	}
	s.position[n.id] = placing
	deps := make([]int, n.deps.len())
	for i, dep := range n.deps.sorted() {
		if path := s.place(dep); path != nil {
			return append(path, n)
		}
		deps[i] = s.position[dep.id]
	}
	s.position[n.id] = len(s.order)
	s.order = append(s.order, plan.Node{Deps: deps, Site: n.site})
	s.dos = append(s.dos, n.do)
	return nil
}

// cycleError takes a path that place has returned.
func cycleError(path []*Node) error {
	const maxShown = 10
	length := slices.Index(path[1:], path[0]) + 1
	cycle := path[:length]
	var names []string
	for _, n := range cycle[:min(length, maxShown)] {
		names = append(names, n.String())
	}
	if length > maxShown {
		names = append(names, fmt.Sprint(length-maxShown, " more"))
	}
	return errs.Invalid("the graph has a cycle: %s → %v", strings.Join(names, " → "), cycle[0])
}

// capturesTemps reports whether any node that came from a captured Do uses a temporary.
func (s *snapshot) capturesTemps() bool {
	for id, op := range s.ops {
		if op.UsesTemps() && s.dos[s.position[id]] != 0 {
			return true
		}
	}
	return false
}

// separateTemps returns the nodes' ops, by id, with each captured Do on the temporaries that it should have.
func (s *snapshot) separateTemps() ([]core.Op, error) {
	if !s.capturesTemps() {
		return s.ops, nil
	}
	replaced, err := plan.SeparateTemps(s.graphOf(s.ops), s.dos)
	if len(replaced) == 0 {
		return s.ops, err
	}
	ops := slices.Clone(s.ops)
	for id := range ops {
		if task, ok := replaced[s.position[id]]; ok {
			ops[id] = core.OpOf(task)
		}
	}
	return ops, nil
}

// graphOf returns the graph with an op for each node, by id.
func (s *snapshot) graphOf(ops []core.Op) *plan.Graph {
	g := &plan.Graph{Nodes: slices.Clone(s.order)}
	for id, op := range ops {
		g.Nodes[s.position[id]].Task, _ = op.Task()
	}
	return g
}

// op returns the whole graph as one op, without the tasks of the nodes whose ids are disabled.
func (s *snapshot) op(disabled map[int]bool) core.Op {
	asBuilt := core.NewOp(s.graphOf(s.ops), s.ops...)
	isTooLarge := asBuilt.Err() != nil // and then it must not be walked
	runsAsBuilt := len(disabled) == 0 && !asBuilt.UsesTemps() && !s.recording.isEdited
	if isTooLarge || runsAsBuilt {
		return asBuilt
	}

	ops, err := s.separateTemps()
	if err != nil {
		return core.Seq(core.Failed(0, err), asBuilt)
	}
	running := slices.Clone(ops)
	for id, isDisabled := range disabled {
		if isDisabled {
			running[id] = ops[id].Skipped()
		}
	}
	g := s.withEdgesForEdits(s.graphOf(running))
	for _, b := range s.made {
		last := len(g.Nodes) - 1
		g.Nodes = append(g.Nodes, plan.Node{Task: plan.Declare(b), Deps: []int{last}})
	}
	return core.NewOp(g, ops...)
}

// plan returns a new plan for what op returns.
func (s *snapshot) plan(disabled map[int]bool, site errs.Site) (*plan.Plan, error) {
	task, err := s.op(disabled).Task()
	if err != nil {
		return nil, err
	}
	return plan.Flatten(task, site)
}

// hasShapeOf reports whether two snapshots have as many nodes, and the same edges.
func (s *snapshot) hasShapeOf(other *snapshot) bool {
	sameDeps := func(a, b plan.Node) bool { return slices.Equal(a.Deps, b.Deps) }
	return slices.Equal(s.position, other.position) && slices.EqualFunc(s.order, other.order, sameDeps)
}

// Plan returns a plan of the graph as it is, for looking at.
func (g *Graph) Plan(site errs.Site) (*plan.Plan, error) {
	s, err := g.snapshot()
	if err != nil {
		return nil, err
	}
	return s.plan(nil, site)
}

// Op returns an op that runs the graph as it is.
func (g *Graph) Op() (core.Op, error) {
	s, err := g.snapshot()
	if err != nil {
		return core.Op{}, err
	}
	return s.op(nil), nil
}

// FailedOp returns an op that fails with err in place of the graph. It holds the
// graph's ops so that the events they record pass the error on.
func (g *Graph) FailedOp(site errs.Site, err error) core.Op {
	parts := []core.Op{core.Failed(site, err)}
	if g != nil {
		g.mu.Lock() // even if it is closed
		defer g.mu.Unlock()
		for _, n := range g.nodes {
			parts = append(parts, n.op)
		}
	}
	return core.Seq(parts...)
}

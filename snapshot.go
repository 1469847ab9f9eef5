package braid

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A snapshot is a graph as it was at one moment, without cycles. Nodes are known by id.
type snapshot struct {
	graph    *Graph
	changes  int
	ops      []core.Op
	position []int       // in order
	order    []plan.Node // each after its dependencies, and without its task
	dos      []int       // in order: the captured Do of each node
	made     []*plan.Buffer
}

var errStillCapturing = fmt.Errorf("%w: the graph is still being captured", ErrCapture)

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

func (g *Graph) snapshotLocked() (*snapshot, error) {
	size := 1
	for _, n := range g.nodes {
		size += 1 + n.deps.len()
	}
	if err := cmp.Or(g.err, core.CheckSize(size)); err != nil { // before place, which recurses along edges
		return nil, err
	}
	s := &snapshot{
		graph: g, changes: g.changes, made: slices.Clip(g.made), ops: make([]core.Op, len(g.nodes)),
		position: slices.Repeat([]int{unplaced}, len(g.nodes)), order: make([]plan.Node, 0, len(g.nodes)),
		dos: make([]int, 0, len(g.nodes)),
	}
	for i, n := range g.nodes {
		s.ops[i] = core.Op(n.op)
		if err := cmp.Or(n.op.failure(), cycleError(s.place(n))); err != nil {
			return nil, err
		}
	}
	return s, nil
}

const (
	unplaced = -1
	placing  = -2
)

// place orders n after all that it depends on. If it meets a cycle, it returns a
// path along edges that starts on the cycle and goes round it.
func (s *snapshot) place(n *Node) (path []*Node) {
	switch s.position[n.id] {
	case placing:
		return []*Node{n}
	case unplaced:
		s.position[n.id] = placing
		deps := make([]int, n.deps.len())
		for i, d := range n.deps.sorted() {
			if path := s.place(d); path != nil {
				return append(path, n)
			}
			deps[i] = s.position[d.id]
		}
		s.position[n.id] = len(s.order)
		s.order = append(s.order, plan.Node{Deps: deps, Site: n.site})
		s.dos = append(s.dos, n.do)
	}
	return nil
}

func cycleError(path []*Node) error {
	if path == nil {
		return nil
	}
	const shown = 10
	cycle := path[:slices.Index(path[1:], path[0])+1]
	var names []string
	for _, n := range cycle[:min(len(cycle), shown)] {
		names = append(names, n.String())
	}
	if len(cycle) > shown {
		names = append(names, fmt.Sprint(len(cycle)-shown, " more"))
	}
	return errs.Invalid("the graph has a cycle: %s → %v", strings.Join(names, " → "), cycle[0])
}

// separated returns the nodes' ops, by id, with each captured Do on the temporaries that it should have.
func (s *snapshot) separated() ([]core.Op, error) {
	capturesTemps := false
	for id, op := range s.ops {
		capturesTemps = capturesTemps || op.UsesTemps() && s.dos[s.position[id]] != 0
	}
	if !capturesTemps {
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

// graphOf returns the graph with the given op for each node.
func (s *snapshot) graphOf(ops []core.Op) *plan.Graph {
	g := &plan.Graph{Nodes: slices.Clone(s.order)}
	for id, op := range ops {
		g.Nodes[s.position[id]].Task, _ = op.Task()
	}
	return g
}

// op returns the whole graph as one op, without the tasks of the nodes that are disabled.
func (s *snapshot) op(disabled map[int]bool) core.Op {
	whole := core.NewOp(s.graphOf(s.ops), s.ops...)
	_, tooLarge := whole.Task() // and then it must not be walked
	runsAsBuilt := len(disabled) == 0 && !whole.UsesTemps()
	if tooLarge != nil || runsAsBuilt {
		return whole
	}
	ops, err := s.separated()
	if err != nil {
		return core.Seq(core.Failed(0, err), whole)
	}
	running := slices.Clone(ops)
	for id, off := range disabled {
		if off {
			running[id] = ops[id].Skipped()
		}
	}
	g := s.graphOf(running)
	for _, b := range s.made {
		g.Nodes = append(g.Nodes, plan.Node{Task: plan.Declare(b), Deps: []int{len(g.Nodes) - 1}})
	}
	return core.NewOp(g, ops...)
}

// lower returns the plan for op.
func (s *snapshot) lower(disabled map[int]bool, site errs.Site) (*plan.Plan, error) {
	task, err := s.op(disabled).Task()
	if err != nil {
		return nil, err
	}
	return plan.Flatten(task, site)
}

func (s *snapshot) sameShape(t *snapshot) bool {
	return slices.Equal(s.position, t.position) &&
		slices.EqualFunc(s.order, t.order, func(a, b plan.Node) bool { return slices.Equal(a.Deps, b.Deps) })
}

// Child returns an op that runs g as it is now. Later changes to g do not affect
// the op. A [Temp] that both g and the work around it use is one array,
// unless g is from flow.Record, whose runs zero their own.
func Child(g *Graph) Op {
	s, err := g.snapshot()
	if err != nil {
		return Op(g.failed(errs.Caller(), err))
	}
	return Op(s.op(nil))
}

// failed returns an op that fails with err in place of the graph. It holds the
// graph's ops so that the events they record pass the error on.
func (g *Graph) failed(site errs.Site, err error) core.Op {
	parts := []core.Op{core.Failed(site, err)}
	if g != nil {
		g.mu.Lock() // even if it is closed
		defer g.mu.Unlock()
		for _, n := range g.nodes {
			parts = append(parts, core.Op(n.op))
		}
	}
	return core.Seq(parts...)
}

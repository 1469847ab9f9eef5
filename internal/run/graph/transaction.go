package graph

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A Transaction is a graph's side of a capture: the nodes added while it is open, by hand too,
// are kept or removed together. A graph has one at a time, and no snapshot can be taken meanwhile.
//
// It ends with a Commit that succeeds, or else with Rollback. One goroutine at a time may use it.
type Transaction struct {
	graph *Graph

	// The state of the graph to go back to.
	nodesBefore int
	errBefore   error

	made      []*plan.Buffer // by MakeOn
	usesTemps bool           // some captured op does
}

// Begin opens a transaction, whose first nodes will follow deps.
func (g *Graph) Begin(deps []*Node) (*Transaction, error) {
	var t *Transaction
	err := g.locked(func() error {
		if g.capturing {
			return errStillCapturing
		}
		if err := cmp.Or(g.device.Err(), g.has(deps...)); err != nil {
			return err
		}
		g.capturing = true
		t = &Transaction{graph: g, nodesBefore: len(g.nodes), errBefore: g.err}
		return nil
	})
	return t, err
}

// Graph returns the graph that the transaction adds to.
func (t *Transaction) Graph() *Graph { return t.graph }

// Add adds a node for an op that is part of the captured Do with a number, or of none if that is 0.
// The ops of one Do share their temporaries.
func (t *Transaction) Add(site errs.Site, op core.Op, deps []*Node, do int) *Node {
	t.usesTemps = t.usesTemps || op.UsesTemps()
	return t.graph.add(site, op, deps, do)
}

// Own makes a new buffer a temporary that all the graph's nodes share.
func (t *Transaction) Own(b *plan.Buffer) { t.made = append(t.made, b) }

// A DepsFunc returns the nodes that a node follows. The list must not be kept.
type DepsFunc func(*Node) []*Node

// Commit keeps the nodes, and returns one that follows all of last. That is a new empty
// node unless last has exactly one. It first calls check, with the graph locked.
func (t *Transaction) Commit(site errs.Site, last []*Node, check func(DepsFunc) error) (*Node, error) {
	g := t.graph
	depsOf := func(n *Node) []*Node { return n.deps.sorted() }
	var tail *Node
	err := g.locked(func() error {
		if err := cmp.Or(g.err, g.device.Err(), check(depsOf)); err != nil {
			return err
		}
		if err := t.checkTemps(); err != nil {
			return err
		}
		g.capturing = false
		g.made = append(g.made, t.made...)
		if len(last) == 1 {
			tail = last[0]
		} else {
			tail = g.appendNode(site, core.Op{}, last)
		}
		return nil
	})
	return tail, err
}

// checkTemps returns an error if one captured Do counts on zeros in a temporary that another writes.
// The graph's other faults are reported when it is instantiated. It needs the graph's mutex.
func (t *Transaction) checkTemps() error {
	if !t.usesTemps {
		return nil
	}
	s, otherFault := t.graph.snapshotLocked()
	if otherFault != nil {
		return nil
	}
	isTooLarge := core.Seq(s.ops...).Err() != nil
	if isTooLarge {
		return nil
	}
	_, err := s.separateTemps()
	return err
}

// Rollback removes the nodes, and the edges that lead from them to earlier ones.
func (t *Transaction) Rollback() {
	g := t.graph
	g.mu.Lock() // even if it is closed
	defer g.mu.Unlock()
	g.capturing = false
	g.err = t.errBefore
	g.nodes = slices.Delete(g.nodes, t.nodesBefore, len(g.nodes))
	isRemoved := func(n *Node) bool { return n.id >= t.nodesBefore }
	for _, n := range g.nodes {
		n.deps = nodeSet{nodes: slices.DeleteFunc(n.deps.sorted(), isRemoved)}
	}
	g.changes++
}

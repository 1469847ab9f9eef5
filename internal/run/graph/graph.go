// Package graph holds the insides of braid.Graph, braid.Node and braid.Exec.
//
// A [Graph] is ops with edges between them, which the user can edit at any time. Nothing runs from
// it directly. Whatever needs it takes a snapshot, in which the nodes are in an order that respects
// the edges, and makes one op of that:
//
//	Graph ─▶ snapshot ─▶ op ─▶ plan ─▶ the engine's executable
//
// An [Exec] keeps its own snapshot, so that it and the graph can change independently. A capture
// adds its nodes within a [Transaction], so that they can be removed if it fails.
//
// A method that cannot return an error keeps the first in the graph, and taking a snapshot returns
// it. Every method takes a nil receiver, and answers with an error. None looks for its caller: the
// public package passes in the site, or ties the error to it.
//
// Any goroutine may call anything, and the package starts none. The order of locks is: that of
// package capture, a graph's submitMu, an executable's mutex, a graph's mutex.
package graph

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A Graph is ops with edges between them.
type Graph struct {
	device *core.Device // nil unless the graph came from New or from a Clone that succeeded

	mu        sync.Mutex // guards what follows, and the nodes
	nodes     []*Node
	root      *Node   // that Root has added, if any
	originals []*Node // that the first nodes are copies of, if this is a clone
	err       error   // the first misuse that had no way to be returned
	closed    bool
	capturing bool           // a transaction is open
	changes   int            // counts edits, so that Submit can tell whether its executable is current
	made      []*plan.Buffer // by MakeOn, during its captures
	recording recording

	submitMu sync.Mutex
	exec     *Exec // for Submit
}

// A Node is an op in a graph.
type Node struct {
	graph *Graph
	id    int       // its index in the graph's nodes, unless a failed capture removed it
	site  errs.Site // that added it

	// The graph's mutex guards these.
	op   core.Op
	deps nodeSet
	do   int // numbers the captured Do that it came from; 0 if it came from none
}

var (
	errNilGraph       = errs.Invalid("the graph is nil or did not come from NewGraph")
	errStillCapturing = fmt.Errorf("%w: the graph is still being captured", errs.ErrCapture)
)

// New returns an empty graph.
func New(device *core.Device, site errs.Site) *Graph {
	_, err := device.Engine()
	return &Graph{device: device, err: site.Wrap(err)}
}

// locked calls f with the graph locked, unless the graph is unusable.
func (g *Graph) locked(f func() error) error {
	if g == nil {
		return errNilGraph
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.device == nil:
		return cmp.Or(g.err, errNilGraph)
	case g.closed:
		return errs.Closed("the graph")
	}
	return f()
}

// Device returns the graph's device, or an error if the graph is unusable.
func (g *Graph) Device() (*core.Device, error) {
	if err := g.locked(func() error { return nil }); err != nil {
		return nil, err
	}
	return g.device, nil
}

// Has returns an error unless the graph is usable and all the nodes are in it.
func (g *Graph) Has(nodes ...*Node) error {
	return g.locked(func() error { return g.has(nodes...) })
}

// has returns an error unless all the nodes are in g. It needs g.mu.
func (g *Graph) has(nodes ...*Node) error {
	for _, n := range nodes {
		switch {
		case n.Graph() == nil:
			return errNilNode
		case n.graph != g:
			return errs.Invalid("%v belongs to another graph", n)
		case n.id >= len(g.nodes) || g.nodes[n.id] != n:
			return errs.Invalid("%v was removed when its capture failed", n)
		}
	}
	return nil
}

var errNilNode = errs.Invalid("the node is nil or was not added to a graph")

// appendNode adds a node after some that the graph has. It needs g.mu.
func (g *Graph) appendNode(site errs.Site, op core.Op, deps []*Node) *Node {
	n := &Node{graph: g, id: len(g.nodes), site: site, op: op, deps: newNodeSet(deps)}
	g.nodes = append(g.nodes, n)
	g.changes++
	return n
}

// Add adds a node that runs op after deps. It returns a node even if it fails.
func (g *Graph) Add(site errs.Site, op core.Op, deps []*Node) *Node { return g.add(site, op, deps, 0) }

// add is Add for a node that is part of a captured Do, or of none if that is 0.
func (g *Graph) add(site errs.Site, op core.Op, deps []*Node, do int) *Node {
	var n *Node
	unusable := g.locked(func() error {
		op = op.On(g.device)
		if err := g.has(deps...); err != nil {
			g.err = cmp.Or(g.err, site.Wrap(err))
			deps = nil
		}
		n = g.appendNode(site, op, deps)
		n.do = do
		return nil
	})
	if unusable != nil { // which the graph says when it is instantiated
		return &Node{graph: g, site: site}
	}
	return n
}

// Root returns the node that does nothing and follows nothing, and adds it if the graph has none.
func (g *Graph) Root(site errs.Site) *Node {
	var root *Node
	unusable := g.locked(func() error {
		if !g.hasRoot() {
			g.root = g.appendNode(site, core.Op{}, nil)
		}
		root = g.root
		return nil
	})
	if unusable != nil {
		return &Node{graph: g, site: site}
	}
	return root
}

// hasRoot reports whether Root has added a node that no failed capture has removed. It needs g.mu.
func (g *Graph) hasRoot() bool { return g.has(g.root) == nil }

// AddEdge makes to run after from, if it does not already.
func (g *Graph) AddEdge(from, to *Node) error {
	return g.editEdge(from, to, func() error {
		to.deps.add(from)
		return nil
	})
}

// RemoveEdge removes an edge, which must exist.
func (g *Graph) RemoveEdge(from, to *Node) error {
	return g.editEdge(from, to, func() error {
		removed := to.deps.remove(from)
		if !removed {
			return errs.Invalid("there is no edge from %v to %v", from, to)
		}
		return nil
	})
}

// editEdge calls edit with the graph locked, if both nodes are in it.
func (g *Graph) editEdge(from, to *Node, edit func() error) error {
	return g.locked(func() error {
		if err := g.has(from, to); err != nil {
			return err
		}
		g.changes++
		return edit()
	})
}

// Each visits the nodes in the order added, each with those that it follows, in the same order.
// The graph is locked meanwhile, and visit must not keep the list. An unusable graph has no nodes.
func (g *Graph) Each(visit func(n *Node, deps []*Node)) {
	_ = g.locked(func() error {
		for _, n := range g.nodes {
			visit(n, n.deps.sorted())
		}
		return nil
	})
}

// Clone returns an independent graph with the same ops and edges. If it fails, the clone holds the error.
func (g *Graph) Clone(site errs.Site) *Graph {
	clone := new(Graph)
	err := g.locked(func() error {
		if g.capturing {
			return errStillCapturing
		}
		g.copyTo(clone)
		return g.err
	})
	clone.err = site.Wrap(err)
	return clone
}

// copyTo fills a new graph. It needs g.mu.
func (g *Graph) copyTo(clone *Graph) {
	clone.device = g.device
	clone.originals = slices.Clone(g.nodes)
	clone.recording = g.recording
	clone.made = slices.Clone(g.made)
	// The nodes come first, since an edge can lead from a later one.
	for _, n := range g.nodes {
		copied := clone.appendNode(n.site, n.op, nil)
		copied.do = n.do
	}
	for i, n := range g.nodes {
		for _, dep := range n.deps.sorted() {
			clone.nodes[i].deps.add(clone.nodes[dep.id])
		}
	}
	if g.hasRoot() {
		clone.root = clone.nodes[g.root.id]
	}
}

// Counterpart returns the copy of a node of the graph that g was cloned from.
func (g *Graph) Counterpart(original *Node) (*Node, error) {
	var n *Node
	err := g.locked(func() error {
		wasCopied := original != nil && original.id < len(g.originals) && g.originals[original.id] == original
		if !wasCopied {
			return errs.Invalid("the graph was not cloned with %v in it", original)
		}
		n = g.nodes[original.id]
		return nil
	})
	return n, err
}

// Close waits for the launches of the graph's own executable, and refuses later use.
func (g *Graph) Close() error {
	if g == nil {
		return errNilGraph
	}
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()

	g.submitMu.Lock()
	exec := g.exec
	g.submitMu.Unlock()
	if exec == nil {
		return nil
	}
	return exec.Close()
}

// Graph returns the graph that the node was added to, or nil.
func (n *Node) Graph() *Graph {
	if n == nil {
		return nil
	}
	return n.graph
}

// Set replaces the node's op.
func (n *Node) Set(op core.Op) error {
	g := n.Graph()
	if g == nil {
		return errNilNode
	}
	return g.locked(func() error {
		if err := cmp.Or(g.has(n), op.Err()); err != nil {
			return err
		}
		n.op = op.On(g.device)
		n.graph.recording.noteSet(n)
		g.changes++
		return nil
	})
}

// String returns the node's number and the line that added it.
func (n *Node) String() string {
	if n == nil {
		return "a nil node"
	}
	return fmt.Sprintf("node %d (%v)", n.id, n.site)
}

package braid

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/graph"
)

// A Graph is ops with edges between them. Nodes that no path orders may run at
// the same time, and a launch fails with a [*MissingEdge] if two of them are certain to
// race. It is only a description: [Graph.Instantiate] makes it runnable.
type Graph graph.Graph

// A Node is an op in a graph. Errors know it by the line that added it.
type Node graph.Node

// An Edge makes To run after From.
type Edge struct{ From, To *Node }

func (g *Graph) inside() *graph.Graph { return (*graph.Graph)(g) }

func (n *Node) inside() *graph.Node { return (*graph.Node)(n) }

// nodeInsides returns nodes as their underlying type, without copying.
func nodeInsides(nodes []*Node) []*graph.Node {
	return unsafe.Slice((**graph.Node)(unsafe.Pointer(unsafe.SliceData(nodes))), len(nodes))
}

// NewGraph returns an empty graph.
func NewGraph(dev *Device) *Graph { return (*Graph)(graph.New(dev.inside(), errs.Caller())) }

// Add adds a node that runs op after deps.
func (g *Graph) Add(op Op, deps ...*Node) *Node {
	return (*Node)(g.inside().Add(errs.Caller(), core.Op(op), nodeInsides(deps)))
}

// WhenAll adds a node that does nothing, after all the given ones.
func (g *Graph) WhenAll(nodes ...*Node) *Node {
	return (*Node)(g.inside().Add(errs.Caller(), core.Op{}, nodeInsides(nodes)))
}

// Root returns a node that does nothing and follows nothing, to start chains of
// [Node.Then] from. The first call adds it.
func (g *Graph) Root() *Node { return (*Node)(g.inside().Root(errs.Caller())) }

// AddEdge makes to run after from, if it does not already. A cycle is reported
// when the graph is instantiated or used as a child.
func (g *Graph) AddEdge(from, to *Node) error {
	return errs.Caller().Wrap(g.inside().AddEdge(from.inside(), to.inside()))
}

// RemoveEdge removes an edge, which must exist.
func (g *Graph) RemoveEdge(from, to *Node) error {
	return errs.Caller().Wrap(g.inside().RemoveEdge(from.inside(), to.inside()))
}

// Nodes returns the nodes in the order added.
func (g *Graph) Nodes() (nodes []*Node) {
	g.inside().Each(func(n *graph.Node, _ []*graph.Node) {
		nodes = append(nodes, (*Node)(n))
	})
	return nodes
}

// Roots returns the nodes that follow no other.
func (g *Graph) Roots() (roots []*Node) {
	g.inside().Each(func(n *graph.Node, deps []*graph.Node) {
		if len(deps) == 0 {
			roots = append(roots, (*Node)(n))
		}
	})
	return roots
}

// Edges returns the edges, ordered by To and then by From.
func (g *Graph) Edges() (edges []Edge) {
	g.inside().Each(func(n *graph.Node, deps []*graph.Node) {
		for _, dep := range deps {
			edges = append(edges, Edge{From: (*Node)(dep), To: (*Node)(n)})
		}
	})
	return edges
}

// Clone returns an independent graph with the same ops and edges. The ops use the same arrays.
func (g *Graph) Clone() *Graph { return (*Graph)(g.inside().Clone(errs.Caller())) }

// Counterpart returns the copy of a node of the graph that g was cloned from.
func (g *Graph) Counterpart(original *Node) (*Node, error) {
	n, err := g.inside().Counterpart(original.inside())
	return (*Node)(n), errs.Caller().Wrap(err)
}

// Close waits for the launches of [Graph.Submit] and refuses later use.
// Executables, clones and children made from the graph are not affected.
func (g *Graph) Close() error { return errs.Caller().Wrap(g.inside().Close()) }

// Child returns an op that runs g as it is now. Later changes to g do not affect
// the op. A [Temp] that both g and the work around it use is one array,
// unless g is from flow.Record, whose runs zero their own.
func Child(g *Graph) Op {
	op, err := g.inside().Op()
	if err != nil {
		return Op(g.inside().FailedOp(errs.Caller(), err))
	}
	return Op(op)
}

// Then adds a node that runs op after n.
func (n *Node) Then(op Op) *Node {
	deps := []*graph.Node{n.inside()}
	return (*Node)(n.inside().Graph().Add(errs.Caller(), core.Op(op), deps))
}

// Set replaces the node's op. Existing executables keep the old one; see [Exec.Set].
func (n *Node) Set(op Op) error { return errs.Caller().Wrap(n.inside().Set(core.Op(op))) }

// String returns the node's number and the line that added it.
func (n *Node) String() string { return n.inside().String() }

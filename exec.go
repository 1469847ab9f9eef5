package braid

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/graph"
)

// An Exec is a graph compiled for its device. Its launches run one after
// another, in the order made, whichever streams they are on. Each Exec has its
// own temporaries, so several from one graph can run side by side.
type Exec graph.Exec

func (e *Exec) inside() *graph.Exec { return (*graph.Exec)(e) }

// Instantiate compiles the graph as it is now. It returns the first error made in building it.
func (g *Graph) Instantiate() (*Exec, error) {
	site := errs.Caller()
	e, err := g.inside().Instantiate(site)
	return (*Exec)(e), site.Wrap(err)
}

// Submit launches the graph on s. It instantiates the graph on first use, and
// brings that executable up to date if the graph has changed since.
func (g *Graph) Submit(s *Stream) { s.inside().LaunchGraph(g.inside(), errs.Caller()) }

// Launch submits a run of the graph to s. If s is capturing, it captures the
// graph as a child with zeroed temporaries of its own, after any earlier launch
// of e in the same capture.
//
// The launch fails with a [*MissingEdge], and runs nothing, if two enabled nodes that
// no path orders are certain to touch the same element and one of them writes it.
func (e *Exec) Launch(s *Stream) { s.inside().Launch(e.inside(), errs.Caller()) }

// Set replaces a node's op in later launches. The graph is not changed.
//
// The next launch plans the graph again. New arguments for a kernel, copy, fill,
// upload or download seldom compile anything, while a change of structure does.
func (e *Exec) Set(n *Node, op Op) error {
	site := errs.Caller()
	return site.Wrap(e.inside().Set(n.inside(), core.Op(op), site))
}

// SetEnabled turns a node on or off in later launches. A node that is off does
// nothing but keeps its edges, and stays off through Set and Update.
func (e *Exec) SetEnabled(n *Node, enabled bool) error {
	return errs.Caller().Wrap(e.inside().SetEnabled(n.inside(), enabled))
}

// Update takes the ops for later launches from g, which must have the same number
// of nodes, added in the same order and with the same edges. After that, the
// nodes of either graph name those of the executable. If both graphs are
// recorded flows, their edges may differ.
func (e *Exec) Update(g *Graph) error {
	site := errs.Caller()
	return site.Wrap(e.inside().Update(g.inside(), site))
}

// Close waits for the executable's launches, releases it, and refuses later use.
// It returns an error if Launch was ever given a nil stream.
func (e *Exec) Close() error { return errs.Caller().Wrap(e.inside().Close()) }

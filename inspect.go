package braid

import (
	"errors"
	"io"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/inspect/dot"
)

// Check looks for tasks that no path of edges orders, though one writes elements
// that the other uses. It looks inside children, branches and loops, and runs nothing.
//
// Its error holds a [*MissingEdge] for each of the first 20 pairs, or else is the
// first error made in building the graph. A kernel is taken to use every element
// that it could for any data; what a [Host] function uses is not known. So a graph
// that Check suspects may be right, and it runs unless its race is certain.
func (g *Graph) Check() error {
	const maxPairs = 20
	site := errs.Caller()
	p, err := g.inside().Plan(site)
	if err != nil {
		return site.Wrap(err)
	}
	var found []error
	for missing := range p.MissingEdges {
		found = append(found, missing)
		if len(found) == maxPairs {
			break
		}
	}
	return site.Wrap(errors.Join(found...))
}

// WriteDOT draws the graph in Graphviz's DOT language. Children and sequences are
// opened up, bodies are clusters, and each edge names the arrays that call for it.
func (g *Graph) WriteDOT(w io.Writer) error {
	site := errs.Caller()
	p, err := g.inside().Plan(site)
	if err != nil {
		return site.Wrap(err)
	}
	return site.Wrap(dot.Write(w, p))
}

// WriteDOT is like [Graph.WriteDOT], but draws the plan that the next launch would run.
func (e *Exec) WriteDOT(w io.Writer) error {
	site := errs.Caller()
	p, err := e.inside().Optimised(site, nil)
	if err != nil {
		return site.Wrap(err)
	}
	return site.Wrap(dot.Write(w, p))
}

// Explain says in words what the optimiser makes of the next launch: what it has
// fused, recomputed, folded, blocked in time, rotated and made persistent, and which
// access kept it from doing more. On a GPU it also says how each kernel's inner loops,
// reductions by key and local arrays run, and on the CPU which form of each kernel does.
// The text is for people, and its wording may change.
func (e *Exec) Explain() (string, error) {
	site := errs.Caller()
	text, err := e.inside().Explain(site)
	return text, site.Wrap(err)
}

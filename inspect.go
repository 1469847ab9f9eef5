package braid

import (
	"errors"
	"io"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/inspect/dot"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
)

func (g *Graph) lower(site errs.Site) (*plan.Plan, error) {
	s, err := g.snapshot()
	if err != nil {
		return nil, err
	}
	return s.lower(nil, site)
}

// Check looks for tasks that no path of edges orders, though one writes elements
// that the other uses. It looks inside children, branches and loops, and runs nothing.
//
// Its error holds a [*MissingEdge] for each of the first 20 pairs, or else is the
// first error made in building the graph. A kernel is taken to use all of each
// view that it is given; what a [Host] function uses is not known. So a graph
// that Check suspects may be right, and it runs unless its race is certain.
func (g *Graph) Check() error {
	const most = 20
	site := errs.Caller()
	p, err := g.lower(site)
	if err != nil {
		return site.Wrap(err)
	}
	var found []error
	for m := range p.MissingEdges {
		if found = append(found, m); len(found) == most {
			break
		}
	}
	return site.Wrap(errors.Join(found...))
}

// WriteDOT draws the graph in Graphviz's DOT language. Children and sequences are
// opened up, bodies are clusters, and each edge names the arrays that call for it.
func (g *Graph) WriteDOT(w io.Writer) error {
	site := errs.Caller()
	p, err := g.lower(site)
	if err == nil {
		err = dot.Write(w, p)
	}
	return site.Wrap(err)
}

// WriteDOT is like [Graph.WriteDOT], but draws the plan that the next launch would run.
func (e *Exec) WriteDOT(w io.Writer) error {
	site := errs.Caller()
	p, err := e.optimised(site, nil)
	if err == nil {
		err = dot.Write(w, p)
	}
	return site.Wrap(err)
}

// Explain says in words what the optimiser makes of the next launch: what it has
// fused, folded, rotated and made persistent, and which access kept it from doing
// more. The text is for people, and its wording may change.
func (e *Exec) Explain() (string, error) {
	site, report := errs.Caller(), new(optimise.Report)
	if _, err := e.optimised(site, report); err != nil {
		return "", site.Wrap(err)
	}
	if !e.home.Optimises {
		return "unchanged: the optimiser is off\n", nil
	}
	return report.String(), nil
}

// optimised returns a plan of its own, as a launch may be giving memory to that of the executable.
func (e *Exec) optimised(site errs.Site, report *optimise.Report) (p *plan.Plan, err error) {
	err = e.locked(func() (err error) {
		p, err = e.graph.lower(e.disabled, site)
		return err
	})
	if err != nil {
		return nil, err
	}
	return e.home.Optimised(p, false, report), nil
}

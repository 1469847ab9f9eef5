package plan

// This file flattens a tree of tasks into one graph, plus one for each body of
// a branch or loop. Sequences become edges, child graphs are spliced in, and
// temporaries get buffers of their own.
//
//	Seq{Fill(a), Graph{x(a) ── y(a)}, Fill(b)}      becomes      Fill(a) ── x(a) ── y(a)
//	                                                             Fill(b)

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Plan is work that is ready to run once its temporaries have storage. Its
// graphs hold no Seq, Named or Graph tasks, and its bodies hold no Signal.
type Plan struct {
	Graph   *Graph
	Arrays  []Operand // the first use of each buffer that is not a temporary, with the Access of all its uses
	Temps   []*Buffer
	Signals []*Signal // one for each node that has one

	labels   []*errs.Label // keeps alive the names in the nodes' sites
	hasForks bool          // some edges were not inferred and leave nodes unordered, so there could be a race
}

// Lower makes a plan for t, which was submitted at site to run once. It refuses one that has a certain race.
func Lower(t Task, site errs.Site) (*Plan, error) {
	p, err := flatten(t, site, byElementsInHurry)
	if err != nil {
		return nil, err
	}
	if err := p.CertainRace(); err != nil {
		return nil, site.Wrap(err)
	}
	return p, nil
}

// Flatten is Lower without the search for races, for a plan that may never run as it is, or many times.
func Flatten(t Task, site errs.Site) (*Plan, error) { return flatten(t, site, byElements) }

func flatten(t Task, site errs.Site, outermost precision) (*Plan, error) {
	l := lowerer{Plan: new(Plan), outermost: outermost, arrays: map[*Buffer]int{}, temps: map[*Buffer]*loweredTemp{}}
	l.Graph = new(Graph)
	l.add(l.Graph, t, nil, site)
	for _, t := range l.tempOrder {
		if t.first.View.Buffer.Recorded {
			return nil, t.first.Site.Wrap(OfRecording(t.first.Use))
		}
		if t.access == ir.Reads && !t.twin.IsScratch {
			return nil, t.first.Site.Wrap(Unwritten(t.first.Use))
		}
		l.Temps = append(l.Temps, t.twin)
	}
	return l.Plan, nil
}

// Unwritten returns the error for a use of a temporary that nothing writes.
func Unwritten(u Use) error {
	return errs.Invalid("%v is a Temp that is read but never written; it lives for one Do or launch, so use MakeOn for an array that keeps its values", u)
}

// OfRecording returns the error for the use of a recorded flow's array by anything else.
func OfRecording(u Use) error {
	return errs.Invalid("%v belongs to a recorded flow, and only that flow can use it; share arrays from braid.Make", u)
}

// A lowerer is the making of one plan.
type lowerer struct {
	*Plan
	// outermost is the precision of the edges outside bodies. What the optimiser makes of a body must not depend on earlier launches.
	outermost precision

	arrays    map[*Buffer]int          // the position of each in Arrays
	temps     map[*Buffer]*loweredTemp // by the user's buffer
	tempOrder []*loweredTemp           // the same, in the order of their first use
	labelled  map[namedCall]errs.Site  // see [lowerer.named]
}

// A loweredTemp is what a plan does with one of the user's temporaries.
type loweredTemp struct {
	twin   *Buffer   // that takes its place
	access ir.Access // of all its uses
	first  Operand
}

// add appends t, which was submitted or added at site, to g after deps. It returns the nodes that mark its end.
func (l *lowerer) add(g *Graph, t Task, deps []int, site errs.Site) (ends []int) {
	made := l.within(site, madeAt(t))
	isOutermost := g == l.Graph
	switch t := t.(type) {
	case nil:
		return g.join(deps, site)
	case Seq, *Named:
		p := byElements
		if isOutermost {
			p = l.outermost
		}
		return l.addNodes(g, l.sequence(t, site, p), deps, site)
	case *Graph:
		l.hasForks = l.hasForks || !t.isChain()
		return l.addNodes(g, t.Nodes, deps, site)
	case *Fill:
		if t.Dst.Buffer.IsTemp() && t.Dst.Len() == 0 {
			l.bind(t, site) // it counts as a write of the temporary, and needs no node
			return g.join(deps, site)
		}
	case *Signal:
		if !isOutermost {
			return g.join(deps, site) // it has been hoisted out of this body
		}
		l.Signals = append(l.Signals, t)
	case *Branch, *Loop:
		if isOutermost {
			waits := l.hoistSignals(t, true, deps, site)
			ends = g.append(l.bind(t, site), waits, made)
			return l.hoistSignals(t, false, ends, site)
		}
	}
	return g.append(l.bind(t, site), deps, made)
}

// Infer returns the graph that runs lowered tasks as if in order. It goes by their views, so they may have been optimised.
func Infer(tasks Seq, site errs.Site) *Graph {
	return &Graph{Nodes: new(lowerer).sequence(tasks, site, byViews)}
}

// WithInferredEdges returns g with the edges that make some of its nodes, which are marked by position, run as if in order.
func (g *Graph) WithInferredEdges(inOrder []bool) *Graph {
	out := new(Graph)
	tracker := NewTracker(func(deps []int) int { return out.addNode(nil, deps, 0) })
	positions := make([]int, len(g.Nodes)) // in out
	for i, n := range g.Nodes {
		var deps []int
		for _, d := range n.Deps {
			deps = append(deps, positions[d])
		}
		if !inOrder[i] {
			positions[i] = out.addNode(n.Task, deps, n.Site)
			continue
		}
		tracker.Claim(n.Task)
		deps = SortedSet(append(deps, tracker.Deps()...))
		positions[i] = out.addNode(n.Task, deps, n.Site)
		tracker.Add(positions[i])
	}
	return out
}

// sequence returns a node for each task of a Seq or a Named, with the edges that their accesses call for.
func (l *lowerer) sequence(t Task, site errs.Site, p precision) []Node {
	g := new(Graph)
	tracker := NewTracker(func(deps []int) int { return g.addNode(nil, deps, site) })
	tracker.precision = p
	WalkSeq(t, "", func(task Task, name string) {
		named := site
		if name != "" {
			named = l.named(site.Unnamed(), errs.JoinNames(site.Name(), name))
		}
		tracker.Claim(task)
		deps := slices.Clone(tracker.Deps())
		tracker.Add(g.addNode(task, deps, named))
	})
	return g.Nodes
}

// addNodes is add for the nodes of a graph, which all come after outerDeps.
func (l *lowerer) addNodes(g *Graph, nodes []Node, outerDeps []int, site errs.Site) []int {
	if len(nodes) != 1 {
		outerDeps = g.join(outerDeps, site)
	}
	g.Nodes = slices.Grow(g.Nodes, len(nodes))
	ends := make([][]int, len(nodes)) // the nodes of g that mark the end of each
	endsOf := func(some []int) []int {
		switch len(some) {
		case 0:
			return outerDeps
		case 1:
			return ends[some[0]]
		}
		var all []int
		for _, i := range some {
			all = append(all, ends[i]...)
		}
		return SortedSet(all)
	}
	for i, n := range nodes {
		ends[i] = l.add(g, n.Task, endsOf(n.Deps), l.within(site, n.Site))
		if len(nodes) > 1 {
			ends[i] = g.join(ends[i], site)
		}
	}
	return endsOf((&Graph{Nodes: nodes}).Leaves())
}

// hoistSignals adds to the outermost graph either the waits for events within a branch or loop, or the records
// of events, since a body can hold neither. They form a chain after deps, and it returns the end of that.
func (l *lowerer) hoistSignals(t Task, waits bool, deps []int, site errs.Site) []int {
	Walk(t, func(part Task) {
		if s, ok := part.(*Signal); ok && s.Wait == waits {
			deps = l.add(l.Graph, s, deps, site)
		}
	})
	return deps
}

// body returns the flat form of the body of a branch or loop.
func (l *lowerer) body(g *Graph, site errs.Site) *Graph {
	flat := new(Graph)
	l.add(flat, g, nil, site)
	return flat
}

// bind notes the buffers that t uses, and returns it with its bodies lowered and its temporaries replaced.
func (l *lowerer) bind(t Task, site errs.Site) Task {
	usesTemp := false
	OwnUses(t, func(u Use) {
		if u.View.Buffer.IsTemp() {
			l.noteTemp(u, site)
			usesTemp = true
		} else {
			l.noteArray(u, site)
		}
	})
	switch t := t.(type) {
	case *Branch:
		b := &Branch{Selector: l.view(t.Selector), Signed: t.Signed, Boolean: t.Boolean, Made: t.Made}
		for _, c := range t.Cases {
			b.Cases = append(b.Cases, l.body(c, site))
		}
		return b
	case *Loop:
		return &Loop{Cond: l.view(t.Cond), TestFirst: t.TestFirst, Count: t.Count, Body: l.body(t.Body, site), Made: t.Made, Number: l.view(t.Number)}
	}
	if !usesTemp {
		return t
	}
	return Rebind(t, l.view)
}

func (l *lowerer) noteTemp(u Use, site errs.Site) {
	b := u.View.Buffer
	if l.temps[b] == nil {
		l.temps[b] = &loweredTemp{twin: b.Twin(), first: Operand{u, site}}
		l.tempOrder = append(l.tempOrder, l.temps[b])
	}
	l.temps[b].access |= u.Access
}

func (l *lowerer) noteArray(u Use, site errs.Site) {
	if at, known := l.arrays[u.View.Buffer]; known {
		l.Arrays[at].Access |= u.Access
		return
	}
	l.arrays[u.View.Buffer] = len(l.Arrays)
	l.Arrays = append(l.Arrays, Operand{u, site})
}

// view returns the view that the plan has in the place of a user's, which may be nil.
func (l *lowerer) view(v *View) *View {
	if v == nil || !v.Buffer.IsTemp() {
		return v
	}
	return v.On(l.temps[v.Buffer].twin)
}

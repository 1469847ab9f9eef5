package plan

// This file flattens a tree of tasks into one graph, plus one for each body of
// a branch or loop. Sequences become edges, child graphs are spliced in, and
// temporaries get buffers of their own.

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

	labels   []*errs.Label // of the nodes' sites
	hasForks bool          // whether some edges were not inferred and leave nodes unordered, so that there could be a race
}

// An Operand is a use together with the call that asked for it.
type Operand struct {
	Use
	Site errs.Site
}

// Lower makes a plan for t, which was submitted at site. It refuses one that has a certain race.
func Lower(t Task, site errs.Site) (*Plan, error) {
	p, err := Flatten(t, site)
	if err != nil {
		return nil, err
	}
	if err := p.CertainRace(); err != nil {
		return nil, site.Wrap(err)
	}
	return p, nil
}

// Flatten is Lower without the search for races, for a plan that may never run as it is.
func Flatten(t Task, site errs.Site) (*Plan, error) {
	l := lowerer{Plan: new(Plan), arrays: map[*Buffer]int{}, temps: map[*Buffer]*temp{}}
	l.Graph = new(Graph)
	l.add(l.Graph, t, nil, site)
	for _, t := range l.tempOrder {
		if t.first.View.Buffer.Recorded {
			return nil, t.first.Site.Wrap(OfRecording(t.first.Use))
		}
		if t.access == ir.Reads {
			return nil, t.first.Site.Wrap(Unwritten(t.first.Use))
		}
		l.Temps = append(l.Temps, t.buffer)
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

type lowerer struct {
	*Plan
	arrays    map[*Buffer]int // the index of each in Arrays
	temps     map[*Buffer]*temp
	tempOrder []*temp
	labelled  map[namedCall]errs.Site
}

type temp struct {
	buffer *Buffer
	access ir.Access
	first  Operand
}

// add appends t, which was submitted or added at site, to g after deps. It returns the nodes that mark its end.
func (l *lowerer) add(g *Graph, t Task, deps []int, site errs.Site) []int {
	made := l.moved(site, madeAt(t))
	switch t := t.(type) {
	case nil:
		return join(g, deps, site)
	case Seq, *Named:
		return l.splice(g, l.sequence(t, site), deps, site)
	case *Graph:
		l.hasForks = l.hasForks || !t.isChain()
		return l.splice(g, t.Nodes, deps, site)
	case *Fill:
		if t.Dst.Buffer.Storage == nil && t.Dst.Len() == 0 { // it only counts as a write
			l.bind(t, site)
			return join(g, deps, site)
		}
	case *Signal:
		if g != l.Graph {
			return join(g, deps, site) // hoisted
		}
		l.Signals = append(l.Signals, t)
	case *Branch, *Loop:
		if g == l.Graph {
			deps = l.hoist(t, true, deps, site)
			return l.hoist(t, false, g.append(l.bind(t, site), deps, made), site)
		}
	}
	return g.append(l.bind(t, site), deps, made)
}

func (g *Graph) append(t Task, deps []int, site errs.Site) []int {
	g.Nodes = append(g.Nodes, Node{t, deps, site})
	return []int{len(g.Nodes) - 1}
}

// join stands one node for several, so that two wide parts do not multiply their edges.
func join(g *Graph, nodes []int, site errs.Site) []int {
	if len(nodes) <= 1 {
		return nodes
	}
	return g.append(nil, nodes, site)
}

// Infer returns the graph that runs lowered tasks as if in order.
func Infer(tasks Seq, site errs.Site) *Graph {
	return &Graph{Nodes: new(lowerer).sequence(tasks, site)}
}

// sequence returns a node for each step of t, with the edges that their accesses call for.
func (l *lowerer) sequence(t Task, site errs.Site) []Node {
	g := new(Graph)
	tr := NewTracker(func(deps []int) int { return g.append(nil, deps, site)[0] })
	WalkSeq(t, "", func(step Task, name string) {
		named := site
		if name != "" {
			named = l.named(site.Unnamed(), errs.JoinNames(site.Name(), name))
		}
		tr.Claim(step)
		deps := slices.Clone(tr.Deps())
		tr.Add(g.append(step, deps, named)[0])
	})
	return g.Nodes
}

func (l *lowerer) splice(g *Graph, nodes []Node, outer []int, site errs.Site) []int {
	if len(nodes) != 1 {
		outer = join(g, outer, site)
	}
	g.Nodes = slices.Grow(g.Nodes, len(nodes))
	ends := make([][]int, len(nodes))
	followed := make([]bool, len(nodes))
	gather := func(from []int) []int {
		switch len(from) {
		case 0:
			return outer
		case 1:
			return ends[from[0]]
		}
		var all []int
		for _, i := range from {
			all = append(all, ends[i]...)
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	for i, n := range nodes {
		for _, d := range n.Deps {
			followed[d] = true
		}
		if ends[i] = l.add(g, n.Task, gather(n.Deps), l.moved(site, n.Site)); len(ends[i]) > 1 && len(nodes) > 1 {
			ends[i] = join(g, ends[i], site)
		}
	}
	var leaves []int
	for i := range nodes {
		if !followed[i] {
			leaves = append(leaves, i)
		}
	}
	return gather(leaves)
}

// hoist adds either the waits or the records within a branch or loop to the outermost graph.
func (l *lowerer) hoist(t Task, waits bool, deps []int, site errs.Site) []int {
	Walk(t, func(part Task) {
		if s, ok := part.(*Signal); ok && s.Wait == waits {
			deps = l.add(l.Graph, s, deps, site)
		}
	})
	return deps
}

func (l *lowerer) body(g *Graph, site errs.Site) *Graph {
	flat := new(Graph)
	l.add(flat, g, nil, site)
	return flat
}

// bind notes the buffers that t uses, and returns it with its bodies lowered and its temporaries replaced.
func (l *lowerer) bind(t Task, site errs.Site) Task {
	usesTemp := false
	OwnUses(t, func(u Use) {
		b := u.View.Buffer
		if b.Storage != nil {
			l.noteArray(u, site)
			return
		}
		if l.temps[b] == nil {
			l.temps[b] = &temp{buffer: b.Twin(), first: Operand{u, site}}
			l.tempOrder = append(l.tempOrder, l.temps[b])
		}
		l.temps[b].access |= u.Access
		usesTemp = true
	})
	switch t := t.(type) {
	case *Branch:
		b := &Branch{Selector: l.view(t.Selector), Signed: t.Signed, Boolean: t.Boolean, Made: t.Made}
		for _, c := range t.Cases {
			b.Cases = append(b.Cases, l.body(c, site))
		}
		return b
	case *Loop:
		return &Loop{Cond: l.view(t.Cond), TestFirst: t.TestFirst, Count: t.Count, Body: l.body(t.Body, site), Made: t.Made}
	}
	if !usesTemp {
		return t
	}
	return Rebind(t, l.view)
}

func (l *lowerer) noteArray(u Use, site errs.Site) {
	if at, known := l.arrays[u.View.Buffer]; known {
		l.Arrays[at].Access |= u.Access
		return
	}
	l.arrays[u.View.Buffer] = len(l.Arrays)
	l.Arrays = append(l.Arrays, Operand{u, site})
}

func (l *lowerer) view(v *View) *View {
	if v == nil || v.Buffer.Storage != nil {
		return v
	}
	return v.On(l.temps[v.Buffer].buffer)
}

package plan

// This file finds tasks that conflict and that no path of edges orders. It goes through
// a graph in order, and compares each access with the earlier ones that it overlaps.
//
// Graph.Check asks about all that a task could touch, and so reports suspicions. A launch
// asks only about what a task is certain to touch (certain.go), and fails on any finding.

import (
	"runtime"

	"github.com/braid-gpu/braid/internal/errs"
)

// An access is a task's use of part of a buffer. The task may lie in a body of the node.
type access struct {
	buffer *Buffer
	area   area
	writes bool
	task   Task
	site   errs.Site
	node   int // of the graph that is being searched
}

// A scope says which accesses a search for missing edges counts.
type scope struct {
	accesses func(t Task, visit accessVisitor) // visits those of a task, but not of its bodies
	bodies   func(Task) []*Graph               // returns the bodies whose accesses count too
}

// An accessVisitor is told of an access to an area of a buffer.
type accessVisitor func(b *Buffer, a area, writes bool)

// possibleAccesses takes a task to access all that it can reach.
func possibleAccesses(t Task, visit accessVisitor) { claimedAccesses(t, byElements, visit) }

// viewAccesses takes a task to access all of each view, which is quicker to find.
func viewAccesses(t Task, visit accessVisitor) { claimedAccesses(t, byViews, visit) }

func claimedAccesses(t Task, p precision, visit accessVisitor) {
	finder := claimFinder{precision: p}
	OwnUses(t, func(u Use) {
		var buffer [4]claim
		for _, c := range finder.appendClaims(buffer[:0], &u) {
			visit(c.buffer, areaOf(c.box), c.writes)
		}
	})
	sliceAccess(t, visit)
}

// sliceAccess visits the access of a task to a Go slice, if it is a transfer.
func sliceAccess(t Task, visit accessVisitor) {
	if transfer, ok := t.(*Transfer); ok {
		if c, ok := transfer.sliceClaim(); ok {
			visit(c.buffer, areaOf(c.box), c.writes)
		}
	}
}

// MissingEdges yields an error for each pair of nodes, in the graph or in a body,
// that may need an edge. It may leave out a pair that edges for the others would order.
func (p *Plan) MissingEdges(yield func(*errs.MissingEdge) bool) {
	p.search(scope{accesses: possibleAccesses, bodies: Bodies}, yield)
}

// CertainRace returns a [*errs.MissingEdge] if every run of the plan has a race, and otherwise nil.
func (p *Plan) CertainRace() (race error) {
	suspected := false
	p.search(scope{accesses: viewAccesses, bodies: Bodies}, func(*errs.MissingEdge) bool {
		suspected = true
		return false
	})
	if !suspected { // what is certain is also suspected, so there is no need to look into each launch
		return nil
	}
	p.search(scope{accesses: certainAccesses, bodies: certainBodies}, func(m *errs.MissingEdge) bool {
		race = m
		return false
	})
	return race
}

func (p *Plan) search(in scope, yield func(*errs.MissingEdge) bool) {
	if p.hasForks {
		in.search(p.Graph, yield)
	}
	runtime.KeepAlive(p) // the sites of its nodes have their names only while it lives
}

// search yields the missing edges of a graph and of its bodies, and reports whether yield wants more.
func (in scope) search(g *Graph, yield func(*errs.MissingEdge) bool) bool {
	if !g.isChain() && !compareAll(in.list(g), newAncestry(g), yield) {
		return false
	}
	for _, n := range g.Nodes {
		for _, body := range in.bodies(n.Task) {
			if !in.search(body, yield) {
				return false
			}
		}
	}
	return true
}

// list returns the accesses of a graph's nodes and of all within them, in the order of the nodes.
func (in scope) list(g *Graph) []access {
	list := make([]access, 0, 2*len(g.Nodes))
	var add func(n Node, index int)
	add = func(n Node, index int) {
		in.accesses(n.Task, func(b *Buffer, a area, writes bool) {
			list = append(list, access{buffer: b, area: a, writes: writes, task: n.Task, site: n.Site, node: index})
		})
		for _, body := range in.bodies(n.Task) {
			for _, inner := range body.Nodes {
				add(inner, index)
			}
		}
	}
	for i, n := range g.Nodes {
		add(n, i)
	}
	return list
}

// compareAll yields each pair of nodes whose accesses conflict and are not ordered, and reports whether yield wants more.
func compareAll(list []access, paths *ancestry, yield func(*errs.MissingEdge) bool) bool {
	wantsMore := true
	reported := map[[2]int]bool{}
	c := comparison{paths: paths, unordered: func(earlier, later *access) {
		pair := [2]int{earlier.node, later.node}
		if wantsMore && !reported[pair] {
			reported[pair] = true
			wantsMore = yield(missingEdge(earlier, later))
		}
	}}
	roots, leaves := indexAreas(list)
	for i := 0; i < len(list) && wantsMore; i++ {
		c.later = &list[i]
		root := roots[c.later.buffer]
		c.compare(root, writing)
		if c.later.writes {
			c.compare(root, reading)
		}
		leaves[i].add(c.later)
	}
	return wantsMore
}

func missingEdge(first, second *access) *errs.MissingEdge {
	return &errs.MissingEdge{
		First:  first.site.Access(Title(first.task), first.writes),
		Second: second.site.Access(Title(second.task), second.writes),
		Memory: describeArea(first.buffer, first.area.intersect(second.area)),
	}
}

func describeArea(b *Buffer, a area) string {
	if b == goMemory {
		return "the same Go slice"
	}
	box := a.box(b.Shape.Rank)
	if box.Contains(b.Shape) {
		return b.String()
	}
	return box.String() + " of " + b.String()
}

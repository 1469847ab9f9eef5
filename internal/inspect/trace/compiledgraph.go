package trace

// This file puts stamps into compiled graphs.

import (
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/plan"
)

// Compiler returns a compiler whose graphs are traced. They run only on the tracer's queues.
func (tr *Tracer) Compiler(c backend.Compiler) backend.Compiler {
	if c == nil {
		return nil
	}
	return stampingCompiler{c, &tr.labels}
}

type stampingCompiler struct {
	backend.Compiler
	labels *labels
}

func (c stampingCompiler) Compile(g *plan.Graph) (backend.CompiledGraph, error) {
	compiled, err := c.Compiler.Compile(c.labels.stamped(g))
	if err != nil {
		return nil, err
	}
	return stampedGraph{compiled, c.labels}, nil
}

type stampedGraph struct {
	backend.CompiledGraph
	labels *labels
}

func (s stampedGraph) Update(g *plan.Graph) bool { return s.CompiledGraph.Update(s.labels.stamped(g)) }

func (s stampedGraph) Launch(on backend.Queue) error {
	q := on.(*stampedQueue)
	q.noteIssue()
	return s.CompiledGraph.Launch(q.stampingQueue)
}

// stamped returns g with each task between two stamps, in bodies too.
func (ls *labels) stamped(g *plan.Graph) *plan.Graph {
	out := new(plan.Graph)
	ends := make([]int, len(g.Nodes)) // for each node of g, the last of those that replace it
	for i, n := range g.Nodes {
		var deps []int
		for _, d := range n.Deps {
			deps = append(deps, ends[d])
		}
		for _, t := range ls.replacement(n) {
			out.Nodes = append(out.Nodes, plan.Node{Task: t, Deps: deps, Site: n.Site})
			deps = []int{len(out.Nodes) - 1}
		}
		ends[i] = deps[0]
	}
	return out
}

// replacement returns the chain of tasks that takes the place of a node.
func (ls *labels) replacement(n plan.Node) []plan.Task {
	switch t := n.Task.(type) {
	case nil:
		return []plan.Task{nil}
	case *plan.Loop:
		loop := *t
		loop.Body = ls.stamped(t.Body)
		return []plan.Task{&loop}
	case *plan.Branch:
		branch := *t
		branch.Cases = nil
		for _, c := range t.Cases {
			branch.Cases = append(branch.Cases, ls.stamped(c))
		}
		return []plan.Task{&branch}
	}
	start, end := ls.pair(n.Task, n.Site)
	return []plan.Task{start, n.Task, end}
}

package runner

// This file speeds up work that is held back by the cost of launching. When burst after burst is
// one chain of kernels, a compiled chain is kept, its kernels are set to those of each burst, and
// it is launched once:
//
//	one by one:  launch k1, launch k2, ... launch k64
//	as a chain:  update the graph to k1→k2→...→k64, launch it

import (
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A Burst is the tasks that a stream or a flow takes from its queue at one time, to start them
// next. A [Chain] asks it nothing unless it has the length of a chain.
type Burst interface {
	// IsChain reports whether every task [CanChain], has its memory, and follows the one before it.
	IsChain() bool
	// Task returns one of the tasks, and the site that submitted it.
	Task(i int) (plan.Task, errs.Site)
	// Launch starts a compiled graph in place of all the tasks.
	Launch(backend.CompiledGraph)
	// Drain waits for all that the stream or flow has on the device.
	Drain()
}

// CanChain reports whether a task can be part of a chain.
func CanChain(t plan.Task) bool {
	launch, ok := t.(*plan.Launch)
	return ok && launch.Range.Size() > 0
}

// A Chain is the compiled chain of one stream or flow. The zero Chain has compiled nothing yet.
type Chain struct {
	compiled backend.CompiledGraph
	streak   int   // how many of the latest bursts were chains
	indices  []int // 0, 1, 2 and so on, of which each node's one edge is a slice
}

// Start must be told of every burst and its number of tasks, since it counts the chains in a row.
// If that is worth it and possible, it launches the tasks as one compiled graph and returns true.
// Otherwise the caller must start them one by one, which either works or finds the error.
func (c *Chain) Start(r *Runner, burst Burst, tasks int) bool {
	tuning := &r.device.Target.Engine
	if tasks != tuning.ChainKernels || !burst.IsChain() {
		c.streak = 0
		return false
	}
	c.streak++
	if c.streak < tuning.ChainsToCompile || r.Stopped() {
		return false
	}
	if !c.set(r.device.compiler, c.graphOf(burst, tasks)) {
		burst.Drain()
		c.Drop()
		return false
	}
	burst.Launch(c.compiled)
	return true
}

// graphOf returns a graph in which each task of a burst follows the one before it.
func (c *Chain) graphOf(burst Burst, tasks int) *plan.Graph {
	if c.indices == nil {
		c.indices = make([]int, tasks)
		for i := range c.indices {
			c.indices[i] = i
		}
	}
	g := &plan.Graph{Nodes: make([]plan.Node, tasks)}
	for i := range g.Nodes {
		task, submitted := burst.Task(i)
		g.Nodes[i] = plan.Node{Task: task, Site: plan.SiteOf(task, submitted)}
		if i > 0 {
			g.Nodes[i].Deps = c.indices[i-1 : i]
		}
	}
	return g
}

// set compiles g, or updates to it what has been compiled. If it cannot, the chain must be dropped.
func (c *Chain) set(compiler backend.Compiler, g *plan.Graph) bool {
	if c.compiled != nil {
		return c.compiled.Update(g)
	}
	compiled, err := compiler.Compile(g)
	if err != nil {
		return false
	}
	c.compiled = compiled
	return true
}

// Drop releases the compiled graph, and starts counting chains afresh. The device must have caught up.
func (c *Chain) Drop() {
	if c.compiled != nil {
		c.compiled.Close()
		c.compiled = nil
	}
	c.streak = 0
}

package engine

// This file speeds up work that is held back by the cost of launching. When batch
// after batch is one chain of kernels, a compiled chain is kept, its kernels are
// set to those of each batch, and it is launched once.

import (
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// chainsToCompile is how many chains in a row make compiling one likely to pay.
const chainsToCompile = 4

// chainDeps holds the edges of a chain: node i follows chainDeps[i-1:i].
var chainDeps = func() (deps [batchSize]int) {
	for i := range deps {
		deps[i] = i
	}
	return deps
}()

type chain struct {
	program backend.Program
	streak  int // the latest batches that were chains
}

// isLink reports whether a task can be part of a chain.
func isLink(t plan.Task) bool {
	l, ok := t.(*plan.Launch)
	return ok && l.Range.Size() > 0
}

// linkOf returns the node for a task that was submitted at a site.
func linkOf(t plan.Task, submitted errs.Site) plan.Node {
	return plan.Node{Task: t, Site: plan.SiteOf(t, submitted)}
}

// pays counts a batch, and reports whether to run it as a compiled chain.
func (c *chain) pays(isChain bool) bool {
	if c.streak++; !isChain {
		c.streak = 0
	}
	return c.streak >= chainsToCompile
}

// set makes the program run a batch. If it cannot, the chain must be dropped;
// launching the kernels one by one may still work, and otherwise finds the error.
func (c *chain) set(compiler backend.Compiler, link func(i int) plan.Node) bool {
	g := &plan.Graph{Nodes: make([]plan.Node, batchSize)}
	for i := range g.Nodes {
		g.Nodes[i] = link(i)
		g.Nodes[i].Deps = chainDeps[max(i-1, 0):i]
	}
	if c.program != nil {
		return c.program.Update(g)
	}
	program, err := compiler.Compile(g)
	if err == nil {
		c.program = program
	}
	return err == nil
}

// drop needs the device to have caught up.
func (c *chain) drop() {
	if c.program != nil {
		c.program.Close()
	}
	*c = chain{}
}

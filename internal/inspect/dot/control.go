package dot

// This file draws branches and loops as flow charts within clusters.

import (
	"fmt"
	"strconv"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// test draws a diamond for the array that a loop or branch looks at.
func (d *drawing) test(v *plan.View) figure {
	return d.node(`shape=diamond, style=filled, fillcolor="#fce5cd", color="`+control+`", margin=0.02`, d.names.part(partOf(v))+"?")
}

// choice draws an edge to or from a test.
func (d *drawing) choice(from, to port, label string, attributes ...string) {
	d.edge(from, to, append(attributes, fmt.Sprintf("color=%q, fontcolor=%[1]q, label=%q", control, " "+label))...)
}

// body is like graph, but always draws something.
func (d *drawing) body(g *plan.Graph) (roots, leaves []figure) {
	roots, leaves = d.graph(g)
	if len(roots) == 0 {
		roots = []figure{d.node(`shape=plain, style=""`, small(grey, "nothing"))}
		leaves = roots
	}
	return roots, leaves
}

func heading(title string, site errs.Site) markup { return bold(text(title)) + "  " + origin(site) }

func loopTitle(l *plan.Loop) string {
	switch {
	case l.Cond == nil:
		return fmt.Sprint("Repeat ×", l.Count)
	case l.TestFirst:
		return "While"
	}
	return "DoWhile"
}

func (d *drawing) loop(l *plan.Loop, site errs.Site) (f figure) {
	d.cluster(heading(loopTitle(l), site), func(cluster string) {
		roots, leaves := d.body(l.Body)
		var entry, exit port
		switch {
		case l.Cond == nil:
			entry = entries(roots, cluster)
			exit = exits(leaves, cluster)
		case l.TestFirst:
			entry, exit = d.testBefore(l.Cond, roots, leaves)
		default:
			entry, exit = d.testAfter(l.Cond, roots, leaves)
		}
		f = figure{entry: entry.atBorderOf(cluster), exit: exit.atBorderOf(cluster)}
	})
	return f
}

// testBefore draws the test of a While above its body, and an edge back to it.
func (d *drawing) testBefore(cond *plan.View, roots, leaves []figure) (entry, exit port) {
	test := d.test(cond)
	d.choice(test.exit, d.fork(roots), "true")
	last := d.join(leaves)
	d.choice(last, test.entry, "", backwards)
	return test.entry, last
}

// testAfter draws the test of a DoWhile below its body, and an edge back from it.
func (d *drawing) testAfter(cond *plan.View, roots, leaves []figure) (entry, exit port) {
	test := d.test(cond)
	first := d.fork(roots)
	for _, leaf := range leaves {
		d.choice(leaf.exit, test.entry, "")
	}
	d.choice(test.exit, first, "true", backwards)
	return first, test.exit
}

// fork returns one place where a pass starts.
func (d *drawing) fork(roots []figure) port {
	if len(roots) == 1 {
		return roots[0].entry
	}
	p := d.point()
	for _, root := range roots {
		d.choice(p.exit, root.entry, "")
	}
	return p.entry
}

// join returns one place where a pass ends.
func (d *drawing) join(leaves []figure) port {
	if len(leaves) == 1 {
		return leaves[0].exit
	}
	p := d.point()
	for _, leaf := range leaves {
		d.choice(leaf.exit, p.entry, "")
	}
	return p.exit
}

// branch draws a test, and a cluster for each case that does anything.
func (d *drawing) branch(b *plan.Branch, site errs.Site) (f figure) {
	title := "Switch"
	if b.Boolean {
		title = "If"
	}
	d.cluster(heading(title, site), func(cluster string) {
		test := d.test(b.Selector)
		var ends []figure
		for i, c := range b.Cases {
			if len(c.Nodes) == 0 {
				continue
			}
			d.cluster("", func(inner string) {
				roots, leaves := d.body(c)
				d.choice(test.exit, entries(roots, inner), caseName(b, i))
				ends = append(ends, leaves...)
			})
		}
		if ends == nil {
			ends = []figure{test}
		}
		f = figure{entry: test.entry.atBorderOf(cluster), exit: exits(ends, cluster)}
	})
	return f
}

// caseName returns the value of the selector that chooses a case.
func caseName(b *plan.Branch, i int) string {
	if b.Boolean {
		return strconv.FormatBool(i == 1)
	}
	return strconv.Itoa(i)
}

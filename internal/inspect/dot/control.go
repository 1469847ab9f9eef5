package dot

// This file draws branches and loops as flow charts within clusters.

import (
	"fmt"
	"strconv"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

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

func (d *drawing) loop(l *plan.Loop, site errs.Site) (f figure) {
	title := "DoWhile"
	if l.Cond == nil {
		title = fmt.Sprint("Repeat ×", l.Count)
	} else if l.TestFirst {
		title = "While"
	}
	d.cluster(heading(title, site), func(name string) {
		roots, leaves := d.body(l.Body)
		switch {
		case l.Cond == nil:
			f.head, f.tail = heads(roots, name), tails(leaves, name)
		case l.TestFirst:
			test := d.test(l.Cond)
			d.choice(test.tail, d.fork(roots), "true")
			last := d.join(leaves)
			d.choice(last, test.head, "", backwards)
			f.head, f.tail = port{test.head.nodes, name}, port{last.nodes, name}
		default:
			test, first := d.test(l.Cond), d.fork(roots)
			for _, leaf := range leaves {
				d.choice(leaf.tail, test.head, "")
			}
			d.choice(test.tail, first, "true", backwards)
			f.head, f.tail = port{first.nodes, name}, port{test.tail.nodes, name}
		}
	})
	return f
}

// fork returns one place where a pass starts.
func (d *drawing) fork(roots []figure) port {
	if len(roots) == 1 {
		return roots[0].head
	}
	p := d.point()
	for _, root := range roots {
		d.choice(p.tail, root.head, "")
	}
	return p.head
}

// join returns one place where a pass ends.
func (d *drawing) join(leaves []figure) port {
	if len(leaves) == 1 {
		return leaves[0].tail
	}
	p := d.point()
	for _, leaf := range leaves {
		d.choice(leaf.tail, p.head, "")
	}
	return p.tail
}

func (d *drawing) branch(b *plan.Branch, site errs.Site) (f figure) {
	title, caseName := "Switch", strconv.Itoa
	if b.Boolean {
		title, caseName = "If", func(i int) string { return strconv.FormatBool(i == 1) }
	}
	d.cluster(heading(title, site), func(name string) {
		test := d.test(b.Selector)
		var ends []figure
		for i, c := range b.Cases {
			if len(c.Nodes) == 0 {
				continue
			}
			d.cluster("", func(inner string) {
				roots, leaves := d.body(c)
				d.choice(test.tail, heads(roots, inner), caseName(i))
				ends = append(ends, leaves...)
			})
		}
		if ends == nil {
			ends = []figure{test}
		}
		f.head, f.tail = port{test.head.nodes, name}, tails(ends, name)
	})
	return f
}

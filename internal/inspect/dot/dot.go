// Package dot draws a plan in Graphviz's DOT language.
//
// A task is a box, and a body is a cluster with a diamond for its test. An edge
// names the arrays that its ends share, and is left out if a longer path implies
// it. Empty nodes are drawn only where they save many edges.
package dot

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

const (
	dark    = "#333333"
	grey    = "#777777"
	control = "#b45f06" // tests, and the edges that they choose
)

// backwards is the attribute of an edge that may point up.
const backwards = "constraint=false"

const header = `digraph braid {
	graph [compound=true, fontname="Helvetica", fontsize=12, labeljust=l, ranksep=0.3, pad=0.1];
	node [fontname="Helvetica", fontsize=12, shape=box, style="rounded,filled", color="` + grey + `", margin="0.15,0.08"];
	edge [fontname="Helvetica", fontsize=11, color="` + dark + `", arrowsize=0.7];
`

// Write draws a plan.
func Write(w io.Writer, p *plan.Plan) error {
	if w == nil {
		return errs.Invalid("the writer is nil")
	}
	d := drawing{names: plan.Names(p.Graph), depth: 1}
	d.out.WriteString(header)
	d.graph(p.Graph)
	d.out.WriteString(d.edges.String() + "}\n")
	runtime.KeepAlive(p) // for the names of its ops
	_, err := w.Write(d.out.Bytes())
	return err
}

type drawing struct {
	names names
	out   bytes.Buffer
	edges strings.Builder // which come last, as a cluster takes in every node that it mentions
	depth int
	ids   int
}

// A figure is what edges attach to: a node, or a cluster and nodes within it.
type figure struct {
	task       plan.Task
	head, tail port
}

// A port is the nodes that come first or last in a figure, and the cluster at whose border an edge stops, if any.
type port struct {
	nodes   []string
	cluster string
}

func heads(figures []figure, cluster string) port {
	p := port{cluster: cluster}
	for _, f := range figures {
		p.nodes = append(p.nodes, f.head.nodes...)
	}
	return p
}

func tails(figures []figure, cluster string) port {
	p := port{cluster: cluster}
	for _, f := range figures {
		p.nodes = append(p.nodes, f.tail.nodes...)
	}
	return p
}

func (d *drawing) line(format string, args ...any) {
	fmt.Fprintf(&d.out, "%s%s\n", strings.Repeat("\t", d.depth), fmt.Sprintf(format, args...))
}

func (d *drawing) node(attributes string, label markup) figure {
	d.ids++
	p := port{nodes: []string{fmt.Sprint("n", d.ids)}}
	d.line("%s [%s, label=<%s>];", p.nodes[0], attributes, label)
	return figure{head: p, tail: p}
}

func (d *drawing) point() figure { return d.node("shape=point, fillcolor=\""+grey+"\"", " ") }

func (d *drawing) cluster(label markup, fill func(name string)) {
	d.ids++
	name := fmt.Sprint("cluster", d.ids)
	attribute := `""`
	if label != "" {
		attribute = "<" + string(label) + ">"
	}
	d.line("subgraph %s {", name)
	d.depth++
	d.line(`graph [style="rounded,filled", fillcolor="#f6b26b1a", color="#d9a066", margin=12, label=%s];`, attribute)
	fill(name)
	d.depth--
	d.line("}")
}

func (d *drawing) edge(from, to port, attributes ...string) {
	if from.cluster != "" {
		attributes = append(attributes, "ltail="+from.cluster)
	}
	if to.cluster != "" {
		attributes = append(attributes, "lhead="+to.cluster)
	}
	tail, head := from.nodes[len(from.nodes)/2], to.nodes[len(to.nodes)/2]
	draw := func(tail, head, attributes string) {
		fmt.Fprintf(&d.edges, "\t%s -> %s [%s];\n", tail, head, attributes)
	}
	draw(tail, head, strings.Join(attributes, ", "))
	if slices.Contains(attributes, backwards) {
		return
	}
	// Unseen edges keep the whole of one cluster above the whole of the other.
	for _, other := range from.nodes {
		if other != tail {
			draw(other, head, "style=invis, weight=0")
		}
	}
	for _, other := range to.nodes {
		if other != head {
			draw(tail, other, "style=invis, weight=0")
		}
	}
}

// graph draws the nodes of g, and returns those that nothing precedes and those that nothing follows.
func (d *drawing) graph(g *plan.Graph) (roots, leaves []figure) {
	followers := make([]int, len(g.Nodes))
	for _, n := range g.Nodes {
		for _, dep := range n.Deps {
			followers[dep]++
		}
	}
	var (
		figures []figure
		edges   [][]int // by figure, those before it
	)
	ends, followed := make([][]int, len(g.Nodes)), map[int]bool{} // by node, the figures that stand for it
	for i, n := range g.Nodes {
		if f, ok := n.Task.(*plan.Fill); ok && f.Implicit {
			n.Task = nil
		}
		var before []int
		for _, dep := range n.Deps {
			before = append(before, ends[dep]...)
		}
		before = latest(before, edges)
		if n.Task == nil && min(len(before), followers[i]) < 3 {
			ends[i] = before
			continue
		}
		f := d.task(n)
		for _, b := range before {
			followed[b] = true
			d.dependency(figures[b], f)
		}
		if len(before) == 0 {
			roots = append(roots, f)
		}
		ends[i], figures, edges = []int{len(figures)}, append(figures, f), append(edges, before)
	}
	for i, f := range figures {
		if !followed[i] {
			leaves = append(leaves, f)
		}
	}
	return roots, leaves
}

// latest returns those of some figures that none of the others follows, in order.
func latest(figures []int, edges [][]int) []int {
	slices.Sort(figures)
	figures = slices.Compact(figures)
	if len(figures) < 2 {
		return figures
	}
	followed := map[int]bool{}
	for work := slices.Clone(figures); len(work) > 0; work = work[1:] {
		for _, earlier := range edges[work[0]] {
			if earlier >= figures[0] && !followed[earlier] {
				followed[earlier], work = true, append(work, earlier)
			}
		}
	}
	return slices.DeleteFunc(figures, func(f int) bool { return followed[f] })
}

// dependency draws an edge that is solid if values pass along it.
func (d *drawing) dependency(from, to figure) {
	passed, overwritten := shared(from.task, to.task)
	labels := d.names.list(passed)
	for _, m := range d.names.list(overwritten) {
		labels = append(labels, small(grey, m+" (read first)"))
	}
	var attributes []string
	if len(labels) > 0 {
		attributes = append(attributes, fmt.Sprintf("label=< %s>", join(labels, "<br/> ")))
	}
	if len(passed) == 0 {
		attributes = append(attributes, "style=dashed")
	}
	d.edge(from.tail, to.head, attributes...)
}

func (d *drawing) task(n plan.Node) (f figure) {
	switch t := n.Task.(type) {
	case nil:
		return d.point()
	case *plan.Loop:
		f = d.loop(t, n.Site)
	case *plan.Branch:
		f = d.branch(t, n.Site)
	default:
		f = d.node(fmt.Sprintf("fillcolor=%q", colour(t)), d.describe(t, n.Site))
	}
	f.task = n.Task
	return f
}

func colour(t plan.Task) string {
	switch t.(type) {
	case *plan.Transfer, *plan.Host, *plan.Signal:
		return "#eeeeee"
	case *plan.Foreign:
		return "#d9ead3"
	}
	return "#d6e6f7"
}

func (d *drawing) describe(t plan.Task, site errs.Site) markup {
	label := []markup{bold(text(plan.Title(t)))}
	if l, ok := t.(*plan.Launch); ok {
		var values []markup
		for i, a := range l.Args {
			if p := l.Code.IR.Params[i]; p.Role == ir.Scalar && p.Type != ir.Void {
				values = append(values, text(p.Name+"="+p.Type.Format(a.Bits)))
			}
		}
		if len(values) > 0 {
			label = append(label, small(dark, join(values, ", ")))
		}
	}
	for _, way := range []struct {
		verb   markup
		wanted func(ir.Access) bool
	}{{"reads ", onlyReads}, {"updates ", updates}, {"writes ", onlyWrites}} {
		if list := d.names.list(parts(t, way.wanted)); len(list) > 0 {
			label = append(label, small(dark, way.verb+join(list, ", ")))
		}
	}
	return lines(append(label, origin(site))...)
}

func origin(site errs.Site) markup {
	if name := site.Name(); name != "" {
		return small(grey, text(name)+", "+text(site.String()))
	}
	return small(grey, text(site.String()))
}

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

// A drawing is a picture that is being written.
type drawing struct {
	names  names
	out    bytes.Buffer    // the nodes and clusters
	edges  strings.Builder // these are written last, since a cluster takes in every node that it mentions
	depth  int             // how many tabs a line starts with
	lastID int             // the number in the name of the latest node or cluster
}

// A figure is what edges attach to: a node, or a cluster and nodes within it.
// Edges arrive at its entry and leave from its exit.
type figure struct {
	task        plan.Task
	entry, exit port
}

// A port is the nodes that come first or last in a figure, and the cluster at whose border an edge stops, if any.
type port struct {
	nodes   []string
	cluster string
}

// atBorderOf returns a port for the same nodes, whose edges stop at the border of a cluster.
func (p port) atBorderOf(cluster string) port { return port{nodes: p.nodes, cluster: cluster} }

// entries joins those of some figures within a cluster.
func entries(figures []figure, cluster string) port {
	p := port{cluster: cluster}
	for _, f := range figures {
		p.nodes = append(p.nodes, f.entry.nodes...)
	}
	return p
}

// exits joins those of some figures within a cluster.
func exits(figures []figure, cluster string) port {
	p := port{cluster: cluster}
	for _, f := range figures {
		p.nodes = append(p.nodes, f.exit.nodes...)
	}
	return p
}

func (d *drawing) line(format string, args ...any) {
	fmt.Fprintf(&d.out, "%s%s\n", strings.Repeat("\t", d.depth), fmt.Sprintf(format, args...))
}

func (d *drawing) node(attributes string, label markup) figure {
	d.lastID++
	p := port{nodes: []string{fmt.Sprint("n", d.lastID)}}
	d.line("%s [%s, label=<%s>];", p.nodes[0], attributes, label)
	return figure{entry: p, exit: p}
}

func (d *drawing) point() figure { return d.node("shape=point, fillcolor=\""+grey+"\"", " ") }

// cluster draws a frame around all that fill draws.
func (d *drawing) cluster(label markup, fill func(name string)) {
	d.lastID++
	name := fmt.Sprint("cluster", d.lastID)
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

// edge draws one edge, between the middle nodes of two ports.
func (d *drawing) edge(from, to port, attributes ...string) {
	if from.cluster != "" {
		attributes = append(attributes, "ltail="+from.cluster)
	}
	if to.cluster != "" {
		attributes = append(attributes, "lhead="+to.cluster)
	}
	tail := from.nodes[len(from.nodes)/2]
	head := to.nodes[len(to.nodes)/2]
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

package region

import (
	"fmt"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// String returns the tree as indented text, for people to read. Instructions have their form
// in the IR's text. A region has a label only if a break or continue needs to name it.
func (t *Tree) String() string {
	p := &printer{labels: map[*Join]string{}}
	p.findLabels(t.Body, nil)
	p.line("kernel %q {", t.Kernel.Name)
	p.body(t.Body, nil)
	p.line("}")
	return p.text.String()
}

type printer struct {
	text   strings.Builder
	depth  int
	labels map[*Join]string
}

func (p *printer) line(format string, args ...any) {
	p.text.WriteString(strings.Repeat("\t", p.depth))
	fmt.Fprintf(&p.text, format, args...)
	p.text.WriteByte('\n')
}

func (p *printer) findLabels(body Body, loop *Loop) {
	for _, node := range body {
		switch node := node.(type) {
		case *Jump:
			if p.labels[node.To] == "" && node.Kind != Yield && (loop == nil || node.To != loop.End && node.To != loop.Head) {
				p.labels[node.To] = fmt.Sprint("L", len(p.labels)+1)
			}
		case *Loop:
			p.findLabels(node.Body, node)
		case Region:
			for _, inner := range node.Bodies() {
				p.findLabels(inner, loop)
			}
		}
	}
}

func (p *printer) body(body Body, loop *Loop) {
	p.depth++
	for i, node := range body {
		switch node := node.(type) {
		case *Code:
			for _, v := range node.Instrs {
				p.line("%v", v)
			}
		case *Jump:
			p.line("%s", strings.Join(strings.Fields([]string{"yield", "break", "continue"}[node.Kind]+" "+p.labels[node.To]+" "+names(node.Args)), " "))
		case *If:
			p.line("if v%d {", node.Cond().ID)
			p.body(node.Then, loop)
			p.line("} else {")
			p.body(node.Else, loop)
			p.line("}")
		case *Scope:
			p.line("scope {")
			p.body(node.Body, loop)
			p.line("}")
		case *Loop:
			p.line("loop %s (%s = %s) {", p.labels[node.Head], names(node.Head.Params), names(node.Init))
			p.body(node.Body, node)
			p.line("}")
		}
		if end := body.ownEnd(i); end != nil && (len(end.Params) > 0 || p.labels[end] != "") {
			p.line("%s(%s):", p.labels[end], names(end.Params))
		}
	}
	p.depth--
}

func names(values []*ir.Value) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = fmt.Sprint("v", v.ID)
	}
	return strings.Join(words, " ")
}

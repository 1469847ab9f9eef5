package region

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// String returns the tree as indented text, for people to read:
//
//	for (v4 = v2, v5 = v3) while v4 < v1, step 1 {  // uniform
//		v6 = lt bool v4 v1
//		if !v6 {  // uniform
//			break
//		}
//		v7 = load f32 p0 v0 v4  // at index0, v4
//		...
//		yield v9 v8
//	}
//
// Instructions are as in the IR's text. A loop lists the values that it carries, with those of its
// first pass, and the parameters of a region's end stand before it, as in "v3 = if v2". As in Go, a break
// or continue with no label concerns the innermost loop. A yield that passes nothing is left out.
//
// Comments say which threads decide alike at each If and loop, and give the affine forms of
// the operands that locate each access, with a question mark for an operand that has none.
func (t *Tree) String() string {
	p := &printer{tree: t, owners: map[*Join]Region{}, labels: map[Region]string{}}
	p.findLabels(t.Body, nil)
	p.line(fmt.Sprintf("kernel %q {", t.Kernel.Name))
	p.body(t.Body, nil)
	p.line("}")
	return p.text.String()
}

// A printer writes the text of one tree. Its methods take the innermost loop, or nil.
type printer struct {
	tree   *Tree
	owners map[*Join]Region  // the region that each join is the own end, or the head, of
	labels map[Region]string // for the regions that a jump must name
	text   strings.Builder
	indent int
}

// line writes a line, and a comment after it if there are notes.
func (p *printer) line(text string, notes ...string) {
	p.text.WriteString(strings.Repeat("\t", p.indent) + text)
	if len(notes) > 0 {
		p.text.WriteString("  // " + strings.Join(notes, ", "))
	}
	p.text.WriteByte('\n')
}

func (p *printer) findLabels(body Body, loop *Loop) {
	for i, node := range body {
		switch node := node.(type) {
		case *Jump:
			if owner := p.owners[node.To]; needsLabel(node, loop) && p.labels[owner] == "" {
				p.labels[owner] = fmt.Sprint("L", len(p.labels)+1)
			}
		case Region:
			if end := body.ownEnd(i); end != nil {
				p.owners[end] = node
			}
			innermost := loop
			if opened := LoopOf(node); opened != nil {
				p.owners[opened.Head] = node
				innermost = opened
			}
			for _, inner := range node.Bodies() {
				p.findLabels(inner, innermost)
			}
		}
	}
}

// needsLabel reports whether a jump must name its region.
func needsLabel(jump *Jump, loop *Loop) bool {
	switch jump.Kind {
	case Break:
		return loop == nil || jump.To != loop.End
	case Continue:
		return jump.To != loop.Head
	}
	return false
}

func (p *printer) body(body Body, loop *Loop) {
	p.indent++
	for i, node := range body {
		switch node := node.(type) {
		case *Code:
			for _, v := range node.Instrs {
				p.line(v.String(), p.location(v)...)
			}
		case *Jump:
			p.jump(node, loop)
		case Region:
			p.region(node, body.ownEnd(i), loop)
		}
	}
	p.indent--
}

func (p *printer) jump(jump *Jump, loop *Loop) {
	if passesNothing(jump) {
		return
	}
	words := []string{jump.Kind.String()}
	if needsLabel(jump, loop) {
		words = append(words, p.labels[p.owners[jump.To]])
	}
	p.line(strings.Join(append(words, namesOf(jump.Args)...), " "))
}

// passesNothing reports whether a node is a Yield with no arguments.
func passesNothing(node Node) bool {
	jump, isJump := node.(*Jump)
	return isJump && jump.Kind == Yield && len(jump.Args) == 0
}

// region writes a region. The end is nil unless it has a join of its own.
func (p *printer) region(r Region, end *Join, loop *Loop) {
	prefix := ""
	if label := p.labels[r]; label != "" {
		prefix = label + ": "
	}
	if end != nil && len(end.Params) > 0 {
		prefix += strings.Join(namesOf(end.Params), ", ") + " = "
	}
	decision := p.tree.Uniformity().Decision(r).String()
	switch r := r.(type) {
	case *If:
		p.sides(r, prefix, decision, loop)
	case *Scope:
		p.line(prefix + "scope {")
		p.body(r.Body, loop)
	case *Loop:
		p.line(prefix+"loop "+carriedBy(r)+"{", decision)
		p.body(r.Body, r)
	case *For:
		notes := []string{decision}
		if r.TestsLast {
			notes = append(notes, "tests last")
		}
		if r.ExitsEarly {
			notes = append(notes, "exits early")
		}
		p.line(prefix+"for "+carriedBy(&r.Loop)+countOf(r)+" {", notes...)
		p.body(r.Body, &r.Loop)
	}
	p.line("}")
}

// sides writes an If up to its last brace, without a side that does nothing.
func (p *printer) sides(r *If, prefix, decision string, loop *Loop) {
	if passesNothing(r.Then[0]) {
		p.line(prefix+"if !"+nameOf(r.Cond())+" {", decision)
		p.body(r.Else, loop)
		return
	}
	p.line(prefix+"if "+nameOf(r.Cond())+" {", decision)
	p.body(r.Then, loop)
	if !passesNothing(r.Else[0]) {
		p.line("} else {")
		p.body(r.Else, loop)
	}
}

// carriedBy lists the values that a loop carries, followed by a space if there are any.
func carriedBy(r *Loop) string {
	if len(r.Init) == 0 {
		return ""
	}
	pairs := make([]string, len(r.Init))
	for i, first := range r.Init {
		pairs[i] = nameOf(r.Head.Params[i]) + " = " + nameOf(first)
	}
	return "(" + strings.Join(pairs, ", ") + ") "
}

// countOf describes the test and the step of a For.
func countOf(r *For) string {
	tested := nameOf(r.Counter)
	if r.Offset != 0 {
		tested += fmt.Sprintf("%+d", r.Offset)
	}
	return fmt.Sprintf("while %s %v %s, step %d", tested, r.While, nameOf(r.Limit), r.Step)
}

// location returns the forms of the operands that locate an access. There are none for other instructions.
func (p *printer) location(v *ir.Value) (notes []string) {
	var operands []*ir.Value
	switch v.Op {
	case ir.Load, ir.Store, ir.Atomic, ir.Address:
		operands = v.Args[:p.tree.Kernel.Params[v.Param].Operands()]
	case ir.Read, ir.Write, ir.Modify:
		operands = v.Args[:1]
	}
	for _, operand := range operands {
		notes = append(notes, p.tree.FormText(operand))
	}
	if len(notes) > 0 {
		notes[0] = "at " + notes[0]
	}
	return notes
}

// FormText spells the affine form of a value, as in "n*index0 + index1 - 1". It
// gives the modulus if that is less than the type's, and is "?" if there is no form.
func (t *Tree) FormText(v *ir.Value) string {
	form := t.Form(v)
	if form == nil {
		return "?"
	}
	text := "0"
	for i, term := range form.Terms {
		product, isNegative := strings.CutPrefix(t.termText(term), "-")
		switch {
		case i == 0 && isNegative:
			text = "-" + product
		case i == 0:
			text = product
		case isNegative:
			text += " - " + product
		default:
			text += " + " + product
		}
	}
	if form.Width < widthOf(v.Type) {
		text += fmt.Sprintf(" (mod 2^%d)", form.Width)
	}
	return text
}

// termText spells a term, without a scale of 1 or −1 unless that is all it has.
func (t *Tree) termText(term Term) string {
	values := term.Factors
	if term.Variable != nil {
		values = append(slices.Clip(values), term.Variable)
	}
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = t.inputName(v)
	}
	product := strings.Join(names, "*")
	switch {
	case product == "":
		return fmt.Sprint(term.Scale)
	case term.Scale == 1:
		return product
	case term.Scale == -1:
		return "-" + product
	}
	return fmt.Sprintf("%d*%s", term.Scale, product)
}

// inputName names a value by the index, place or argument that it reads, or else by its ID.
func (t *Tree) inputName(v *ir.Value) string {
	switch v.Op {
	case ir.Index:
		return fmt.Sprint("index", v.Imm)
	case ir.Place, ir.Builtin:
		return ir.PlaceName(v.Imm)
	case ir.Arg:
		return t.Kernel.Params[v.Param].Name
	case ir.Extent:
		return fmt.Sprintf("%s.extent%d", t.Kernel.Params[v.Param].Name, v.Imm)
	}
	return nameOf(v)
}

func nameOf(v *ir.Value) string { return fmt.Sprint("v", v.ID) }

func namesOf(values []*ir.Value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = nameOf(v)
	}
	return names
}

package randkernel

// This file writes statements that a GPU runs in another form than Go's: appends, sorts and tail calls.

import "fmt"

// appendWithin appends to the start of a local array or of the index's own row. It stays
// within the capacity, since the CPU would grow the slice where a GPU faults.
func (g *generator) appendWithin() {
	s := ownRow
	if !g.oneIn(3) {
		s = g.someArrayOfNumbers()
	}
	name := g.newName("stack")
	added := g.between(1, 2)
	g.line("%s := %s[:%s]", name, s.text, g.inRange(0, s.length-added).text)
	switch {
	case g.oneIn(3):
		from := g.between(0, s.length-added)
		g.line("%[1]s = append(%[1]s, %[2]s[%[3]d:][:%[4]s]...)", name, s.text, from, g.inRange(0, added).text)
	case added == 1:
		g.line("%[1]s = append(%[1]s, %[2]s)", name, g.expr(s.elem, 1))
	default:
		g.line("%[1]s = append(%[1]s, %[2]s, %[3]s)", name, g.leaf(s.elem), g.leaf(s.elem))
	}
	g.hash(intType, fmt.Sprintf("len(%[1]s)<<16 + cap(%[1]s)", name))
}

// sortArray sorts a local array, or one end of it.
func (g *generator) sortArray() {
	s := g.someArrayOfNumbers()
	part := s.text + "[:]"
	if g.oneIn(2) {
		part = g.endOf(s, false)
	}
	g.line(pick(g, "slices.Sort(%s)", "slices.Sort(%s)", "slices.SortFunc(%s, descending)", "slices.SortStableFunc(%s, descending)"), part)
}

// tailCall calls a helper that ends by calling itself.
func (g *generator) tailCall() {
	switch g.rng.IntN(3) {
	case 0:
		t := pick(g, integerTypes...)
		x, y := g.operands(t, 1)
		g.declare(t, "gcd(%s, %s)", x, y)
	case 1:
		v := g.mutableNumber()
		other := g.declare(v.typ, "%s", g.leaf(v.typ))
		g.line("addInTurn(j&3, &%s, &%s)", v.name, other.name)
	default:
		p := g.someAggregate()
		g.declareAggregate(p.shape, fmt.Sprintf("lastOf(j&3, %s, %s)", p.text, g.valueOf(p.shape)))
	}
}

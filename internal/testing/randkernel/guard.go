package randkernel

// This file writes loads whose index strays past an end of the slice, under comparisons that exclude exactly that:
//
//	at := (i & 63) - 1
//	if at >= 0 && at < len(c) { h = mix(h, uint64(c[at])) }
//
// As a hazard, the comparisons let one value too many through.

import "fmt"

// A guard describes the indices that a test lets through.
type guard struct {
	slice       slice
	name        string  // of the variable that holds the index
	index       tracked // it has no values if the generator does not know them
	first, last int64
}

// guardedLoad writes one such load.
func (g *generator) guardedLoad() {
	s := g.readableSlice()
	index := g.someTracked(2)
	if index.typ.bits == 8 {
		index = index.to(intType)
	}
	hazard := g.takeHazard()
	allowed := guard{slice: s, first: 0, last: s.length - 1}
	likelyStray := int64(-1)
	if g.oneIn(2) {
		likelyStray = s.length
		allowed.last += oneIf(hazard)
	} else {
		allowed.first -= oneIf(hazard)
	}

	// One of the index's values is moved to just outside the slice.
	stray := pick(g, -1, s.length, likelyStray, likelyStray)
	allowed.index = index.plus(stray - pick(g, index.values...))
	if g.oneIn(4) && !hazard {
		// An unknown term hides the values from the prover.
		allowed.index = tracked{text: allowed.index.text + " + " + g.leaf(index.typ), typ: index.typ}
	}
	allowed.name = g.newName("at")
	g.line("%s := %s", allowed.name, allowed.index.text)

	test := g.testOf(allowed)
	if g.oneIn(3) {
		g.line("if !(%s) {\nh++\n} else {", test)
	} else {
		g.line("if %s {", test)
	}
	g.hash(s.elem, fmt.Sprintf("%s[%s]", s.text, allowed.name))
	g.line("}")
}

// testOf returns a condition that holds for the indices that a guard allows. It may first write a statement.
func (g *generator) testOf(allowed guard) string {
	name := allowed.name
	upper := g.atMost(name, g.upperBound(allowed, allowed.last), g.upperBound(allowed, allowed.last+1))
	switch {
	case allowed.index.typ.class == unsigned:
		return upper
	case g.oneIn(3):
		return fmt.Sprintf("%s(%s) < %d", pick(g, "uint", "uint64"), name, allowed.last+1)
	case allowed.index.values != nil && g.oneIn(3):
		g.line("%[1]s = max(%[1]s, %[2]d)", name, allowed.first-1)
		return fmt.Sprintf("%s != %d && %s", name, allowed.first-1, upper)
	}
	lower := g.atLeast(name, fmt.Sprint(allowed.first), fmt.Sprint(allowed.first-1))
	return lower + " && " + upper
}

// upperBound spells a number as a constant, or from the length of the guard's slice.
func (g *generator) upperBound(allowed guard, bound int64) string {
	fromLength := fmt.Sprintf("len(%s)%+d", allowed.slice.text, bound-allowed.slice.length)
	return pick(g, fmt.Sprint(bound), allowed.index.typ.from(intType, fromLength))
}

// atMost spells x ≤ last in one of eight ways. The value of next is last+1.
func (g *generator) atMost(x, last, next string) string {
	return pick(g,
		x+" <= "+last, x+" < "+next, last+" >= "+x, next+" > "+x,
		"!"+binary(x, ">", last), "!"+binary(x, ">=", next), "!"+binary(last, "<", x), "!"+binary(next, "<=", x))
}

// atLeast spells x ≥ first in one of eight ways. The value of previous is first-1.
func (g *generator) atLeast(x, first, previous string) string {
	return pick(g,
		x+" >= "+first, x+" > "+previous, first+" <= "+x, previous+" < "+x,
		"!"+binary(x, "<", first), "!"+binary(x, "<=", previous), "!"+binary(first, ">", x), "!"+binary(previous, ">=", x))
}

package randkernel

// This file writes loops. None makes more than nine passes.

import "fmt"

// A loop is a for statement whose body is being written.
type loop struct {
	label      string
	needsLabel bool // a break or continue names it; Go rejects a label that nothing uses
}

// loop writes a for statement with the given header. The function startBody brings the
// header's variables into scope, and may write the first statements of the body.
func (g *generator) loop(header string, startBody func()) {
	l := &loop{label: g.newName("loop")}
	headerLine := len(g.lines)
	g.line("for %s {", header)
	g.loops = append(g.loops, l)
	g.scope(func() {
		startBody()
		g.block()
	})
	g.loops = g.loops[:len(g.loops)-1]
	g.line("}")
	if l.needsLabel {
		g.lines[headerLine] = l.label + ":\n" + g.lines[headerLine]
	}
}

// counterBelow returns the counter of a loop that runs from zero up to, but not including, n.
func counterBelow(name string, t scalar, n tracked) tracked {
	_, most := n.bounds()
	return tracked{text: name, typ: t, values: span(0, max(most-1, 0))}
}

// threeClauses writes a loop that counts up or down, often across the edge of a type.
func (g *generator) threeClauses() {
	for !g.tryThreeClauses() {
	}
}

// tryThreeClauses chooses a loop, and writes it unless it would make no pass or too many.
func (g *generator) tryThreeClauses() (written bool) {
	const tooManyPasses = 8
	counter := tracked{text: g.newName("k"), typ: pick(g, intType, pick(g, integerTypes...))}
	t := counter.typ
	step := pick[int64](g, 1, 1, 2, 3)
	update := fmt.Sprint("+= ", step)
	op := pick(g, "<", "<", "<=", "!=")
	if g.oneIn(2) {
		update = fmt.Sprint("-= ", step)
		step = -step
		op = pick(g, ">", ">=", ">=", "!=")
	}
	limit := t.wrap(pick(g, g.between(0, 8), g.boundary(t)+g.between(-2, 2)))
	start := t.wrap(limit - step*g.between(1, 5) - g.between(0, 1))

	for v := start; t.compare(op, v, limit); v = t.wrap(v + step) {
		counter.values = append(counter.values, v)
		if len(counter.values) == tooManyPasses {
			return false
		}
	}
	if len(counter.values) == 0 {
		return false
	}
	header := fmt.Sprintf("%[1]s := %[2]s; %[1]s %[3]s %[4]s; %[1]s %[5]s", counter.text, g.spell(t, start), op, g.spell(t, limit), update)
	g.loop(header, func() { g.know(counter) })
	return true
}

// while writes a loop with no counter, which ends when a slice or a number has shrunk enough.
func (g *generator) while() {
	name := g.newName("w")
	if g.oneIn(3) {
		g.whileSliceIsLong(name)
	} else {
		g.whileNumberIsLarge(name)
	}
}

func (g *generator) whileSliceIsLong(name string) {
	g.line("%s := c[%s:]", name, g.inRange(0, 20).text)
	g.loop(fmt.Sprintf("len(%s) > 7", name), func() {
		g.declare(int32Type, "%s[%d]", name, 7+oneIf(g.takeHazard()))
		g.line("%[1]s = %[1]s[8:]", name)
	})
}

func (g *generator) whileNumberIsLarge(name string) {
	g.line("%s := %s", name, g.expr(uint8Type, 1))
	header := pick(g, name+" != 0", name+" > 2", "")
	g.loop(header, func() {
		if header == "" {
			g.line("if %s == 0 {\nbreak\n}", name)
		}
		g.line("%s %s", name, pick(g, ">>= 2", "/= 3"))
		g.know(tracked{text: name, typ: uint8Type, values: span(0, 255/3)})
	})
}

// rangeInt writes a loop over an integer, which may be zero or negative.
func (g *generator) rangeInt() {
	n := g.inRange(0, 6)
	name := g.newName("k")
	if n.typ.class == signed {
		n = n.plus(-g.between(0, 1))
	}
	g.loop(fmt.Sprintf("%s := range %s", name, n.text), func() { g.know(counterBelow(name, n.typ, n)) })
}

// rangeSlice writes a loop over the first elements of an argument.
func (g *generator) rangeSlice() {
	s := g.readableSlice()
	n := g.inRange(0, 6)
	counter := counterBelow(g.newName("k"), intType, n)
	element := g.newVariable(s.elem)
	g.loop(fmt.Sprintf("%s, %s := range %s[:%s]", counter.text, element.name, s.text, n.text), func() {
		g.vars = append(g.vars, element)
		g.know(counter)
	})
}

// rangeArray writes a loop that changes the array that it ranges over.
// Its element shows the change only if it ranges over a pointer or a slice.
func (g *generator) rangeArray() {
	array := g.someArray()
	counter := tracked{text: g.newName("k"), typ: intType, values: span(0, array.length-1)}
	element := place{text: g.newName("v"), shape: array.elem}
	over := pick(g, array.text, array.text, "&"+array.text, array.text+"[:]")
	g.loop(fmt.Sprintf("%s, %s := range %s", counter.text, element.text, over), func() {
		g.line("%s[%d] = %s", array.text, array.length-1, g.valueOf(array.elem))
		g.introduce(element)
		g.know(counter)
	})
}

// rangeFunc writes a loop over one of the prelude's iterators. Its body starts with a way to leave it.
func (g *generator) rangeFunc() {
	name := g.newName("k")
	n := g.inRange(0, 5).to(intType)
	counter := counterBelow(name, intType, n)
	var header string
	var elements []variable
	switch g.rng.IntN(4) {
	case 0:
		header = name + " := range corners"
		counter.values = []int64{0, 2, 5}
	case 1:
		header = fmt.Sprintf("%s := range counting(upTo(%s), &h)", name, n.text)
	case 2:
		elements = append(elements, g.newVariable(int32Type))
		header = fmt.Sprintf("%s, %s := range backward(c[:%s])", name, elements[0].name, n.text)
	default:
		header = fmt.Sprintf("%s := range upTo(%s)", name, n.text)
	}
	g.loop(header, func() {
		g.vars = append(g.vars, elements...)
		g.know(counter)
		if g.inLiteral || g.oneIn(2) {
			g.breakOrContinue()
		} else {
			g.returnOrPanic()
		}
	})
}

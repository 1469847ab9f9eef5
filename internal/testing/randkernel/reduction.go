package randkernel

// This file writes reductions in local variables.

import "fmt"

// localReduction declares one, adds to it around and within a loop, and reads it. Some are
// emptied on the way, and some are copied, which makes them ordinary values.
func (g *generator) localReduction() {
	t := pick(g, numberTypes...)
	name := g.newName("r")
	typ := fmt.Sprintf("kernel.%s[%s]", pick(g, "Sum", "Sum", "Min", "Max"), t)
	add := func() { g.line("%s.Add(%s)", name, g.expr(t, 1)) }

	g.line("var %s %s", name, typ)
	if g.oneIn(2) {
		add()
	}
	g.loop("range "+g.inRange(0, 5).text, func() {
		add()
		switch g.rng.IntN(6) {
		case 0:
			g.declare(t, "%s.Value()", name)
		case 1:
			g.line("if %s {", g.expr(boolType, 1))
			g.line("%s = %s{}", name, typ)
			g.line("}")
		}
	})
	if g.oneIn(4) {
		copied := g.newName("r")
		g.line("%s := %s", copied, name)
		add()
		g.declare(t, "%s.Value()", copied)
	}
	g.declare(t, "%s.Value()", name)
}

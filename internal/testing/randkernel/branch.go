package randkernel

// This file writes branches, and the statements that leave a loop or the kernel.

import "fmt"

func (g *generator) ifElse() {
	g.line("if %s {", g.condition(2))
	g.block()
	if g.oneIn(4) {
		g.line("} else if %s {", g.condition(1))
		g.block()
	}
	if g.oneIn(2) {
		g.line("} else {")
		g.block()
	}
	g.line("}")
}

// narrowingIf compares a known integer, and on each side indexes with the values that get there.
// Such an index is in range only if the prover learns from the comparison.
func (g *generator) narrowingIf() {
	x := g.declareKnown(g.someTracked(2))
	lo, hi := x.bounds()
	op := pick(g, "<", "<=", ">", ">=", "==", "!=")
	pivot := pick(g, lo, hi, pick(g, x.values...), pick(g, x.values...))
	side := func(outcome bool) {
		narrowed := x
		narrowed.values = filter(x.values, func(v int64) bool { return x.typ.compare(op, v, pivot) == outcome })
		if len(narrowed.values) > 0 {
			g.scope(func() { g.loadKnowingOnly(narrowed) })
		}
	}
	g.line("if %s %s %s {", x.text, op, g.spell(x.typ, pivot))
	side(true)
	g.line("} else {")
	side(false)
	g.line("}")
	g.budget--
}

// loadKnowingOnly writes a load whose index is computed from x.
func (g *generator) loadKnowingOnly(x tracked) {
	outer := g.known
	g.known = []tracked{x}
	g.load()
	g.known = outer
}

// spell returns an expression that has the value v: a constant, or one that depends on the argument u.
func (g *generator) spell(t scalar, v int64) string {
	if g.oneIn(2) {
		return fmt.Sprintf("%s(%s)", t, t.literal(v))
	}
	u := g.argumentU()
	return u.to(t).plus(v - u.values[0]).text
}

// switchCases writes a switch, with or without a tag.
func (g *generator) switchCases() {
	tagged := g.oneIn(2)
	tags := g.rng.Perm(8)
	if tagged {
		g.line("switch %s & 7 {", g.expr(pick(g, integerTypes...), 1))
	} else {
		g.line("switch {")
	}
	cases := pick(g, 2, 2, 3)
	defaultCase := g.rng.IntN(cases + 1) // one past the last case if there is no default
	for n := range cases {
		switch {
		case n == defaultCase:
			g.line("default:")
		case tagged:
			g.line("case %d, %d:", tags[2*n], tags[2*n+1])
		default:
			g.line("case %s:", g.condition(1))
		}
		if g.oneIn(6) {
			g.line("if %s {\nbreak\n}", g.condition(0))
		}
		g.block()
		if n < cases-1 && g.oneIn(2) {
			g.line("fallthrough")
		}
	}
	g.line("}")
}

// gotos writes a block that one goto skips, or another repeats. With both, the flow is irreducible:
//
//	if c { goto bottom }
//	top:
//	{ ... }
//	bottom:
//	if passes++; passes < 3 && d { goto top }
func (g *generator) gotos() {
	g.hasGoto = true
	top := g.newName("top")
	bottom := g.newName("bottom")
	passes := g.newName("passes")
	directions := pick(g, "backward", "forward", "both")
	forward := directions != "backward"
	backward := directions != "forward"

	if backward {
		g.line("%s := 0", passes)
	}
	if forward {
		g.line("if %s {\ngoto %s\n}", g.condition(1), bottom)
	}
	if backward {
		g.line("%s:", top)
	}
	g.line("{")
	g.block()
	g.line("}")
	if forward {
		g.line("%s:\nh++", bottom)
	}
	if backward {
		g.line("if %[1]s++; %[1]s < 3 && %[2]s {\ngoto %[3]s\n}", passes, g.condition(0), top)
	}
}

// breakOrContinue leaves a pass of the innermost loop, or of any that it names by its label.
func (g *generator) breakOrContinue() {
	label := ""
	if !g.oneIn(3) {
		l := pick(g, g.loops...)
		l.needsLabel = true
		label = l.label
	}
	g.line("if %s {\n%s %s\n}", g.condition(1), pick(g, "break", "continue"), label)
}

// returnOrPanic ends the kernel early on some condition. It panics only as a hazard.
func (g *generator) returnOrPanic() {
	switch {
	case !g.takeHazard():
		g.line("if %s {", g.condition(1))
		newest := g.vars[len(g.vars)-1]
		g.hash(newest.typ, newest.name)
		g.line("out[j] = h\nreturn\n}")
	case g.oneIn(2):
		g.line("require(%s)", g.condition(1))
	default:
		g.line("if %s {\npanic(%q)\n}", g.condition(1), g.newName("stop "))
	}
}

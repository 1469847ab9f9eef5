package randkernel

// This file writes branches and loops. No loop makes more than nine passes.

import (
	"fmt"
	"slices"
)

// A loop is a for statement whose body is being written.
type loop struct {
	label string
	used  bool
}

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

// holds evaluates a comparison.
func (t scalar) holds(op string, x, y int64) bool {
	switch op {
	case "<":
		return t.less(x, y)
	case "<=":
		return !t.less(y, x)
	case ">":
		return t.less(y, x)
	case ">=":
		return !t.less(x, y)
	}
	return (x == y) == (op == "==")
}

// narrowed compares a known value, and in each arm indexes with the values that reach it.
func (g *generator) narrowed() {
	x := g.bind(g.track(2))
	lo, hi := x.bounds()
	op, pivot := pick(g, "<", "<=", ">", ">=", "==", "!="), pick(g, lo, hi, pick(g, x.values...), pick(g, x.values...))
	g.line("if %s %s %s {", x.text, op, g.disguise(x.typ, pivot))
	for _, outcome := range []bool{true, false} {
		g.scope(func() {
			arm := x
			arm.values = slices.DeleteFunc(slices.Clone(x.values), func(v int64) bool { return x.typ.holds(op, v, pivot) != outcome })
			if len(arm.values) > 0 {
				outer := g.known
				g.known = []tracked{arm}
				g.load()
				g.known = outer
			}
		})
		if outcome {
			g.line("} else {")
		}
	}
	g.line("}")
	g.budget--
}

// disguise spells a value as a constant, or in terms of an argument.
func (g *generator) disguise(t scalar, v int64) string {
	if g.oneIn(2) {
		return fmt.Sprintf("%s(%s)", t, t.literal(v))
	}
	return tracked{"u", uint32Type, []int64{int64(g.launch.U)}}.to(t).plus(v - int64(g.launch.U)).text
}

func (g *generator) switchCases() {
	tagged, labels := g.oneIn(2), g.rng.Perm(8)
	if tagged {
		g.line("switch %s & 7 {", g.expr(pick(g, integerTypes...), 1))
	} else {
		g.line("switch {")
	}
	cases := pick(g, 2, 2, 3)
	otherwise := g.rng.IntN(cases + 1)
	for n := range cases {
		switch {
		case n == otherwise:
			g.line("default:")
		case tagged:
			g.line("case %d, %d:", labels[2*n], labels[2*n+1])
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

// gotos skips a block, repeats it, or makes a loop that has two ways in.
func (g *generator) gotos() {
	top, bottom, passes := g.fresh("top"), g.fresh("bottom"), g.fresh("passes")
	form := g.rng.IntN(3)
	forward, backward := form != 0, form != 1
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

// loop writes a for statement. The function enter declares what the header does.
func (g *generator) loop(header string, enter func()) {
	l, at := &loop{label: g.fresh("loop")}, len(g.lines)
	g.line("for %s {", header)
	g.loops = append(g.loops, l)
	g.scope(func() {
		enter()
		g.block()
	})
	g.loops = g.loops[:len(g.loops)-1]
	g.line("}")
	if l.used {
		g.lines[at] = l.label + ":\n" + g.lines[at]
	}
}

// counted writes a three-clause loop, up or down, often across the edge of a type.
func (g *generator) counted() {
	for {
		k := tracked{text: g.fresh("k"), typ: pick(g, intType, pick(g, integerTypes...))}
		t, step, op := k.typ, pick[int64](g, 1, 1, 2, 3), pick(g, "<", "<", "<=", "!=")
		update := "+="
		if g.oneIn(2) {
			step, op, update = -step, pick(g, ">", ">=", ">=", "!="), "-="
		}
		end := t.wrap(pick(g, g.between(0, 8), g.boundary(t)+g.between(-2, 2)))
		start := t.wrap(end - step*g.between(1, 5) - g.between(0, 1))
		for v := start; t.holds(op, v, end) && len(k.values) < 8; v = t.wrap(v + step) {
			k.values = append(k.values, v)
		}
		if n := len(k.values); n > 0 && n < 8 {
			g.loop(fmt.Sprintf("%[1]s := %[2]s; %[1]s %[3]s %[4]s; %[1]s %[5]s %[6]d",
				k.text, g.disguise(t, start), op, g.disguise(t, end), update, max(step, -step)), func() { g.know(k) })
			return
		}
	}
}

func (g *generator) while() {
	w := g.fresh("w")
	if g.oneIn(3) {
		g.line("%s := c[%s:]", w, g.fit(0, 20, false).text)
		g.loop(fmt.Sprintf("len(%s) > 7", w), func() {
			g.declare(int32Type, "%s[%d]", w, 7+count(g.hazard()))
			g.line("%[1]s = %[1]s[8:]", w)
		})
		return
	}
	g.line("%s := %s", w, g.expr(uint8Type, 1))
	header := pick(g, w+" != 0", w+" > 2", "")
	g.loop(header, func() {
		if header == "" {
			g.line("if %s == 0 {\nbreak\n}", w)
		}
		g.line("%s %s", w, pick(g, ">>= 2", "/= 3"))
		g.know(tracked{w, uint8Type, span(0, 85)})
	})
}

func (g *generator) rangeInt() {
	n, k := g.fit(0, 6, false), g.fresh("k")
	if n.typ.class == signed {
		n = n.plus(-g.between(0, 1))
	}
	_, hi := n.bounds()
	g.loop(fmt.Sprintf("%s := range %s", k, n.text), func() { g.know(tracked{k, n.typ, span(0, max(hi-1, 0))}) })
}

func (g *generator) rangeSlice() {
	s, n, k, v := g.readable(), g.fit(0, 6, false), g.fresh("k"), g.fresh("v")
	_, hi := n.bounds()
	g.loop(fmt.Sprintf("%s, %s := range %s[:%s]", k, v, s.text, n.text), func() {
		g.vars = append(g.vars, variable{v, s.elem, true})
		g.know(tracked{k, intType, span(0, max(hi-1, 0))})
	})
}

// jump breaks or continues a loop that encloses it.
func (g *generator) jump() {
	target := ""
	if !g.oneIn(3) {
		l := pick(g, g.loops...)
		l.used, target = true, l.label
	}
	g.line("if %s {\n%s %s\n}", g.condition(1), pick(g, "break", "continue"), target)
}

// leave returns early, or as a hazard panics.
func (g *generator) leave() {
	switch {
	case !g.hazard():
		g.line("if %s {", g.condition(1))
		v := g.vars[len(g.vars)-1]
		g.observe(v.typ, v.name)
		g.line("out[j] = h\nreturn\n}")
	case g.oneIn(2):
		g.line("require(%s)", g.condition(1))
	default:
		g.line("if %s {\npanic(%q)\n}", g.condition(1), g.fresh("stop "))
	}
}

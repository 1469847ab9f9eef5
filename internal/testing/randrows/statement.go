package randrows

// This file writes statements.

import "fmt"

// statements writes so many, within which others may be nested to some depth.
func (g *generator) statements(count, depth int) {
	for range count {
		switch choice := g.IntN(20); {
		case choice < 4 && depth > 0:
			g.branch(depth - 1)
		case choice < 6 && depth > 0 && len(g.counters) < 2:
			g.loop(depth - 1)
		case choice < 8 && !g.hasHazard:
			g.hazard()
		case choice < 11:
			g.effect()
		default:
			g.assignment()
		}
	}
}

func (g *generator) assignment() {
	operator := pick(g, "=", "=", "+=", "-=")
	switch choice := g.IntN(12); {
	case choice < 6:
		g.line("%s %s %s", pick(g, "a1", "a2"), operator, g.expression(g.a, 2))
	case choice < 9:
		g.line("b1 %s %s", operator, g.expression(g.b, 2))
	case choice < 10:
		g.line("c1 = %s", g.condition(1))
	case choice < 11 && g.isWild:
		g.line("local[%s&3] += a1\na2 += local[%s&3]", pick(g, "j", "k1", "n"), pick(g, "j", "k1", "n"))
	case !g.isSmall:
		g.line("k1 %s %s", operator, g.expression("int", 1))
	}
}

func (g *generator) effect() {
	switch choice := g.IntN(12); {
	case choice < 2:
		g.line("x.Set(i, j, %s)", g.expression(g.a, 1))
	case choice < 3:
		g.line("y.Set(i, j, %s)\nb1 += y.At(i, j)", g.expression(g.b, 1))
	case choice < 5:
		g.line("marks.Set(i, j, %s)", g.condition(1))
	case choice < 7 && (g.isWild || !g.hasSummed):
		g.hasSummed = true
		g.line("sum.Add(%s)", g.expression(g.a, 1))
	case choice < 9:
		g.line("most.Add(%s)", g.expression(g.b, 1))
	case choice < 10 && g.isWild:
		g.line("best.Add(trial.Peak{Value: int32(b1), At: i*1000 + j})")
	default:
		g.line("seen.Add(%s)", g.condition(1))
	}
}

func (g *generator) branch(depth int) {
	g.line("if %s {", g.condition(1))
	g.statements(g.IntN(3), depth)
	switch {
	case len(g.labels) > 0 && g.percent(50):
		g.line("%s %s", pick(g, "break", "continue"), pick(g, g.labels...))
	case g.percent(12):
		g.line("return")
	}
	if g.percent(40) {
		g.line("} else {")
		g.statements(1+g.IntN(2), depth)
	}
	g.line("}")
}

// loop writes one whose counter is from 0 to 7. Its count may differ between neighbouring indices.
func (g *generator) loop(depth int) {
	g.loops++
	counter, label := fmt.Sprint("m", g.loops), fmt.Sprint("loop", g.loops)
	escapes := g.percent(25)
	if escapes {
		g.line("{\nvar %s int", counter)
	}
	g.line("%s:", label)
	limit := pick(g, "n", "n", "3", "i&3", "int(b1)&7", "j&3", "p.Shift+2")
	if escapes {
		g.line("for %[1]s = 0; %[1]s < %[2]s; %[1]s++ {", counter, limit)
	} else {
		g.line(pick(g, "for %s := range %s {", "for %[1]s := 0; %[1]s < %[2]s; %[1]s++ {"), counter, limit)
	}
	g.counters = append(g.counters, counter)
	g.labels = append(g.labels, label)
	g.line("if false { _ = %s; break %s }", counter, label) // Go wants both to be used
	g.statements(1+g.IntN(3), depth)
	g.counters = g.counters[:len(g.counters)-1]
	g.labels = g.labels[:len(g.labels)-1]
	g.line("}")
	if escapes {
		g.line("b1 += %s(%s)\n}", g.b, counter)
	}
}

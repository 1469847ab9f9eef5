package randrows

// This file writes hazards, which are the statements that may fault.

import "fmt"

// hazard writes a statement that faults for some data.
func (g *generator) hazard() {
	g.hasHazard = true
	if g.percent(25) {
		g.line("%s", g.vectorHazard())
		return
	}
	rare := fmt.Sprintf("b.At(i, j) == %s", pick(g, "3", "5", "7"))
	g.line(pick(g,
		"a2 += a.At(i, j+2*n)", "a2 += a.At(i+2*p.Shift+3, j)", "a2 += flat[i*p.Width:][:p.Width+2*n][j]",
		"if "+rare+" { a2 += flat[int(b.At(i, j))-4] }",
		"if "+rare+" { a2 += a.At(i, j+int(b.At(i, j))*n) }",
		"if "+rare+" { panic(fmt.Sprint(\"at \", j)) }",
		"if j == 3*n+i { panic(\"unlucky\") }",
		"k1 += j / (n - 2)", "k1 += j %% (j - 5*n)", "k1 += j << (n - 1)", "a2 += local[n]",
	))
}

// vectorHazard returns one whose check a vector loop can make, and no launch can prove. Some fail only in lanes that do not come to it.
func (g *generator) vectorHazard() string {
	const lag = "int(b.At(i, n))" // data that is the same along a row
	return pick(g,
		"a2 += flat["+lag+"]",
		"a2 += a.At(i, j+"+lag+"/4)",
		"if lag := "+lag+" & 15; j >= lag { a2 += flat[j-lag] }",
		"a2 += flat[max(len(flat)-4*n-p.Width, 0)+j]",
		"if b.At(i, j) == 7 { panic(\"seven\") }",
	)
}

// earlyHazard writes one that no effect of its own index precedes, so that the kernel may still get a
// vector loop. But the lanes that go another way have an effect, which shows if it is repeated.
func (g *generator) earlyHazard() {
	g.hasHazard = true
	effect := pick(g, "x.Set(i, j, x.At(i, j)+1)", "y.Set(i, j, y.At(i, j)+1)", "most.Add(b1)")
	leaving := fmt.Sprintf("if %s { %s; return }", g.condition(0), effect)
	hazard := g.vectorHazard()
	switch g.IntN(6) {
	case 0:
		g.line("%s\n%s", leaving, hazard)
	case 1:
		g.line("%s\n%s", hazard, leaving)
	case 2:
		g.line("%s else { %s }", leaving, hazard)
	case 3:
		g.line("if %s { %s } else { %s; return }", g.condition(0), hazard, effect)
	case 4:
		g.line("for m := range n {\na2 += a.At(i, j+m*int(b.At(i, n))/4)\n%s\n}", leaving)
	default: // the indices that return have no effect, but may have faulted
		g.line("a2 += a.At(i, j+2*n)\nif j >= %s { return }", pick(g, "p.Width", "p.Width-2", "17"))
	}
}

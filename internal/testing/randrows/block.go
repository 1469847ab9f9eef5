package randrows

// This file writes the bodies of kernels that take a thread. Each phase leaves shared memory safe to write again.

import "fmt"

// phases writes a few, within which others may be nested to some depth.
func (g *generator) phases(depth int) {
	for range 1 + g.IntN(2) {
		g.statements(g.IntN(2), 1)
		switch choice := g.IntN(10); {
		case choice < 2 && depth > 0:
			g.commonLoop(depth - 1)
		case choice < 3 && depth > 0:
			g.commonBranch(depth - 1)
		case choice < 5:
			g.tree()
		case choice < 6:
			g.vote()
		default:
			g.exchange()
		}
	}
	g.statements(g.IntN(2), 1)
}

// exchange has each thread read what another has written.
func (g *generator) exchange() {
	g.line("shared.Data[rank] = %s", g.expression(g.a, 1))
	g.line("t.Barrier()")
	g.line("a1 += shared.Data[%s]", pick(g, "(rank+1)%threads", "threads-1-rank", "0", "max(rank-1, 0)", "rank^1", "rank+n"))
	g.line("t.Barrier()")
}

// tree adds up a value of each thread, in one of the two ways that textbooks have.
func (g *generator) tree() {
	g.line("shared.Data[rank] = a1")
	g.line("t.Barrier()")
	if g.percent(60) {
		g.line("for half := threads / 2; half > 0; half /= 2 {")
		g.line("if rank < half { shared.Data[rank] += shared.Data[rank+half] }")
	} else {
		g.line("for step := 1; step < threads; step *= 2 {")
		g.line("if rank%%(2*step) == 0 && rank+step < threads { shared.Data[rank] += shared.Data[rank+step] }")
	}
	g.line("t.Barrier()")
	g.line("}")
	g.line(pick(g, "a2 += shared.Data[0]", "if rank == 0 { a2 += shared.Data[0] }"))
	g.line("t.Barrier()")
}

// vote counts the threads for which something holds, and may have them all act on the count.
func (g *generator) vote() {
	g.line("if %s { kernel.AtomicAdd(&count.Data, 1) }", g.condition(0))
	g.line("t.Barrier()")
	g.line(pick(g, "b1 += %s(count.Data)", "if count.Data%%2 == 0 { b1 += %s(n); t.Barrier() }"), g.b)
	g.line("t.Barrier()")
}

func (g *generator) commonLoop(depth int) {
	g.loops++
	counter := fmt.Sprint("round", g.loops)
	g.line("for %s := range %s {", counter, pick(g, "n", "2", "t.Block().X&3", "int(flat[t.Block().Y])&3"))
	g.line("b1 += %s(%s)", g.b, counter)
	g.phases(depth)
	g.line(pick(g, "", "", "a1, a2 = a2, a1", "if "+counter+" == p.Shift { break }", "if p.On { continue }; a2++"))
	g.line("}")
}

func (g *generator) commonBranch(depth int) {
	// The last differs between threads, which only the user's own function can do.
	g.line("if %s {", pick(g, "p.On", "t.Block().X%2 == 0", "flat[n] > s", "n < 2", "i < a.Rows()"))
	g.phases(depth)
	if g.percent(50) {
		g.line("} else {")
		g.statements(1, 1)
	}
	g.line("}")
}

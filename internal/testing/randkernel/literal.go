package randkernel

// This file writes function literals.

// functionLiteral writes a function that changes a variable which it captures.
func (g *generator) functionLiteral() {
	captured := g.mutableNumber()
	if !g.straight && g.oneIn(3) {
		g.literalAsLoopBody(captured)
	} else {
		g.literalInVariable(captured)
	}
}

// literalAsLoopBody passes a function to a helper that calls it up to three times.
func (g *generator) literalAsLoopBody(captured variable) {
	g.line("times(%s, func() {", g.inRange(0, 3).to(intType).text)
	g.update(captured.typ, captured.name)
	g.blockInLiteral()
	g.line("})")
}

// literalInVariable declares a function, changes the variable that it has captured, and then calls it.
func (g *generator) literalInVariable(captured variable) {
	name := g.newName("fn")
	t := pick(g, numberTypes...)
	param := g.newVariable(t)
	g.line("%s := func(%s %s) %[3]s {", name, param.name, t)
	g.vars = append(g.vars, param)
	g.update(captured.typ, captured.name)
	if g.budget > 0 && g.depth < maxDepth-1 {
		g.blockInLiteral()
	}
	g.line("return %s + %s\n}", param.name, g.convert(t, captured.typ, captured.name))
	g.vars = g.vars[:len(g.vars)-1]

	g.update(captured.typ, captured.name)
	g.declare(t, pick(g, "%s(%s)", "twice(%s, %s)"), name, g.expr(t, 1))
}

// blockInLiteral writes statements that do not jump out of the function literal around them.
func (g *generator) blockInLiteral() {
	outerLoops := g.loops
	wasInLiteral := g.inLiteral
	g.loops = nil
	g.inLiteral = true
	g.block()
	g.loops = outerLoops
	g.inLiteral = wasInLiteral
}

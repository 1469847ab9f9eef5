package randkernel

// This file writes function literals, and loops over iterator functions.

import "fmt"

// literalBody writes statements that cannot jump out of a function literal.
func (g *generator) literalBody() {
	loops, inLiteral := g.loops, g.inLiteral
	g.loops, g.inLiteral = nil, true
	g.block()
	g.loops, g.inLiteral = loops, inLiteral
}

// literal changes a captured variable both inside the function and between its calls.
func (g *generator) literal() {
	v := g.mutable()
	if !g.straight && g.oneIn(3) {
		g.line("times(%s, func() {", g.fit(0, 3, false).to(intType).text)
		g.update(v.typ, v.name)
		g.literalBody()
		g.line("})")
		return
	}
	fn, param := g.fresh("fn"), variable{g.fresh("v"), pick(g, numberTypes...), true}
	t := param.typ
	g.line("%s := func(%s %s) %[3]s {", fn, param.name, t)
	g.vars = append(g.vars, param)
	g.update(v.typ, v.name)
	if g.budget > 0 && g.depth < 2 {
		g.literalBody()
	}
	g.line("return %s + %s\n}", param.name, g.convert(t, v.typ, v.name))
	g.vars = g.vars[:len(g.vars)-1]
	g.update(v.typ, v.name)
	g.declare(t, pick(g, "%s(%s)", "twice(%s, %s)"), fn, g.expr(t, 1))
}

func (g *generator) rangeFunc() {
	k, n := g.fresh("k"), g.fit(0, 5, false).to(intType)
	_, hi := n.bounds()
	passes := tracked{k, intType, span(0, max(hi-1, 0))}
	header, enter := fmt.Sprintf("%s := range upTo(%s)", k, n.text), func() {}
	switch g.rng.IntN(4) {
	case 0:
		header, passes.values = k+" := range corners", []int64{0, 2, 5}
	case 1:
		header = fmt.Sprintf("%s := range counting(upTo(%s), &h)", k, n.text)
	case 2:
		v := variable{g.fresh("v"), int32Type, true}
		header = fmt.Sprintf("%s, %s := range backward(c[:%s])", k, v.name, n.text)
		enter = func() { g.vars = append(g.vars, v) }
	}
	g.loop(header, func() {
		enter()
		g.know(passes)
		if g.inLiteral || g.oneIn(2) {
			g.jump()
		} else {
			g.leave()
		}
	})
}

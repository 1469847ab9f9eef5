package randkernel

// This file chooses statements, and writes those that compute on scalars.

import "fmt"

func (g *generator) statement() {
	g.budget--
	choices := []func(){
		g.define, g.define, g.define, g.assign, g.parallel, g.call, g.pointer, g.division, g.shift, g.edge, g.edge,
		g.load, g.load, g.stencil, g.store, g.slicing,
	}
	if !g.straight {
		choices = append(choices, g.guarded, g.guarded)
		if !g.inLiteral {
			choices = append(choices, g.leave)
		}
		if len(g.loops) > 0 {
			choices = append(choices, g.jump, g.jump, g.jump, g.jump, g.load, g.load, g.load, g.assign, g.assign)
		}
		if g.depth < 3 && g.budget > 0 {
			choices = append(choices, g.ifElse, g.ifElse, g.narrowed, g.narrowed, g.switchCases, g.switchCases, g.gotos,
				g.counted, g.counted, g.counted, g.while, g.rangeInt, g.rangeSlice)
		}
	}
	if g.extended && g.oneIn(2) {
		choices = g.extendedStatements()
	}
	pick(g, choices...)()
}

func (g *generator) extendedStatements() []func() {
	choices := []func(){g.element, g.element, g.whole, g.whole, g.method, g.method, g.sliceArray, g.complexNumbers, g.mathBits, g.mathBits, g.tangled, g.tangled}
	if g.records {
		choices = append(choices, g.record, g.record, g.record, g.record)
	}
	if !g.straight {
		choices = append(choices, g.bulk, g.bulk)
	}
	if g.depth < 3 {
		choices = append(choices, g.literal, g.literal)
		if !g.straight {
			choices = append(choices, g.rangeArray, g.rangeFunc, g.rangeFunc)
		}
	}
	return choices
}

func (g *generator) define() {
	t := pick(g, numberTypes...)
	if !g.straight && g.oneIn(8) {
		t = boolType
	}
	g.declare(t, "%s", g.expr(t, pick(g, 2, 2, 3)))
}

func (g *generator) assign() {
	v := g.mutable()
	g.update(v.typ, v.name)
}

// update writes an assignment that depends on the old value of target.
func (g *generator) update(t scalar, target string) {
	switch n := g.rng.IntN(8); {
	case n == 0:
		g.line("%s%s", target, pick(g, "++", "--"))
	case t.class == float:
		g.line("%s %s= %s", target, pick(g, "+", "-"), g.expr(t, 1))
	case n == 1:
		g.line("%s %s= %s", target, pick(g, "<<", ">>"), g.count(t))
	case n == 2:
		g.line("%s %s= %s", target, pick(g, "/", "%"), g.divisor(t, 0))
	default:
		g.line("%s %s= %s", target, pick(g, "+", "-", "^", "+", "*", "|", "&", "&^"), g.expr(t, 1))
	}
}

func (g *generator) parallel() {
	v, w := g.mutable(), g.mutable()
	if v == w {
		w = g.declare(v.typ, "%s", g.leaf(v.typ))
	}
	g.line("%s, %s = %s, %s", v.name, w.name, g.convert(v.typ, w.typ, w.name),
		g.convert(w.typ, v.typ, pick(g, v.name, fmt.Sprintf("(%s + %s)", v.name, g.leaf(v.typ)))))
}

// call uses a helper that has several results.
func (g *generator) call() {
	t := pick(g, numberTypes...)
	x, y := g.operands(t, 1)
	results := []variable{{g.fresh("v"), t, true}, {g.fresh("v"), t, true}}
	if !g.straight && t.class != float && g.oneIn(2) {
		results = append(results, variable{g.fresh("ok"), boolType, false})
		g.line("%s, %s, %s := divide(%s, %s)", results[0].name, results[1].name, results[2].name, x, y)
	} else {
		g.line("%s, %s := %s(%s, %s)", results[0].name, results[1].name, pick(g, "sorted", "butterfly"), x, y)
	}
	g.vars = append(g.vars, results...)
}

// pointer changes a local variable through its address.
func (g *generator) pointer() {
	v := g.mutable()
	switch g.rng.IntN(3) {
	case 0:
		p := g.fresh("p")
		g.line("%s := &%s", p, v.name)
		g.update(v.typ, "*"+p)
	case 1:
		g.declare(v.typ, "bump(&%s, %s)", v.name, g.expr(v.typ, 1))
	default:
		g.line("swap(&%s, &%s)", v.name, g.declare(v.typ, "%s", g.expr(v.typ, 1)).name)
	}
}

// division divides by a value that comes close to zero, or the least integer by -1.
func (g *generator) division() {
	hazard := g.hazard()
	if !hazard && g.oneIn(2) {
		t := pick(g, signedTypes...)
		g.declare(t, "(%s<<%d) %s (%s>>%d | 1)", g.leaf(t), t.bits-1, pick(g, "/", "%"), g.leaf(t), t.bits-2)
		return
	}
	y := g.fit(1, 100, false)
	lo, _ := y.bounds()
	if y = y.plus(1 - lo - count(hazard)); g.oneIn(3) {
		y = y.with("*", -1)
	}
	g.declare(y.typ, pick(g, "%s / %s", "%s %% %s", "quotient(%s, %s)"), g.expr(y.typ, 1), y.text)
}

// shift shifts by a signed count that reaches zero, or -1 as a hazard.
func (g *generator) shift() {
	t, by := pick(g, integerTypes...), g.fit(0, 70, false).to(pick(g, signedTypes...))
	lo, _ := by.bounds()
	g.declare(t, "%s %s %s", pick(g, g.constant(t, true), g.expr(t, 1)), pick(g, "<<", ">>"), by.plus(-lo-count(g.hazard())).text)
}

// edge computes with a 64-bit value that only just fits in 32 bits, or only just does not.
func (g *generator) edge() {
	x := g.track(1).to(pick(g, intType, intType, int64Type, uint64Type))
	exact := true
	if l := g.launch; g.straight && g.oneIn(2) {
		x, exact = tracked{"i", intType, []int64{int64(l.Lo), int64(pick(g, l.Hi, l.LargeHi) - 1)}}, false
		x = x.with("*", pick[int64](g, 1, 3, 7158, 14316))
	}
	x = g.step(g.nearEdge(x, pick[int64](g, 1<<31, 1<<32, -1<<31, 0)))
	if exact {
		g.bind(x)
	} else {
		g.declare(x.typ, "%s", x.text)
	}
}

// bind gives a tracked value a name that later indices can start from.
func (g *generator) bind(x tracked) tracked {
	name := g.fresh("t")
	g.line("%s := %s", name, x.text)
	x.text = name
	g.know(x)
	return x
}

// know brings a variable whose values are known into scope.
func (g *generator) know(x tracked) {
	g.vars, g.known = append(g.vars, variable{name: x.text, typ: x.typ}), append(g.known, x)
}

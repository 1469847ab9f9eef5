package randkernel

// This file writes statements on structs and arrays. Each scalar within a local
// one is also a variable, so all other statements read and write it too.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// declareAggregate writes the declaration of a struct or array.
func (g *generator) declareAggregate(s *shape, value string) place {
	p := place{g.fresh("g"), s}
	g.line("%s := %s", p.text, value)
	g.introduce(p)
	return p
}

// introduce brings p and its parts into scope.
func (g *generator) introduce(p place) {
	if p.isScalar() {
		g.vars = append(g.vars, variable{p.text, p.scalar, true})
		return
	}
	g.places = append(g.places, p)
	for _, part := range p.parts() {
		g.introduce(part)
	}
}

func (g *generator) observeAll(p place) { g.scope(func() { g.introduce(p) }) }

// existing returns a place that suits. If there is none, it declares one of the shape that fallback returns.
func (g *generator) existing(suits func(place) bool, fallback func() *shape) place {
	if found := slices.DeleteFunc(slices.Clone(g.places), func(p place) bool { return !suits(p) }); len(found) > 0 {
		return pick(g, found...)
	}
	s := fallback()
	return g.declareAggregate(s, g.value(s))
}

func (g *generator) aggregate() place {
	return g.existing(func(place) bool { return true }, func() *shape { return g.newShape(g.between(2, 6)) })
}

func (g *generator) array() place {
	return g.existing(func(p place) bool { return p.elem != nil }, func() *shape { return arrayShape(g.between(2, 3), g.newShape(g.between(1, 2))) })
}

// numbers returns a local array of numbers, to be sliced.
func (g *generator) numbers() slice {
	p := g.existing(func(p place) bool { return p.elem != nil && p.elem.isScalar() && p.elem.scalar != boolType },
		func() *shape {
			return arrayShape(g.between(3, 6), scalarShape(pick(g, int32Type, uint16Type, pick(g, numberTypes...))))
		})
	return slice{p.text, p.elem.scalar, p.length}
}

// path descends from p to a scalar, with run-time indices of which at most one is a hazard.
func (g *generator) path(p place) place {
	for index := g.index; !p.isScalar(); {
		if p.elem == nil {
			p = pick(g, p.parts()...)
		} else {
			p, index = place{fmt.Sprintf("%s[%s]", p.text, index(p.length)), p.elem}, g.safeIndex
		}
	}
	return p
}

// element reads or changes one scalar of an aggregate.
func (g *generator) element() {
	switch p := g.path(pick(g, g.aggregate, g.array)()); {
	case g.oneIn(2):
		g.declare(p.scalar, "%s", p.text)
	case p.scalar == boolType:
		g.line("%s = %s", p.text, g.condition(0))
	default:
		g.update(p.scalar, p.text)
	}
}

// whole copies, assigns and compares entire values.
func (g *generator) whole() {
	p := g.aggregate()
	switch g.rng.IntN(4) {
	case 0:
		g.observeAll(p)
		g.line("%s = %s", p.text, g.value(p.shape)) // the literal may read what it replaces
	case 1:
		p = g.array()
		g.line("swap(&%[1]s[%[2]s], &%[1]s[%[3]s])", p.text, g.index(p.length), g.safeIndex(p.length))
	default:
		twin := g.declareAggregate(p.shape, fmt.Sprintf(pick(g, "%s", "identity(%s)"), p.text))
		if part := g.path(twin); part.scalar != boolType {
			g.line("%s += %s", part.text, g.convert(part.scalar, intType, "(j & 1)"))
		}
		g.declare(boolType, "%s %s %s", p.text, pick(g, "==", "!="), twin.text)
		if g.oneIn(2) {
			g.line("%[1]s, %[2]s = %[2]s, %[1]s", p.text, twin.text)
		}
	}
}

// rangeArray changes the array in the loop, which sees that only through a pointer or a slice.
func (g *generator) rangeArray() {
	p, k, v := g.array(), g.fresh("k"), g.fresh("v")
	g.loop(fmt.Sprintf("%s, %s := range %s", k, v, pick(g, p.text, p.text, "&"+p.text, p.text+"[:]")), func() {
		g.line("%s[%d] = %s", p.text, p.length-1, g.value(p.elem))
		g.introduce(place{v, p.elem})
		g.know(tracked{k, intType, span(0, p.length-1)})
	})
}

func (g *generator) method() {
	if g.oneIn(3) {
		t := pick(g, namedTypes...)
		v := g.declare(t, "%s", g.expr(t, 1))
		g.line("%s.extend(%s.doubled())", v.name, g.expr(t, 1))
		return
	}
	s := pick(g, vecShape, ringShape, bodyShape)
	p := g.existing(func(p place) bool { return p.shape == s }, func() *shape { return s })
	switch n := g.rng.IntN(3); {
	case s == ringShape && n == 0:
		g.line("%[1]s = %[1]s.rotated()", p.text)
	case s == ringShape:
		g.line("%s.set(%s, %s)", p.text, g.fit(0, s.length-1, g.hazard()).to(intType).text, g.expr(int16Type, 1))
	case n == 0:
		g.declareAggregate(vecShape, fmt.Sprintf("%s.plus(%s)", p.text, g.value(vecShape)))
	case n == 1:
		g.line("%s.scale(%s)", p.text, g.expr(int32Type, 1))
	default:
		g.line("*%s.height() += %s", p.text, g.expr(int64Type, 1))
	}
}

// bulk copies within one array, copies between two, or clears.
func (g *generator) bulk() {
	dst := ownRow
	if !g.oneIn(3) {
		dst = g.numbers()
	}
	part := func(s slice, over bool) string {
		return fmt.Sprintf(pick(g, "%s[%s:]", "%s[:%s]"), s.text, g.fit(0, s.length, over).text)
	}
	src := dst
	if other := map[scalar]slice{int32Type: {"c", int32Type, compare.LenC}, uint16Type: ownRow}[dst.elem]; other.text != "" && g.oneIn(2) {
		src = other
	}
	if g.oneIn(4) {
		g.line("clear(%s)", part(dst, g.hazard()))
		return
	}
	if dst == ownRow {
		g.line("own.Set(j, 1, uint16(h))\nown.Set(j, 2, uint16(i))")
	}
	g.declare(intType, "copy(%s, %s)", part(dst, g.hazard()), part(src, false))
}

// record uses the struct argument and the slices of structs.
func (g *generator) record() {
	switch g.rng.IntN(4) {
	case 0:
		p := g.path(place{"in", arrayShape(compare.LenIn, recordShape)})
		g.declare(p.scalar, "%s", p.text)
	case 1:
		g.line("res[j] = %s", g.recordSource())
	case 2:
		g.declare(boolType, "res[j] == %s", g.recordSource())
	default:
		if p := g.path(place{pick(g, "res[j]", "arg"), recordShape}); p.scalar.class == signed || p.scalar.class == unsigned {
			g.update(p.scalar, p.text)
			g.observe(p.scalar, p.text)
		} else {
			g.line("res[j].Ratio, res[j].On = float32(within(%s, -1e9, 1e9)), arg.On", g.leaf(float64Type))
		}
	}
}

func (g *generator) recordSource() string {
	if g.oneIn(3) {
		return "arg"
	}
	return fmt.Sprintf("in[%s]", g.index(compare.LenIn))
}

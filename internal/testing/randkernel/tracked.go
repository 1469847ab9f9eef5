package randkernel

// This file writes integer expressions while computing every value that they
// can take. That lets the generator put an index exactly at the end of an
// array or one past it, and an intermediate value exactly at the edge of 32
// bits, which is where an interval analysis goes wrong.

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// A tracked is an expression that is not constant, and a superset of its values.
type tracked struct {
	text   string
	typ    scalar
	values []int64
}

func span(lo, hi int64) (values []int64) {
	for n := range hi - lo + 1 {
		values = append(values, lo+n)
	}
	return values
}

func (x tracked) bounds() (lo, hi int64) {
	lo, hi = x.values[0], x.values[0]
	for _, v := range x.values {
		if x.typ.less(v, lo) {
			lo = v
		}
		if x.typ.less(hi, v) {
			hi = v
		}
	}
	return lo, hi
}

func (x tracked) derive(text string, t scalar, f func(int64) int64) tracked {
	values := make([]int64, len(x.values))
	for i, v := range x.values {
		values[i] = t.wrap(f(v))
	}
	slices.Sort(values)
	return tracked{text, t, slices.Compact(values)}
}

func (x tracked) to(t scalar) tracked {
	return x.derive(t.from(x.typ, x.text), t, func(v int64) int64 { return v })
}

// with applies a binary operator, min or max to x and a constant.
func (x tracked) with(op string, c int64) tracked {
	c = x.typ.wrap(c)
	text := fmt.Sprintf("(%s %s %s)", x.text, op, x.typ.literal(c))
	if op == "min" || op == "max" {
		text = fmt.Sprintf("%s(%s, %s)", op, x.text, x.typ.literal(c))
	}
	return x.derive(text, x.typ, func(v int64) int64 { return x.typ.apply(op, v, c) })
}

// plus adds c, or subtracts its negation.
func (x tracked) plus(c int64) tracked {
	switch {
	case c == 0:
		return x
	case c < 0:
		return x.with("-", -c)
	}
	return x.with("+", c)
}

// apply computes x op y, before wrapping.
func (t scalar) apply(op string, x, y int64) int64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "&":
		return x & y
	case "&^":
		return x &^ y
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "<<":
		return x << y
	case "%":
		return x - t.apply("/", x, y)*y
	case "min", "max":
		if t.less(x, y) == (op == "min") {
			return x
		}
		return y
	case "/":
		if t.class == unsigned {
			return int64(uint64(x) / uint64(y))
		}
		return x / y
	case ">>":
		if t.class == unsigned {
			return int64(uint64(x) >> y)
		}
		return x >> y
	}
	panic("unknown operator " + op)
}

// arguments returns what is known at the start of the kernel. The index is first.
func (g *generator) arguments() []tracked {
	l := g.launch
	i := tracked{"i", intType, span(int64(l.Lo), int64(l.Hi-1))}
	known := []tracked{i, i, i, i}
	if l.LargeHi != 0 {
		// The large range is sampled, densely enough that these four lose no value.
		lo, hi := int64(l.Lo), int64(l.LargeHi-1)
		i.values = append(span(lo, lo+255), hi)
		for v := lo; v < hi; v += 1024 {
			i.values = append(i.values, v)
		}
		known = []tracked{i.with("%", g.between(2, 60)), i.with("&", 1<<g.between(1, 6)-1), i.with(">>", g.between(11, 16)), i.with("/", g.between(2000, 9000))}
	}
	return append(known,
		tracked{"u", uint32Type, []int64{int64(l.U)}},
		tracked{"s", int8Type, []int64{int64(l.S)}},
		tracked{"b[uint8(j)]", uint8Type, span(0, 255)},
		tracked{"(j % len(c))", intType, span(0, min(compare.LenC, int64(max(l.Hi, l.LargeHi)-l.Base))-1)})
}

// track returns a known integer after a few operations. It prefers the innermost, such as a loop counter.
func (g *generator) track(steps int) tracked {
	x := pick(g, pick(g, g.known...), g.known[len(g.known)-1], pick(g, g.known...))
	for range g.rng.IntN(steps + 1) {
		x = g.step(x)
	}
	return x
}

func (g *generator) step(x tracked) tracked {
	t := x.typ
	lo, hi := x.bounds()
	switch g.rng.IntN(12) {
	case 0, 1:
		return g.nearEdge(x, g.boundary(t))
	case 2, 3:
		return g.nearEdge(x, g.boundary(t)).to(pick(g, integerTypes...))
	case 4:
		return x.with("*", pick(g, 2, 3, -1, -5, 65537, 1<<31/max(hi, 1)+g.between(0, 1), 1<<32/max(hi, 1)+g.between(0, 1)))
	case 5, 6:
		return x.with(pick(g, "/", "%"), pick(g, 2, 3, 8, 10, -1, -4, g.integer(t)|1))
	case 7:
		return x.with(pick(g, "&", "&", "|", "^", "&^"), pick(g, 1, 7, 12, 63, -8, g.integer(t)))
	case 8:
		return x.with(pick(g, ">>", ">>", "<<"), pick(g, 1, 2, 3, g.between(0, int64(t.bits))))
	case 9:
		return x.with(pick(g, "min", "max"), pick(g, lo+1, hi-1, pick(g, x.values...), g.integer(t)))
	case 10:
		c := pick(g, 0, -1, hi, g.integer(t))
		return x.derive(fmt.Sprintf("(%s - %s)", t.literal(c), x.text), t, func(v int64) int64 { return c - v })
	}
	return g.combine(x, pick(g, g.known...).to(t))
}

// nearEdge moves x to cross an edge, or to stop on either side of it.
func (g *generator) nearEdge(x tracked, edge int64) tracked {
	lo, hi := x.bounds()
	return x.plus(edge - pick(g, lo, lo+1, hi, hi+1, pick(g, x.values...)))
}

func (g *generator) combine(x, y tracked) tracked {
	if len(x.values)*len(y.values) > 2000 {
		y = y.with("&", 3)
	}
	op := pick(g, "+", "+", "-", "-", "*", "&", "|", "^")
	z := tracked{typ: x.typ}
	for _, v := range x.values {
		for _, w := range y.values {
			z.values = append(z.values, x.typ.apply(op, v, w))
		}
	}
	return z.derive(fmt.Sprintf("(%s %s %s)", x.text, op, y.text), x.typ, func(v int64) int64 { return v })
}

// fit returns an expression whose values lie in [from, to] and touch one end.
// With over, they pass that end by one.
func (g *generator) fit(from, to int64, over bool) tracked {
	x, room := g.track(3), uint64(to-from)
	if x.typ.bits == 8 && to >= 127 {
		x = x.to(pick(g, intType, int16Type, uint32Type))
	}
	for {
		lo, hi := x.bounds()
		width := uint64(hi - lo)
		switch n := g.rng.IntN(5); {
		case width <= room && g.oneIn(2):
			return x.plus(from - lo - count(over))
		case width <= room:
			return x.plus(to - hi + count(over))
		case n == 0:
			x = x.with("%", int64(room)+1)
		case n == 1:
			x = x.with("&", 1<<(bits.Len64(room+1)-1)-1)
		case n == 2:
			x = x.with(">>", int64(max(1, bits.Len64(width)-bits.Len64(room))))
		case n == 3 && width < 100*room:
			x = x.with("/", int64(width/room)+1)
		default:
			floor := pick(g, lo, pick(g, x.values...))
			x = x.with("max", floor).with("min", floor+int64(room))
		}
	}
}

// index returns an index into length elements, which only a hazard puts out of range.
func (g *generator) index(length int64) string { return g.fit(0, length-1, g.hazard()).text }

// safeIndex returns an index that is in range.
func (g *generator) safeIndex(length int64) string { return g.fit(0, length-1, false).text }

func count(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

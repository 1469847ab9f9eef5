package randkernel

// This file writes integer expressions whose values are tracked, and aims them at the ends of a range.

import (
	"math/bits"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// knownAtStart returns the integers whose values are known before the kernel's first statement.
func (g *generator) knownAtStart() []tracked {
	l := g.launch
	mostRows := int64(max(l.Hi, l.LargeHi) - l.Base)
	return append(g.knownFromIndex(),
		g.argumentU(),
		tracked{text: "s", typ: int8Type, values: []int64{int64(l.S)}},
		tracked{text: "b[uint8(j)]", typ: uint8Type, values: span(0, 255)},
		tracked{text: "(j % len(c))", typ: intType, values: span(0, min(compare.LenC, mostRows)-1)})
}

func (g *generator) argumentU() tracked {
	return tracked{text: "u", typ: uint32Type, values: []int64{int64(g.launch.U)}}
}

// knownFromIndex returns four expressions of the kernel's index, so that half of all that is known depends on it.
func (g *generator) knownFromIndex() []tracked {
	first := int64(g.launch.Lo)
	if g.launch.LargeHi == 0 {
		i := tracked{text: "i", typ: intType, values: span(first, int64(g.launch.Hi-1))}
		return []tracked{i, i, i, i}
	}
	// The large range is sampled, densely enough that these four lose no value.
	last := int64(g.launch.LargeHi - 1)
	i := tracked{text: "i", typ: intType, values: append(span(first, first+255), last)}
	for v := first; v < last; v += 1024 {
		i.values = append(i.values, v)
	}
	return []tracked{
		i.with("%", g.between(2, 60)),
		i.with("&", 1<<g.between(1, 6)-1),
		i.with(">>", g.between(11, 16)),
		i.with("/", g.between(2000, 9000)),
	}
}

// declareKnown gives a tracked value a name that later indices can start from.
func (g *generator) declareKnown(x tracked) tracked {
	name := g.newName("t")
	g.line("%s := %s", name, x.text)
	x.text = name
	g.know(x)
	return x
}

// know brings a variable whose values are known into scope.
func (g *generator) know(x tracked) {
	g.vars = append(g.vars, variable{name: x.text, typ: x.typ})
	g.known = append(g.known, x)
}

// someTracked returns a known integer after at most so many operations. It prefers the newest, such as a loop's counter.
func (g *generator) someTracked(operations int) tracked {
	newest := g.known[len(g.known)-1]
	x := pick(g, pick(g, g.known...), newest, pick(g, g.known...))
	for range g.rng.IntN(operations + 1) {
		x = g.operateOn(x)
	}
	return x
}

// operateOn applies one operation to x, often with an operand that takes it to an edge.
func (g *generator) operateOn(x tracked) tracked {
	t := x.typ
	lo, hi := x.bounds()
	switch g.rng.IntN(12) {
	case 0, 1:
		return g.nearEdge(x, g.boundary(t))
	case 2, 3:
		return g.nearEdge(x, g.boundary(t)).to(pick(g, integerTypes...))
	case 4:
		toward31Bits := 1<<31/max(hi, 1) + g.between(0, 1)
		toward32Bits := 1<<32/max(hi, 1) + g.between(0, 1)
		return x.with("*", pick(g, 2, 3, -1, -5, 65537, toward31Bits, toward32Bits))
	case 5, 6:
		return x.with(pick(g, "/", "%"), pick(g, 2, 3, 8, 10, -1, -4, g.integer(t)|1))
	case 7:
		return x.with(pick(g, "&", "&", "|", "^", "&^"), pick(g, 1, 7, 12, 63, -8, g.integer(t)))
	case 8:
		return x.with(pick(g, ">>", ">>", "<<"), pick(g, 1, 2, 3, g.between(0, int64(t.bits))))
	case 9:
		return x.with(pick(g, "min", "max"), pick(g, lo+1, hi-1, pick(g, x.values...), g.integer(t)))
	case 10:
		return combined(x.fixed(pick(g, 0, -1, hi, g.integer(t))), "-", x)
	}

	const maxPairs = 2000 // more would take too long to track
	y := pick(g, g.known...).to(t)
	if len(x.values)*len(y.values) > maxPairs {
		y = y.with("&", 3)
	}
	return combined(x, pick(g, "+", "+", "-", "-", "*", "&", "|", "^"), y)
}

// nearEdge moves x to cross an edge, or to stop on either side of it.
func (g *generator) nearEdge(x tracked, edge int64) tracked {
	lo, hi := x.bounds()
	atEdge := pick(g, lo, lo+1, hi, hi+1, pick(g, x.values...))
	return x.plus(edge - atEdge)
}

// inRange returns an expression whose values lie from first to last, and touch one of the two.
func (g *generator) inRange(first, last int64) tracked { return g.nearRange(first, last, false) }

// nearRange is like inRange, but as a hazard the values pass that end by one.
func (g *generator) nearRange(first, last int64, hazard bool) tracked {
	x := g.someTracked(3)
	if x.typ.bits == 8 && last >= 127 {
		x = x.to(pick(g, intType, int16Type, uint32Type))
	}
	room := uint64(last - first)
	for {
		lo, hi := x.bounds()
		method := g.rng.IntN(5)
		switch {
		case uint64(hi-lo) > room:
			x = g.compress(x, room, method)
		case g.oneIn(2):
			return x.startingAt(first - oneIf(hazard))
		default:
			return x.plus(last + oneIf(hazard) - hi)
		}
	}
}

// compress applies an operation that tends to bring the values of x within room of each other.
// The method, from 0 to 4, says which.
func (g *generator) compress(x tracked, room uint64, method int) tracked {
	lo, hi := x.bounds()
	width := uint64(hi - lo)
	switch {
	case method == 0:
		return x.with("%", int64(room)+1)
	case method == 1:
		bitsThatFit := bits.Len64(room+1) - 1
		return x.with("&", 1<<bitsThatFit-1)
	case method == 2:
		excessBits := bits.Len64(width) - bits.Len64(room)
		return x.with(">>", int64(max(1, excessBits)))
	case method == 3 && width < 100*room:
		return x.with("/", int64(width/room)+1)
	}
	floor := pick(g, lo, pick(g, x.values...))
	return x.with("max", floor).with("min", floor+int64(room))
}

// index returns an index into length elements, which only a hazard puts out of range.
func (g *generator) index(length int64) string { return g.nearRange(0, length-1, g.takeHazard()).text }

// safeIndex returns an index into length elements that is in range.
func (g *generator) safeIndex(length int64) string { return g.inRange(0, length-1).text }

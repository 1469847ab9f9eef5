package randkernel

// This file writes slice expressions, and calls of copy and clear.

import "fmt"

// A sliceForm says which bounds a slice expression has.
type sliceForm int

const (
	lowOnly    sliceForm = iota // s[low:]
	highOnly                    // s[:high]
	lowAndHigh                  // s[low:high]
	allThree                    // s[low:high:limit]
)

// sliceBounds are what stands between the brackets of a slice expression.
type sliceBounds struct {
	form             sliceForm
	low, high, limit tracked
}

func (b sliceBounds) String() string {
	switch b.form {
	case lowOnly:
		return b.low.text + ":"
	case highOnly:
		return ":" + b.high.text
	case lowAndHigh:
		return b.low.text + ":" + b.high.text
	}
	return b.low.text + ":" + b.high.text + ":" + b.limit.text
}

func (g *generator) sliceArgument() {
	s := g.readableSlice()
	g.sliceAndUse(s, s == ownRow)
}

func (g *generator) sliceLocalArray() { g.sliceAndUse(g.someArrayOfNumbers(), true) }

// sliceAndUse slices s with bounds that are computed at run time, and uses the result.
func (g *generator) sliceAndUse(s slice, writable bool) {
	name := g.newName("part")

	// Three constants keep the bounds in order, whatever values they take:
	// low ≤ mostLow < leastHigh ≤ high ≤ mostHigh ≤ limit.
	mostLow := g.between(0, s.length/2)
	leastHigh := g.between(mostLow+1, s.length)
	mostHigh := g.between(leastHigh, s.length)
	bounds := sliceBounds{form: pick(g, lowOnly, highOnly, lowAndHigh, allThree)}
	if g.extended && g.oneIn(2) {
		bounds.form = allThree // it has the most ways to fault
	}
	mayFault := bounds.form != allThree || g.extended
	hazard := mayFault && g.takeHazard()
	bounds.low = g.inRange(0, mostLow)
	bounds.high = g.inRange(leastHigh, mostHigh)
	bounds.limit = g.inRange(mostHigh, s.length)
	if hazard {
		g.spoil(&bounds, s.length)
	}

	g.line("%s := %s[%v]", name, s.text, bounds)
	g.hash(intType, fmt.Sprintf("len(%[1]s)<<16 + cap(%[1]s)", name))
	leastLength := leastHigh - mostLow
	use := g.rng.IntN(4)
	switch {
	case use == 0:
		g.declare(s.elem, "%[1]s[:cap(%[1]s)][cap(%[1]s)-1]", name)
	case use == 1:
		g.line("_, %[1]s = halves(%[1]s)", name)
		g.declare(s.elem, "%s[0]", name)
	case writable:
		g.line("%s[%s] += %s", name, g.safeIndex(leastLength), g.leaf(s.elem))
	default:
		g.declare(s.elem, "%s[%s]", name, g.index(leastLength))
	}
}

// spoil moves one of the bounds, so that its least or greatest value is wrong by one.
func (g *generator) spoil(b *sliceBounds, length int64) {
	leastLow, mostLow := b.low.bounds()
	leastHigh, mostHigh := b.high.bounds()
	leastLimit, mostLimit := b.limit.bounds()
	preferred := pick(g, &b.limit, &b.high, &b.low)
	switch {
	case b.form == lowOnly:
		b.low = b.low.plus(pick(g, -1-leastLow, length+1-mostLow))
	case b.form == allThree && preferred == &b.limit:
		b.limit = b.limit.plus(pick(g, length+1-mostLimit, leastHigh-1-leastLimit))
	case b.form == highOnly || preferred == &b.high:
		b.high = b.high.plus(pick(g, length+1-mostHigh, -1-leastHigh))
	default:
		b.low = b.low.plus(pick(g, -1-leastLow, mostHigh+1-mostLow))
	}
}

// copyOrClear copies within one array, copies between two, or clears part of one.
func (g *generator) copyOrClear() {
	dst := ownRow
	if !g.oneIn(3) {
		dst = g.someArrayOfNumbers()
	}
	src := dst
	for _, argument := range []slice{sliceC, ownRow} {
		if argument.elem == dst.elem && g.oneIn(2) {
			src = argument
		}
	}
	if g.oneIn(4) {
		g.line("clear(%s)", g.endOf(dst, g.takeHazard()))
		return
	}
	if dst == ownRow {
		// The row starts as zeros, which would hide a wrong copy.
		g.line("own.Set(j, 1, uint16(h))\nown.Set(j, 2, uint16(i))")
	}
	g.declare(intType, "copy(%s, %s)", g.endOf(dst, g.takeHazard()), g.endOf(src, false))
}

// endOf returns the first or the last elements of s. As a hazard, the bound may be out of range.
func (g *generator) endOf(s slice, hazard bool) string {
	return fmt.Sprintf(pick(g, "%s[%s:]", "%s[:%s]"), s.text, g.nearRange(0, s.length, hazard).text)
}

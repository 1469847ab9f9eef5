package randkernel

// This file writes statements that index and slice arrays.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// A slice is an expression whose length and capacity are known and equal.
type slice struct {
	text   string
	elem   scalar
	length int64
}

var ownRow = slice{"own.Row(j)", uint16Type, compare.ColsOwn}

func (g *generator) readable() slice {
	if g.oneIn(6) {
		return slice{fmt.Sprintf("m.Row(j %% %s)", pick(g, "m.Rows()", "3")), int16Type, compare.ColsM}
	}
	c := slice{"c", int32Type, compare.LenC}
	return pick(g, c, c, slice{"b", uint8Type, compare.LenB}, slice{"f", float64Type, compare.LenF}, ownRow)
}

func (g *generator) load() {
	if !g.oneIn(4) {
		s := g.readable()
		g.declare(s.elem, pick(g, "%s[%s]", "%s[%s]", "%s[%s]", "at(%s, %s)"), s.text, g.index(s.length))
		return
	}
	hazard, inRow := g.hazard(), g.oneIn(2)
	row, col := g.fit(0, compare.RowsM-1, hazard && inRow), g.fit(0, compare.ColsM-1, hazard && !inRow)
	g.declare(int16Type, "m.At(%s, %s)", row.to(intType).text, col.to(intType).text)
}

// stencil reads a, whose length follows the range, up to either end.
func (g *generator) stencil() {
	before, over := int64(g.launch.Lo-g.launch.Base), count(g.hazard())
	g.declare(int64Type, "a[%s] - a[j]", pick(g,
		fmt.Sprintf("j-%d", before+over),
		fmt.Sprintf("j+%d", compare.PadA+over),
		fmt.Sprintf("len(out)-j-%d", 1+over),
		fmt.Sprintf("max(j-%d, %d)", before+3, -over),
		fmt.Sprintf("min(j*%d, len(a)-%d)", g.between(2, 9), 1-over),
		fmt.Sprintf("(j+%d)%%(len(a)+%d)", g.between(5, 20), over),
		fmt.Sprintf("uint32(j)/2*2+%d", compare.PadA+2*over)))
}

// store changes the index's own row, whose elements may alias each other.
func (g *generator) store() {
	switch g.rng.IntN(6) {
	case 0:
		g.line("own.Set(j, %s, %s)", g.fit(0, ownRow.length-1, g.hazard()).to(intType).text, g.expr(uint16Type, 1))
	case 1:
		g.line("own.Row(j)[%s] += %s", g.index(ownRow.length), g.expr(uint16Type, 1))
	case 2:
		p := g.fresh("p")
		g.line("%s := &own.Row(j)[%s]", p, g.index(ownRow.length))
		g.line("own.Row(j)[%s] ^= %s", g.safeIndex(ownRow.length), g.leaf(uint16Type))
		g.update(uint16Type, "*"+p)
	case 3:
		g.line("own.Row(j)[%[1]s], own.Row(j)[%[2]d] = own.At(j, %[2]d)+1, %[3]s", g.safeIndex(ownRow.length), g.rng.IntN(compare.ColsOwn), g.leaf(uint16Type))
	case 4:
		g.declare(uint64Type, "bump(&out[j], %s)", g.expr(uint64Type, 1))
		g.observe(uint64Type, "out[j]")
	default:
		g.line("total.Add(%s)", g.expr(uint64Type, 1))
	}
}

func (g *generator) slicing() {
	s := g.readable()
	g.cut(s, s == ownRow)
}

func (g *generator) sliceArray() { g.cut(g.numbers(), true) }

// cut slices s so that low ≤ cut1 < cut2 ≤ high ≤ cut3 ≤ max, and uses the result.
func (g *generator) cut(s slice, writable bool) {
	name := g.fresh("part")
	cut1 := g.between(0, s.length/2)
	cut2 := g.between(cut1+1, s.length)
	cut3 := g.between(cut2, s.length)
	form := g.rng.IntN(4)
	if g.extended && g.oneIn(2) {
		form = 3 // low:high:max, which has the most ways to fault
	}
	hazard := (form != 3 || g.extended) && g.hazard()
	low, high, limit := g.fit(0, cut1, false), g.fit(cut2, cut3, false), g.fit(cut3, s.length, false)
	if hazard {
		lowMin, lowMax := low.bounds()
		highMin, highMax := high.bounds()
		limitMin, limitMax := limit.bounds()
		switch n := g.rng.IntN(3); {
		case form == 0:
			low = low.plus(pick(g, -1-lowMin, s.length+1-lowMax))
		case form == 3 && n == 0:
			limit = limit.plus(pick(g, s.length+1-limitMax, highMin-1-limitMin))
		case form == 1 || n == 1:
			high = high.plus(pick(g, s.length+1-highMax, -1-highMin))
		default:
			low = low.plus(pick(g, -1-lowMin, highMax+1-lowMax))
		}
	}
	g.line("%s := %s[%s]", name, s.text, []string{
		low.text + ":", ":" + high.text, low.text + ":" + high.text, low.text + ":" + high.text + ":" + limit.text,
	}[form])
	g.observe(intType, fmt.Sprintf("len(%[1]s)<<16 + cap(%[1]s)", name))
	switch g.rng.IntN(4) {
	case 0:
		g.declare(s.elem, "%[1]s[:cap(%[1]s)][cap(%[1]s)-1]", name)
	case 1:
		g.line("_, %[1]s = halves(%[1]s)", name)
		g.declare(s.elem, "%s[0]", name)
	default:
		if writable {
			g.line("%s[%s] += %s", name, g.safeIndex(cut2-cut1), g.leaf(s.elem))
		} else {
			g.declare(s.elem, "%s[%s]", name, g.index(cut2-cut1))
		}
	}
}

// guarded reads at an index that strays past an end, under comparisons that
// exclude exactly that, or as a hazard one value less.
func (g *generator) guarded() {
	s, x := g.readable(), g.track(2)
	if x.typ.bits == 8 {
		x = x.to(intType)
	}
	over, upper := count(g.hazard()), g.oneIn(2)
	overLo, overHi := over*count(!upper), over*count(upper)
	x = x.plus(pick(g, -1, s.length, (s.length+1)*count(upper)-1, (s.length+1)*count(upper)-1) - pick(g, x.values...))
	if g.oneIn(4) && over == 0 {
		x.text = fmt.Sprintf("%s + %s", x.text, g.leaf(x.typ)) // hides the values from the prover
		x.values = nil
	}
	name := g.fresh("at")
	g.line("%s := %s", name, x.text)
	length := func(plus int64) string {
		return pick(g, fmt.Sprint(s.length+plus), x.typ.from(intType, fmt.Sprintf("len(%s)%+d", s.text, plus)))
	}
	test := g.atMost(name, length(overHi-1), length(overHi))
	switch {
	case x.typ.class == unsigned:
	case g.oneIn(3):
		test = fmt.Sprintf("%s(%s) < %d", pick(g, "uint", "uint64"), name, s.length+overHi)
	case x.values != nil && g.oneIn(3):
		g.line("%[1]s = max(%[1]s, %[2]d)", name, -1-overLo)
		test = fmt.Sprintf("%s != %d && %s", name, -1-overLo, test)
	default:
		test = fmt.Sprintf("%s && %s", g.atLeast(name, fmt.Sprint(-overLo), fmt.Sprint(-overLo-1)), test)
	}
	if g.oneIn(3) {
		g.line("if !(%s) {\nh++\n} else {", test)
	} else {
		g.line("if %s {", test)
	}
	g.observe(s.elem, fmt.Sprintf("%s[%s]", s.text, name))
	g.line("}")
}

// atMost spells x ≤ last in one of eight ways. The value of next is last+1.
func (g *generator) atMost(x, last, next string) string {
	return pick(g, x+" <= "+last, x+" < "+next, last+" >= "+x, next+" > "+x,
		"!("+x+" > "+last+")", "!("+x+" >= "+next+")", "!("+last+" < "+x+")", "!("+next+" <= "+x+")")
}

// atLeast spells x ≥ first. The value of previous is first-1.
func (g *generator) atLeast(x, first, previous string) string {
	return pick(g, x+" >= "+first, x+" > "+previous, first+" <= "+x, previous+" < "+x,
		"!("+x+" < "+first+")", "!("+x+" <= "+previous+")", "!("+first+" > "+x+")", "!("+previous+" >= "+x+")")
}

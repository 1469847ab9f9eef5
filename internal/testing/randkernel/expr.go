package randkernel

// This file writes expressions. None can fault or has a side effect, and none
// is constant, since Go would reject one that overflowed.

import (
	"fmt"
	"math"
	"runtime"
	"strings"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// expr returns an operand of type t with up to depth levels of operators.
func (g *generator) expr(t scalar, depth int) string {
	switch {
	case t.class == boolean:
		return g.condition(depth)
	case depth <= 0:
		return g.leaf(t)
	}
	switch g.rng.IntN(12) {
	case 0, 1:
		source := pick(g, numberTypes...)
		return g.convert(t, source, g.expr(source, depth-1))
	case 2:
		x, y := g.operands(t, depth-1)
		if g.oneIn(4) {
			return fmt.Sprintf("clamp(%s, %s, %s)", x, y, g.constant(t, false))
		}
		return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max"), x, y)
	case 3:
		if g.straight {
			break
		}
		x, y := g.operands(t, depth-1)
		if g.oneIn(2) {
			return fmt.Sprintf("distance(%s, %s)", x, y)
		}
		return fmt.Sprintf("choose(%s, %s, %s)", g.condition(0), x, y)
	}
	if t.class == float {
		return g.floatExpr(t, depth-1)
	}
	return g.integerExpr(t, depth-1)
}

// operands returns two operands, of which at most one is constant.
func (g *generator) operands(t scalar, depth int) (x, y string) {
	switch x = g.expr(t, depth); g.rng.IntN(6) {
	case 0:
		return g.constant(t, false), x
	case 1, 2:
		return x, g.constant(t, false)
	}
	return x, g.expr(t, depth-g.rng.IntN(2))
}

func (g *generator) integerExpr(t scalar, depth int) string {
	switch g.rng.IntN(10) {
	case 0:
		return fmt.Sprintf("(%s%s)", pick(g, "-", "^", "-", "^", "+"), g.expr(t, depth))
	case 1, 2:
		return fmt.Sprintf("(%s %s %s)", g.expr(t, depth), pick(g, "/", "%"), g.divisor(t, depth))
	case 3, 4:
		return fmt.Sprintf("(%s %s %s)", g.expr(t, depth), pick(g, "<<", ">>"), g.count(t))
	}
	x, y := g.operands(t, depth)
	return fmt.Sprintf("(%s %s %s)", x, pick(g, "+", "-", "*", "+", "-", "*", "&", "|", "^", "&^"), y)
}

func (g *generator) divisor(t scalar, depth int) string {
	if g.oneIn(2) {
		return g.constant(t, true)
	}
	return fmt.Sprintf("(%s | %d)", g.expr(t, depth), pick(g, 1, 1, 2))
}

// count returns a shift count for t that is not negative.
func (g *generator) count(t scalar) string {
	by := pick(g, integerTypes...)
	switch {
	case g.oneIn(3):
		return fmt.Sprint(pick(g, 0, 1, 5, t.bits/2, t.bits-1, t.bits, t.bits+1))
	case g.oneIn(2):
		return fmt.Sprintf("(%s & %d)", g.leaf(by), pick(g, t.bits-1, 2*t.bits-1))
	case by.class == signed:
		return fmt.Sprintf("max(%s, 0)", g.leaf(by))
	}
	return g.leaf(by)
}

// floatExpr converts each product and quotient, which forbids fusing it with a sum.
func (g *generator) floatExpr(t scalar, depth int) string {
	wide := func() string { return float64Type.from(t, g.expr(t, depth)) }
	switch g.rng.IntN(10) {
	case 0:
		return fmt.Sprintf("(-%s)", g.expr(t, depth))
	case 1, 2:
		return t.from(float64Type, fmt.Sprintf("math.%s(%s)", pick(g, "Abs", "Sqrt", "Floor", "Ceil", "Trunc", "RoundToEven"), wide()))
	case 3:
		if t.bits == 32 {
			return fmt.Sprintf("math.Float32frombits(%s)", g.expr(uint32Type, depth))
		}
		return fmt.Sprintf("math.FMA(%s, %s, %s)", wide(), g.leaf(t), g.leaf(t))
	case 4:
		return fmt.Sprintf("%s(%s / %s)", t, g.expr(t, depth), pick(g, g.constant(t, true), g.expr(t, depth)))
	case 5, 6:
		x, y := g.operands(t, depth)
		return fmt.Sprintf("%s(%s * %s)", t, x, y)
	}
	x, y := g.operands(t, depth)
	return fmt.Sprintf("(%s %s %s)", x, pick(g, "+", "-"), y)
}

// convert converts a number. A float that does not fit an integer type gives amd64's
// result in a kernel, so where the oracle is another processor it is first brought within range.
func (g *generator) convert(to, source scalar, text string) string {
	if source.class != float || to.class == float {
		return to.from(source, text)
	}
	if g.oneIn(2) && runtime.GOARCH == "amd64" {
		return to.from(source, fmt.Sprintf("identity[%s](%s)", source.name, text)) // a constant would have to fit
	}
	lo, limit := -0.75, math.Ldexp(1, to.bits)
	if to.class == signed {
		lo, limit = -limit/2, limit/2
	}
	hi := math.Nextafter(limit, 0)
	if source.bits == 32 {
		hi = float64(math.Nextafter32(float32(limit), 0))
	}
	return to.from(source, source.from(float64Type, fmt.Sprintf("within(%s, %x, %x)", float64Type.from(source, text), lo, hi)))
}

// leaf returns a variable or an element, converted to t.
func (g *generator) leaf(t scalar) string {
	for {
		v := g.vars[max(g.rng.IntN(len(g.vars)), g.rng.IntN(len(g.vars)))]
		switch g.rng.IntN(8) {
		case 0, 1:
			v = variable{name: fmt.Sprintf("a[j+%d]", g.rng.IntN(compare.PadA+1)), typ: int64Type}
		case 2:
			v = pick(g, variable{name: "b[uint8(i)]", typ: uint8Type}, variable{name: fmt.Sprintf("c[j%%%d]", compare.LenC), typ: int32Type})
		case 3, 4:
			if t.class == float {
				v = variable{name: fmt.Sprintf("f[j>>%d&%d]", g.rng.IntN(2), compare.LenF-1), typ: float64Type}
			}
		}
		// Converting a float to an integer takes many instructions, so it is kept rare.
		if v.typ.class != boolean && (v.typ.class != float || t.class == float || g.oneIn(8)) {
			return g.convert(t, v.typ, v.name)
		}
	}
}

func (g *generator) comparison(depth int, operators ...string) string {
	t := pick(g, numberTypes...)
	x, y := g.operands(t, depth)
	return fmt.Sprintf("(%s %s %s)", x, pick(g, operators...), y)
}

func (g *generator) condition(depth int) string {
	switch n := g.rng.IntN(10); {
	case n < 2 && depth > 0:
		// go test runs vet, which rejects a repeated operand and some pairs of equalities.
		if x, y := g.condition(depth-1), g.comparison(0, "<", "<=", ">", ">="); !strings.Contains(x, y) {
			return fmt.Sprintf("(%s %s %s)", x, pick(g, "&&", "||"), y)
		}
	case n == 2 && depth > 0:
		return "!" + g.condition(depth-1)
	case n == 3:
		flags := []string{"on"}
		for _, v := range g.vars {
			if v.typ.class == boolean {
				flags = append(flags, v.name)
			}
		}
		return fmt.Sprintf("(%s %s %s)", pick(g, flags...), pick(g, "==", "!="), g.condition(0))
	case n < 6:
		return fmt.Sprintf("(%s&%d %s 0)", g.leaf(pick(g, integerTypes...)), 1<<g.rng.IntN(4), pick(g, "==", "!="))
	}
	return g.comparison(depth-1, "<", "<=", ">", ">=", "<", ">", "==", "!=")
}

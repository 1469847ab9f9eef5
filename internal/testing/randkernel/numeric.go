package randkernel

// This file writes statements on complex numbers, and calls of math/bits.

import "fmt"

// complexNumbers multiplies only values whose parts fit in a float32. Their
// products are exact, so it makes no difference whether the host fuses them.
func (g *generator) complexNumbers() {
	t, name := float32Type, "complex64"
	if g.oneIn(2) {
		t, name = float64Type, "complex128"
	}
	operand := func(parts scalar) string {
		re, im := g.operands(parts, 0)
		return fmt.Sprintf("%s(complex(%s, %s))", name, re, im)
	}
	z, w := g.fresh("z"), g.fresh("z")
	g.line("%s, %s := %s, %s", z, w, operand(float32Type), operand(float32Type))
	g.line("%s *= %s", z, pick(g, w, w, z, "2i", "(0.5 - 3i)"))
	g.line("%s %s= %s", w, pick(g, "+", "-"), pick(g, z, "-"+z, operand(t)))
	g.declare(boolType, "%s %s %s", z, pick(g, "==", "!="), pick(g, w, z, "0", fmt.Sprintf("complex(real(%s), imag(%s))", z, w)))
	for _, part := range []string{"real(" + z, "imag(" + z, "real(" + w, "imag(" + w} {
		g.vars = append(g.vars, variable{name: part + ")", typ: t})
	}
}

func (g *generator) mathBits() {
	t := pick(g, uint8Type, uint16Type, uint32Type, uint64Type, uintType)
	x, size := g.expr(t, 1), t.name[len("uint"):]
	switch g.rng.IntN(8) {
	case 0:
		g.declare(t, "bits.RotateLeft%s(%s, %s)", size, x, pick(g, g.leaf(intType), g.constant(intType, false)))
	case 1:
		g.declare(t, "bits.Reverse%s(%s)", size, x)
	case 2, 3:
		y, z := g.operands(uint64Type, 1)
		call := pick(g, fmt.Sprintf("Mul64(%s, %s)", y, z), fmt.Sprintf("Add64(%s, %s, %s&1)", y, z, g.leaf(uint64Type)))
		first, second := variable{g.fresh("v"), uint64Type, true}, variable{g.fresh("v"), uint64Type, true}
		g.line("%s, %s := bits.%s", first.name, second.name, call)
		g.vars = append(g.vars, first, second)
	default:
		// A count runs from zero to the width, and both ends matter to the prover.
		call := fmt.Sprintf("bits.%s%s(%s)", pick(g, "OnesCount", "LeadingZeros", "TrailingZeros", "Len"), size, x)
		n := g.bind(tracked{call, intType, span(0, int64(t.bits))})
		g.declare(uint8Type, "b[:%d][%s]", int64(t.bits)+1-count(g.hazard()), n.text)
	}
}

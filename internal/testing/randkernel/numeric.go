package randkernel

// This file writes statements on complex numbers, arithmetic that NVIDIA's assembler is
// known to get wrong, and calls of math/bits, kernel/math32 and kernel/half.

import (
	"fmt"
	"strings"
)

// complexNumbers multiplies only values whose parts fit in a float32. Their
// products are exact, so it makes no difference whether the host fuses them.
func (g *generator) complexNumbers() {
	partType := float32Type
	if g.oneIn(2) {
		partType = float64Type
	}
	// operand returns a complex number of the chosen type, whose parts are computed in another.
	operand := func(computedIn scalar) string {
		re, im := g.operands(computedIn, 0)
		return fmt.Sprintf("complex%d(complex(%s, %s))", 2*partType.bits, re, im)
	}

	z := g.newName("z")
	w := g.newName("z")
	g.line("%s, %s := %s, %s", z, w, operand(float32Type), operand(float32Type))
	g.line("%s *= %s", z, pick(g, w, w, z, "2i", "(0.5 - 3i)"))
	g.line("%s %s= %s", w, pick(g, "+", "-"), pick(g, z, "-"+z, operand(partType)))
	mixed := fmt.Sprintf("complex(real(%s), imag(%s))", z, w)
	g.declare(boolType, "%s %s %s", z, pick(g, "==", "!="), pick(g, w, z, "0", mixed))
	for _, name := range []string{z, w} {
		g.vars = append(g.vars,
			variable{name: "real(" + name + ")", typ: partType},
			variable{name: "imag(" + name + ")", typ: partType})
	}
}

// multiples scales a 64-bit number several times, so that some of its multiples have factors with the same low 32 bits.
func (g *generator) multiples() {
	t := pick(g, int64Type, uint64Type)
	chain := []string{g.declare(t, "%s", g.leaf(t)).name}
	for range g.between(2, 4) {
		last := chain[len(chain)-1]
		step := pick(g, "<< 16", "<< 30", "<< 31", "* 3", "* 65537", "* 0x7fffffff", "+ "+pick(g, chain...))
		next := g.newName("v")
		g.line("%s := %s %s", next, last, step)
		chain = append(chain, next)
	}
	g.declare(t, "%s + %d", chain[len(chain)-1], g.between(1, 9))
}

// negatedHalf shifts the negation of half of a 64-bit number, and adds to that.
func (g *generator) negatedHalf() {
	t := pick(g, int32Type, uint32Type)
	g.declare(t, "-%s(%s>>%d)>>%d + %s", t, g.leaf(uint64Type), pick(g, 0, 32), g.between(1, 31), g.leaf(t))
}

// compareSize compares an absolute value with a constant that only a NaN is not above. Half of these bit patterns are NaNs.
func (g *generator) compareSize() {
	g.declare(boolType, "math32.Abs(math.Float32frombits(%s|0x7f000001)) >= %s", g.leaf(uint32Type), pick(g, "0", "-1"))
}

// mathBits calls a function of math/bits.
func (g *generator) mathBits() {
	t := pick(g, uint8Type, uint16Type, uint32Type, uint64Type, uintType)
	x := g.expr(t, 1)
	suffix := strings.TrimPrefix(t.name, "uint")
	switch g.rng.IntN(8) {
	case 0:
		by := pick(g, g.leaf(intType), g.constant(intType))
		g.declare(t, "bits.RotateLeft%s(%s, %s)", suffix, x, by)
	case 1:
		g.declare(t, "bits.Reverse%s(%s)", suffix, x)
	case 2, 3:
		g.twoWordArithmetic()
	default:
		// A count runs from zero to the width, and both ends matter to the prover.
		function := pick(g, "OnesCount", "LeadingZeros", "TrailingZeros", "Len")
		width := int64(t.bits)
		call := fmt.Sprintf("bits.%s%s(%s)", function, suffix, x)
		count := g.declareKnown(tracked{text: call, typ: intType, values: span(0, width)})
		g.declare(uint8Type, "b[:%d][%s]", width+1-oneIf(g.takeHazard()), count.text)
	}
}

// twoWordArithmetic calls a function of math/bits that has two results.
func (g *generator) twoWordArithmetic() {
	x, y := g.operands(uint64Type, 1)
	product := fmt.Sprintf("Mul64(%s, %s)", x, y)
	sum := fmt.Sprintf("Add64(%s, %s, %s&1)", x, y, g.leaf(uint64Type))
	first := g.newVariable(uint64Type)
	second := g.newVariable(uint64Type)
	g.line("%s, %s := bits.%s", first.name, second.name, pick(g, product, sum))
	g.vars = append(g.vars, first, second)
}

// float32Function calls a function of kernel/math32 or kernel/half. All have the same bits on every device.
func (g *generator) float32Function() {
	x, y := g.operands(float32Type, 1)
	switch g.rng.IntN(5) {
	case 0:
		g.declare(float32Type, "math32.FMA(%s, %s, %s)", x, y, g.leaf(float32Type))
	case 1:
		g.declare(float32Type, "math32.%s(%s)", pick(g, "Exp", "Log", "Sin", "Tanh", "Round"), x)
	case 2:
		g.declare(uint16Type, "half.New%s(%s).Bits", pick(g, "Float16", "BFloat16"), x)
	case 3:
		g.declare(float32Type, "half.%s{Bits: %s}.Float32()", pick(g, "Float16", "BFloat16"), g.expr(uint16Type, 1))
	default:
		g.declare(float32Type, "math32.%s(%s, %s)", pick(g, "Pow", "Atan2", "Hypot", "Max"), x, y)
	}
}

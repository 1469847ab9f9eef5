package randkernel

// This file writes expressions. None can fault or has a side effect, and none
// is constant, since Go would reject one that overflowed.
//
// A depth is the most levels of operators that an expression, or each of its operands, may have.

import (
	"fmt"
	"math"
	"runtime"
	"strings"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// expr returns an expression of type t that can stand as an operand.
func (g *generator) expr(t scalar, depth int) string {
	if t.class == boolean {
		return g.condition(depth)
	}
	if depth <= 0 {
		return g.leaf(t)
	}
	choice := g.rng.IntN(12)
	switch {
	case choice < 2:
		source := pick(g, numberTypes...)
		return g.convert(t, source, g.expr(source, depth-1))
	case choice == 2:
		return g.minOrMax(t, depth-1)
	case choice == 3 && !g.straight:
		return g.callThatBranches(t, depth-1)
	case t.class == float:
		return g.floatExpr(t, depth-1)
	}
	return g.integerExpr(t, depth-1)
}

func (g *generator) minOrMax(t scalar, depth int) string {
	x, y := g.operands(t, depth)
	if g.oneIn(4) {
		return fmt.Sprintf("clamp(%s, %s, %s)", x, y, g.constant(t))
	}
	return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max"), x, y)
}

func (g *generator) callThatBranches(t scalar, depth int) string {
	x, y := g.operands(t, depth)
	if g.oneIn(2) {
		return fmt.Sprintf("distance(%s, %s)", x, y)
	}
	return fmt.Sprintf("choose(%s, %s, %s)", g.condition(0), x, y)
}

// operands returns two operands, of which at most one is constant.
func (g *generator) operands(t scalar, depth int) (x, y string) {
	x = g.expr(t, depth)
	switch g.rng.IntN(6) {
	case 0:
		return g.constant(t), x
	case 1, 2:
		return x, g.constant(t)
	}
	return x, g.expr(t, depth-g.rng.IntN(2))
}

func (g *generator) integerExpr(t scalar, depth int) string {
	switch g.rng.IntN(10) {
	case 0:
		return fmt.Sprintf("(%s%s)", pick(g, "-", "^", "-", "^", "+"), g.expr(t, depth))
	case 1, 2:
		return binary(g.expr(t, depth), pick(g, "/", "%"), g.divisor(t, depth))
	case 3, 4:
		return binary(g.expr(t, depth), pick(g, "<<", ">>"), g.shiftCount(t))
	}
	x, y := g.operands(t, depth)
	return binary(x, pick(g, "+", "-", "*", "+", "-", "*", "&", "|", "^", "&^"), y)
}

// binary returns an operation on two operands, in parentheses.
func binary(x, op, y string) string { return "(" + x + " " + op + " " + y + ")" }

// divisor returns an integer that is not zero.
func (g *generator) divisor(t scalar, depth int) string {
	if g.oneIn(2) {
		return g.nonzeroConstant(t)
	}
	return binary(g.expr(t, depth), "|", pick(g, "1", "1", "2"))
}

// shiftCount returns a count to shift a t by. It is never negative, but may exceed the width.
func (g *generator) shiftCount(t scalar) string {
	countType := pick(g, integerTypes...)
	switch {
	case g.oneIn(3):
		return fmt.Sprint(pick(g, 0, 1, 5, t.bits/2, t.bits-1, t.bits, t.bits+1))
	case g.oneIn(2):
		return fmt.Sprintf("(%s & %d)", g.leaf(countType), pick(g, t.bits-1, 2*t.bits-1))
	case countType.class == signed:
		return fmt.Sprintf("max(%s, 0)", g.leaf(countType))
	}
	return g.leaf(countType)
}

// floatExpr puts a conversion around each product and quotient, which forbids fusing it with a sum.
func (g *generator) floatExpr(t scalar, depth int) string {
	switch g.rng.IntN(10) {
	case 0:
		return fmt.Sprintf("(-%s)", g.expr(t, depth))
	case 1, 2:
		function := pick(g, "Abs", "Sqrt", "Floor", "Ceil", "Trunc", "RoundToEven")
		argument := float64Type.from(t, g.expr(t, depth))
		return t.from(float64Type, fmt.Sprintf("math.%s(%s)", function, argument))
	case 3:
		if t == float32Type {
			return fmt.Sprintf("math.Float32frombits(%s)", g.expr(uint32Type, depth))
		}
		return fmt.Sprintf("math.FMA(%s, %s, %s)", g.expr(t, depth), g.leaf(t), g.leaf(t))
	case 4:
		dividend := g.expr(t, depth)
		divisor := pick(g, g.nonzeroConstant(t), g.expr(t, depth))
		return t.name + binary(dividend, "/", divisor)
	case 5, 6:
		x, y := g.operands(t, depth)
		return t.name + binary(x, "*", y)
	}
	x, y := g.operands(t, depth)
	return binary(x, pick(g, "+", "-"), y)
}

// convert converts a number. A float that does not fit an integer type gives amd64's
// result in a kernel, so where the oracle is another processor it is first brought within range.
func (g *generator) convert(to, source scalar, text string) string {
	if source.class != float || to.class == float {
		return to.from(source, text)
	}
	if g.oneIn(2) && runtime.GOARCH == "amd64" {
		// The call keeps the float from being a constant, which would have to fit.
		return to.from(source, fmt.Sprintf("identity[%s](%s)", source.name, text))
	}
	lo, hi := convertibleRange(to, source)
	clamped := fmt.Sprintf("within(%s, %x, %x)", float64Type.from(source, text), lo, hi)
	return to.from(source, source.from(float64Type, clamped))
}

// convertibleRange returns two floats of type source between which a conversion to an integer type is defined.
func convertibleRange(to, source scalar) (lo, hi float64) {
	lo = -0.75 // this truncates to zero
	tooLarge := math.Ldexp(1, to.bits)
	if to.class == signed {
		tooLarge /= 2
		lo = -tooLarge
	}
	if source == float32Type {
		return lo, float64(math.Nextafter32(float32(tooLarge), 0))
	}
	return lo, math.Nextafter(tooLarge, 0)
}

// leaf returns a variable or an element of an argument, converted to t.
func (g *generator) leaf(t scalar) string {
	for {
		v := g.variableOrElement(t)
		if v.typ.class == boolean {
			continue
		}
		// Converting a float to an integer takes many instructions, so it is kept rare.
		isCostly := v.typ.class == float && t.class != float
		if !isCostly || g.oneIn(8) {
			return g.convert(t, v.typ, v.name)
		}
	}
}

// variableOrElement returns a scalar of any type, for a leaf of type t. Newer variables are more likely.
func (g *generator) variableOrElement(t scalar) variable {
	v := g.vars[max(g.rng.IntN(len(g.vars)), g.rng.IntN(len(g.vars)))]
	switch g.rng.IntN(8) {
	case 0, 1:
		return variable{name: fmt.Sprintf("a[j+%d]", g.rng.IntN(compare.PadA+1)), typ: int64Type}
	case 2:
		return pick(g,
			variable{name: "b[uint8(i)]", typ: uint8Type},
			variable{name: fmt.Sprintf("c[j%%%d]", compare.LenC), typ: int32Type})
	case 3, 4:
		if t.class == float {
			return variable{name: fmt.Sprintf("f[j>>%d&%d]", g.rng.IntN(2), compare.LenF-1), typ: float64Type}
		}
	}
	return v
}

// condition returns a bool.
func (g *generator) condition(depth int) string {
	choice := g.rng.IntN(10)
	switch {
	case choice < 2 && depth > 0:
		// go test runs vet, which rejects a repeated operand and some pairs of equalities.
		x := g.condition(depth - 1)
		y := g.comparison(0, "<", "<=", ">", ">=")
		if !strings.Contains(x, y) {
			return binary(x, pick(g, "&&", "||"), y)
		}
	case choice == 2 && depth > 0:
		return "!" + g.condition(depth-1)
	case choice == 3:
		return binary(g.boolVariable(), pick(g, "==", "!="), g.condition(0))
	case choice == 4:
		t := pick(g, integerTypes...)
		count := pick(g, 1, 3, t.bits/2, t.bits-1, t.bits)
		return fmt.Sprintf("(%s>>%d&1 %s %d)", g.leaf(t), count, pick(g, "==", "!="), g.rng.IntN(2))
	case choice == 5:
		x := g.leaf(pick(g, integerTypes...))
		bit := 1 << g.rng.IntN(4)
		return fmt.Sprintf("(%s&%d %s 0)", x, bit, pick(g, "==", "!="))
	}
	return g.comparison(depth-1, "<", "<=", ">", ">=", "<", ">", "==", "!=")
}

// comparison compares two numbers with one of the operators.
func (g *generator) comparison(depth int, operators ...string) string {
	x, y := g.operands(pick(g, numberTypes...), depth)
	return binary(x, pick(g, operators...), y)
}

// boolVariable returns the name of a bool that is in scope.
func (g *generator) boolVariable() string {
	names := []string{"on"}
	for _, v := range g.vars {
		if v.typ.class == boolean {
			names = append(names, v.name)
		}
	}
	return pick(g, names...)
}

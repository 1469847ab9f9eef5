package randrows

// This file writes expressions, none of which can fault. No operator has two constants, which Go would compute exactly.

import (
	"fmt"
	"strings"
)

func isFloat(t string) bool { return strings.HasPrefix(t, "float") }

// row returns an index in the first dimension that is in range.
func (g *generator) row() string {
	choices := []string{"i", "i", "i", "i-1", "i+2", "n", "(i+n)%a.Rows()", "i+p.Shift"}
	for _, counter := range g.counters {
		choices = append(choices, counter, "i-"+counter+"&3")
	}
	return pick(g, choices...)
}

// column returns one in the second.
func (g *generator) column() string {
	choices := []string{
		"j", "j", "j", "j", "j-1", "j+1", "j+3", "j+p.Shift", "n", "0",
		"(j+9)%a.Cols()", "(j-7+a.Cols())%a.Cols()", "(j+i)%(n+1)", "j/(n+1)",
		"min(j+9, a.Cols()-1)", "max(j-7, 0)", "min(max(j+n-9, 0), a.Cols()-1)", "trial.Wrap(j+6, a.Cols())", "trial.Wrap(j-6, a.Cols())",
	}
	if g.isWild || g.percent(10) {
		choices = append(choices, "a.Cols()-1-j")
	}
	if g.isWild {
		choices = append(choices, "k1&7", "int(b1)&7", "j/2", "j^1")
	}
	for _, counter := range g.counters {
		choices = append(choices, counter, "j+"+counter+"&3", "j-"+counter+"&3")
	}
	return pick(g, choices...)
}

// leaf returns a variable or an element of some type.
func (g *generator) leaf(t string) string {
	var choices []string
	if t == g.a {
		element := fmt.Sprintf("a.At(%s, %s)", g.row(), g.column())
		choices = append(choices, "a1", "a1", "a2", "s", element, element, "x.At(i, j)", "flat[i*p.Width+j]", "flat[n]")
		if g.percent(20) {
			choices = append(choices, "flat[2*j+1]")
		}
	}
	if t == g.b {
		choices = append(choices, "b1", "b1", fmt.Sprintf("b.At(%s, %s)", g.row(), g.column()))
	}
	if t == "int" {
		choices = append(append(choices, "i", "j", "n", "k1", "p.Shift"), g.counters...)
	}
	if choices == nil {
		return fmt.Sprintf("%s(%s)", t, g.leaf(pick(g, g.a, g.b)))
	}
	return pick(g, choices...)
}

func (g *generator) constant(t string) string {
	switch {
	case isFloat(t):
		return pick(g, "0", "1", "-1", "0.1", "2", "1e-3", "-2.5", "1e30")
	case strings.HasPrefix(t, "uint"):
		return pick(g, "0", "1", "3", "128", "255")
	}
	return pick(g, "0", "1", "-1", "3", "-128", "127")
}

func (g *generator) operand(t string, depth int) string {
	if g.percent(30) {
		return g.constant(t)
	}
	return g.expression(t, depth)
}

// anyType returns one in which to compute a part of an expression.
func (g *generator) anyType() string {
	switch {
	case g.percent(70):
		return pick(g, g.a, g.b)
	case g.isSmall:
		return pick(g, smallTypes...)
	}
	return pick(g, allTypes...)
}

// expression returns an expression of some type that is no constant.
func (g *generator) expression(t string, depth int) string {
	if depth == 0 || g.percent(15) {
		return g.leaf(t)
	}
	x, y := g.expression(t, depth-1), g.operand(t, depth-1)
	switch choice := g.IntN(20); {
	case choice < 7:
		return fmt.Sprintf("(%s %s %s)", x, pick(g, "+", "-", "*"), y)
	case choice < 9:
		return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max"), x, y)
	case choice < 10:
		return fmt.Sprintf("(-%s)", x)
	case choice < 13:
		return fmt.Sprintf("%s(%s)", t, g.expression(g.anyType(), depth-1))
	case choice < 14:
		return fmt.Sprintf("%s(%s)", t, pick(g, "j", "j-i", "3*j+n", "n-j"))
	case isFloat(t):
		return g.floatFunction(t, x, g.expression(t, depth-1))
	}
	return g.integerFunction(t, x, y)
}

func (g *generator) floatFunction(t, x, y string) string {
	wide := func(function string) string { return fmt.Sprintf("%s(math.%s(float64(%s)))", t, function, x) }
	choices := []string{
		fmt.Sprintf("(%s / %s)", x, y), fmt.Sprintf("(%s*%s + %[1]s)", x, y),
		wide("Abs"), wide("Sqrt"), wide("Floor"), wide("Ceil"), wide("Trunc"), wide("RoundToEven"),
	}
	if t == "float32" {
		choices = append(choices, "fast.Sqrt("+x+")", "fast.Rsqrt("+x+")", "fast.Rcp("+x+")", "math32.Abs("+x+")", fmt.Sprintf("math32.FMA(%s, %s, 0.1)", x, y))
	} else {
		choices = append(choices, fmt.Sprintf("math.%s(%s, %s)", pick(g, "Min", "Max"), x, y), fmt.Sprintf("math.FMA(%s, %s, 0.1)", x, y))
	}
	if g.isWild {
		choices = append(choices, wide("Sin"), wide("Round"), fmt.Sprintf("%s(trial.SinTimesCos(float64(%s)))", t, x), fmt.Sprintf("%s(math32.Exp(float32(%s)))", t, x))
	}
	return pick(g, choices...)
}

func (g *generator) integerFunction(t, x, y string) string {
	choices := []string{
		fmt.Sprintf("(%s %s %s)", x, pick(g, "&", "|", "^", "&^"), y), "(^" + x + ")",
		fmt.Sprintf("(%s %s %s)", x, pick(g, "<<", ">>"), pick(g, "1", "3", "7", "n", "uint(n*11)")),
	}
	if g.isWild {
		choices = append(choices,
			fmt.Sprintf("(%s %s (%s | 1))", x, pick(g, "/", "%"), y), fmt.Sprintf("(%s >> (k1 & 7))", x),
			fmt.Sprintf("%s(bits.%s(uint(%s)))", t, pick(g, "Len", "OnesCount", "TrailingZeros"), x))
	}
	return pick(g, choices...)
}

// condition returns a bool that is no constant.
func (g *generator) condition(depth int) string {
	relation := pick(g, "<", "<=", ">", ">=", "==", "!=")
	switch choice := g.IntN(12); {
	case choice < 2 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", g.condition(depth-1), pick(g, "&&", "||", "!=", "=="), g.condition(depth-1))
	case choice < 3:
		return pick(g, "c1", "!c1", "p.On", fmt.Sprintf("flags.At(%s, %s)", g.row(), g.column()))
	case choice < 5:
		moving := pick(g, "j", "j-i", "j+n", "(j+i)%p.Width", "i", "n")
		fixed := pick(g, append([]string{"n", "i+3", "17", "p.Width-2"}, g.counters...)...)
		return fmt.Sprintf(pick(g, "(%s %s %s)", "(%[3]s %[2]s %[1]s)", "(uint(%s-9) %s uint(%s))"), moving, relation, fixed)
	}
	t := g.anyType()
	return fmt.Sprintf("(%s %s %s)", g.expression(t, 1), relation, g.operand(t, 1))
}

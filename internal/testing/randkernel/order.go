package randkernel

// This file writes statements whose calls change variables that the same statement
// reads. The language leaves their order open, and a kernel must follow Go's compiler.

import "fmt"

// A tangle is the variables that one such statement reads and changes.
type tangle struct {
	*generator
	number  string // an int
	array   string // a [4]int
	slice   string // the whole of that array
	pointer string // to the int or to an element
	record  string // a vec
}

func (g *generator) tangled() {
	t := tangle{g, g.fresh("n"), g.fresh("r"), g.fresh("w"), g.fresh("p"), g.fresh("q")}
	g.line("%s, %s, %s := int(h>>60), [4]int{j, 2, 5, 11}, vec{y: 3}", t.number, t.array, t.record)
	g.line("%s, %s := %s[:], &%s", t.slice, t.pointer, t.array, pick(g, t.number, t.array+"[1]"))
	for range 2 {
		t.assignment()
	}
	g.observe(intType, fmt.Sprintf("%s + 3**%s + 5*%s[0] + 7*%[3]s[1] + 11*%[3]s[2] + 13*%[3]s[3]", t.number, t.pointer, t.slice))
	g.observe(int64Type, t.record+".y")
}

func (t tangle) assignment() {
	switch t.rng.IntN(4) {
	case 0:
		t.line("%s = %s", t.variable(1), t.value(3))
	case 1:
		t.line("%s += %s", t.variable(1), t.value(3))
	case 2:
		t.line("%s, %s = %s, %s", t.variable(1), t.variable(1), t.value(2), t.value(2))
	default:
		t.line("%s, %s = butterfly(%s, %s)", t.variable(1), t.variable(1), t.value(2), t.value(2))
	}
}

// variable returns an int that has an address.
func (t tangle) variable(depth int) string {
	if t.oneIn(2) {
		return pick(t.generator, t.number, t.number, "*"+t.pointer)
	}
	index := fmt.Sprint(t.rng.IntN(4))
	if depth > 0 {
		index = t.value(depth-1) + "&3"
	}
	return fmt.Sprintf("%s[%s]", pick(t.generator, t.array, t.slice), index)
}

// value returns an int expression.
func (t tangle) value(depth int) string {
	if depth == 0 {
		return pick(t.generator, t.variable(0), t.variable(0), "int("+t.record+".y)", "bump(&"+t.variable(0)+", 1)")
	}
	x, y := t.value(depth-1), t.value(t.rng.IntN(depth))
	if t.oneIn(2) {
		x, y = y, x
	}
	forms := []string{
		fmt.Sprintf("(%s + 3*%s)", x, y),
		fmt.Sprintf("(%s ^ identity(%s))", x, y),
		fmt.Sprintf("max(%s, %s)", x, y),
		fmt.Sprintf("bump(&%s, %s)", t.variable(depth-1), x),
		fmt.Sprintf("[2]int{%s, %s}[j&1]", x, y),
		fmt.Sprintf("[]int{%s, %s}[%s&1]", x, y, t.number),
		fmt.Sprintf("int(%s.plus(vec{y: int64(%s)}).y)", t.record, x),
		fmt.Sprintf("func() int { %s.y++; %s = &%s; return %s }()", t.record, t.pointer, t.variable(0), x),
		fmt.Sprintf("%s[%s&1 : 3+%s&1][1]", t.slice, x, y),
		t.variable(depth),
	}
	if !t.straight {
		forms = append(forms,
			fmt.Sprintf("choose(%s&1 == 0 %s %s&2 != 0, %s, 9)", x, pick(t.generator, "&&", "||"), y, t.number),
			fmt.Sprintf("choose([1]int{%s & 1} == [1]int{%s & 1}, 4, %s)", x, y, t.value(0)),
		)
	}
	return pick(t.generator, forms...)
}

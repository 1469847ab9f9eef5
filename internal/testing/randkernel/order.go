package randkernel

// This file writes statements whose calls change variables that the same statement reads:
//
//	*p = n + 3*bump(&n, 1)
//
// The language leaves the order of those reads and calls open, and a kernel must follow Go's compiler.

import "fmt"

// An orderWriter writes such statements. It has the names of the variables that they read and change.
type orderWriter struct {
	g       *generator
	number  string // an int
	array   string // a [4]int
	slice   string // the whole of that array
	pointer string // points to the int or to an element
	record  string // a vec
}

// orderOfEvaluation declares variables that alias each other, assigns to them twice, and hashes them.
func (g *generator) orderOfEvaluation() {
	w := orderWriter{
		g:       g,
		number:  g.newName("n"),
		array:   g.newName("r"),
		slice:   g.newName("w"),
		pointer: g.newName("p"),
		record:  g.newName("q"),
	}
	g.line("%s, %s, %s := int(h>>60), [4]int{j, 2, 5, 11}, vec{y: 3}", w.number, w.array, w.record)
	g.line("%s, %s := %s[:], &%s", w.slice, w.pointer, w.array, pick(g, w.number, w.array+"[1]"))
	for range 2 {
		w.assignment()
	}
	g.hash(intType, fmt.Sprintf("%s + 3**%s + 5*%s[0] + 7*%[3]s[1] + 11*%[3]s[2] + 13*%[3]s[3]", w.number, w.pointer, w.slice))
	g.hash(int64Type, w.record+".y")
}

func (w orderWriter) assignment() {
	switch w.g.rng.IntN(4) {
	case 0:
		w.g.line("%s = %s", w.variable(1), w.value(3))
	case 1:
		w.g.line("%s += %s", w.variable(1), w.value(3))
	case 2:
		w.g.line("%s, %s = %s, %s", w.variable(1), w.variable(1), w.value(2), w.value(2))
	default:
		w.g.line("%s, %s = butterfly(%s, %s)", w.variable(1), w.variable(1), w.value(2), w.value(2))
	}
}

// variable returns an int that has an address. If depth is positive, its index may have calls.
func (w orderWriter) variable(depth int) string {
	if w.g.oneIn(2) {
		return pick(w.g, w.number, w.number, "*"+w.pointer)
	}
	index := fmt.Sprint(w.g.rng.IntN(4))
	if depth > 0 {
		index = w.value(depth-1) + "&3"
	}
	return fmt.Sprintf("%s[%s]", pick(w.g, w.array, w.slice), index)
}

// value returns an int expression with up to depth levels of operators and calls.
func (w orderWriter) value(depth int) string {
	if depth == 0 {
		return pick(w.g, w.variable(0), w.variable(0), "int("+w.record+".y)", "bump(&"+w.variable(0)+", 1)")
	}
	x := w.value(depth - 1)
	y := w.value(w.g.rng.IntN(depth))
	if w.g.oneIn(2) {
		x, y = y, x
	}
	forms := []string{
		fmt.Sprintf("(%s + 3*%s)", x, y),
		fmt.Sprintf("(%s ^ identity(%s))", x, y),
		fmt.Sprintf("max(%s, %s)", x, y),
		fmt.Sprintf("bump(&%s, %s)", w.variable(depth-1), x),
		fmt.Sprintf("[2]int{%s, %s}[j&1]", x, y),
		fmt.Sprintf("[]int{%s, %s}[%s&1]", x, y, w.number),
		fmt.Sprintf("int(%s.plus(vec{y: int64(%s)}).y)", w.record, x),
		fmt.Sprintf("func() int { %s.y++; %s = &%s; return %s }()", w.record, w.pointer, w.variable(0), x),
		fmt.Sprintf("%s[%s&1 : 3+%s&1][1]", w.slice, x, y),
		w.variable(depth),
	}
	if !w.g.straight {
		forms = append(forms,
			fmt.Sprintf("choose(%s&1 == 0 %s %s&2 != 0, %s, 9)", x, pick(w.g, "&&", "||"), y, w.number),
			fmt.Sprintf("choose([1]int{%s & 1} == [1]int{%s & 1}, 4, %s)", x, y, w.value(0)),
		)
	}
	return pick(w.g, forms...)
}

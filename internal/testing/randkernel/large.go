package randkernel

// This file writes statements that copy large arrays, and then change or read one side or both:
//
//	l1 := ramp[long](int32(j*371))
//	l2 := l1
//	l1[j&1]++
//	h = mix(h, uint64(peek(l2, 1)))
//
// The compiler leaves out the copies that cannot be observed. All accesses are to the same few
// elements, so that one which is left out wrongly shows in the hash.

import "fmt"

// A copyWriter writes such statements.
type copyWriter struct {
	g      *generator
	typ    string   // one of the prelude's large arrays
	arrays []string // the addressable expressions of that type that are in scope
	pairs  []string // the variables in scope that hold two of them
}

// largeCopies declares some large arrays, and writes a few statements on them.
func (g *generator) largeCopies() {
	w := &copyWriter{g: g, typ: pick(g, "long", "long", "medium")}
	w.declare()
	if g.oneIn(3) {
		w.declarePair()
	}
	for range g.between(3, 6) {
		w.statement(2)
	}
	for _, array := range w.arrays {
		if !g.oneIn(3) {
			w.read(array)
		}
	}
}

// statement writes one that has up to depth levels of blocks.
func (w *copyWriter) statement(depth int) {
	choices := []func(){
		w.declare, w.declare, w.declarePair, w.assign, w.assign, w.change, w.change, w.swap, w.compare, w.usePointer,
		func() { w.read(w.value(1)) },
	}
	if depth > 0 {
		block := func() { w.block(depth - 1) }
		choices = append(choices, block, block, block)
	}
	w.g.oneOf(choices...)
}

func (w *copyWriter) array() string { return pick(w.g, w.arrays...) }

// index returns one of the first two indices.
func (w *copyWriter) index() string { return pick(w.g, "0", "1", "j&1", "j>>1&1") }

// number returns an element's value that is unlikely to be another's.
func (w *copyWriter) number() string { return fmt.Sprintf("int32(j*%d)", w.g.between(2, 9999)) }

// value returns an expression of the large type, with up to depth levels of calls.
func (w *copyWriter) value(depth int) string {
	g := w.g
	if len(w.arrays) > 0 && g.oneIn(2) {
		return w.array()
	}
	forms := []string{
		fmt.Sprintf("ramp[%s](%s)", w.typ, w.number()),
		fmt.Sprintf("%sTables[%s]", w.typ, w.index()),
		fmt.Sprintf("(%s{})", w.typ),
		fmt.Sprintf("(%s{1: int32(j)})", w.typ),
	}
	if w.typ == "medium" {
		forms = append(forms, fmt.Sprintf("medium(c[%s:])", w.index()))
	}
	if depth > 0 {
		x, y := w.value(depth-1), w.value(depth-1)
		forms = append(forms,
			fmt.Sprintf("identity(%s)", x),
			fmt.Sprintf("poked(%s, %s)", x, w.index()),
			fmt.Sprintf("poked(%s, %s)", x, w.index()),
			fmt.Sprintf("choose(j&2 == 0, %s, %s)", x, y),
			fmt.Sprintf("takeTurns(j&3, %s, %s)", x, y))
	}
	return pick(w.g, forms...)
}

func (w *copyWriter) declare() {
	name := w.g.newName("l")
	w.g.line("%s := %s\n_ = %[1]s", name, w.value(1))
	w.arrays = append(w.arrays, name)
}

// declarePair declares a struct of two arrays, which may be a copy of another.
func (w *copyWriter) declarePair() {
	name := w.g.newName("l")
	value := fmt.Sprintf("pair[%s]{first: %s}", w.typ, w.value(1))
	if len(w.pairs) > 0 && !w.g.oneIn(4) {
		value = pick(w.g, w.pairs...)
	}
	w.g.line("%s := %s\n_ = %[1]s.first", name, value)
	w.pairs = append(w.pairs, name)
	w.arrays = append(w.arrays, name+".first", name+".second")
}

func (w *copyWriter) assign() { w.g.line("%s = %s", w.array(), w.value(2)) }

func (w *copyWriter) change() { w.g.line("%s[%s] += %s", w.array(), w.index(), w.number()) }

func (w *copyWriter) swap() { w.g.line("%[1]s, %[2]s = %[2]s, %[1]s", w.array(), w.array()) }

func (w *copyWriter) compare() { w.g.hash(boolType, fmt.Sprintf("%s == %s", w.array(), w.value(1))) }

func (w *copyWriter) read(value string) {
	w.g.hash(int32Type, fmt.Sprintf(pick(w.g, "peek(%s, %s)", "%s[%s]"), value, w.index()))
}

// usePointer takes the address of an array, or of an element, and follows it after an assignment.
func (w *copyWriter) usePointer() {
	pointer := w.g.newName("p")
	if w.g.oneIn(2) {
		w.g.line("%s := &%s\n_ = %[1]s", pointer, w.array())
		w.arrays = append(w.arrays, "(*"+pointer+")")
		return
	}
	w.g.line("%s := &%s[%s]", pointer, w.array(), w.index())
	w.assign()
	w.g.hash(int32Type, "*"+pointer)
}

// block writes a branch, a loop or a function literal around some statements.
func (w *copyWriter) block(depth int) {
	g := w.g
	end := "}"
	switch g.rng.IntN(4) {
	case 0:
		g.line("if j&%d != 0 {", pick(g, 1, 2, 4))
	case 1:
		g.line("for range j & 3 {")
	case 2:
		g.line("for k, e := range %s {\nif k > 1 {\nbreak\n}", w.array())
		g.hash(int32Type, "e")
	default:
		g.line("times(j&1+1, func() {")
		end = "})"
	}
	outer := *w
	for range g.between(1, 3) {
		w.statement(depth)
	}
	*w = outer
	g.line("%s", end)
}

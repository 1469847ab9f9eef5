package randkernel

// This file writes statements on structs and arrays. Each scalar within a local
// one is also a variable, so all other statements read and write it too.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// declareAggregate writes the declaration of a struct or array.
func (g *generator) declareAggregate(s *shape, value string) place {
	p := place{text: g.newName("g"), shape: s}
	g.line("%s := %s", p.text, value)
	g.introduce(p)
	return p
}

// introduce brings p and its parts into scope.
func (g *generator) introduce(p place) {
	if p.isScalar() {
		g.vars = append(g.vars, variable{name: p.text, typ: p.scalar, mutable: true})
		return
	}
	g.places = append(g.places, p)
	for _, part := range p.parts() {
		g.introduce(part)
	}
}

// hashAll folds every scalar of p into the hash, as the end of a scope does.
func (g *generator) hashAll(p place) { g.scope(func() { g.introduce(p) }) }

// findOrDeclare returns a place in scope that suits. If there is none, it declares one of the shape that newShape returns.
func (g *generator) findOrDeclare(suits func(place) bool, newShape func() *shape) place {
	if found := filter(g.places, suits); len(found) > 0 {
		return pick(g, found...)
	}
	s := newShape()
	return g.declareAggregate(s, g.valueOf(s))
}

// someAggregate returns a local struct or array.
func (g *generator) someAggregate() place {
	anyPlace := func(place) bool { return true }
	return g.findOrDeclare(anyPlace, func() *shape { return g.newShape(g.between(2, 6)) })
}

// someArray returns a local array.
func (g *generator) someArray() place {
	return g.findOrDeclare(place.isArray, func() *shape {
		length := g.between(2, 3)
		return arrayShape(length, g.newShape(g.between(1, 2)))
	})
}

// someArrayOfNumbers returns a local array of numbers, to be sliced.
func (g *generator) someArrayOfNumbers() slice {
	holdsNumbers := func(p place) bool { return p.isArray() && p.elem.isScalar() && p.elem.scalar != boolType }
	p := g.findOrDeclare(holdsNumbers, func() *shape {
		length := g.between(3, 6)
		elem := pick(g, int32Type, uint16Type, pick(g, numberTypes...))
		return arrayShape(length, scalarShape(elem))
	})
	return slice{text: p.text, elem: p.elem.scalar, length: p.length}
}

// scalarWithin descends from p to a scalar, by indices that are computed at run time.
// Only the first index can be a hazard, since Go leaves the order of two faults open.
func (g *generator) scalarWithin(p place) place {
	index := g.index
	for !p.isScalar() {
		if p.isArray() {
			p = place{text: fmt.Sprintf("%s[%s]", p.text, index(p.length)), shape: p.elem}
			index = g.safeIndex
		} else {
			p = pick(g, p.parts()...)
		}
	}
	return p
}

// useElement reads or changes one scalar of a struct or array.
func (g *generator) useElement() {
	choose := pick(g, g.someAggregate, g.someArray)
	p := g.scalarWithin(choose())
	switch {
	case g.oneIn(2):
		g.declare(p.scalar, "%s", p.text)
	case p.scalar == boolType:
		g.line("%s = %s", p.text, g.condition(0))
	default:
		g.update(p.scalar, p.text)
	}
}

// useWhole assigns, swaps, copies or compares entire structs and arrays.
func (g *generator) useWhole() {
	p := g.someAggregate()
	switch g.rng.IntN(4) {
	case 0:
		g.hashAll(p)
		g.line("%s = %s", p.text, g.valueOf(p.shape)) // the literal may read what it replaces
	case 1:
		array := g.someArray()
		g.line("swap(&%[1]s[%[2]s], &%[1]s[%[3]s])", array.text, g.index(array.length), g.safeIndex(array.length))
	default:
		g.copyAndCompare(p)
	}
}

// copyAndCompare copies p, changes the copy at odd indices, and compares the two.
func (g *generator) copyAndCompare(p place) {
	copied := g.declareAggregate(p.shape, fmt.Sprintf(pick(g, "%s", "identity(%s)"), p.text))
	if part := g.scalarWithin(copied); part.scalar != boolType {
		g.line("%s += %s", part.text, g.convert(part.scalar, intType, "(j & 1)"))
	}
	g.declare(boolType, "%s %s %s", p.text, pick(g, "==", "!="), copied.text)
	if g.oneIn(2) {
		g.line("%[1]s, %[2]s = %[2]s, %[1]s", p.text, copied.text)
	}
}

// callMethod calls a method of one of the prelude's types, with a value or a pointer as its receiver.
func (g *generator) callMethod() {
	if g.oneIn(3) {
		t := pick(g, namedTypes...)
		v := g.declare(t, "%s", g.expr(t, 1))
		g.line("%s.extend(%s.doubled())", v.name, g.expr(t, 1))
		return
	}
	s := pick(g, vecShape, ringShape, bodyShape)
	receiver := g.findOrDeclare(func(p place) bool { return p.shape == s }, func() *shape { return s }).text
	if s == ringShape {
		g.callRingMethod(receiver)
	} else {
		g.callVecMethod(receiver)
	}
}

func (g *generator) callRingMethod(receiver string) {
	if g.oneIn(3) {
		g.line("%[1]s = %[1]s.rotated()", receiver)
		return
	}
	at := g.nearRange(0, ringShape.length-1, g.takeHazard()).to(intType)
	g.line("%s.set(%s, %s)", receiver, at.text, g.expr(int16Type, 1))
}

// callVecMethod takes a vec, or a body, which embeds one.
func (g *generator) callVecMethod(receiver string) {
	switch g.rng.IntN(3) {
	case 0:
		g.declareAggregate(vecShape, fmt.Sprintf("%s.plus(%s)", receiver, g.valueOf(vecShape)))
	case 1:
		g.line("%s.scale(%s)", receiver, g.expr(int32Type, 1))
	default:
		g.line("*%s.height() += %s", receiver, g.expr(int64Type, 1))
	}
}

// useRecords uses the struct argument and the slices of structs.
func (g *generator) useRecords() {
	switch g.rng.IntN(4) {
	case 0:
		field := g.scalarWithin(place{text: "in", shape: arrayShape(compare.LenIn, recordShape)})
		g.declare(field.scalar, "%s", field.text)
	case 1:
		g.line("res[j] = %s", g.readableRecord())
	case 2:
		g.declare(boolType, "res[j] == %s", g.readableRecord())
	default:
		g.changeRecord()
	}
}

// changeRecord changes the index's own result, or the kernel's copy of its argument.
func (g *generator) changeRecord() {
	field := g.scalarWithin(place{text: pick(g, "res[j]", "arg"), shape: recordShape})
	if field.scalar.isInteger() {
		g.update(field.scalar, field.text)
		g.hash(field.scalar, field.text)
		return
	}
	// Records are compared with ==, so the float must not become NaN.
	g.line("res[j].Ratio, res[j].On = float32(within(%s, -1e9, 1e9)), arg.On", g.leaf(float64Type))
}

// readableRecord returns the struct argument, or an element of the input.
func (g *generator) readableRecord() string {
	if g.oneIn(3) {
		return "arg"
	}
	return fmt.Sprintf("in[%s]", g.index(compare.LenIn))
}

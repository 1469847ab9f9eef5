package randkernel

// This file describes struct and array types.

import (
	"fmt"
	"strings"
)

// A shape is a struct if it has fields, an array if it has an element, and otherwise a scalar.
type shape struct {
	name   string
	scalar scalar
	fields []field
	elem   *shape
	length int64
}

type field struct {
	name string
	*shape
}

// A place is an addressable expression.
type place struct {
	text string
	*shape
}

func scalarShape(t scalar) *shape { return &shape{name: t.name, scalar: t} }

func arrayShape(length int64, elem *shape) *shape {
	return &shape{name: fmt.Sprintf("[%d]%s", length, elem.name), elem: elem, length: length}
}

// These match the prelude and package compare.
var (
	namedTypes = []scalar{{"meters", signed, 32}, {"flags", unsigned, 8}}

	vecShape = &shape{name: "vec", fields: []field{
		{"x", scalarShape(int32Type)}, {"y", scalarShape(int64Type)}, {"w", scalarShape(uint8Type)},
	}}
	ringShape   = &shape{name: "ring", elem: scalarShape(int16Type), length: 3}
	bodyShape   = &shape{name: "body", fields: []field{{"vec", vecShape}, {"past", ringShape}}}
	recordShape = &shape{name: "compare.Record", fields: []field{
		{"Tag", scalarShape(int8Type)}, {"Wide", scalarShape(int64Type)}, {"Half", scalarShape(uint16Type)},
		{"Lanes", arrayShape(3, scalarShape(int32Type))}, {"Ratio", scalarShape(float32Type)}, {"On", scalarShape(boolType)},
	}}
)

// parts returns the fields or elements of p.
func (p place) parts() (parts []place) {
	for _, f := range p.fields {
		parts = append(parts, place{p.text + "." + f.name, f.shape})
	}
	for n := range p.length {
		parts = append(parts, place{fmt.Sprintf("%s[%d]", p.text, n), p.elem})
	}
	return parts
}

func (s *shape) isScalar() bool { return s.fields == nil && s.elem == nil }

// newShape makes up a type that holds at most the given number of scalars.
func (g *generator) newShape(scalars int64) *shape {
	if scalars < 2 {
		return scalarShape(pick(g, pick(g, numberTypes...), pick(g, integerTypes...), pick(g, namedTypes[0], namedTypes[1], boolType)))
	}
	n := g.between(2, min(scalars, 3))
	if g.oneIn(2) {
		n = pick(g, n, scalars)
		return arrayShape(n, g.newShape(scalars/n))
	}
	s := &shape{}
	var list []string
	for k := range n {
		f := field{fmt.Sprint("f", k), g.newShape((scalars + k) / n)}
		s.fields, list = append(s.fields, f), append(list, f.name+" "+f.shape.name)
	}
	s.name = g.fresh("type")
	g.line("type %s struct{ %s }", s.name, strings.Join(list, "; "))
	return s
}

// value returns an expression of any shape. A keyed literal leaves some parts zero.
func (g *generator) value(s *shape) string {
	if s.isScalar() {
		return g.expr(s.scalar, 0)
	}
	var list []string
	keyed := g.oneIn(2)
	for n, part := range (place{"", s}).parts() {
		switch {
		case !keyed:
			list = append(list, g.value(part.shape))
		case g.oneIn(3):
		case s.elem != nil:
			list = append(list, fmt.Sprintf("%d: %s", n, g.value(part.shape)))
		default:
			list = append(list, fmt.Sprintf("%s: %s", s.fields[n].name, g.value(part.shape)))
		}
	}
	return fmt.Sprintf("%s{%s}", s.name, strings.Join(list, ", "))
}

package randkernel

// This file describes struct and array types.

import (
	"fmt"
	"strings"
)

// A shape is a Go type: a struct if it has fields, an array if it has an element, and otherwise a scalar.
type shape struct {
	name   string // how the source spells the type
	scalar scalar
	fields []field
	elem   *shape
	length int64 // of an array
}

// A field is one of a struct.
type field struct {
	name  string
	shape *shape
}

// A place is an addressable expression, and its type.
type place struct {
	text string
	*shape
}

func scalarShape(t scalar) *shape { return &shape{name: t.name, scalar: t} }

func arrayShape(length int64, elem *shape) *shape {
	return &shape{name: fmt.Sprintf("[%d]%s", length, elem.name), elem: elem, length: length}
}

// These match the types of the prelude and of package compare.
var (
	metersType = scalar{"meters", signed, 32}
	flagsType  = scalar{"flags", unsigned, 8}
	namedTypes = []scalar{metersType, flagsType}

	vecShape = &shape{name: "vec", fields: []field{
		{"x", scalarShape(int32Type)},
		{"y", scalarShape(int64Type)},
		{"w", scalarShape(uint8Type)},
	}}
	ringShape   = &shape{name: "ring", elem: scalarShape(int16Type), length: 3}
	bodyShape   = &shape{name: "body", fields: []field{{"vec", vecShape}, {"past", ringShape}}}
	recordShape = &shape{name: "compare.Record", fields: []field{
		{"Tag", scalarShape(int8Type)},
		{"Wide", scalarShape(int64Type)},
		{"Half", scalarShape(uint16Type)},
		{"Lanes", arrayShape(3, scalarShape(int32Type))},
		{"Ratio", scalarShape(float32Type)},
		{"On", scalarShape(boolType)},
	}}
)

func (s *shape) isArray() bool  { return s.elem != nil }
func (s *shape) isScalar() bool { return s.fields == nil && s.elem == nil }

// parts returns the fields or elements of p.
func (p place) parts() (parts []place) {
	for _, f := range p.fields {
		parts = append(parts, place{text: p.text + "." + f.name, shape: f.shape})
	}
	for n := range p.length {
		parts = append(parts, place{text: fmt.Sprintf("%s[%d]", p.text, n), shape: p.elem})
	}
	return parts
}

// newShape makes up a type that holds at most the given number of scalars. It declares the structs that it needs.
func (g *generator) newShape(scalars int64) *shape {
	if scalars < 2 {
		number := pick(g, numberTypes...)
		integer := pick(g, integerTypes...)
		other := pick(g, metersType, flagsType, boolType)
		return scalarShape(pick(g, number, integer, other))
	}
	parts := g.between(2, min(scalars, 3))
	if g.oneIn(2) {
		length := pick(g, parts, scalars)
		return arrayShape(length, g.newShape(scalars/length))
	}

	s := &shape{}
	var declarations []string
	for n := range parts {
		share := (scalars + n) / parts // the shares add up to all the scalars
		f := field{name: fmt.Sprint("f", n), shape: g.newShape(share)}
		s.fields = append(s.fields, f)
		declarations = append(declarations, f.name+" "+f.shape.name)
	}
	s.name = g.newName("type")
	g.line("type %s struct{ %s }", s.name, strings.Join(declarations, "; "))
	return s
}

// valueOf returns an expression of any shape.
func (g *generator) valueOf(s *shape) string {
	return g.literalOf(s, func(t scalar) string { return g.expr(t, 0) })
}

// literalOf returns a literal of any shape, whose scalars a function writes. One with keys leaves some parts zero.
func (g *generator) literalOf(s *shape, scalarOf func(scalar) string) string {
	if s.isScalar() {
		return scalarOf(s.scalar)
	}
	var elements []string
	keyed := g.oneIn(2)
	for n, part := range (place{shape: s}).parts() {
		if keyed && g.oneIn(3) {
			continue
		}
		element := g.literalOf(part.shape, scalarOf)
		if keyed {
			element = s.keyOf(n) + ": " + element
		}
		elements = append(elements, element)
	}
	return fmt.Sprintf("%s{%s}", s.name, strings.Join(elements, ", "))
}

// keyOf returns what names part n in a literal.
func (s *shape) keyOf(n int) string {
	if s.isArray() {
		return fmt.Sprint(n)
	}
	return s.fields[n].name
}

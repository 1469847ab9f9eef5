package randkernel

// This file describes Go's scalar types and picks constants for them.

import (
	"fmt"
	"slices"
	"strconv"
)

type class int

const (
	signed class = iota
	unsigned
	float
	boolean
)

// A scalar is a Go type. A value of an integer type is held as an int64,
// extended as the type's sign requires.
type scalar struct {
	name  string
	class class
	bits  int
}

var (
	intType     = scalar{"int", signed, 64}
	int8Type    = scalar{"int8", signed, 8}
	int16Type   = scalar{"int16", signed, 16}
	int32Type   = scalar{"int32", signed, 32}
	int64Type   = scalar{"int64", signed, 64}
	uintType    = scalar{"uint", unsigned, 64}
	uint8Type   = scalar{"uint8", unsigned, 8}
	uint16Type  = scalar{"uint16", unsigned, 16}
	uint32Type  = scalar{"uint32", unsigned, 32}
	uint64Type  = scalar{"uint64", unsigned, 64}
	float32Type = scalar{"float32", float, 32}
	float64Type = scalar{"float64", float, 64}
	boolType    = scalar{"bool", boolean, 8}

	signedTypes   = []scalar{intType, int8Type, int16Type, int32Type, int64Type}
	unsignedTypes = []scalar{uintType, {"uintptr", unsigned, 64}, uint8Type, uint16Type, uint32Type, uint64Type}
	floatTypes    = []scalar{float32Type, float64Type}
	integerTypes  = slices.Concat(signedTypes, unsignedTypes)
	numberTypes   = slices.Concat(integerTypes, floatTypes, floatTypes)
)

func (t scalar) String() string { return t.name }

// wrap converts v to t.
func (t scalar) wrap(v int64) int64 {
	spare := 64 - t.bits
	if t.class == unsigned {
		return int64(uint64(v) << spare >> spare)
	}
	return v << spare >> spare
}

func (t scalar) less(x, y int64) bool {
	if t.class == unsigned {
		return uint64(x) < uint64(y)
	}
	return x < y
}

// literal spells v, converted to t, as an untyped constant.
func (t scalar) literal(v int64) string {
	if t.class == unsigned {
		return strconv.FormatUint(uint64(t.wrap(v)), 10)
	}
	return strconv.FormatInt(t.wrap(v), 10)
}

// from converts an expression of type source to t.
func (t scalar) from(source scalar, text string) string {
	if source == t {
		return text
	}
	return fmt.Sprintf("%s(%s)", t, text)
}

// boundary returns a value at which t or a narrower type wraps.
func (g *generator) boundary(t scalar) int64 {
	for {
		if bits := pick(g, 7, 8, 15, 16, 31, 31, 31, 32, 32, 32, 63, 64); bits <= t.bits {
			return t.wrap(pick[int64](g, 1, 1, -1) << bits)
		}
	}
}

// integer returns a value of type t, most often a small one or one at an edge.
func (g *generator) integer(t scalar) int64 {
	switch g.rng.IntN(5) {
	case 0:
		return t.wrap(g.rng.Int64())
	case 1, 2:
		return t.wrap(g.boundary(t) + g.between(-1, 1))
	}
	return t.wrap(g.between(-2, 10))
}

// constant returns a typed constant. With nonzero, it is fit to divide by.
func (g *generator) constant(t scalar, nonzero bool) string {
	for {
		var text string
		switch {
		case t.class != float:
			text = t.literal(g.integer(t))
		case t.bits == 64 && g.oneIn(5):
			text = pick(g, "5e-324", "math.MaxFloat64", "-1e300", "1 << 53", "1 << 63")
		default:
			text = pick(g, "0", "1", "-1", "2", "0.5", "0.1", "-2.5", "3", "1e-45", "1e-38", "16777217", "math.MaxFloat32")
		}
		if !nonzero || text != "0" {
			return fmt.Sprintf("%s(%s)", t, text)
		}
	}
}

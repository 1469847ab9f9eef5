package randkernel

// This file describes Go's scalar types, and computes with their integers.

import (
	"fmt"
	"slices"
	"strconv"
)

// A class is a kind of scalar.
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

	// The floats are listed twice among the numbers, to be picked more often.
	signedTypes   = []scalar{intType, int8Type, int16Type, int32Type, int64Type}
	unsignedTypes = []scalar{uintType, {"uintptr", unsigned, 64}, uint8Type, uint16Type, uint32Type, uint64Type}
	floatTypes    = []scalar{float32Type, float64Type}
	integerTypes  = slices.Concat(signedTypes, unsignedTypes)
	numberTypes   = slices.Concat(integerTypes, floatTypes, floatTypes)
)

func (t scalar) String() string { return t.name }

func (t scalar) isInteger() bool { return t.class == signed || t.class == unsigned }

// wrap converts v to t.
func (t scalar) wrap(v int64) int64 {
	spare := 64 - t.bits
	if t.class == unsigned {
		return int64(uint64(v) << spare >> spare)
	}
	return v << spare >> spare
}

// less reports whether x < y, for two values of type t.
func (t scalar) less(x, y int64) bool {
	if t.class == unsigned {
		return uint64(x) < uint64(y)
	}
	return x < y
}

// compare evaluates a comparison of two values of type t.
func (t scalar) compare(op string, x, y int64) bool {
	switch op {
	case "<":
		return t.less(x, y)
	case "<=":
		return !t.less(y, x)
	case ">":
		return t.less(y, x)
	case ">=":
		return !t.less(x, y)
	case "==":
		return x == y
	}
	return x != y
}

// apply computes x op y for two values of type t, before wrapping.
func (t scalar) apply(op string, x, y int64) int64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "&":
		return x & y
	case "&^":
		return x &^ y
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "<<":
		return x << y
	case "%":
		return x - t.apply("/", x, y)*y
	case "min":
		if t.less(x, y) {
			return x
		}
		return y
	case "max":
		if t.less(x, y) {
			return y
		}
		return x
	case "/":
		if t.class == unsigned {
			return int64(uint64(x) / uint64(y))
		}
		return x / y
	case ">>":
		if t.class == unsigned {
			return int64(uint64(x) >> y)
		}
		return x >> y
	}
	panic("unknown operator " + op)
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

package randkernel

// This file computes every value that an integer expression can take, while the expression is written.
// That lets the generator put an index exactly at the end of an array or one past it, and an
// intermediate value exactly at the edge of 32 bits, which is where an interval analysis goes wrong.

import (
	"fmt"
	"slices"
)

// A tracked is an integer expression that is not constant, and a superset of its values.
type tracked struct {
	text   string
	typ    scalar
	values []int64
}

// span returns the numbers from lo to hi, both included.
func span(lo, hi int64) (values []int64) {
	for n := range hi - lo + 1 {
		values = append(values, lo+n)
	}
	return values
}

// bounds returns the least and the greatest value, in the order of x's type.
func (x tracked) bounds() (lo, hi int64) {
	lo, hi = x.values[0], x.values[0]
	for _, v := range x.values {
		if x.typ.less(v, lo) {
			lo = v
		}
		if x.typ.less(hi, v) {
			hi = v
		}
	}
	return lo, hi
}

// newTracked returns an expression whose values are the given ones, converted to its type.
func newTracked(text string, t scalar, values []int64) tracked {
	wrapped := make([]int64, len(values))
	for i, v := range values {
		wrapped[i] = t.wrap(v)
	}
	slices.Sort(wrapped)
	return tracked{text: text, typ: t, values: slices.Compact(wrapped)}
}

// to converts x to another integer type.
func (x tracked) to(t scalar) tracked { return newTracked(t.from(x.typ, x.text), t, x.values) }

// fixed returns a constant as an operand for x. It may be combined only with what is not constant.
func (x tracked) fixed(c int64) tracked { return newTracked(x.typ.literal(c), x.typ, []int64{c}) }

// combined applies a binary operator, min or max to two expressions of one type.
func combined(x tracked, op string, y tracked) tracked {
	text := binary(x.text, op, y.text)
	if op == "min" || op == "max" {
		text = fmt.Sprintf("%s(%s, %s)", op, x.text, y.text)
	}
	var values []int64
	for _, v := range x.values {
		for _, w := range y.values {
			values = append(values, x.typ.apply(op, v, w))
		}
	}
	return newTracked(text, x.typ, values)
}

// with applies a binary operator, min or max to x and a constant.
func (x tracked) with(op string, c int64) tracked { return combined(x, op, x.fixed(c)) }

// plus adds c, or subtracts its negation.
func (x tracked) plus(c int64) tracked {
	switch {
	case c == 0:
		return x
	case c < 0:
		return x.with("-", -c)
	}
	return x.with("+", c)
}

// startingAt adds the constant that gives x the least value lo.
func (x tracked) startingAt(lo int64) tracked {
	least, _ := x.bounds()
	return x.plus(lo - least)
}

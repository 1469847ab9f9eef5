package randkernel

// This file picks constants.

import "fmt"

// boundary returns a value at which t or a narrower type wraps.
func (g *generator) boundary(t scalar) int64 {
	for {
		bits := pick(g, 7, 8, 15, 16, 31, 31, 31, 32, 32, 32, 63, 64)
		if bits <= t.bits {
			sign := pick[int64](g, 1, 1, -1)
			return t.wrap(sign << bits)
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

// constant returns a constant of a numeric type.
func (g *generator) constant(t scalar) string {
	return fmt.Sprintf("%s(%s)", t, g.untypedConstant(t))
}

// nonzeroConstant returns a constant of a numeric type that is fit to divide by.
func (g *generator) nonzeroConstant(t scalar) string {
	for {
		if text := g.untypedConstant(t); text != "0" {
			return fmt.Sprintf("%s(%s)", t, text)
		}
	}
}

// untypedConstant returns a constant that can be converted to a numeric type.
func (g *generator) untypedConstant(t scalar) string {
	if t.isInteger() {
		return t.literal(g.integer(t))
	}
	if t == float64Type && g.oneIn(5) {
		return pick(g, "5e-324", "math.MaxFloat64", "-1e300", "1 << 53", "1 << 63")
	}
	return pick(g, "0", "1", "-1", "2", "0.5", "0.1", "-2.5", "3", "1e-45", "1e-38", "16777217", "math.MaxFloat32")
}

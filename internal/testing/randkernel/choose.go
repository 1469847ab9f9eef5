package randkernel

// This file makes random choices. A choice that is listed twice is twice as likely.

// oneIn returns true once in n calls, on average.
func (g *generator) oneIn(n int) bool { return g.rng.IntN(n) == 0 }

// between returns a number from lo to hi, both included.
func (g *generator) between(lo, hi int64) int64 { return lo + g.rng.Int64N(hi-lo+1) }

// oneOf calls one of the functions.
func (g *generator) oneOf(choices ...func()) { pick(g, choices...)() }

// pick returns one of the choices.
func pick[T any](g *generator, choices ...T) T { return choices[g.rng.IntN(len(choices))] }

// filter returns the elements that are wanted, in a new slice.
func filter[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, x := range all {
		if wanted(x) {
			kept = append(kept, x)
		}
	}
	return kept
}

// oneIf returns 1 for true and 0 for false. It is how far a hazard goes past a bound.
func oneIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

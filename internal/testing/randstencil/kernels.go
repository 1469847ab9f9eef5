package randstencil

// This file has what the kernels of every rank share, and the kernels that run once.
//
// The kernels over grids come in families, with a member for each rank: star1, star2 and star3
// take the same arguments, apart from an offset for each dimension. kernels2.go describes them.

import "math"

//go:generate go tool braid gen

// cell is the type of a grid's elements. There is a narrow one, a wide one and one between.
type cell interface{ uint8 | int32 | float64 }

// weights are the coefficients of [mix].
type weights[T cell] struct{ A, B, C, Bias T }

// A point is an offset. A grid of lower rank uses its last fields.
type point struct{ Z, Y, X int }

// taps are the offsets at which a kernel reads.
type taps struct{ A, B, C point }

func product[T cell](a, b T) T {
	return T(a * b) //nolint:unconvert // it keeps Go from fusing the product with a sum, on any processor
}

// mix combines three values.
func mix[T cell](w weights[T], a, b, c T) T {
	return product(w.A, a) + product(w.B, b) + product(w.C, c) + w.Bias
}

// digest turns a value into an integer, so that a sum of many is the same in any order.
func digest[T cell](v T) int64 { return int64(math.Float64bits(float64(v)) >> 20) }

// wrapByIf brings an index that is at most n outside a dimension of n back into it, from the other side.
func wrapByIf(i, n int) int {
	if i < 0 {
		return i + n
	}
	if i >= n {
		return i - n
	}
	return i
}

func clamp(i, n int) int { return min(max(i, 0), n-1) }

func clampByIf(i, n int) int {
	if i < 0 {
		i = 0
	}
	if i > n-1 {
		i = n - 1
	}
	return i
}

//braid:kernel
func advance(step *int) { *step++ }

// tick counts a pass, and ends the loop at the limit.
//
//braid:kernel
func tick(step *int, limit int, again *bool) {
	*step++
	*again = *step < limit
}

// judge is tick, but also ends the loop if a reduction gave a multiple of some number.
//
//braid:kernel
func judge(step *int, limit int, total *int64, divisor int64, again *bool) {
	*step++
	*again = *step < limit && *total%divisor != 0
}

// remember makes the reduction of every pass show in the end.
//
//braid:kernel
func remember(history, total *int64) { *history = *history*31 + *total }

// roll chooses a branch, and a case from −1 to 2.
//
//braid:kernel
func roll(dice *int64, taken *bool, choice *int32) {
	*dice = *dice*6364136223846793005 + 1442695040888963407
	*taken = *dice>>40&3 != 0
	*choice = int32(*dice>>50&3) - 1
}

//braid:kernel
func tripwire(step *int, fatal int) {
	if *step == fatal {
		panic("the fatal step")
	}
}

// pokeCell is a point source that is given a view of one element.
//
//braid:kernel
func pokeCell[T cell](a *T, step *int) { *a += T(*step&63 + 1) }

// playCell is pokeCell with a signal that has a sample for each step. It faults if that is too short.
//
//braid:kernel
func playCell[T cell](a *T, signal []T, step *int) { *a += signal[*step] }

// logTotal records the total of a pass. It cannot fault, so a trace that is too short has its last element overwritten.
//
//braid:kernel
func logTotal(trace []int64, total *int64, step *int) {
	trace[min(max(*step, 0), len(trace)-1)] = *total
}

// probeCell records a view of one element. It faults if the trace is too short.
//
//braid:kernel
func probeCell[T cell](trace []T, a *T, step *int) { trace[*step] = *a }

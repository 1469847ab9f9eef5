// Package limits has kernels that are just past a limit.
// Those at it have no comment, or are in internal/testing/suite/limits.
package limits

import "github.com/braid-gpu/braid/kernel"

type ten struct{ a, b, c, d, e, f, g, h, i, j []int }
type hundred struct{ a, b, c, d, e, f, g, h, i, j ten }
type thousand struct{ a, b, c, d, e, f, g, h, i, j hundred }

//braid:kernel
func parameters(all thousand, a, b ten, c, d, e, f, x *int) {} // want 1025 parameters … the limit is 1024

//braid:kernel
func value(table [64<<10 + 1]byte, x []byte) { x[0] = table[x[1]] } // want passed by value, and the limit is 65536

//braid:kernel
func shared(t kernel.Thread, s *kernel.Shared[[44<<10 + 1]byte]) { // want shared memory, and the limit is 45056
	s.Data[t.Rank()] = 1
}

//braid:kernel
func local(x []int) { // want local arrays, and the limit is 65536
	var local [8193]int
	local[x[0]] = 1
	x[1] = local[x[2]]
}

type tally [256]int

func (tally) Identity() tally       { return tally{} }
func (a tally) Combine(tally) tally { return a }

//braid:kernel
func reductions(i kernel.Index, r *kernel.Reduce[tally], s *kernel.Sum[int]) {} // want 257 numbers … the limit is 256

// Each of these makes as many calls as its name says, counting its own.

func calls1(v int) int { return v + 1 }
func calls11(v int) int {
	return calls1(calls1(calls1(calls1(calls1(calls1(calls1(calls1(calls1(calls1(v))))))))))
}
func calls111(v int) int {
	return calls11(calls11(calls11(calls11(calls11(calls11(calls11(calls11(calls11(calls11(v))))))))))
}
func calls1111(v int) int {
	return calls111(calls111(calls111(calls111(calls111(calls111(calls111(calls111(calls111(calls111(v))))))))))
}
func calls10000(v int) int {
	return calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(calls1111(v)))))))))
}

//braid:kernel
func calls(x *int) { *x = calls1(calls10000(0)) } // want more than 10000 calls

func calls1e5(v int) int {
	return calls10000(calls10000(calls10000(calls10000(calls10000(calls10000(calls10000(calls10000(calls10000(calls10000(v))))))))))
}
func calls1e6(v int) int {
	return calls1e5(calls1e5(calls1e5(calls1e5(calls1e5(calls1e5(calls1e5(calls1e5(calls1e5(calls1e5(v))))))))))
}
func calls1e7(v int) int {
	return calls1e6(calls1e6(calls1e6(calls1e6(calls1e6(calls1e6(calls1e6(calls1e6(calls1e6(calls1e6(v))))))))))
}

//braid:kernel
func explosion(x *int) {
	*x = calls1e7(calls1e7(calls1e7(calls1e7(calls1e7(calls1e7(calls1e7(calls1e7(calls1e7(calls1e7(*x)))))))))) // want more than 10000 calls
}

type (
	two[T any]     struct{ a, b T }
	sixteen[T any] = two[two[two[two[T]]]]
)

// Only an array is copied by a loop. Each of these copies has code for 16,384 fields.
//
//braid:kernel
func instructions(x []two[two[sixteen[sixteen[sixteen[byte]]]]]) {
	x[0], x[2], x[4], x[6] = x[1], x[3], x[5], x[7] // want more than 1000000 instructions
}

func within(f func()) { f() }

//braid:kernel
func mostNested(x *int) {
	within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { *x++ }) }) }) }) }) }) }) }) }) }) }) }) })
}

//braid:kernel
func nested(x *int) {
	within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { within(func() { *x++ }) }) }) }) }) }) }) }) }) }) }) }) }) }) // want recursion
}

type eight interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

//braid:kernel
func mostCombinations[T, U eight](x *T, y U) { *x = T(y) }

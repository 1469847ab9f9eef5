package idioms

import (
	"testing"

	"github.com/braid-gpu/braid/kernel"
)

func gcd[T kernel.Integer](a, b T) T {
	if b == 0 {
		return a
	}
	return gcd(b, a%b)
}

func fibonacci(n, a, b int) (int, int) {
	if n == 0 {
		return a, b
	}
	return fibonacci(n-1, b, a+b)
}

func addDown(s []int, total *int) {
	if len(s) > 0 {
		*total = *total*3 + s[0]
		addDown(s[1:], total)
	}
}

func isPowerOfTwo(n int) bool { return n == 1 || n > 0 && n%2 == 0 && isPowerOfTwo(n/2) }

type interval struct{ low, high int }

func (v interval) narrowedTo(x int) (result interval) {
	middle := (v.low + v.high) / 2
	switch {
	case v.high-v.low < 3:
		result.low = v.low
		return result
	case x < middle:
		return interval{v.low, middle}.narrowedTo(x)
	}
	v.low = middle
	return v.narrowedTo(x)
}

// alternate exchanges large values, and pointers to its first caller's variables.
func alternate(n int, a, b row, p, q *int) row {
	if n == 0 {
		return a
	}
	var fresh [4]int
	fresh[n%4]++
	*p += fresh[1] + n
	return alternate(n-1, b.with(n, a.at(n+1)), a, q, p)
}

//braid:kernel
func tailCalls(i kernel.Index, in []int, out [][9]int) {
	n, o := in[i], &out[i]
	o[0] = gcd(n*6, 20) + int(gcd(uint8(n), 6))
	o[1], o[2] = fibonacci(n, 0, 1)
	addDown(in[:n], &o[3])
	if isPowerOfTwo(n) {
		o[4] = 1
	}
	o[5] = interval{0, 40}.narrowedTo(3 * n).low

	var x, y int
	o[6] = int(alternate(n, ramp(1), ramp(5), &x, &y).hash())
	o[7] = 100*x + y

	var count func(k, steps int) int
	count = func(k, steps int) int {
		if k <= n/2 {
			return steps
		}
		return count(k-1, steps+x)
	}
	o[8] = count(n, 0)
}

func TestAFunctionThatEndsByCallingItself(t *testing.T) { agree(t, upTo(9), tailCalls, tailCallsOp) }

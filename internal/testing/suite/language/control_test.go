package language

import (
	"iter"
	"testing"

	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func loops(i kernel.Index, in []int, out [][8]int) {
	n, o := in[i], &out[i]
	for lo, hi := 0, n; lo < hi; lo, hi = lo+1, hi-2 {
		o[0] += lo * hi
	}
	for m := n; m > 1; o[1]++ {
		if m%2 == 0 {
			m /= 2
			continue
		}
		m = 3*m + 1
	}
	for {
		if o[2]++; o[2]*o[2] > n {
			break
		}
	}
	for range n - 5 {
		o[3] += 3
	}
	for b := range uint8(n * 9) {
		o[4] += int(b + 200)
	}
	table := [4]int{n, 2, 3, 4}
	for at, v := range table { // over a copy
		table[3-at] += v
	}
	for at, v := range table[:] { // over the array itself
		table[3-at] += v
	}
	o[5] = table[0] + 100*table[3]
	var at, v int
	for at, v = range in[:i] {
		if v > 20 {
			break
		}
	}
	o[6], o[7] = at, v
}

func TestLoops(t *testing.T) { agree(t, upTo(40), loops, loopsOp) }

//braid:kernel
func jumps(i kernel.Index, in []int, out [][4]int) {
	n, o := in[i], &out[i]
	switch r := n % 7; r {
	case 0, 3:
		o[0] = 1
	default:
		o[0] = 2
		fallthrough
	case 5:
		if n > 20 {
			break
		}
		o[0] += 10
	case n / 4:
		o[0] = -r
	}
rows:
	for a := range 6 {
	choice:
		switch {
		case a > n:
			break rows
		case a%2 == 1:
			for b := range a {
				if a*b == n%9 {
					continue rows
				}
				if b == 3 {
					break choice
				}
				o[1] += b
			}
			o[1] *= 2
		}
		o[2]++
	}
	if n&1 == 1 { // a loop with two entries
		goto odd
	}
even:
	o[3] += n
	n--
odd:
	o[3] ^= 5
	if n -= 2; n > 0 {
		goto even
	}
}

func TestSwitchesLabelsAndGoto(t *testing.T) { agree(t, upTo(40), jumps, jumpsOp) }

func digits(n int) (tens, ones int, whole bool) {
	if tens, ones = n/10, n%10; ones == 0 {
		return tens, 0, true
	}
	return
}

func weigh(a, b int, c bool) int { return 100*a + 3*b + count(c) }

func applyTwice(f func(int) int, n int) int { return f(f(n)) }

func adder(by int) func(int) int { return func(n int) int { return n + by } }

func negate(n int) int { return -n }

//braid:kernel
func functions(i kernel.Index, in []int, out [][6]int) {
	n, o, calls := in[i], &out[i], 0
	o[0] = weigh(digits(n))
	square := func(v int) int {
		calls++
		return v * v
	}
	o[1] = applyTwice(square, n)
	pick := negate
	switch n % 3 {
	case 0:
		pick = square
	case 1:
		pick = adder(n)
	}
	o[2] = pick(7)
	for k := 0; k < n; k++ {
		func() { o[3], k = o[3]+k, k+1 }()
	}
	if n > 5 && square(n) > 100 || square(2) == n {
		o[4] = 1
	}
	o[5] = calls
}

func TestResultsAndFunctionLiterals(t *testing.T) { agree(t, upTo(40), functions, functionsOp) }

func divisors(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for d := 1; d <= n; d++ {
			if n%d == 0 && !yield(d) {
				return
			}
		}
	}
}

func firstSquareDivisor(n int) int {
	for d := range divisors(n) {
		for e := range divisors(d) {
			if e > 1 && e*e == d {
				return d
			}
		}
	}
	return 0
}

//braid:kernel
func iterators(i kernel.Index, in []int, out [][2]int) {
	for d := range divisors(in[i]) {
		if d == 2 {
			continue
		}
		if d > 12 {
			break
		}
		out[i][0] += d
	}
	out[i][1] = firstSquareDivisor(in[i])
}

func TestRangeOverFunctions(t *testing.T) { agree(t, upTo(51), iterators, iteratorsOp) }

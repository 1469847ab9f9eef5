package evaluation

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// bump adds 1 to a variable and returns 100.
func bump(p *int) int {
	*p++
	return 100
}

func digits(a, b int) int { return 1000*a + b }

//go:noinline
func digitsOutOfLine(a, b int) int { return 1000*a + b }

func sumOf(values ...int) (sum int) {
	for _, v := range values {
		sum = 1000*sum + v
	}
	return sum
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func withBump(n int) (before, result int) { return n, bump(&n) }

func bumpTwice(p *int) (first, second int) { return bump(p), bump(p) }

type pair struct{ a, b int }

func (p pair) plus(n int) int { return p.a + n }

func (p *pair) next() int {
	p.a++
	return p.a
}

func (p *pair) add(n int) { p.b += n }

// A link has the fields and methods of the pair that it points to.
type link struct{ *pair }

func (l *link) move(to *pair) int {
	l.pair = to
	return 100
}

func (l *link) self() *link { return l }

func plusAfterBump[T interface{ plus(int) int }](p T, a *int) int { return p.plus(bump(a)) }

// results has room for every result of one kernel.
type results [16]int

//braid:kernel
func operands(x int, out *results) {
	out[0] = x + bump(&x)
	out[1] = -x*3 + int(int8(x)) + bump(&x) + x
	out[2] = digits(x, bump(&x))
	out[3] = digitsOutOfLine(x, bump(&x))
	out[4] = sumOf(x, bump(&x), x)
	out[5] = digits(x, 0) + bump(&x) // the first call has read x already
	out[6] = min(x, 1000) + bump(&x)
	out[7] = x + digits(x, bump(&x)) + bump(&x)
	out[8] = digits(withBump(x))
	out[9] = x + digits(bumpTwice(&x))
	out[10] = x + func() int { x *= 2; return 1 }()
	saved := x
	out[11] = saved + bump(&x)
	zero := 0
	out[12] = x/zero + bump(&zero)
}

//braid:kernel
func assignments(x int, out *results) {
	x += bump(&x)
	out[0] = x
	i := 1
	out[i] = bump(&i)
	out[i+1] += bump(&i)
	out[i+2], out[i+3] = bumpTwice(&i)
	out[9], out[10] = x, bump(&x)
	var a, b = x, bump(&x)
	c, d := x, bump(&x)
	out[11], out[12] = digits(a, b), digits(c, d)
	p := &out[13]
	*p = func() int { p = &out[14]; return x }()
	i = -1
	out[15] = out[i] + bump(&i) // -1 is never an index
}

//braid:kernel
func literals(x int, out *results) {
	p := pair{x, bump(&x)}
	p = pair{p.a + x, p.next()}
	out[0], out[1] = p.a, p.b
	array := [3]int{x, bump(&x), x}
	out[2] = sumOf(array[:]...)
	out[3] = sumOf([]int{x, bump(&x)}...)
	out[4] = [2]int{x, 7}[x%2] + bump(&x)
	out[5] = []int{x}[0] + bump(&x)
	out[6] = (&pair{x, 0}).plus(bump(&x))
	q := pair{x, 0}
	out[7] = oneIf(pair{x, 0} == q) + bump(&x)
	same, _ := pair{x - 1, 0} == q, bump(&x) // a literal is copied to be compared
	r := q
	alike, _ := r == q, q.next() // a variable is not
	out[8], out[9] = oneIf(same), oneIf(alike)
}

//braid:kernel
func methods(x int, out *results) {
	p, q := pair{x, 0}, pair{-x, 0}
	out[0] = p.a + p.next()
	out[1] = p.plus(p.next())
	pointer := &p
	out[2] = pointer.plus(p.next())
	l := link{&p}
	out[3] = l.a + l.move(&q)
	out[4] = l.plus(l.move(&p))
	out[5] = l.self().a + l.move(&q)
	pairs, i := [2]pair{p, q}, 0
	pairs[i].add(bump(&i))
	out[6], out[7] = pairs[0].b, pairs[1].b
	bound, _ := pointer.plus, p.next()
	out[8] = bound(0)
	out[9] = plusAfterBump(&p, &p.a)
	for k, element := range pairs[:] { // which has its copy already
		out[10+k] = element.plus(pairs[k].next())
	}
	for k := range pairs {
		element := &pairs[k]
		out[12+k] = element.plus(pairs[k].next())
	}
	call := digits
	out[14] = call(1, func() int { call = func(a, b int) int { return a - b }; return 2 }())
}

//braid:kernel
func conditions(x int, out *results) {
	out[0] = x + oneIf(x > 3 && bump(&x) > 0)
	out[1] = x + oneIf(x > 3 || bump(&x) > 0 && bump(&x) > 1) + oneIf(x > 9 || x < 2)
	odd, _ := x%2 == 1 && x > 0, bump(&x) // && reads its operands before the next call
	out[2] = oneIf(odd)
	if (x+bump(&x))%2 == 0 {
		out[3] = 1
	}
	for n := 0; n+bump(&n) < 105; {
		out[4]++
	}
	switch n := x; n + bump(&n) {
	case n + bump(&n) - 1:
		out[5] = 1
	case x + 100:
		out[5] = 2
	}
	switch x { // which is read before the cases
	case bump(&x) - 100 + x:
		out[6] = 1
	}
	for range x%2 + bump(&x) {
		out[7]++
	}
}

//braid:kernel
func slicing(x int, out *results) {
	data := [8]int{x, 1, 2, 3, 4, 5, 6, 7}
	s, low := data[:], 0
	out[0] = s[0] + bump(&s[0])
	out[1] = s[1] + copy(s[1:], s[5:6])
	out[2] = len(s[low : bump(&low)-95])
	out[3] = len(s[low+1 : bump(&low)-95]) // a bound that is not a name is copied at once
	out[4] = s[low:][0] + bump(&low)
	shorten := func() int { s = s[1:]; return 1 }
	out[5] = len(s) + shorten()
	out[6] = s[shorten()]
	out[7] = len(s[:3+shorten()]) + s[0]
	out[8] = data[0] + kernel.AtomicAdd(&data[0], 5)
}

func TestVariablesAreReadWhenGoReadsThem(t *testing.T) {
	kernels := map[string]struct {
		native func(int, *results)
		op     func(int, *braid.Array[results]) braid.Op
	}{
		"operands":    {operands, operandsOp},
		"assignments": {assignments, assignmentsOp},
		"literals":    {literals, literalsOp},
		"methods":     {methods, methodsOp},
		"conditions":  {conditions, conditionsOp},
		"slicing":     {slicing, slicingOp},
	}
	for name, k := range kernels {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, dev *braid.Device) {
				for x := range 6 {
					var want results
					k.native(x, &want)
					out := Zeros[results](t, dev, 1)
					OK(t, Run(t, dev, k.op(x, out)))
					Holds(t, dev, out, want)
				}
			})
		})
	}
}

//braid:kernel
func readAndBump(i kernel.Index, out, read, written []int) {
	out[i] = read[i] + bump(&written[i])
}

func TestCallThatWritesThroughAnotherArgumentComesFirst(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, out := Array(t, dev, []int{1, 2, 3}), Zeros[int](t, dev, 3)
		OK(t, Run(t, dev, readAndBumpOp(x.Range(), out, x, x)))
		Holds(t, dev, out, 102, 103, 104)
	})
}

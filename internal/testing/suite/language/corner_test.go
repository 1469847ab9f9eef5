package language

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
	"sort"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// This file tests constructs that are rare, but that the compiler treats specially.

func triple(n int) [3]int { return [3]int{n, 2 * n, 3 * n} }

//braid:kernel
func deadIndices(i kernel.Index, in, out []int) {
	high, low := 3, -1
	out[i] = triple(in[i])[1]
	if in[i] < 0 {
		out[i] = triple(1)[high] + triple(2)[low] + 1/(high-3) + 1<<low
	}
}

func TestVariablesThatAreConstantMayBeOutOfRange(t *testing.T) {
	agree(t, upTo(3), deadIndices, deadIndicesOp)
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{-1})
		if f := faultOf(t, Run(t, dev, deadIndicesOp(x.Range(), x, x))); f.Index[0] != 0 {
			t.Errorf("got %v", f)
		}
	})
}

//braid:kernel
func nilness(x []int, m kernel.Mat[int], v kernel.Vol[int], out *[3]bool) {
	*out = [3]bool{x == nil, m.Row(1) == nil, v.Plane(1).Row(1) == nil}
}

func TestEmptyArgumentsAreNotNil(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Array(t, dev, [][3]bool{{true, true, true}})
		OK(t, Run(t, dev, nilnessOp(Zeros[int](t, dev, 0), Zeros[int](t, dev, 2, 0), Zeros[int](t, dev, 2, 2, 0), out)))
		Holds(t, dev, out, [3]bool{})
	})
}

//braid:kernel
func arrayValues(i kernel.Index, in []int, out [][6]int) {
	now, before := triple(in[i]), triple(1)
	for k := range i {
		now, before = triple(before[k%3]+now[(k+1)%3]), now
	}
	grid := [2][3]int{now, before}
	snapshot := grid
	grid[i%2][i%3]++
	var none [0]int
	var units [4]struct{}
	for k := range units {
		out[i][0] += k + len(none[:]) + count(units[k] == struct{}{})
	}
	out[i][1], out[i][2], out[i][3] = now[i%3], snapshot[i%2][i%3], [...]int{5: 1, 2: 7}[i%6]
	grid[0], grid[1][0] = grid[1], grid[0][0]
	out[i][4], out[i][5] = grid[1][0], count(grid[0] != before)
}

func TestArraysAreValues(t *testing.T) { agree(t, upTo(12), arrayValues, arrayValuesOp) }

type (
	chain struct {
		value int
		next  *chain
	}
	cursor struct {
		rest []int
		step func(int) int
	}
)

func (c *cursor) take() (v int) {
	v, c.rest = c.step(c.rest[0]), c.rest[1:]
	return v
}

func counter() func() int {
	n := 0
	return func() int { n++; return n }
}

//braid:kernel
func heldReferences(i kernel.Index, in []int, out [][5]int) {
	o, local := &out[i], triple(i)
	last := chain{3, nil}
	first := &chain{1, &chain{i, &last}}
	for c := first; c != nil; c = c.next {
		o[0] = 10*o[0] + c.value
	}
	rows := [3][]int{in[i:], local[:], in[:1]}
	copy(rows[i%2:], rows[1-i%2:])
	for _, row := range rows {
		o[1] = 100*o[1] + len(row) + row[0]
	}
	a, b := local[:2], local[1:]
	for range i { // double buffering
		a, b = b, a
		a[0] += b[1]
	}
	cursors := []cursor{{a, negate}, {in, adder(i)}}
	o[2] = cursors[i%2].take() + 7*cursors[1].take()
	x, y := counter(), counter()
	o[3] = x() + 10*x() + 100*y()
	o[4] = local[0] + local[1]
}

func TestReferencesInStructsAndArrays(t *testing.T) {
	agree(t, upTo(9), heldReferences, heldReferencesOp)
}

//braid:kernel
func libraryValues(t kernel.Thread, m kernel.Mat[float64], total *kernel.Sum[float64]) {
	at, set, add, rank, wait := m.At, kernel.Mat[float64].Set, total.Add, t.Rank, t.Barrier
	f, length, bump := math.Sqrt, bits.Len, kernel.AtomicAdd[float64]
	if rank() == 1 {
		f = math.Round
	}
	set(m, 0, rank(), f(at(0, rank())))
	wait()
	add(at(0, 1-rank()))
	bump(&m.Row(1)[0], float64(length(uint(4+4*rank()))))
}

func TestBuiltInFunctionsAsValues(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		m, total := Array(t, dev, []float64{16, 2.5, 0, 0}, 2, 2), Zeros[float64](t, dev)
		OK(t, Run(t, dev, libraryValuesOp(braid.Blocks(1).Threads(2), m, total)))
		Holds(t, dev, m, 4, 3, 7, 0)
		Holds(t, dev, total, 7)
	})
}

//braid:kernel
func standardPackages(i kernel.Index, in []int, out [][7]int) {
	at, found := slices.BinarySearch(in, 2*i)
	box := image.Rect(0, i, 9, 2).Intersect(image.Rect(i, 0, 20, 20))
	luma, _, _ := color.RGBToYCbCr(uint8(20*i), 7, 200)
	out[i] = [7]int{
		at + count(found), sort.Search(len(in), func(k int) bool { return in[k]*in[k] > i }), cmp.Or(cmp.Compare(i, 4), 9),
		box.Dx() * box.Dy(), int(luma), int(cmplx.Abs(cmplx.Conj(complex(float64(3*i), float64(4*i)))) + 0.5), count(slices.Equal(in[:i], in[:3])),
	}
}

func TestPortableStandardPackages(t *testing.T) {
	agree(t, upTo(12), standardPackages, standardPackagesOp)
}

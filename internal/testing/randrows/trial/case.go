package trial

// This file chooses the sizes and the data of one trial.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A testCase is a kernel with all that it is launched with.
type testCase struct {
	kernel     Kernel
	rows, cols int    // of the matrices
	block      [2]int // the threads of a block, in x and y
	n          int
	s          int8
	options    Options
	arrays     []array // those of numbers, in the order of the arguments, and then those of bools
}

// An array is the bytes that one starts with.
type array struct {
	name string
	typ  ir.Type
	data []byte
}

func (c *testCase) String() string {
	return fmt.Sprintf("matrices of %d×%d, blocks of %v, n=%d, s=%d, %+v", c.rows, c.cols, c.block, c.n, c.s, c.options)
}

func newCase(random *rand.Rand, k Kernel) *testCase {
	c := &testCase{kernel: k, block: [2]int{1, 1}, n: random.IntN(6), s: int8(random.IntN(9) - 3)}
	height, width := 1+random.IntN(5), 1+random.IntN(90)
	if k.overGrid != nil {
		c.block = [][2]int{{1, 1}, {8, 1}, {13, 2}, {32, 1}, {16, 4}, {64, 1}, {9, 3}}[random.IntN(7)]
		height, width = c.block[1]*(1+random.IntN(2)), c.block[0]*(1+random.IntN(3))
	}
	c.rows, c.cols = height+2*Border, width+2*Border
	c.options = Options{Width: width, Shift: random.IntN(5) - 2, On: random.IntN(2) == 0}

	add := func(name string, kind reflect.Kind, length int) {
		a := array{name: name, typ: ir.TypeOfKind(kind.String())}
		a.data = make([]byte, length*a.typ.Size())
		isTame := random.IntN(4) > 0
		for i := range length {
			a.typ.Encode(a.data[i*a.typ.Size():], randomValue(random, a.typ, isTame))
		}
		c.arrays = append(c.arrays, a)
	}
	cells := (c.rows + 2) * (c.cols + 2)
	add("a", k.a, cells)
	add("x", k.a, cells)
	add("b", k.b, cells)
	add("y", k.b, cells)
	add("flat", k.a, cells)
	add("sum", k.a, 1)
	add("most", k.b, 1)
	add("best", reflect.Int, 2)
	add("flags", reflect.Bool, cells)
	add("marks", reflect.Bool, cells)
	add("seen", reflect.Bool, 1)
	return c
}

// randomValue returns a small number, and unless it is to be tame, now and then one from the ends of the type.
func randomValue(random *rand.Rand, t ir.Type, isTame bool) uint64 {
	isExtreme := !isTame && random.IntN(4) == 0
	switch {
	case t.IsFloat() && isExtreme:
		extremes := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, 1e-42, 3e9, -3e9, 1e19, 0.5, 2.5}
		return t.FromFloat(extremes[random.IntN(len(extremes))])
	case t.IsFloat() && random.IntN(3) > 0:
		return t.FromFloat(10 * random.NormFloat64())
	case t.IsFloat():
		return t.FromFloat(float64(random.IntN(40) - 10))
	case isExtreme:
		return t.Canon(random.Uint64())
	}
	return t.Canon(uint64(random.IntN(60) - 10))
}

// firstDifference returns the first element that differs between two results for the array, or −1. Any two NaNs are alike.
func (a array) firstDifference(got, want []byte) int {
	for at := 0; at < len(got); at += a.typ.Size() {
		x, y := a.typ.Decode(got[at:]), a.typ.Decode(want[at:])
		if a.name == "best" && at == 0 { // the rest of that word is padding
			x, y = uint64(uint32(x)), uint64(uint32(y))
		}
		bothNaN := a.typ.IsFloat() && math.IsNaN(a.typ.Float(x)) && math.IsNaN(a.typ.Float(y))
		if x != y && !bothNaN {
			return at / a.typ.Size()
		}
	}
	return -1
}

// arraysOn returns the arguments of a launch, in new arrays.
func (c *testCase) arraysOn(t *testing.T, w way) arguments {
	args := arguments{testCase: c}
	bools := 0
	for _, a := range c.arrays {
		if a.typ != ir.Bool {
			args.memory = append(args.memory, devicetest.Array(t, w.Device, a.data))
			continue
		}
		args.bools[bools] = devicetest.Array(t, w.Device, devicetest.Sequence(len(a.data), func(i int) bool { return a.data[i] != 0 }))
		args.memory = append(args.memory, braid.Reinterpret[byte](args.bools[bools]))
		bools++
	}
	return args
}

// op returns the launch of the case, or given an index that of this one alone.
func (c *testCase) op(args arguments, only []int) braid.Op {
	height, width := c.rows-2*Border, c.cols-2*Border
	switch {
	case c.kernel.overGrid != nil:
		return c.kernel.overGrid(braid.Blocks(width/c.block[0], height/c.block[1]).Threads(c.block[0], c.block[1]), args)
	case len(only) == 1:
		return c.kernel.overRange(braid.Span(only[0], only[0]+1), args)
	case len(only) == 2:
		return c.kernel.overRange(braid.Box(braid.Span(only[0], only[0]+1), braid.Span(only[1], only[1]+1)), args)
	case c.kernel.isLine:
		return c.kernel.overRange(braid.Span(0, height*width), args)
	}
	return c.kernel.overRange(braid.Box(braid.Span(Border, Border+height), braid.Span(Border, Border+width)), args)
}

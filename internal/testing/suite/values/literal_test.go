package values

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func fromArray(i kernel.Index, x []int) {
	primes := [8]int{2, 3, 5, 7, 11, 13, 17, 19}
	x[i] = primes[x[i]&7]
}

//braid:kernel
func fromSlice(i kernel.Index, x []int) {
	primes := []int{2, 3, 5, 7, 11, 13, 17, 19}
	x[i] += primes[1:][x[i]%7]
}

//braid:kernel
func fromUnnamed(i kernel.Index, x []int) { x[i] = int([...]int8{-1, 5, -128, 127}[x[i]&3]) }

func nibble(v int) int {
	weights := [16]uint16{9, 8, 7, 60_000, 5, 4, 3, 2, 1, 15: 77}
	return int(weights[v&15])
}

//braid:kernel
func fromHelperInLoop(i kernel.Index, x []int) {
	for range i % 5 {
		x[i] = nibble(x[i]) + nibble(x[i]>>2)
	}
}

type move struct {
	step    int8
	allowed bool
	weight  float64
}

//braid:kernel
func fromStructs(i kernel.Index, x []int) {
	moves := [2][2]move{{{-1, true, 0.5}, {2, false, math.NaN()}}, {{3, true, math.Inf(1)}, {4, true, 8}}}
	m := moves[x[i]&1][x[i]>>1&1]
	if m.allowed {
		x[i] = int(m.step) + int(min(m.weight, 100))
	} else if math.IsNaN(m.weight) {
		x[i] = -7
	}
}

//braid:kernel
func fromEitherOfTwo(i kernel.Index, x []int) {
	row := []int{1, 2, 3, 4}
	if i%3 == 0 {
		row = []int{50, 60, 70, 80}
	}
	x[i] = row[x[i]&3]
}

// fromHuge has a literal that no local array could hold.
//
//braid:kernel
func fromHuge(i kernel.Index, x []int) {
	sparse := [ir.MaxLocalBytes + 1]byte{3: 1, ir.MaxLocalBytes: 2}
	x[i] = int(sparse[x[i]]) + int(sparse[ir.MaxLocalBytes-x[i]])
}

//braid:kernel
func fromUnrolledLoop(i kernel.Index, x []int) {
	taps := [3]int{1, 10, 100}
	v := x[i]
	for k := range taps {
		x[i] += taps[k] * (v + k)
	}
}

//braid:kernel
func writtenAtAVariable(i kernel.Index, x []int) {
	w := [4]int{1, 2, 3, 4}
	w[i&3] = 9
	x[i] = w[x[i]&3]
}

//braid:kernel
func writtenOnOnePath(i kernel.Index, x []int) {
	w := [4]int{1, 2, 3, 4}
	if i%3 == 0 {
		w[2] = 9
	}
	x[i] = w[x[i]&3]
}

//braid:kernel
func writtenAfterARead(i kernel.Index, x []int) {
	w := [4]int{1, 2, 3, 4}
	before := w[x[i]&3]
	w[2] = 9
	x[i] = 10*before + w[x[i]&3]
}

//braid:kernel
func writtenLaterInALoop(i kernel.Index, x []int) {
	var w [4]int
	for range i % 4 {
		x[i] += w[x[i]&3]
		w[1] = 5
	}
}

//braid:kernel
func partlyVariable(i kernel.Index, x []int) {
	w := [4]int{1, i, 3, 4}
	x[i] = w[x[i]&3]
}

func TestLiteralsAreTablesUnlessTheyVary(t *testing.T) {
	cases := map[string]struct {
		plain  func(kernel.Index, []int)
		op     func(braid.Range, *braid.Array[int]) braid.Op
		tables int  // once the kernel is specialised
		varies bool // so a local remains
	}{
		"array":                   {fromArray, fromArrayOp, 1, false},
		"slice":                   {fromSlice, fromSliceOp, 1, false},
		"unnamed":                 {fromUnnamed, fromUnnamedOp, 1, false},
		"helper in a loop":        {fromHelperInLoop, fromHelperInLoopOp, 1, false},
		"structs":                 {fromStructs, fromStructsOp, 1, false},
		"either of two":           {fromEitherOfTwo, fromEitherOfTwoOp, 2, false},
		"huge":                    {fromHuge, fromHugeOp, 1, false},
		"unrolled loop":           {fromUnrolledLoop, fromUnrolledLoopOp, 0, false},
		"written at a variable":   {writtenAtAVariable, writtenAtAVariableOp, 0, true},
		"written on one path":     {writtenOnOnePath, writtenOnOnePathOp, 0, true},
		"written after a read":    {writtenAfterARead, writtenAfterAReadOp, 0, true},
		"written later in a loop": {writtenLaterInALoop, writtenLaterInALoopOp, 0, true},
		"partly variable":         {partlyVariable, partlyVariableOp, 0, true},
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				want := Sequence(700, func(i int) int { return i * 7 % 61 }) // enough for batches on the simulated GPU
				x := Array(t, dev, want)
				op := c.op(x.Range(), x)
				OK(t, Run(t, dev, op))
				for i := range want {
					c.plain(i, want)
				}
				Holds(t, dev, x, want...)

				k := Distinct(t, op).Code.IR
				if tables := tablesIn(k); tables != c.tables || k.HasLocals() != c.varies {
					t.Errorf("there are %d tables, want %d, in\n%v", tables, c.tables, k)
				}
			})
		}
	})
}

func tablesIn(k *ir.Kernel) (tables int) {
	for _, p := range k.Params {
		if p.Role == ir.Table {
			tables++
		}
	}
	return tables
}

func TestTablesInFusedAndPersistentKernels(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		eachWay(t, func(t *testing.T, dev *braid.Device, run func(...braid.Op)) {
			const passes = 9
			want := indices(40)
			x := Array(t, dev, want)
			loop := braid.Repeat(passes, fromArrayOp(x.Range(), x), fromSliceOp(x.Range(), x), fromEitherOfTwoOp(x.Range(), x))
			run(loop)
			for range passes {
				for i := range want {
					fromArray(i, want)
					fromSlice(i, want)
					fromEitherOfTwo(i, want)
				}
			}
			Holds(t, dev, x, want...)
			isOptimised(t, dev, loop, "fused:", "persistent:")
		})
	})
}

// isOptimised checks that the explanation of an op has some words, if the device has the passes that they stand for.
func isOptimised(t *testing.T, dev *braid.Device, op braid.Op, words ...string) {
	t.Helper()
	if !Optimising() || !RunsIR(dev) || IsGPU(dev) && !Features(t, dev).Conditionals {
		return
	}
	text := Explain(t, dev, op)
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("the explanation lacks %q:\n%s", word, text)
		}
	}
}

//braid:kernel
func permute(i kernel.Index, dst, src []int) {
	order := [4]int{3, 0, 5, 1}
	dst[i] = src[order[dst[i]]]
}

func TestFaultsAtAndThroughATable(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		faults := func(choice, length int, reason string) {
			t.Helper()
			dst := Array(t, dev, []int{choice})
			err := Run(t, dev, permuteOp(dst.Range(), dst, Array(t, dev, indices(length))))
			if fault, ok := errors.AsType[*braid.Fault](err); !ok || !strings.Contains(fault.Reason, reason) {
				t.Errorf("got %v, want a fault with %q", err, reason)
			}
		}
		faults(4, 6, "[4] with length 4")
		faults(2, 5, "[5] with length 5")

		dst := Array(t, dev, indices(4))
		OK(t, Run(t, dev, permuteOp(dst.Range(), dst, Array(t, dev, indices(6)))))
		Holds(t, dev, dst, 3, 0, 5, 1)
	})
}

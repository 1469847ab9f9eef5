package faults

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type pair struct{ left, right []int }

// misplace has a way to leave an array's bounds for each value of which. Its arrays have equal lengths, and at holds 0 and −1.
//
//braid:kernel
func misplace(which int, a, b, at []int, m kernel.Mat[int], v kernel.Vol[int], p pair, n int) {
	var local [4]int
	switch which {
	case 0:
		a[0] = a[at[0]] + b[at[1]]
	case 1:
		a[0] = a[at[1]] + b[at[0]]
	case 2:
		a[0] = m.At(at[0], at[1]) + b[at[0]]
	case 3:
		a[0] = m.At(at[1], at[0]) + b[at[0]]
	case 4:
		a[0] = v.At(0, 0, at[0]) + v.At(0, at[1], 0)
	case 5:
		a[0] = len(a[at[0]:]) + len(b[at[1]:])
	case 6:
		a[0] = len(a[:at[0]]) + len(b[:n+9])
	case 7:
		a[0] = m.Row(1)[at[1]] + a[at[0]]
	case 8:
		a[0] = p.left[at[0]] + p.right[at[1]]
	case 9:
		for j := range n {
			a[0] += a[at[0]] * b[at[j]]
		}
	case 10:
		a[0] = a[at[0]] + b[1:][at[1]]
	case 11:
		a[0] = local[at[1]] + b[at[0]]
	case 12:
		a[0] = (*[9]int)(b)[n] + a[at[0]]
	}
}

func TestAFaultNamesItsArgument(t *testing.T) {
	wants := []struct {
		argument  string
		dimension int
	}{{"b", 0}, {"a", 0}, {"m", 1}, {"m", 0}, {"v", 1}, {"b", 0}, {"b", 0}, {"m", 1}, {"p.right", 0}, {"b", 0}, {"b", 0}, {"", 0}, {"b", 0}}
	Each(t, func(t *testing.T, dev *braid.Device) {
		vector := func() *braid.Array[int] { return Zeros[int](t, dev, 4) }
		at := Array(t, dev, []int{0, -1, 0, 0})
		for which, want := range wants {
			op := misplaceOp(which, vector(), vector(), at, Zeros[int](t, dev, 4, 4), Zeros[int](t, dev, 4, 4, 4), pairArrays{left: vector(), right: vector()}, 2)
			if got := faultOf(t, Run(t, dev, op)); got.Argument != want.argument || got.Dimension != want.dimension {
				t.Errorf("case %d: got %v, want %+v", which, got, want)
			}
		}
	})
}

// mislead has ways to leave the bounds of b that look as if they concerned a.
//
//braid:kernel
func mislead(which int, a, b, at []int, n int) {
	switch which {
	case 0:
		b = b[:len(a)]
		b[n] = 1
	case 1:
		at[0]-- // running this again would put a's index out of range too
		at[1] = a[at[0]+1] + b[at[0]]
	case 2:
		j := at[0] - 1
		at[0] = j
		at[1] = a[j+1] + b[j]
	case 3:
		chosen := a
		if n < 0 {
			chosen = b
		}
		chosen[n] = 1
	case 4:
		_ = b[:len(a)][n]
	}
}

func TestAFaultNeverNamesAnotherArgument(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for which, isCertain := range []bool{true, true, false, false, false} {
			a, b, at := Zeros[int](t, dev, 4), Zeros[int](t, dev, 4), Zeros[int](t, dev, 2)
			got := faultOf(t, Run(t, dev, misleadOp(which, a, b, at, -1)))
			if got.Argument != "b" && (isCertain || got.Argument != "") {
				t.Errorf("case %d: got %v, want argument b", which, got)
			}
		}
	})
}

//braid:kernel
func neighboursInBlocks(t kernel.Thread, out, a, b []int) {
	i := t.Global().X
	t.Barrier()
	out[i] = a[i] + b[i-1]
}

func TestAFaultInABlockNamesItsArgument(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		op := neighboursInBlocksOp(braid.Blocks(2).Threads(2), Zeros[int](t, dev, 4), Zeros[int](t, dev, 4), Zeros[int](t, dev, 4))
		if got := faultOf(t, Run(t, dev, op)); got.Argument != "b" {
			t.Errorf("got %v, want argument b", got)
		}
	})
}

// blend reads before the start of a row of weights when step is 311.
//
//braid:kernel
func blend(i kernel.Index, out, u, v []int, weights kernel.Mat[int], step *int) {
	out[i] = u[i] + v[i]*weights.At(0, 310-*step)
}

func TestAFaultNamesItsPass(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range sizes(dev) {
			u, v, out := Zeros[int](t, dev, n), Zeros[int](t, dev, n), Zeros[int](t, dev, n)
			step, other, yes := Zeros[int](t, dev), Zeros[int](t, dev), Array(t, dev, []bool{true})
			bad := braid.Seq(addOneOp(u.Range(), u, v), blendOp(u.Range(), out, u, v, Zeros[int](t, dev, 1, 311), step))
			next := countOp(step)
			for name, c := range map[string]struct {
				loop braid.Op
				pass int
			}{
				"counted":             {braid.Repeat(1000, bad, next), 312},
				"conditional":         {braid.While(yes, bad, next), 312},
				"stepping first":      {braid.Repeat(1000, next, bad), 311},
				"in a branch":         {braid.Repeat(1000, braid.If(yes, bad, braid.Op{}), next), 312},
				"inner":               {braid.Repeat(1000, braid.Repeat(100, bad, next)), 12},
				"short inner":         {braid.Repeat(1000, braid.Repeat(3, bad, next)), 3},
				"after an inner loop": {braid.Repeat(1000, braid.Repeat(2, countOp(other)), bad, next), 312},
				"after the loop":      {braid.Seq(braid.Repeat(311, next), bad), 0},
			} {
				e := Instantiate(t, GraphOf(dev, braid.Fill(step, 0), c.loop))
				for range 2 {
					got := faultOf(t, Launch(t, dev, e, 1))
					if got.Kernel != "blend" || got.Argument != "weights" || got.Dimension != 1 || got.Pass != c.pass {
						t.Errorf("%s, %d indices: got %v, want dimension 1 of weights in pass %d", name, n, got, c.pass)
					}
					const message = "index out of range [-1], in dimension 1 of argument weights, in pass 312 of its loop"
					if c.pass == 312 && !strings.HasSuffix(got.Error(), message) {
						t.Errorf("%s: got %v, want it to end in %q", name, got, message)
					}
				}
			}
		}
	})
}

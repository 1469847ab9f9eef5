package language

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/rand"
)

//braid:kernel
func edgeCases(one int64, minusEight, least, minusOne int32, a, b int, huge uint64, out *[6]int64) {
	out[0], out[1], out[2] = one>>(64*one), int64(minusEight>>(40*one)), int64(uint32(one)<<huge)
	out[3], out[4], out[5] = int64(a/b), int64(a%b), int64(least/minusOne)
}

func TestShiftsAndDivisionsAtTheEdges(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[[6]int64](t, dev)
		OK(t, Run(t, dev, edgeCasesOp(1, -8, math.MinInt32, -1, -7, 2, 1<<32, out)))
		Holds(t, dev, out, [6]int64{0, -1, 0, -3, -1, math.MinInt32})
		if f := faultOf(t, Run(t, dev, edgeCasesOp(-1, -8, 1, 1, 1, 1, 1, out))); f.Reason != "negative shift amount" {
			t.Errorf("got %v", f)
		}
	})
}

const mishaps = 12

//braid:kernel
func mishap(which, n int, x []int, v kernel.Vol[int]) {
	var local [4]int
	var p *int
	var f func() int
	if n < 0 {
		p, f = &x[0], func() int { return 1 }
	}
	switch which {
	case 0:
		local[n] = 1
	case 1:
		*p = 1
	case 2:
		x[0] = f()
	case 3:
		x[0] = len(local[:n])
	case 4:
		x[0] = len(x[:1:n])
	case 5:
		x[0] = len(x[:n:2])
	case 6:
		x[0] = [4]int(x)[n&1]
	case 7:
		x[0] = v.At(n, 0, 0)
	case 8:
		v.Set(0, n, 0, 1)
	case 9:
		x[0] = v.Plane(1).Row(1)[n]
	case 10:
		r := rand.New(1, 2)
		x[0] = r.IntN(-n)
	case 11:
		x[0] %= local[n&1]
	}
	x[1] = local[n&3]
}

func TestFaultsAreWordedAsInGo(t *testing.T) {
	panicked := func(which int) (text string) {
		defer func() { text = strings.TrimPrefix(fmt.Sprint(recover()), "runtime error: ") }()
		mishap(which, 5, make([]int, 3), kernel.NewVol(make([]int, 24), 2, 3, 4, 12, 4))
		return
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, v := Zeros[int](t, dev, 3), Zeros[int](t, dev, 2, 3, 4)
		for which := range mishaps {
			if got, want := faultOf(t, Run(t, dev, mishapOp(which, 5, x, v))).Reason, panicked(which); got != want {
				t.Errorf("case %d faults with %q, want %q", which, got, want)
			}
		}
	})
}

//braid:kernel
func faultInLibrary(which int, x []int) {
	r := rand.New(1, 2)
	switch which {
	case 0:
		x[0] = r.IntN(which)
	case 1:
		x[0] = slices.Max(x[:which-1])
	case 2:
		x[0] = slices.IndexFunc(x, func(v int) bool {
			return x[v+len(x)] == 0
		})
	}
}

func TestAFaultInALibraryHasTheCallersLine(t *testing.T) {
	_, first := runtime.FuncForPC(reflect.ValueOf(faultInLibrary).Pointer()).FileLine(reflect.ValueOf(faultInLibrary).Pointer())
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 3)
		for which, offset := range []int{4, 6, 9} {
			if f := faultOf(t, Run(t, dev, faultInLibraryOp(which, x))); f.File != "fault_test.go" || f.Line != first+offset {
				t.Errorf("case %d gives %v, want line %d", which, f, first+offset)
			}
		}
	})
}

//braid:kernel
func faultBeforeBarrier(t kernel.Thread, out []int, culprit int, s *kernel.Shared[[96]int]) {
	me := t.Rank()
	if t.Global().X == culprit {
		panic("before the barrier")
	}
	s.Data[me] = me
	t.Barrier()
	out[t.Global().X] = s.Data[95-me]
}

//braid:kernel
func faultBeforeShuffle(t kernel.Thread, out []int, culprit int, total *kernel.Sum[int]) {
	for pass := range 3 {
		if t.Global().X == culprit && pass == 1 {
			panic("before the shuffle")
		}
		out[t.Global().X] = kernel.ShuffleXor(t, t.Rank(), 1)
		t.Barrier()
	}
	total.Add(1)
}

func TestAFaultReleasesWaitingThreads(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		grid, out, total := braid.Blocks(2).Threads(96), Zeros[int](t, dev, 192), Zeros[int](t, dev)
		for _, culprit := range []int{2, 191} {
			f := faultOf(t, Run(t, dev, faultBeforeBarrierOp(grid, out, culprit)))
			if f.Reason != "before the barrier" || f.File != "fault_test.go" || !slices.Equal(f.Index, []int{culprit, 0, 0}) {
				t.Errorf("thread %d panics, and the fault is %v", culprit, f)
			}
			OK(t, Run(t, dev, faultBeforeBarrierOp(grid, out, -1)))
			Holds(t, dev, out, Sequence(192, func(i int) int { return 95 - i%96 })...)

			f = faultOf(t, Run(t, dev, faultBeforeShuffleOp(grid, out, culprit, total)))
			if f.Reason != "before the shuffle" || !slices.Equal(f.Index, []int{culprit, 0, 0}) {
				t.Errorf("thread %d panics, and the fault is %v", culprit, f)
			}
			OK(t, Run(t, dev, faultBeforeShuffleOp(grid, out, -1, total)))
			Holds(t, dev, out, Sequence(192, func(i int) int { return i%96 ^ 1 })...)
			Holds(t, dev, total, 192)
		}
	})
}

func TestLargeLaunchFaultsAtItsLastIndex(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{large(t), large(t) + 1, large(t) + 3} {
			x, y := Zeros[float32](t, dev, n), Zeros[float32](t, dev, n)
			f := faultOf(t, Run(t, dev, blendOp(y.Range(), y, x, Zeros[int](t, dev))))
			if want := fmt.Sprintf("index out of range [%d] with length %[1]d", n); f.Reason != want || f.Index[0] != n-1 {
				t.Errorf("got %v, want %s for index %d", f, want, n-1)
			}
		}
	})
}

package emulate_test

//go:generate go tool braid gen

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/emulate"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type steps struct {
	of   [3]int8
	last int
}

//braid:kernel
func stride(i, j kernel.Index, m kernel.Mat[int], s steps) {
	var taken [70]int
	for n := range i + j {
		taken[n*n%70] += int(s.of[n%3])
	}
	m.Set(i, j, m.At(i, j)+taken[j]+s.last+int(100*math.Sin(float64(i))))
}

//braid:kernel
func markSame(i kernel.Index, x []int, p, count *int) {
	if p == &x[i] {
		x[i] = -1
	}
	kernel.AtomicAdd(count, i)
}

type span struct{ least, greatest int }

func (span) Identity() span { return span{math.MaxInt, math.MinInt} }

func (s span) Combine(t span) span { return span{min(s.least, t.least), max(s.greatest, t.greatest)} }

//braid:kernel
func survey(i kernel.Index, x []int, total *kernel.Sum[float32], all *kernel.Reduce[span]) {
	total.Add(1 / float32(x[i]))
	all.Add(span{x[i], x[i]})
}

//braid:kernel
func exchange(t kernel.Thread, x []int, tile *kernel.Shared[[40]int]) {
	mine := &x[40*(t.Block().Y*t.GridSize().X+t.Block().X)+t.Rank()]
	tile.Data[t.Rank()] += *mine
	t.Barrier()
	*mine = tile.Data[39-t.Rank()] + kernel.ShuffleXor(t, *mine, 1) + int(t.Ballot(t.Local().Y == t.BlockSize().Y-1))
}

//braid:kernel
func divide(i, j kernel.Index, m kernel.Mat[int]) { m.Set(i, j, 1/((i-3)|(j-5))) }

//braid:kernel
func refuse(n *int) {
	if *n == 1 {
		panic("one")
	}
}

// An outcome is what a launch leaves in its arrays, or else its fault.
type outcome struct {
	x, m  []int
	count int
	total float32
	all   span
	fault *braid.Fault
}

// arrays are what the launches work on.
type arrays struct {
	x, m, count *braid.Array[int]
	total       *braid.Array[float32]
	all         *braid.Array[span]
}

// outcomeOf runs a launch on the CPU with new arrays, from its Go function or from its IR.
func outcomeOf(t *testing.T, op func(arrays) braid.Op, emulated bool) outcome {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	numbers := Sequence(240, func(i int) int { return 1 + 7*i })
	a := arrays{
		x:     Array(t, dev, numbers),
		m:     Array(t, dev, numbers, 12, 20),
		count: Array(t, dev, []int{1}),
		total: Zeros[float32](t, dev),
		all:   Zeros[span](t, dev),
	}
	task, err := core.Op(op(a)).Task()
	OK(t, err)
	launch := *task.(*plan.Launch)
	if emulated {
		launch.Code = emulate.Code(launch.Code.IR)
	}
	err = QueueOf(t, dev).Issue(&launch, 0)
	if fault, ok := errors.AsType[*braid.Fault](err); ok {
		return outcome{fault: fault}
	}
	OK(t, err)
	return outcome{
		x:     Get(t, dev, a.x),
		m:     Get(t, dev, a.m),
		count: Get(t, dev, a.count)[0],
		total: Get(t, dev, a.total)[0],
		all:   Get(t, dev, a.all)[0],
	}
}

func TestTheIRDoesWhatTheGoFunctionDoes(t *testing.T) {
	for _, test := range []struct {
		name   string
		faults bool
		op     func(arrays) braid.Op
	}{
		{"a view, a struct and local memory", false, func(a arrays) braid.Op {
			inner := a.m.View(a.m.Range().Inner(2))
			return strideOp(inner.Range().Inner(1), inner, steps{of: [3]int8{3, -1, 4}, last: 9})
		}},
		{"addresses and atomics", false, func(a arrays) braid.Op {
			return markSameOp(a.x.Range(), a.x, a.x.View(braid.Span(17, 18)), a.count)
		}},
		{"reductions", false, func(a arrays) braid.Op { return surveyOp(a.x.Range(), a.x, a.total, a.all) }},
		{"blocks of threads", false, func(a arrays) braid.Op { return exchangeOp(braid.Blocks(3, 2).Threads(8, 5), a.x) }},
		{"a failed check", true, func(a arrays) braid.Op { return divideOp(a.m.Range(), a.m) }},
		{"a panic in a kernel that runs once", true, func(a arrays) braid.Op { return refuseOp(a.count) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			want := outcomeOf(t, test.op, false)
			if faults := want.fault != nil; faults != test.faults {
				t.Fatalf("the Go function has the fault %v", want.fault)
			}
			if got := outcomeOf(t, test.op, true); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

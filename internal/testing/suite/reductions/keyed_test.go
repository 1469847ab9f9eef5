package reductions

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type sample interface {
	int8 | uint16 | int64 | uint64 | float32
}

//braid:kernel
func byKey[T sample](i kernel.Index, keys []int32, x []T, sums *kernel.Sums[T], mins *kernel.Mins[T], maxes *kernel.Maxes[T]) {
	key := int(keys[i])
	sums.Add(key, x[i])
	mins.Add(key%mins.Len(), x[i])
	maxes.Add(key%maxes.Len(), x[i])
}

// checkByKey compares with a plain reduction for each key. The last key gets no value.
func checkByKey[T sample](t *testing.T, dev *braid.Device, x []T) {
	t.Helper()
	const groups = 7
	keys := Sequence(len(x), func(i int) int32 { return int32(i * i % (groups - 1)) })
	var sums [groups]kernel.Sum[T]
	var mins [groups]kernel.Min[T]
	var maxes [groups]kernel.Max[T]
	for i, key := range keys {
		sums[key].Add(x[i])
		mins[key].Add(x[i])
		maxes[key].Add(x[i])
	}
	results := Array(t, dev, Sequence(3*groups, func(int) T { return 99 }), 3, groups)
	values := Array(t, dev, x)
	OK(t, Run(t, dev, byKeyOp(values.Range(), Array(t, dev, keys), values, results.Sub(0), results.Sub(1), results.Sub(2))))
	Holds(t, dev, results.Sub(0), Sequence(groups, func(key int) T { return sums[key].Value() })...)
	Holds(t, dev, results.Sub(1), Sequence(groups, func(key int) T { return mins[key].Value() })...)
	Holds(t, dev, results.Sub(2), Sequence(groups, func(key int) T { return maxes[key].Value() })...)
}

func TestReductionsByKey(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{0, 1000} {
			checkByKey(t, dev, Sequence(n, func(i int) int8 { return int8(i * 37) }))
			checkByKey(t, dev, Sequence(n, func(i int) uint16 { return uint16(i * 3001) }))
			checkByKey(t, dev, Sequence(n, func(i int) int64 { return int64(i) * 0x1e3779b97f4a7c15 }))
			checkByKey(t, dev, Sequence(n, func(i int) uint64 { return uint64(i) * 0x9e3779b97f4a7c15 }))
			checkByKey(t, dev, Sequence(n, func(i int) float32 { return float32(i%97-50) / 8 }))
		}
	})
}

func TestANaNWinsItsKeyAlone(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{1, float32(math.NaN()), 2, 3})
		results := Zeros[float32](t, dev, 3, 2)
		OK(t, Run(t, dev, byKeyOp(x.Range(), Array(t, dev, []int32{0, 0, 0, 1}), x, results.Sub(0), results.Sub(1), results.Sub(2))))
		for i, got := range Get(t, dev, results) {
			if isNaN := got != got; isNaN != (i%2 == 0) || !isNaN && got != 3 {
				t.Errorf("result %d is %v", i, got)
			}
		}
	})
}

//braid:kernel
func tenths(i kernel.Index, sums *kernel.Sums[float32]) { sums.Add(i%2, 0.1) }

func TestSumsByKeyAreAccurate(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		sums := Zeros[float32](t, dev, 2)
		OK(t, Run(t, dev, tenthsOp(braid.Span(0, 2_000_000), sums)))
		Holds(t, dev, sums, 100_000, 100_000)
	})
}

// spill gives each key's old total to the key after it.
//
//braid:kernel
func spill(i kernel.Index, old []int64, next *kernel.Sums[int64]) {
	next.Add(min(i+1, next.Len()-1), old[i])
}

func TestAKernelReadsTheOldTargetInEveryWayOfRunning(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			x := Array(t, dev, []int64{1, 2, 3, 4, 5, 6, 7, 8})
			step := spillOp(x.Range(), x, x)
			OK(t, Run(t, dev, step, step))
			Holds(t, dev, x, 0, 0, 1, 2, 3, 4, 5, 21)
			OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, braid.Repeat(2, step))), 2))
			Holds(t, dev, x, 0, 0, 0, 0, 0, 0, 1, 35)

			data := []int64{1, 2, 3}
			f := flow.New(dev)
			bound := flow.Bind(f, data)
			f.Do(spillOp(bound.Range(), bound, bound))
			OK(t, f.Finish(Context(t)))
			Equal(t, data, []int64{0, 1, 5})
		})
	})
}

//braid:kernel
func countThreads(t kernel.Thread, counts *kernel.Sums[int32]) { counts.Add(t.Block().X, 1) }

func TestAKernelOfBlocksReducesByKey(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		counts := Zeros[int32](t, dev, 3)
		OK(t, Run(t, dev, countThreadsOp(braid.Blocks(2).Threads(40), counts)))
		Holds(t, dev, counts, 40, 40, 0)
	})
}

func TestAKeyOutOfRangeIsAFault(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		err := Run(t, dev, tenthsOp(braid.Span(0, 2), Zeros[float32](t, dev, 1)))
		fault, ok := errors.AsType[*braid.Fault](err)
		if !ok || fault.File != "keyed_test.go" || fault.Argument != "sums" || !strings.Contains(fault.Reason, "[1] with length 1") {
			t.Errorf("got %v", err)
		}
	})
}

func TestATargetByKeyIsWrittenOnce(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[float32](t, dev, 4)
		op := byKeyOp(x.Range(), Zeros[int32](t, dev, 4), x, x.View(braid.Span(0, 2)), x.View(braid.Span(1, 3)), x.View(braid.Span(3, 4)))
		Fails(t, Run(t, dev, op), braid.ErrInvalid, "keyed_test.go", "sums and mins")
	})
}

func TestAUnitTestReducesByKey(t *testing.T) {
	sums, mins, maxes := kernel.NewSums[int8](2), kernel.NewMins[int8](2), kernel.NewMaxes[int8](2)
	for i := range 2 {
		byKey(i, []int32{0, 0}, []int8{-100, -50}, sums, mins, maxes)
	}
	Equal(t, []int8{sums.Value(0), mins.Value(0), maxes.Value(0)}, []int8{106, -100, -50})
	Equal(t, []int8{sums.Value(1), mins.Value(1), maxes.Value(1)}, []int8{0, 127, -128})
}

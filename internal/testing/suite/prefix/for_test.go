package prefix

import (
	"context"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// note appends a pass's number to a log of decimal digits.
//
//braid:kernel
func note(log, i *int) { *log = *log*10 + *i + 1 }

//braid:kernel
func addPass(j kernel.Index, dst, src []int32, i *int) { dst[j] = src[j] + int32(*i) }

func TestForNumbersItsPasses(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		i, j, log := one(t, dev, 5), one(t, dev, 5), Zeros[int](t, dev)
		noteI := noteOp(log, i)
		thrice := braid.For(i, 3, noteI)
		spoiling := braid.For(i, 3, noteI, growOp(i, 40))
		for name, c := range map[string]struct {
			op     braid.Op
			log, i int
		}{
			"no pass":           {braid.For(i, 0, noteI), 0, 0},
			"no pass, no temp":  {braid.For(i, 0, growOp(i, 1)), 0, 0},
			"no body":           {braid.For(i, 4), 0, 4},
			"long":              {braid.For(i, manyPasses, noteI), 123456789, manyPasses},
			"twice":             {braid.Seq(thrice, thrice), 123123, 3},
			"nested":            {braid.For(j, 2, thrice, noteOp(log, j)), 12311232, 3},
			"written":           {braid.For(i, manyPasses, noteI, braid.Fill(i, -7)), 123456789, manyPasses},
			"written, repeated": {braid.Seq(spoiling, braid.Repeat(2, spoiling)), 123123123, 3},
			"nested on one":     {braid.For(i, 2, noteI, thrice, noteI), 1123421234, 2},
		} {
			for _, run := range []func() error{
				func() error { return Run(t, dev, c.op) },
				func() error { return runGraph(t, dev, c.op) },
			} {
				OK(t, Run(t, dev, braid.Fill(log, 0), braid.Fill(i, 5)))
				OK(t, run())
				if gotLog, gotI := Get(t, dev, log)[0], Get(t, dev, i)[0]; gotLog != c.log || gotI != c.i {
					t.Errorf("%s: the log is %d and i is %d, want %d and %d", name, gotLog, gotI, c.log, c.i)
				}
			}
		}
	})
}

func TestForWithTheHost(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		var seen []int
		last := []int{-1}
		f := flow.New(dev)
		i, done := flow.Bind(f, last), dev.NewEvent()
		f.Do(braid.For(i, 3, braid.Record(done), braid.Update(i, func(_ context.Context, i []int) error {
			seen = append(seen, i[0])
			i[0] = 100
			return nil
		})))
		OK(t, f.Finish(Context(t)))
		Equal(t, seen, []int{0, 1, 2})
		Equal(t, last, []int{3})
	})
}

func TestForIsOptimisedLikeAnyLoop(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		a, next, i := Zeros[int32](t, dev, 200), braid.Temp[int32](200), braid.Temp[int]()
		loop := braid.For(i, manyPasses, addPassOp(a.Range(), next, a, i), braid.Copy(a, next))
		explains(t, dev, loop, "rotated:")
		if RunsIR(dev) {
			explains(t, dev, loop, "barriers in a pass: 1")
			explains(t, dev, braid.For(i, 2, addPassOp(a.Range(), a, a, i)), "folded: For at for_test.go")
		}
		OK(t, Run(t, dev, loop))
		Holds(t, dev, a, Sequence(200, func(int) int32 { return 36 })...)

		triangle := braid.For(i, manyPasses, bumpOp(braid.Prefix(a.Range(), i), a))
		persists(t, dev, triangle)
		OK(t, Run(t, dev, braid.Fill(a, 0), triangle))
		Holds(t, dev, a, Sequence(200, func(j int) int32 { return int32(max(0, manyPasses-1-j)) })...)
	})
}

func TestForRefusesBadArguments(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		i := one(t, dev, 5)
		Fails(t, Run(t, dev, braid.For(nil, 1)), braid.ErrInvalid, Here(), "nil")
		Fails(t, Run(t, dev, braid.For(Zeros[int](t, dev, 2), 1)), braid.ErrInvalid, Here(), "must have one element")
		Fails(t, Run(t, dev, braid.For(i, -1)), braid.ErrInvalid, Here(), "-1 times")
		Fails(t, Run(t, dev, braid.For(i, 0, growOp(nil, 1))), braid.ErrInvalid, Here(), "nil")
		Holds(t, dev, i, 5)
	})
}

package footprints

// This file checks that a launch whose indices are sure to race is refused, and that any other runs.

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func transpose(i, j kernel.Index, dst, src grid) { dst.Set(j, i, src.At(i, j)) }

//braid:kernel
func divide(i kernel.Index, x []int, by *int) { x[i] /= *by }

//braid:kernel
func scanStep(i kernel.Index, x []int, gap int) {
	if i >= gap {
		x[i] += x[i-gap]
	}
}

//braid:kernel
func addUp(i kernel.Index, x []int, total *int) { *total += x[i] }

//braid:kernel
func addRows(i, j kernel.Index, sums []int, a grid) { sums[i] += a.At(i, j) }

//braid:kernel
func keepLast(i kernel.Index, last *int) { *last = i }

//braid:kernel
func raise(i kernel.Index, flag *int) { *flag = 1 }

//braid:kernel
func labelRows(i, j kernel.Index, labels []int) { labels[i] = i + 1 }

//braid:kernel
func relaxColour(i, j kernel.Index, a grid, colour int) {
	if (i+j)%2 == colour {
		a.Set(i, j, a.At(i-1, j)+a.At(i+1, j)+a.At(i, j-1)+a.At(i, j+1))
	}
}

//braid:kernel
func relaxEveryOther(i kernel.Index, x []int, colour int) {
	j := 2*i + colour
	x[j] = x[j-1] + x[j+1]
}

//braid:kernel
func swapAcross(i, j kernel.Index, a grid) {
	if i < j {
		upper := a.At(i, j)
		a.Set(i, j, a.At(j, i))
		a.Set(j, i, upper)
	}
}

//braid:kernel
func reverse(i kernel.Index, x []int) { x[i], x[len(x)-1-i] = x[len(x)-1-i], x[i] }

//braid:kernel
func eliminate(i, j kernel.Index, a grid, k int) { a.Set(i, j, a.At(i, j)-a.At(i, k)*a.At(k, j)) }

//braid:kernel
func passField(i kernel.Index, cells []cell) { cells[i].u = cells[i+1].v }

//braid:kernel
func copyFirstIfAsked(i kernel.Index, x, asked []int) {
	if asked[i] != 0 {
		x[i] = x[0]
	}
}

func TestIndicesThatMustRaceAreRefused(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, y, a := Array(t, dev, Sequence(9, func(i int) int { return i + 1 })), Zeros[int](t, dev, 9), Zeros[int](t, dev, 6, 6)
		one, eight, inner := Zeros[int](t, dev), braid.Span(0, 8), a.Range().Inner(1)
		for name, c := range map[string]struct {
			op   braid.Op
			says string
		}{
			"a transpose":        {transposeOp(a.Range(), a, a), "writes dst[0, 1] (race_test.go:16) and index [0 1] reads src[0, 1] (race_test.go:16)"},
			"its own divisor":    {divideOp(x.Range(), x, x.View(braid.Span(0, 1))), "writes x[0] (race_test.go:19) and index [1] reads *by"},
			"shifted views":      {doubleOp(eight, x.View(braid.Span(1, 9)), x), "writes dst[0] (kernels_test.go:17) and index [1] reads src[1]"},
			"a step of a scan":   {scanStepOp(x.Range(), x, 4), "index [4] writes x[4] (race_test.go:24) and index [8] reads x[4] (race_test.go:24)"},
			"a sum":              {addUpOp(x.Range(), x, one), "reads *total"},
			"sums of rows":       {addRowsOp(a.Range(), y, a), "reads sums[0]"},
			"different values":   {keepLastOp(eight, one), "and index [1] writes *last"},
			"a stencil in place": {smoothOp(inner, a, a), "reads src["},
			"wrapping in place":  {rotateOp(x.Range(), x, x, -1), "reads src["},
			"reversing twice":    {reverseOp(x.Range(), x), "x["},
			"rows that overlap":  {numberRowsOp(braid.Box(braid.Span(0, 2), braid.Span(0, 4)), y, 3), "writes x[3]"},
		} {
			t.Run(name, func(t *testing.T) {
				Fails(t, Run(t, dev, c.op), braid.ErrInvalid, "race_test.go", "has a race", c.says)
			})
		}
		Holds(t, dev, x, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	})
}

func TestARaceIsRefusedWhereverItIsSubmitted(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, temp, bound := Zeros[int](t, dev, 4), braid.Temp[int](4), flow.New(dev)
		op, line := scanStepOp(x.Range(), x, 1), Here()
		f := flow.New(dev)
		f.Do(op)
		bound.Do(scanStepOp(x.Range(), flow.Bind(bound, make([]int, 4)), 1))
		_, instantiating := GraphOf(dev, op).Instantiate()
		_, recording := flow.Record(dev, func(f *flow.Flow) { f.Do(op) })
		for _, err := range []error{Run(t, dev, op), Run(t, dev, braid.Repeat(9, op)), f.Finish(Context(t)), instantiating, recording, GraphOf(dev, op).Check()} {
			Fails(t, err, braid.ErrInvalid, line)
			race, isRace := errors.AsType[*braid.Race](err)
			if !isRace || race.Kernel != "scanStep" || !race.First.Writes || race.Second.Writes || race.Second.Index[0] != race.First.Index[0]+1 {
				t.Errorf("got %#v", race)
			}
		}
		Fails(t, bound.Finish(Context(t)), braid.ErrInvalid, "has a race")
		Fails(t, Run(t, dev, scanStepOp(temp.Range(), temp, 1)), braid.ErrInvalid, "has a race")
	})
}

func TestWhatNeedNotRaceRuns(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, zeros, a := Zeros[int](t, dev, 8), Zeros[int](t, dev, 8), Zeros[int](t, dev, 6, 6)
		inner, trailing := a.Range().Inner(1), braid.Span(3, 6)
		corner, opposite := braid.Box(braid.Span(0, 3), trailing), braid.Box(trailing, braid.Span(0, 3))
		for name, op := range map[string]braid.Op{
			"red and black":         braid.Seq(relaxColourOp(inner, a, 0), relaxColourOp(inner, a, 1)),
			"every other":           braid.Seq(relaxEveryOtherOp(braid.Span(1, 4), x, 0), relaxEveryOtherOp(braid.Span(0, 3), x, 1)),
			"atomics":               countOddOp(x.Range(), zeros, x, 0),
			"one array twice":       doubleOp(x.Range(), x, x),
			"halves of one array":   doubleOp(braid.Span(0, 4), x.View(braid.Span(4, 8)), x),
			"a short scan":          scanStepOp(x.Range(), x, 4),
			"a divisor left alone":  braid.Seq(braid.Fill(x, 1), divideOp(braid.Span(1, 8), x, x.View(braid.Span(0, 1)))),
			"a triangle":            swapAcrossOp(a.Range(), a),
			"opposite tiles":        transposeOp(braid.Box(braid.Span(0, 3), braid.Span(0, 3)), a.View(corner), a.View(opposite)),
			"a tile and its mirror": transposeOp(corner, a, a),
			"reversing":             reverseOp(braid.Span(0, 4), x),
			"below the pivot":       eliminateOp(braid.Box(trailing, trailing), a, 2),
			"different fields":      passFieldOp(braid.Span(0, 3), Zeros[cell](t, dev, 4)),
			"up to the data":        copyFirstIfAskedOp(x.Range(), x, zeros),
			"one index":             keepLastOp(braid.Span(0, 1), Zeros[int](t, dev)),
			"a prefix":              keepLastOp(braid.Prefix(x.Range(), Array(t, dev, []int{1})), Zeros[int](t, dev)),
		} {
			if err := Run(t, dev, op); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

// These ops are only made, since Go's race detector and the simulated GPU's would report them.
func TestStoresOfOneValueAreNotRefused(t *testing.T) {
	rows := braid.Box(braid.Span(0, 4), braid.Span(0, 4))
	taskOf(t, raiseOp(braid.Span(0, 100), braid.Temp[int]()))
	taskOf(t, labelRowsOp(rows, braid.Temp[int](4)))
}

// Its fault is the better report. It too is only made.
func TestALaunchThatMustFaultIsNotRefused(t *testing.T) {
	taskOf(t, addUpOp(braid.Span(0, 5), braid.Temp[int](4), braid.Temp[int]()))
}

package optimiser

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func TestKernelsAndReductionsFuse(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range sizes(dev) {
			x, y, between := counting(t, dev, n), Zeros[int](t, dev, n), braid.Temp[int](n)
			total, all := Zeros[int](t, dev), x.Range()
			e := compile(t, dev, scaleOp(all, between, x, 3), addOp(all, y, between), sumOp(all, y, total), countOp(total))
			says(t, dev, e, "fused: scale+add+sum", "dropped:", "folded:")
			for pass := 1; pass <= 2; pass++ {
				OK(t, Launch(t, dev, e, 1))
				Equal(t, Get(t, dev, y), Sequence(n, func(i int) int { return 3 * pass * i }))
				Holds(t, dev, total, 3*pass*n*(n-1)/2+1)
			}
		}
	})
}

func TestTheAccessThatPreventsFusionIsNamed(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		x, y, z := counting(t, dev, 4), Zeros[int](t, dev, 4).Named("between"), Zeros[int](t, dev, 4)
		e := compile(t, dev, scaleOp(x.Range(), y, x, 2), mirrorOp(x.Range(), z, y))
		says(t, dev, e, "no fused:", "cannot be fused", "between", "mirror", "at other indices than its own")
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, z, 6, 4, 2, 0)
	})
}

func TestFusionHasASizeCap(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		const links = 1000
		x, y := counting(t, dev, 4), Zeros[int](t, dev, 4)
		e := compile(t, dev, slices.Repeat([]braid.Op{addOp(x.Range(), y, x)}, links)...)
		says(t, dev, e, "fused: add×", "the kernel would be too large")
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, y, 0, links, 2*links, 3*links)
	})
}

func TestSetRedoesProofsAndFusion(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		const n = 1000
		x, y, z := counting(t, dev, n+1), Zeros[int](t, dev, n+1), Zeros[int](t, dev, n)
		g, all := braid.NewGraph(dev), z.Range()
		second := g.Add(scaleOp(all, y, x, 2)).Then(scaleOp(all, z, y, 5))
		e, err := g.Instantiate()
		OK(t, err)
		says(t, dev, e, "fused:")
		OK(t, Launch(t, dev, e, 1))
		Equal(t, Get(t, dev, z), Sequence(n, func(i int) int { return 10 * i }))

		OK(t, e.Set(second, scaleOp(all, z, x.View(braid.Span(0, n-1)), 5)))
		if fault, ok := errors.AsType[*braid.Fault](Launch(t, dev, e, 1)); !ok || fault.Kernel != "scale" || fault.Index[0] != n-1 {
			t.Errorf("a shorter array gives the fault %v", fault)
		}

		OK(t, Run(t, dev, braid.Fill(y, 0)))
		OK(t, e.Set(second, scaleOp(all, z, y.View(braid.Span(1, n+1)), 5)))
		says(t, dev, e, "no fused:")
		OK(t, Launch(t, dev, e, 1))
		Equal(t, Get(t, dev, z), Sequence(n, func(i int) int { return 10 * ((i + 1) % n) }))
	})
}

//braid:kernel
func invert(i kernel.Index, x []int) { x[i] = 100 / x[i] }

func TestAFaultNamesItsPartOfAFusedKernel(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		x, y := Array(t, dev, []int{1, 2, 0, 4}), Zeros[int](t, dev, 4)
		e := compile(t, dev, scaleOp(x.Range(), y, x, 2), invertOp(x.Range(), y).Named("second"), addOp(x.Range(), y, x))
		says(t, dev, e, "fused: scale+invert+add")
		err := Launch(t, dev, e, 1)
		fault, ok := errors.AsType[*braid.Fault](err)
		if !ok || fault.Kernel != "invert" || fault.File != "fuse_test.go" || fault.Index[0] != 2 || !strings.Contains(err.Error(), "second") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOptionAndEnvironment(t *testing.T) {
	for _, c := range []struct {
		setting string
		options []braid.Option
		want    string
	}{
		{"", nil, "fused:"},
		{"0", nil, "off"},
		{"0", []braid.Option{braid.Optimise(true)}, "fused:"},
		{"1", []braid.Option{braid.Optimise(false)}, "off"},
	} {
		t.Setenv("BRAID_OPT", c.setting)
		dev, err := braid.Open("cpu", c.options...)
		OK(t, err)
		x := counting(t, dev, 4)
		if text := Explain(t, dev, addOp(x.Range(), x, x), addOp(x.Range(), x, x)); !strings.Contains(text, c.want) {
			t.Errorf("BRAID_OPT=%s with %d options gives %q", c.setting, len(c.options), text)
		}
		OK(t, dev.Close())
	}
	t.Setenv("BRAID_OPT", "fast")
	_, err := braid.Open("cpu")
	Fails(t, err, braid.ErrInvalid, "BRAID_OPT", "fast")
}

//braid:kernel
func markSame(i kernel.Index, marks, x, y []int) {
	if &x[i] == &y[i] {
		marks[i] = -1
	}
}

func TestATempKeepsAnAddressThatIsCompared(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		x, p, q := counting(t, dev, 4), braid.Temp[int](4), braid.Temp[int](4)
		all := x.Range()
		e := compile(t, dev, scaleOp(all, p, x, 2), scaleOp(all, q, x, 3), addOp(all, x, p), addOp(all, x, q), markSameOp(all, x, p, q))
		says(t, dev, e, "fused:", "no dropped:")
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, x, 0, 6, 12, 18)
	})
}

//braid:kernel
func anyPositive(i kernel.Index, x []int, found *kernel.Any) { found.Add(x[i] > 0) }

func TestALoopThatEndsInAReductionOfNothing(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		x, again, n, total := counting(t, dev, 5), Zeros[bool](t, dev), Zeros[int](t, dev), Zeros[int](t, dev)
		nothing := braid.Span(0, 0)
		OK(t, Launch(t, dev, compile(t, dev, braid.Repeat(3, sumOp(x.Range(), x, total), braid.Copy(x, x), sumOp(nothing, x, total))), 1))
		Holds(t, dev, total, 0)
		OK(t, Launch(t, dev, compile(t, dev, braid.DoWhile(again, tickOp(n, 9, again), braid.If(again, countOp(n), braid.Op{}), anyPositiveOp(nothing, x, again))), 1))
		Holds(t, dev, n, 2)
	})
}

package reductions

import (
	_ "embed"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A peak is a greatest value and the first place that has it.
type peak struct {
	value float32
	at    int
}

func (peak) Identity() peak { return peak{float32(math.Inf(-1)), math.MaxInt} }

func (p peak) Combine(q peak) peak {
	if q.value > p.value || q.value == p.value && q.at < p.at {
		return q
	}
	return p
}

// A summary is what several local reductions say of a row.
type summary struct {
	sum, least   float32
	wrapped      int8
	turned       complex64
	top          peak
	all, some    bool
	lastRunning  float32
	sumOfSquares float64
}

func addSquare(to *kernel.Sum[float64], v float32) { to.Add(float64(v) * float64(v)) }

//braid:kernel
func summarise(i kernel.Index, out []summary, x kernel.Mat[float32]) {
	var (
		sum     kernel.Sum[float32]
		wrapped kernel.Sum[int8]
		turned  kernel.Sum[complex64]
		least   kernel.Min[float32]
		top     kernel.Reduce[peak]
		all     kernel.All
		some    kernel.Any
	)
	squares := kernel.Sum[float64]{}
	for j, v := range x.Row(i) {
		sum.Add(v)
		wrapped.Add(int8(j))
		turned.Add(complex(v, -v/3))
		least.Add(v)
		top.Add(peak{v, j})
		all.Add(v > -1)
		some.Add(v > 0.9)
		addSquare(&squares, v)
		out[i].lastRunning = sum.Value()
	}
	out[i] = summary{sum.Value(), least.Value(), wrapped.Value(), turned.Value(), top.Value(), all.Value(), some.Value(), out[i].lastRunning, squares.Value()}
}

func wave(i int) float32 { return float32(math.Sin(float64(i))) }

func TestLocalReductionsGiveGosResults(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, cols := range []int{0, 1, 300} {
			const rows = 5
			x := Sequence(rows*cols, wave)
			want := make([]summary, rows)
			for i := range rows {
				summarise(i, want, kernel.NewMat(x, rows, cols, cols))
			}
			out := Zeros[summary](t, dev, rows)
			OK(t, Run(t, dev, summariseOp(out.Range(), out, Array(t, dev, x, rows, cols))))
			Holds(t, dev, out, want...)
		}
	})
}

// A quotient has a Combine that can panic, which only an ordinary variable may have.
type quotient int

func (quotient) Identity() quotient            { return 1000 }
func (q quotient) Combine(r quotient) quotient { return q / r }

// ordinary uses its reductions as values, in ways that an accumulator does not allow.
//
//braid:kernel
func ordinary(i kernel.Index, out [][6]float32, total *kernel.Sum[float32]) {
	var copied, reset, either kernel.Sum[float32]
	var several [2]kernel.Sum[complex64]
	var divided kernel.Reduce[quotient]
	var earlier kernel.Sum[float32]
	for j := range i + 3 {
		earlier = copied
		copied.Add(float32(j))
		if j == 1 {
			reset = kernel.Sum[float32]{}
		}
		reset.Add(0.1)
		several[j%2].Add(complex(1, float32(j)))
		target := &either
		if j%2 == 0 {
			target = total
		}
		target.Add(2)
	}
	divided.Add(quotient(i + 1))
	out[i] = [6]float32{copied.Value(), earlier.Value(), reset.Value(), imag(several[i%2].Value()), float32(divided.Value()), either.Value()}
}

func TestALocalReductionIsAlsoAValue(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		want := make([][6]float32, 4)
		var wantTotal kernel.Sum[float32]
		for i := range want {
			ordinary(i, want, &wantTotal)
		}
		out := Zeros[[6]float32](t, dev, len(want))
		total := Zeros[float32](t, dev)
		OK(t, Run(t, dev, ordinaryOp(out.Range(), out, total)))
		Holds(t, dev, out, want...)
		Holds(t, dev, total, wantTotal.Value())
	})
}

// Later releases may spread a loop over threads only if the generated file says that its order is free.
func TestGeneratedFilesKeepAccumulators(t *testing.T) {
	for name, want := range map[string][]string{
		"summarise": {"all", "least", "some", "squares", "sum", "top", "turned", "wrapped"},
		"ordinary":  {"either", "reset"},
	} {
		var got []string
		for _, p := range generatedKernel(t, name).Params {
			if p.Role == ir.Accumulator {
				got = append(got, p.Name)
			}
		}
		slices.Sort(got)
		Equal(t, got, want)
	}
}

func generatedKernel(t *testing.T, name string) *ir.Kernel {
	t.Helper()
	for text := range strings.SplitSeq(generatedFile, "`") {
		if strings.Contains(text, "\nkernel \""+name+"\"") {
			k, err := ir.Parse(text)
			OK(t, err)
			return k
		}
	}
	t.Fatalf("the generated file has no kernel %s", name)
	return nil
}

//go:embed braid_gen_test.go
var generatedFile string

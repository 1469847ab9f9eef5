package suite

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func summarise(i, j kernel.Index, x kernel.Mat[int16],
	sum *kernel.Sum[int16], least *kernel.Min[int16], greatest *kernel.Max[float64], allOdd *kernel.All, anySeven *kernel.Any,
) {
	v := x.At(i, j)
	sum.Add(v)
	least.Add(v)
	greatest.Add(float64(v) / 2)
	allOdd.Add(v&1 == 1)
	anySeven.Add(v == 7)
}

func TestReductionsOverwriteTheirTargets(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, s := range [][2]int{{0, 0}, {0, 5}, {5, 0}, {1, 1}, {3, 11}, {40, 50}, {701, 503}} {
			data := Sequence(s[0]*s[1], func(i int) int16 { return int16(i*7919)%1000 | 1 })
			var (
				sum      kernel.Sum[int16]
				least    kernel.Min[int16]
				greatest kernel.Max[float64]
				allOdd   kernel.All
				anySeven kernel.Any
			)
			for at := range data {
				summarise(at/s[1], at%s[1], kernel.NewMat(data, s[0], s[1], s[1]), &sum, &least, &greatest, &allOdd, &anySeven)
			}
			x, ints, float := Array(t, dev, data, s[:]...), Array(t, dev, []int16{77, 77}), Array(t, dev, []float64{77})
			flags, after := Array(t, dev, []bool{false, true}), Zeros[int](t, dev)
			first, second := braid.Span(0, 1), braid.Span(1, 2)
			op := summariseOp(x.Range(), x, ints.View(first), ints.View(second), float, flags.View(first), flags.View(second))
			g := braid.NewGraph(dev)
			g.Add(op).Then(bumpOp(after, 1))
			OK(t, Run(t, dev, op))
			for range 2 {
				Holds(t, dev, ints, sum.Value(), least.Value())
				Holds(t, dev, float, greatest.Value())
				Holds(t, dev, flags, allOdd.Value(), anySeven.Value())
				OK(t, Launch(t, dev, Instantiate(t, g), 2))
			}
			Holds(t, dev, after, 4)
		}
	})
}

func TestUnorderedReductionsShareNothing(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		launches := quick(200)
		g, s, all := braid.NewGraph(dev), dev.NewStream(), braid.Span(0, 1e6)
		totals, results := Zeros[int](t, dev, 2), make([]int, 2*launches)
		g.Add(sumIndicesOp(all, 1, totals.View(braid.Span(0, 1))))
		g.Add(sumIndicesOp(all, 2, totals.View(braid.Span(1, 2))))
		for result := range slices.Chunk(results, 2) {
			g.Submit(s)
			s.Do(braid.Download(result, totals))
		}
		OK(t, s.Sync(Context(t)))
		Equal(t, results, slices.Repeat([]int{499999500000, 999999000000}, launches))
	})
}

//braid:kernel
func sumFloats(i kernel.Index, x []float32, total *kernel.Sum[float32]) { total.Add(x[i]) }

func TestFloatSumIsRepeatable(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		var exact float64
		data := Sequence(1<<20, func(i int) float32 {
			v := float32(math.Sin(float64(i))) + 0.25
			exact += float64(v)
			return v
		})
		var sums []float32
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
		for _, procs := range []int{1, 16, 16} {
			runtime.GOMAXPROCS(procs)
			fresh, err := braid.Open(dev.Info().ID)
			OK(t, err)
			x, total := Array(t, fresh, data), Zeros[float32](t, fresh)
			OK(t, Run(t, fresh, sumFloatsOp(x.Range(), x, total)))
			sums = append(sums, Get(t, fresh, total)...)
			OK(t, fresh.Close())
		}
		Equal(t, sums, slices.Repeat(sums[:1], 3))
		if math.Abs(float64(sums[0])/exact-1) > 1e-5 {
			t.Errorf("the sum is %v, want about %v", sums[0], exact)
		}
	})
}

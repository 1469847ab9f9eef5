package idioms

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/kernel"
)

// awkwardFloat returns one of a few values, so that NaNs and both zeros meet often.
func awkwardFloat(r *rand.Rand) float64 {
	values := []float64{math.NaN(), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), 1, -2, r.Float64()}
	return values[r.IntN(len(values))]
}

// inRegisters checks that a kernel has no local memory once its loops are unrolled.
func inRegisters(t *testing.T, k *ir.Kernel) {
	t.Helper()
	if bytes := passes.Specialise(k, analysis.Prove(k, ir.Facts{Args: make([]ir.ArgFacts, len(k.Params))}), false).BytesOf(ir.Local); bytes > 0 {
		t.Errorf("%s has %d bytes of local memory", k.Name, bytes)
	}
}

//braid:kernel
func sortNine(i kernel.Index, in [][9]float64, out [][9]uint64) {
	window := in[i]
	slices.Sort(window[:])
	for j, v := range window {
		out[i][j] = math.Float64bits(v)
	}
}

//braid:kernel
func sortAppended(i kernel.Index, in [][9]float64, out []uint64) {
	window := make([]float64, 0, 9)
	for _, v := range in[i] {
		window = append(window, v)
	}
	sort.Float64s(window)
	out[i] = math.Float64bits(window[4])
}

func TestSortOfNineValuesIsGosToTheBit(t *testing.T) {
	in := draws(60, func(r *rand.Rand) (window [9]float64) {
		for j := range window {
			window[j] = awkwardFloat(r)
		}
		return window
	})
	inRegisters(t, agree(t, in, sortNine, sortNineOp))
	inRegisters(t, agree(t, in, sortAppended, sortAppendedOp))
}

//braid:kernel
func sortNumbers(i kernel.Index, in [][40]int16, out [][40]int16) {
	x := in[i]
	slices.Sort(x[15:])
	slices.Sort(x[:7])
	slices.Sort(x[3:3])
	slices.Sort(x[:i])
	out[i] = x
}

//braid:kernel
func sortLongFloats(i kernel.Index, in [][40]int16, out [][40]int32) {
	var x [40]float32
	for j, v := range in[i] {
		x[j] = float32(math.Sqrt(float64(v)))
	}
	slices.Sort(x[20:])
	slices.Sort(x[:i/2])
	for j, v := range x {
		out[i][j] = int32(min(v, 1e3) * 100)
		if v != v {
			out[i][j] = -1
		}
	}
}

type keyed struct{ key, place int16 }

func byKey(a, b keyed) int { return cmp.Compare(a.key%5, b.key%5) }

//braid:kernel
func sortStructs(i kernel.Index, in [][40]int16, out [][2][40]keyed) {
	stable, unstable := out[i][0][:i], out[i][1][:i]
	for j := range stable {
		stable[j] = keyed{in[i][j], int16(j)}
	}
	copy(unstable, stable)
	slices.SortStableFunc(stable, byKey)
	slices.SortFunc(unstable, byKey)
}

// ranking has equal keys in the order that only Go's own sort gives.
var ranking = func() (x [40]keyed) {
	for j := range x {
		x[j] = keyed{int16(j * 7), int16(j)}
	}
	slices.SortFunc(x[:], byKey)
	return x
}()

//braid:kernel
func readsRanking(i kernel.Index, in []int, out []keyed) { out[i] = ranking[in[i]] }

func TestAnInitialiserSortsAsGoDoes(t *testing.T) { agree(t, upTo(40), readsRanking, readsRankingOp) }

//braid:kernel
func sortFew(i kernel.Index, in [][5]keyed, out [][5]keyed) {
	x := in[i]
	slices.SortFunc(x[:], byKey)
	out[i] = x
}

func TestAFewStructsAreSortedInRegisters(t *testing.T) {
	in := [][5]keyed{{{9, 0}, {4, 1}, {2, 2}, {7, 3}, {0, 4}}, {{1, 0}, {2, 1}, {3, 2}, {3, 3}, {5, 4}}}
	inRegisters(t, agree(t, in, sortFew, sortFewOp))
}

func TestSortsOfEveryLength(t *testing.T) {
	in := draws(41, func(r *rand.Rand) (x [40]int16) {
		for j := range x {
			x[j] = int16(r.IntN(60) - 10)
		}
		return x
	})
	agree(t, in, sortNumbers, sortNumbersOp)
	agree(t, in, sortLongFloats, sortLongFloatsOp)
	agree(t, in, sortStructs, sortStructsOp)
}

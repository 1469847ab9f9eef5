package footprints

// This file checks that algorithms which work in place are not refused if the elements that
// their indices share may keep their values, and that mistakes which look like them still are.
//
// Most ops are only made, since Go's race detector and the simulated GPU's would report them.

import (
	"errors"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type floats = kernel.Mat[float64]

//braid:kernel
func shorten(i, j kernel.Index, d grid, k int) { d.Set(i, j, min(d.At(i, j), d.At(i, k)+d.At(k, j))) }

//braid:kernel
func shortenFlat(i, j kernel.Index, dst, src []float64, n, k int) {
	dst[i*n+j] = math.Min(src[i*n+j], src[i*n+k]+src[k*n+j])
}

//braid:kernel
func shortenByChoice(i, j kernel.Index, d grid, k int) {
	if through := d.At(i, k) + d.At(k, j); through < d.At(i, j) {
		d.Set(i, j, through)
	} else {
		d.Set(i, j, d.At(i, j))
	}
}

//braid:kernel
func connect(i, j kernel.Index, r kernel.Mat[bool], k int) {
	through := r.At(i, k) && r.At(k, j)
	r.Set(i, j, r.At(i, j) || through)
}

//braid:kernel
func connectBits(i, j kernel.Index, r grid, k int) { r.Set(i, j, r.At(i, j)|r.At(i, k)&r.At(k, j)) }

//braid:kernel
func connectNumbers(i, j kernel.Index, r grid, k int) {
	connected := 0
	if r.At(i, j)+r.At(i, k)*r.At(k, j) > 0 {
		connected = 1
	}
	r.Set(i, j, connected)
}

//braid:kernel
func subtractRow(i, j kernel.Index, a floats, factors []float64, k int) {
	a.Set(i, j, a.At(i, j)-factors[i]*a.At(k, j))
}

//braid:kernel
func subtractRowAtOnce(i, j kernel.Index, a floats, factors []float64, k int) {
	a.Set(i, j, math.FMA(-factors[i], a.At(k, j), a.At(i, j)))
}

//braid:kernel
func clearColumn(i, j kernel.Index, a floats, k int) {
	factor := 0.0
	if i != k {
		factor = a.At(i, k) / a.At(k, k)
	}
	a.Set(i, j, a.At(i, j)-factor*a.At(k, j))
}

//braid:kernel
func spreadLabels(i, j kernel.Index, labels grid) {
	least := labels.At(i, j)
	for d := -1; d <= 1; d += 2 {
		least = min(least, labels.At(i+d, j), labels.At(i, j+d))
	}
	labels.Set(i, j, least)
}

//braid:kernel
func relaxMasked(i kernel.Index, u, mask []float64) { u[i] += mask[i] * ((u[i-1]+u[i+1])/2 - u[i]) }

//braid:kernel
func fillGhosts(i kernel.Index, x []int) { x[i] = x[min(max(i, 1), len(x)-2)] }

//braid:kernel
func copyFirst(i kernel.Index, x []int) { x[i] = x[0] }

//braid:kernel
func pinAndShift(i kernel.Index, dst, src []int, wall int) {
	if i == 0 {
		src[0] = wall
		return
	}
	dst[i] = src[i-1]
}

//braid:kernel
func scaleByFirst(i kernel.Index, x []float64) { x[i] *= 2 * x[0] }

//braid:kernel
func normaliseRows(i, j kernel.Index, a floats) { a.Set(i, j, a.At(i, j)/a.At(i, 0)) }

//braid:kernel
func dot(i kernel.Index, x, y []float64, total *float64) { *total += x[i] * y[i] }

//braid:kernel
func diffuse(i kernel.Index, u []float64, rate float64) {
	u[i] += rate*u[i-1] + rate*u[i+1] - 2*rate*u[i]
}

//braid:kernel
func clearAndShift(i kernel.Index, dst, src []int) { dst[i], src[i] = src[i+1], 0 }

//braid:kernel
func saturate(i kernel.Index, x []int) { x[i] = min(x[i]+x[i-1], 255) }

func isRefused(t *testing.T, op braid.Op) bool {
	t.Helper()
	_, err := core.Op(op).Task()
	_, isRace := errors.AsType[*braid.Race](err)
	if err != nil && !isRace {
		t.Fatal(err)
	}
	return isRace
}

func TestAStoreThatMayKeepItsElementIsNotRefused(t *testing.T) {
	x, u, flat := braid.Temp[int](6), braid.Temp[float64](6), braid.Temp[float64](36)
	d, a := braid.Temp[int](6, 6), braid.Temp[float64](6, 6)
	all, weights := d.Range(), braid.Temp[float64](6)
	for name, op := range map[string]braid.Op{
		"Floyd–Warshall":       shortenOp(all, d, 2),
		"with two arguments":   shortenFlatOp(all, flat, flat, 6, 2),
		"with two stores":      shortenByChoiceOp(all, d, 2),
		"a closure":            connectOp(all, braid.Temp[bool](6, 6), 2),
		"a closure of bits":    connectBitsOp(all, d, 2),
		"a closure of numbers": connectNumbersOp(all, d, 2),
		"counting paths":       eliminateOp(all, d, 2),
		"a zero factor":        subtractRowOp(all, a, weights, 2),
		"one in an FMA":        subtractRowAtOnceOp(all, a, weights, 2),
		"Gauss–Jordan":         clearColumnOp(braid.Box(braid.Span(0, 6), braid.Span(3, 6)), a, 2),
		"labels":               spreadLabelsOp(all.Inner(1), d),
		"a mask":               relaxMaskedOp(braid.Span(1, 5), u, weights),
		"ghost cells":          fillGhostsOp(x.Range(), x),
		"a broadcast":          copyFirstOp(x.Range(), x),
		"a wall":               pinAndShiftOp(x.Range(), braid.Temp[int](6), x, 1),
	} {
		if isRefused(t, op) {
			t.Errorf("%s is refused", name)
		}
	}
}

func TestAStoreThatHasNothingToSpareItsElementIsRefused(t *testing.T) {
	x, u, a := braid.Temp[int](6), braid.Temp[float64](6), braid.Temp[float64](6, 6)
	for name, op := range map[string]braid.Op{
		"its own factor":   scaleByFirstOp(u.Range(), u),
		"its own pivot":    normaliseRowsOp(a.Range(), a),
		"a dot product":    dotOp(u.Range(), u, u, braid.Temp[float64]()),
		"diffusion":        diffuseOp(braid.Span(1, 5), u, 0.25),
		"clearing":         clearAndShiftOp(braid.Span(0, 5), braid.Temp[int](6), x),
		"a saturating sum": saturateOp(braid.Span(1, 6), x),
	} {
		if !isRefused(t, op) {
			t.Errorf("%s is not refused", name)
		}
	}
}

//braid:kernel
func turn(i kernel.Index, dst, src []int, by int) {
	dst[(i+1)%len(dst)] = src[(i+by)%len(src)] + src[max(i-1, 0)]
}

func TestOverlappingArgumentsAreRefusedWhateverTheAllowance(t *testing.T) {
	const size = 1 << 20
	x, y := braid.Temp[int](size), braid.Temp[int](size)
	for by := range 3000 { // which spends it
		taskOf(t, turnOp(x.Range(), y, x, by))
	}
	for by := range 20 {
		if !isRefused(t, turnOp(x.Range(), x, x, by)) {
			t.Fatalf("turning in place by %d is not refused", by)
		}
	}
}

func TestFloydWarshallFindsTheShortestPaths(t *testing.T) {
	if simt.DetectsRaces {
		t.Skip("its indices store values that others are reading")
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		const far = 100
		d := Array(t, dev, []int{0, 5, far, 10, far, 0, 3, far, far, far, 0, 1, 2, far, far, 0}, 4, 4)
		for k := range 4 {
			OK(t, Run(t, dev, shortenOp(d.Range(), d, k)))
		}
		Holds(t, dev, d, 0, 5, 8, 9, 6, 0, 3, 4, 3, 8, 0, 1, 2, 7, 10, 0)
	})
}

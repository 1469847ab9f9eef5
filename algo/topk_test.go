package algo

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// largest returns the k largest of each row of some length, and their positions in it.
func largest[T kernel.Number](data []T, cols, k int) (values []T, positions []int) {
	for row := range slices.Chunk(data, max(cols, 1)) {
		all := indices(cols)
		slices.SortStableFunc(all, func(i, j int) int { return cmp.Compare(row[j], row[i]) })
		values = append(values, picked(row, all[:k])...)
		positions = append(positions, all[:k]...)
	}
	return values, positions
}

func checkTopK[T kernel.Number](t *testing.T, dev *braid.Device, r *rand.Rand, data []T, shape []int, k int) {
	t.Helper()
	last := len(shape) - 1
	topShape := append(slices.Clone(shape[:last]), k)
	src, values, positions := frame(t, dev, r, data, shape...), frame[T](t, dev, r, nil, topShape...), frame[int](t, dev, r, nil, topShape...)
	t.Logf("%d of each row of %v", k, src.Array)
	OK(t, Run(t, dev, TopK(values.Array, positions.Array, src.Array)))
	wantValues, wantPositions := largest(data, shape[last], k)
	positions.holds(t, dev, wantPositions)
	values.holds(t, dev, wantValues)
	src.holds(t, dev, data)
}

func checkRandomTopK[T kernel.Number](t *testing.T, dev *braid.Device, seed uint64) {
	t.Helper()
	r, effort := rand.New(rand.NewPCG(seed, 4)), effortFor(dev)
	for range effort.cases {
		shape := randomShape(r, effort.elements)
		k := randomLength(r, shape[len(shape)-1])
		checkTopK(t, dev, r, randomKeys[T](r, product(shape)), shape, k>>r.IntN(6))
	}
}

func TestTopKIsThatOfASortedRow(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkRandomTopK[float32](t, dev, 1)
		checkRandomTopK[float64](t, dev, 2)
		checkRandomTopK[int](t, dev, 3)
		checkRandomTopK[uint32](t, dev, 4)
		checkRandomTopK[int16](t, dev, 5)
		checkRandomTopK[uint8](t, dev, 6)
	})
}

// The keys of the last group are the best, or else all keys are as bad as its padding.
func TestTopKWithAShortLastGroup(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const cols = 2*longestSortedRow + 1
		r := rand.New(rand.NewPCG(5, 6))
		data := append(Sequence(cols, func(i int) uint16 { return uint16(i) }), make([]uint16, cols)...)
		checkTopK(t, dev, r, data, []int{2, cols}, 3)
	})
}

func TestTopKOfManyShortRows(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const cols = longestSortedInputRow + 1
		const rows = mostKeysOfSmallInput/cols + 1
		r := rand.New(rand.NewPCG(6, 7))
		for _, k := range []int{1, 4, 5} {
			checkTopK(t, dev, r, randomKeys[float32](r, rows*cols), []int{rows, cols}, k)
		}
	})
}

func TestTopKMayOverwriteItsSource(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{3, 9, 4, 9, 1, 7})
		OK(t, Run(t, dev, TopK(x.View(braid.Span(0, 3)), x.View(braid.Span(3, 6)), x)))
		Holds(t, dev, x, 9, 9, 7, 1, 3, 5)
	})
}

package algo

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// sortedPositions returns where each key comes from, if the first n of each row of some length are sorted.
func sortedPositions[K kernel.Number](keys []K, cols, n int) []int {
	positions := indices(len(keys))
	for row := range slices.Chunk(positions, max(cols, 1)) {
		slices.SortStableFunc(row[:n], func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	}
	return positions
}

// checkSorts sorts random keys, alone and with values: whole arrays, and the first elements of vectors.
func checkSorts[K kernel.Number, V any](t *testing.T, dev *braid.Device, seed uint64, value func(int) V) {
	t.Helper()
	r, effort := rand.New(rand.NewPCG(seed, 1)), effortFor(dev)
	for range effort.cases {
		shape := randomShape(r, effort.elements)
		cols := shape[len(shape)-1]
		data, tags := randomKeys[K](r, product(shape)), Sequence(product(shape), value)
		alone, keys, values := frame(t, dev, r, data, shape...), frame(t, dev, r, data, shape...), frame(t, dev, r, tags, shape...)
		n := cols
		if len(shape) == 1 && r.IntN(2) == 0 {
			n = r.IntN(cols + 1)
			count := Array(t, dev, []int32{int32(n)})
			OK(t, Run(t, dev, SortPrefix(alone.Array, count), SortPrefixByKey(keys.Array, values.Array, count)))
		} else {
			OK(t, Run(t, dev, Sort(alone.Array), SortByKey(keys.Array, values.Array)))
		}
		t.Logf("%d of each row of %v", n, keys.Array)
		positions := sortedPositions(data, cols, n)
		alone.holds(t, dev, picked(data, positions))
		keys.holds(t, dev, picked(data, positions))
		values.holds(t, dev, picked(tags, positions))
	}
}

func TestSortsAreThoseOfSlices(t *testing.T) {
	type celsius float32
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkSorts[float32](t, dev, 1, func(i int) int32 { return int32(i) })
		checkSorts[float64](t, dev, 2, func(i int) float32 { return float32(i) })
		checkSorts[celsius](t, dev, 3, tag)
		checkSorts[int](t, dev, 4, func(i int) int { return i << 20 })
		checkSorts[uint64](t, dev, 5, func(i int) complex64 { return complex(float32(i), 1) })
		checkSorts[int32](t, dev, 6, func(i int) float64 { return float64(i) })
		checkSorts[uint32](t, dev, 7, func(i int) bool { return i%3 == 0 })
		checkSorts[int16](t, dev, 8, func(i int) uint32 { return uint32(i) })
		checkSorts[uint16](t, dev, 9, func(i int) uint64 { return uint64(i) })
		checkSorts[int8](t, dev, 10, func(i int) [9]int { return [9]int{8: i} })
		checkSorts[uint8](t, dev, 11, func(i int) uint { return uint(i) })
	})
}

// checkTiles runs a GPU's radix sort on the first n keys of each row, however few those are.
func checkTiles[W word, K kernel.Number, P word](t *testing.T, dev *braid.Device, rows, cols, n int, hasPayloads bool) {
	t.Helper()
	r := rand.New(rand.NewPCG(uint64(cols), 2))
	data := Sequence(rows*cols, func(int) K { return fromBits[K](r.Uint64() & 0xc183_0000_c183_8183) })
	tags := Sequence(rows*cols, func(i int) P { return ^P(i) })
	keys, payloads := Array(t, dev, data, rows, cols), library.Scratch[P](0, 0)
	if hasPayloads {
		payloads = Array(t, dev, tags, rows, cols)
	}
	count := library.All()
	if n < cols {
		count = library.CountOf("count", Array(t, dev, []int{n}), cols)
	}
	OK(t, Run(t, dev, count.Load, newSorter(braid.Reinterpret[W](keys), payloads, orderOf[W, K](), count).byDigitsOnGPU()))
	positions := sortedPositions(data, cols, n)
	sameBits(t, Get(t, dev, keys), picked(data, positions))
	if hasPayloads {
		sameBits(t, Get(t, dev, payloads), picked(tags, positions))
	}
}

// The random cases are too small to get to these kernels on the interpreter.
func TestTilesOfTheRadixSort(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		if !RunsIR(dev) || testing.Short() {
			t.Skip("only a GPU runs these kernels, and the interpreter takes a while")
		}
		checkTiles[uint32, int32, uint64](t, dev, 1, 2*tileLength+40, tileLength+9, true)
		checkTiles[uint64, uint64, uint32](t, dev, 2, 70, 70, false)
		checkTiles[uint32, float32, uint32](t, dev, 2, tileLength+1, tileLength+1, false)
		checkTiles[uint64, float64, uint32](t, dev, 1, 300, 300, true)
	})
}

func TestSortingNothingAndOneKey(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, shape := range [][]int{{}, {0}, {1}, {0, 900}, {900, 0}, {3, 1}, {2, 0, 5}} {
			keys, values := Zeros[float32](t, dev, shape...), Zeros[tagged](t, dev, shape...)
			OK(t, Run(t, dev, braid.Fill(keys, 2), Sort(keys), SortByKey(keys, values)))
			Holds(t, dev, keys, slices.Repeat([]float32{2}, product(shape))...)
		}
	})
}

func TestKeysAndValuesMayOverlap(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const n = 40
		data := Sequence(n+3, func(i int) int32 { return int32(i * 37 % 11) })
		for _, shift := range []int{0, 3} {
			x := Array(t, dev, data)
			OK(t, Run(t, dev, SortByKey(x.View(braid.Span(0, n)), x.View(braid.Span(shift, shift+n)))))
			positions, want := sortedPositions(data[:n], n, n), slices.Clone(data)
			copy(want, picked(data, positions))
			copy(want[shift:], picked(data[shift:], positions))
			Holds(t, dev, x, want...)
		}
	})
}

func TestTheCountMayBeAKey(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{4, 3, 2, 1, 0})
		OK(t, Run(t, dev, SortPrefix(x, x.Sub(0))))
		Holds(t, dev, x, 1, 2, 3, 4, 0)
	})
}

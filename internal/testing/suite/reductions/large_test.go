package reductions

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// sizes returns numbers of indices that take one warp, one block and several.
func sizes(dev *braid.Device) []int {
	if dev.Info().Name == Interpreter {
		return []int{0, 7, 300}
	}
	return []int{0, 7, 300, 100_003}
}

//braid:kernel
func addComplex[T complex64 | complex128](i kernel.Index, x []T, sum *kernel.Sum[T]) { sum.Add(x[i]) }

func TestSumsOfComplexNumbers(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			for _, n := range sizes(dev) {
				wide := Array(t, dev, Sequence(n, func(i int) complex128 { return complex(float64(i), -0.5) }))
				narrow := Array(t, dev, Sequence(n, func(int) complex64 { return 0.1 - 2i }))
				wideSum := Array(t, dev, []complex128{9})
				narrowSum := Array(t, dev, []complex64{9})
				OK(t, Run(t, dev, braid.Repeat(3, addComplexOp(wide.Range(), wide, wideSum), addComplexOp(narrow.Range(), narrow, narrowSum))))
				Holds(t, dev, wideSum, complex(float64(n*(n-1)/2), -0.5*float64(n)))
				got := Get(t, dev, narrowSum)[0]
				if math.Abs(float64(real(got))-0.1*float64(n)) > 2e-7*0.1*float64(n) || imag(got) != -2*float32(n) {
					t.Errorf("%d narrow values add up to %v", n, got)
				}
			}
		})
	})
}

// A topTen holds the best peaks, the greatest first.
type topTen [10]peak

func (topTen) Identity() (best topTen) {
	for i := range best {
		best[i] = best[i].Identity()
	}
	return best
}

// Combine merges two lists, so its indices depend on the values.
func (a topTen) Combine(b topTen) (best topTen) {
	i, j := 0, 0
	for k := range best {
		if a[i].Combine(b[j]) == a[i] {
			best[k] = a[i]
			i++
		} else {
			best[k] = b[j]
			j++
		}
	}
	return best
}

//braid:kernel
func findTopTen(i kernel.Index, x []float32, best *kernel.Reduce[topTen]) {
	one := topTen{}.Identity()
	one[0] = peak{x[i], i}
	best.Add(one)
}

func TestTopTen(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			for _, n := range sizes(dev) {
				peaks := Sequence(n, func(i int) peak { return peak{wave(i % 200), i} })
				slices.SortStableFunc(peaks, func(p, q peak) int { return cmp.Compare(q.value, p.value) })
				want := topTen{}.Identity()
				copy(want[:], peaks)

				x := Array(t, dev, Sequence(n, func(i int) float32 { return wave(i % 200) }))
				best := Zeros[topTen](t, dev)
				OK(t, Run(t, dev, braid.Repeat(2, findTopTenOp(x.Range(), x, best))))
				Holds(t, dev, best, want)
			}
		})
	})
}

// A histogram has as many numbers as a kernel's reductions may have.
type histogram [256]int32

func (histogram) Identity() histogram { return histogram{} }

func (h histogram) Combine(g histogram) histogram {
	for bin, count := range g {
		h[bin] += count
	}
	return h
}

// countRanks has as much shared memory as a kernel may have.
//
//braid:kernel
func countRanks(t kernel.Thread, counts *kernel.Reduce[histogram], s *kernel.Shared[[44 << 10]uint8]) {
	s.Data[t.Rank()*43] = uint8(t.Global().X)
	var one histogram
	one[s.Data[t.Rank()*43]] = 1
	counts.Add(one)
}

func TestTheLargestReduction(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		shapes := [][2]int{{2, 70}}
		if dev.Info().Name != Interpreter {
			shapes = append(shapes, [2]int{1, 1}, [2]int{9, 1024})
		}
		for _, shape := range shapes {
			blocks, threads := shape[0], shape[1]
			var want histogram
			for i := range blocks * threads {
				want[i%256]++
			}
			counts := Zeros[histogram](t, dev)
			OK(t, Run(t, dev, countRanksOp(braid.Blocks(blocks).Threads(threads), counts)))
			Holds(t, dev, counts, want)
		}
	})
}

// A short has a Combine that indexes out of range once it has been given four values.
type short struct {
	count int
	seen  [4]int8
}

func (short) Identity() short { return short{} }

func (s short) Combine(r short) short {
	s.count += r.count
	s.seen[s.count] = 1
	return s
}

//braid:kernel
func overflowShort(i kernel.Index, every int, s *kernel.Reduce[short]) {
	if i%every == 0 {
		s.Add(short{count: 1})
	}
}

func TestAnIndexOutOfRangeInCombineIsAFault(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			for _, n := range sizes(dev)[1:] {
				later := Array(t, dev, []int{42})
				result := Zeros[short](t, dev)
				err := Run(t, dev, braid.Repeat(3, overflowShortOp(braid.Span(0, n), n/4, result)), braid.Fill(later, 7))
				if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Kernel != "overflowShort" || fault.File != "large_test.go" {
					t.Errorf("%d indices give %v", n, err)
				}
				Holds(t, dev, later, 42)
			}
		})
	})
}

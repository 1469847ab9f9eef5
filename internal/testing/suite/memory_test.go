package suite

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// checkViews copies, fills and transfers random boxes of an array, beside a model in Go.
func checkViews[T comparable](t *testing.T, dev *braid.Device, element func(int) T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 24 {
		extents := Sequence(round%4, func(int) int { return 1 + rng.IntN(9) })
		a := Zeros[T](t, dev, extents...)
		model := Sequence(a.Len(), element)
		sizes := Sequence(len(extents), func(d int) int { return min(extents[d], rng.IntN(extents[d]+3)) })
		pick := func() (*braid.Array[T], []int) {
			var spans []braid.Range
			positions := []int{0}
			for d, size := range sizes {
				lo := rng.IntN(extents[d] - size + 1)
				spans = append(spans, braid.Span(lo, lo+size))
				outer := positions
				positions = Sequence(len(outer)*size, func(i int) int { return outer[i/size]*extents[d] + lo + i%size })
			}
			return a.View(braid.Box(spans...)), positions
		}
		read := func(at []int) []T { return Sequence(len(at), func(i int) T { return model[at[i]] }) }
		apply := func(op braid.Op, at []int, values []T) {
			t.Helper()
			OK(t, Run(t, dev, op))
			for i, p := range at {
				model[p] = values[i]
			}
			Holds(t, dev, a, model...)
		}
		apply(braid.Upload(a, model), nil, nil)
		dst, to := pick()
		src, from := pick()
		Holds(t, dev, src, read(from)...)
		apply(braid.Copy(dst, src), to, read(from))
		fresh := Sequence(len(from), func(i int) T { return element(1000 + i) })
		apply(braid.Upload(src, fresh), from, fresh)
		apply(braid.Fill(dst, element(round)), to, slices.Repeat([]T{element(round)}, len(to)))
	}
}

func TestViews(t *testing.T) {
	type particle struct {
		Position [3]float32
		Alive    bool
		Mass     float64
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		checkViews(t, dev, func(i int) uint8 { return uint8(i) })
		checkViews(t, dev, func(i int) int16 { return int16(i * 259) })
		checkViews(t, dev, func(i int) float64 { return float64(i) / 3 })
		checkViews(t, dev, func(i int) [3]byte { return [3]byte{byte(i), 1, byte(i >> 3)} })
		checkViews(t, dev, func(i int) particle { return particle{[3]float32{1, 2, float32(i)}, i%2 == 0, 0.5} })
		checkViews(t, dev, func(i int) [75]int32 { return [75]int32{0: 1, 40: int32(i), 74: -1} })
	})
}

func TestOverlappingCopyMoves(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{1, 2, 3, 4, 5})
		OK(t, Run(t, dev, braid.Copy(x.View(braid.Span(1, 5)), x.View(braid.Span(0, 4)))))
		Holds(t, dev, x, 1, 1, 2, 3, 4)
	})
}

func TestKernelsSeeViewsFromZero(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		a := Array(t, dev, Sequence(12, func(i int) int { return i }), 3, 4)
		corner := a.View(braid.Box(braid.Span(1, 3), braid.Span(1, 4))).View(braid.Box(braid.Span(0, 2), braid.Span(1, 3)))
		out, row := Zeros[int](t, dev, 2, 2), a.View(braid.Box(braid.Span(0, 1), braid.Span(1, 3)))
		OK(t, Run(t, dev, shiftedOp(out.Range(), out, corner, 0), scaleOp(braid.Span(0, 2), row, row, 10)))
		Holds(t, dev, out, 6, 7, 10, 11)
		Holds(t, dev, a, 0, 10, 20, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	})
}

func TestLargeTransfers(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		data := Sequence(5_000_011, func(i int) int32 { return int32(i * 31) })
		a, b := Array(t, dev, data), Zeros[int32](t, dev, len(data))
		OK(t, Run(t, dev, braid.Copy(b, a), braid.Fill(a, 7)))
		Holds(t, dev, b, data...)
		Holds(t, dev, a, slices.Repeat([]int32{7}, len(data))...)
	})
}

func TestPinnedSlices(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		p, err := braid.MakePinned[int](dev, 2000)
		OK(t, err)
		other, err := braid.MakePinned[byte](dev, 0)
		OK(t, err)
		in, out, a := p.Data[:1000], p.Data[1000:], Zeros[int](t, dev, 1000)
		roundTrip := func(by int) {
			copy(in, Sequence(1000, func(i int) int { return i }))
			OK(t, Run(t, dev, braid.Upload(a, in), scaleOp(a.Range(), a, a, by), braid.Download(out, a)))
			Equal(t, out, Sequence(1000, func(i int) int { return i * by }))
		}
		roundTrip(2)
		OK(t, errors.Join(p.Close(), p.Close()))
		roundTrip(3)
		OK(t, dev.Close())
		OK(t, other.Close())
	})
}

func TestImpossibleSizesAreErrors(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		held := Zeros[byte](t, dev, 1<<20)
		for _, c := range []struct {
			extents []int
			kind    error
		}{
			{[]int{-1}, braid.ErrInvalid},
			{[]int{0, -1}, braid.ErrInvalid},
			{[]int{1, 1, 1, 1, 1}, braid.ErrInvalid},
			{[]int{1 << 40, 1 << 40}, braid.ErrInvalid},
			{[]int{math.MaxInt}, braid.ErrInvalid},
			{[]int{1 << 50}, braid.ErrOutOfMemory},
			{[]int{int(dev.Info().Memory / 8)}, braid.ErrOutOfMemory},
		} {
			_, err := braid.Make[float64](dev, c.extents...)
			Fails(t, err, c.kind)
			Fails(t, Run(t, dev, braid.Fill(braid.Temp[float64](c.extents...), 1)), c.kind)
			s := dev.NewStream()
			braid.MakeOn[float64](s, c.extents...)
			Fails(t, s.Sync(Context(t)), c.kind)
			Holds(t, dev, Zeros[int](t, dev, 2), 0, 0)
		}
		_, err := braid.MakePinned[float64](dev, 1<<50)
		Fails(t, err, braid.ErrOutOfMemory)
		OK(t, held.Close())
	})
}

func TestReusedMemoryIsZeroed(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for range 3 {
			a := Zeros[int](t, dev, 1000)
			Holds(t, dev, a, make([]int, 1000)...)
			OK(t, errors.Join(Run(t, dev, braid.Fill(a, -1)), a.Close()))
		}
	})
}

func TestStreamOrderedAllocationReusesMemory(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const size = 1 << 20
		s, total := dev.NewStream(), Zeros[int](t, dev)
		hold, open := blocked()
		s.Do(hold)
		for range 50 {
			a := braid.MakeOn[int](s, size)
			first := a.View(braid.Span(0, 1))
			s.Do(bumpOp(first, 2), addIntoOp(total, first))
			OK(t, a.Close())
		}
		open()
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, total, 100)
		OK(t, total.Close())
		OK(t, dev.Trim())
		stats, err := dev.MemoryStats()
		OK(t, err)
		if stats.Live != 0 || stats.Peak != 8*size+8 {
			t.Errorf("got %+v, want one array live at a time and none at the end", stats)
		}
	})
}

func TestTrimReleasesThePool(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const size = 256 << 20
		a := Zeros[byte](t, dev, size)
		before, err := dev.MemoryStats()
		OK(t, errors.Join(err, a.Close(), dev.Trim()))
		after, err := dev.MemoryStats()
		OK(t, err)
		if before.Reserved < size || after.Reserved > size/2 {
			t.Errorf("got %+v and then %+v", before, after)
		}
	})
}

func TestTempsStartZeroedEachTime(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		temp, total := braid.Temp[int](), Zeros[int](t, dev)
		ops := []braid.Op{bumpOp(temp, 1), bumpOp(temp, 1), addIntoOp(total, temp)}
		OK(t, errors.Join(Run(t, dev, ops...), Run(t, dev, ops...), Launch(t, dev, Instantiate(t, GraphOf(dev, ops...)), 3)))
		Holds(t, dev, total, 10)
		Fails(t, Run(t, dev, addIntoOp(total, temp)), braid.ErrInvalid, "argument x of kernel addInto", "never written")
	})
}

func TestASkippedWriterLeavesATempZero(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		temp, x := braid.Temp[int](), Zeros[int](t, dev)
		writer, reader := braid.Fill(temp, 5), braid.Copy(x, temp)
		never := braid.Repeat(0, writer)
		gives := func(want int, run func() error) {
			t.Helper()
			OK(t, Run(t, dev, braid.Fill(x, -1)))
			OK(t, run())
			Holds(t, dev, x, want)
		}
		for want, op := range map[int]braid.Op{
			-1: never, 0: braid.Seq(never, reader), 5: braid.Seq(writer, braid.Repeat(9, never, reader)),
		} {
			gives(want, func() error { return Run(t, dev, op) })
			gives(want, func() error {
				f := flow.New(dev)
				f.Do(op)
				return f.Finish(Context(t))
			})
			g, err := flow.Record(dev, func(f *flow.Flow) { f.Do(op) })
			OK(t, errors.Join(err, g.Check(), g.WriteDOT(io.Discard)))
			gives(want, func() error { return Launch(t, dev, Instantiate(t, g), 2) })
		}

		g := braid.NewGraph(dev)
		node := g.Add(writer)
		node.Then(reader)
		e := Instantiate(t, g)
		for _, want := range []int{5, 0, 5} {
			OK(t, e.SetEnabled(node, want != 0))
			gives(want, func() error { return Launch(t, dev, e, 1) })
		}
	})
}

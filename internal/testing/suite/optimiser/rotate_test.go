package optimiser

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func relax(i, j kernel.Index, a, next kernel.Mat[float64], tol float64, moving *kernel.Any) {
	v := 0.25 * (a.At(i-1, j) + a.At(i+1, j) + a.At(i, j-1) + a.At(i, j+1))
	next.Set(i, j, v)
	moving.Add(math.Abs(a.At(i, j)-v) >= tol)
}

//braid:kernel
func commit(i, j kernel.Index, a, next kernel.Mat[float64]) { a.Set(i, j, next.At(i, j)) }

type jacobi struct {
	a, next *braid.Array[float64]
	moving  *braid.Array[bool]
	sweeps  *braid.Array[int]
	sweep   braid.Op
}

func newJacobi(t *testing.T, dev *braid.Device, rows, cols int, tol float64) (j jacobi) {
	start := slices.Repeat([]float64{-1}, rows*cols)
	for i := range min(rows, cols) {
		start[i*cols+i] = 1
	}
	j.a, j.next = Array(t, dev, start, rows, cols), Zeros[float64](t, dev, rows, cols)
	j.moving, j.sweeps = Zeros[bool](t, dev), Zeros[int](t, dev)
	inner := j.a.Range().Inner(1)
	j.sweep = braid.Seq(relaxOp(inner, j.a, j.next, tol, j.moving), commitOp(inner, j.a, j.next), countOp(j.sweeps))
	return j
}

func crc(t *testing.T, dev *braid.Device, a *braid.Array[float64]) string {
	bytes, err := binary.Append(nil, binary.LittleEndian, Get(t, dev, a))
	OK(t, err)
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(bytes))
}

func TestBothGridsOfJacobiEndRight(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		if dev.Info().Name == Interpreter && (testing.Short() || !Optimising()) {
			t.Skip("slow")
		}
		j := newJacobi(t, dev, 100, 37, 0.01)
		e := compile(t, dev, braid.DoWhile(j.moving, j.sweep))
		says(t, dev, e, "rotated:", "persistent:")
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, j.sweeps, 992)
		Equal(t, []string{crc(t, dev, j.a), crc(t, dev, j.next)}, []string{"cc12796b", "14d54680"})
	})
}

func TestBothGridsOfJacobiAreRightAfterAFewSweeps(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		j := newJacobi(t, dev, 100, 37, 0.01)
		OK(t, Launch(t, dev, compile(t, dev, braid.Repeat(3, j.sweep)), 1))
		Equal(t, []string{crc(t, dev, j.a), crc(t, dev, j.next)}, []string{"dc8822df", "044f1d34"})

		j = newJacobi(t, dev, 100, 37, 0.01)
		again := Zeros[bool](t, dev)
		OK(t, Run(t, dev, braid.DoWhile(again, j.sweep, tickOp(Zeros[int](t, dev), 3, again))))
		Equal(t, []string{crc(t, dev, j.a), crc(t, dev, j.next)}, []string{"dc8822df", "044f1d34"})
	})
}

func TestTwoSolvesAtOnce(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		if testing.Short() {
			t.Skip("large")
		}
		side, want := 256, "b8193828"
		if IsGPU(dev) {
			side, want = 1024, "8ee96bd3"
		}
		solves := []jacobi{newJacobi(t, dev, side, side, 0.1), newJacobi(t, dev, side, side, 0.1)}
		streams := []*braid.Stream{dev.NewStream(), dev.NewStream()}
		for i, j := range solves {
			streams[i].Do(braid.DoWhile(j.moving, j.sweep))
		}
		OK(t, errors.Join(streams[0].Sync(Context(t)), streams[1].Sync(Context(t))))
		Equal(t, []string{crc(t, dev, solves[0].a), crc(t, dev, solves[1].a)}, []string{want, want})
	})
}

//braid:kernel
func leap(i kernel.Index, next, now, before []int) { next[i] = now[i-1] + 3*now[i+1] - before[i] }

//braid:kernel
func age(i kernel.Index, before, now, next []int) {
	before[i] = now[i]
	now[i] = next[i]
}

//braid:kernel
func wrap(now []int) { now[0], now[len(now)-1] = now[len(now)-2]+1, now[1] }

// A wave is three arrays whose buffers come back every third pass.
type wave struct {
	size, passes int
	wraps        bool // each pass writes the ends of an array, which are not copied
	branches     bool // so the loop cannot be one kernel
}

func (w wave) start() (arrays [3][]int) {
	for a := range arrays {
		arrays[a] = Sequence(w.size, func(i int) int { return i*i + 7*a })
	}
	return arrays
}

func (w wave) check(t *testing.T, dev *braid.Device) {
	want := w.start()
	before, now, next := Array(t, dev, want[0]), Array(t, dev, want[1]), Array(t, dev, want[2])
	passes, again, inner := Zeros[int](t, dev), Array(t, dev, []bool{w.passes > 0}), now.Range().Inner(1)
	body := braid.Seq(leapOp(inner, next, now, before), ageOp(inner, before, now, next))
	if w.wraps {
		body = braid.Seq(body, wrapOp(now))
	}
	if w.branches {
		body = braid.Seq(body, braid.If(again, countOp(Zeros[int](t, dev)), braid.Op{}))
	}
	e := compile(t, dev, braid.While(again, body, tickOp(passes, w.passes, again)))
	if !IsGPU(dev) && w.size > 5 || w.size > 1<<20 {
		says(t, dev, e, "rotated:")
	}
	OK(t, Launch(t, dev, e, 1))
	for range w.passes {
		for i := 1; i < w.size-1; i++ {
			leap(i, want[2], want[1], want[0])
		}
		for i := 1; i < w.size-1; i++ {
			age(i, want[0], want[1], want[2])
		}
		if w.wraps {
			wrap(want[1])
		}
	}
	for i, a := range []*braid.Array[int]{before, now, next} {
		Equal(t, Get(t, dev, a), want[i])
		OK(t, a.Close())
	}
}

func TestThreeBuffersRotate(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		for _, size := range sizes(dev) {
			for _, passes := range []int{0, 1, 2, 6} {
				for form := range 4 {
					w := wave{size, passes, form&1 != 0, form&2 != 0}
					t.Run(fmt.Sprintf("%+v", w), func(t *testing.T) { w.check(t, dev) })
				}
			}
		}
	})
}

func TestACopyStaysIfItsSourceIsNeeded(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		x, y := counting(t, dev, 100), counting(t, dev, 100)
		e := compile(t, dev, braid.Repeat(9, addOp(x.Range(), y, x), braid.Copy(x, y)))
		says(t, dev, e, "no rotated:", "before all of that is overwritten")
		OK(t, Launch(t, dev, e, 1))
		want := Sequence(100, func(i int) int { return i << 9 })
		Equal(t, Get(t, dev, x), want)
		Equal(t, Get(t, dev, y), want)
	})
}

func TestAHostFunctionFindsArraysInTheirOwnBuffers(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		const n, passes = 100, 8
		x, y, side := Zeros[int](t, dev, n), Zeros[int](t, dev, n), dev.NewStream()
		var seen []int
		look := func(ctx context.Context) error {
			now := make([]int, n)
			side.Do(braid.Download(now, x))
			err := side.Sync(ctx)
			seen = append(seen, now[1])
			return err
		}
		for _, host := range []braid.Op{braid.Host(look), braid.Read(x, func(ctx context.Context, _ []int) error { return look(ctx) })} {
			seen = nil
			OK(t, Run(t, dev, braid.Fill(x, 1), braid.Repeat(passes, scaleOp(x.Range(), y, x, 2), braid.Copy(x, y), host)))
			Equal(t, seen, Sequence(passes, func(i int) int { return 2 << i }))
		}
	})
}

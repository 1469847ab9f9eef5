package waiting

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestFinishCancelledBeforeTheLastOpWritesNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for range 50 {
			ctx, cancel := context.WithCancel(Context(t))
			data, f := repeated(1, 100), flow.New(dev)
			x := flow.Bind(f, data)
			f.Do(braid.Host(func(context.Context) error { cancel(); return nil }), addOp(x.Range(), x, 1))
			Fails(t, f.Finish(ctx), context.Canceled)
			Equal(t, data, repeated(1, 100))
		}
	})
}

// cancelSoon runs a wait under ever longer timeouts until it succeeds, so that some end while it writes.
func cancelSoon(t *testing.T, attempt func(limit time.Duration) error) {
	for limit := 200 * time.Microsecond; limit < time.Minute; limit += limit / 2 {
		err := attempt(limit)
		if err == nil {
			return
		}
		Fails(t, err, context.DeadlineExceeded)
	}
	t.Fatal("the work never ended")
}

func TestFinishWritesAllItsSlicesOrNone(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const rows, cols = 2048, 1024
		whole, part := make([]int, rows*cols), make([]int, rows*cols)
		cancelSoon(t, func(limit time.Duration) error {
			f := flow.New(dev)
			inner := flow.Bind(f, part, rows, cols)
			f.Do(braid.Fill(flow.Bind(f, whole), 1), braid.Fill(inner.View(inner.Range().Inner(1)), 1))
			OK(t, f.Fence().Sync(Context(t)))
			err := f.Finish(timeout(t, limit))
			want := 0
			if err == nil {
				want = rows*cols + (rows-2)*(cols-2)
			}
			if got := total(whole) + total(part); got != want {
				t.Fatalf("Finish returned %v and wrote %d elements", err, got)
			}
			return err
		})
	})
}

func total(values []int) (sum int) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func TestACancelledDownloadIsWholeOrUntouched(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 4 << 20
		x, data := Array(t, dev, repeated(1, n)), make([]int, n)
		cancelSoon(t, func(limit time.Duration) error {
			clear(data)
			s := dev.NewStream()
			s.Do(braid.Download(data, x))
			err := s.Sync(timeout(t, limit))
			if got := total(data); got != n && (got != 0 || err == nil) {
				t.Fatalf("Sync returned %v and wrote %d of %d elements", err, got, n)
			}
			return err
		})
	})
}

func TestTwoWaysToOneSliceAreRefused(t *testing.T) {
	type arrays struct {
		data               []int
		whole, tail, other *braid.Array[int]
		total              *braid.Array[int]
	}
	change := func(a arrays) braid.Op { return addOp(a.whole.Range(), a.whole, 10) }
	sumTail := func(a arrays) braid.Op { return sumOp(a.tail.Range(), a.tail, a.total) }
	cases := map[string]func(*flow.Flow, arrays){
		"a later Do reads": func(f *flow.Flow, a arrays) { f.Do(change(a)); f.Do(sumTail(a)) },
		"a later op reads": func(f *flow.Flow, a arrays) { f.Do(change(a), sumTail(a)) },
		"a later pass":     func(f *flow.Flow, a arrays) { f.Do(braid.Repeat(2, sumTail(a), change(a))) },
		"bound afterwards": func(f *flow.Flow, a arrays) {
			f.Do(change(a))
			f.Do(braid.Copy(a.other, flow.Bind(f, a.data)))
		},
		"a host function reads": func(f *flow.Flow, a arrays) {
			f.Do(change(a), braid.Read(a.tail, func(context.Context, []int) error { return nil }))
		},
		"upload":   func(f *flow.Flow, a arrays) { f.Do(change(a), braid.Upload(a.other, a.data)) },
		"download": func(f *flow.Flow, a arrays) { f.Do(braid.Download(a.data, a.other), change(a)) },
	}
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for name, misuse := range cases {
			t.Run(name, func(t *testing.T) {
				data := []int{1, 2, 3, 4}
				build := func(f *flow.Flow) {
					misuse(f, arrays{data, flow.Bind(f, data), flow.Bind(f, data[2:]), flow.Make[int](f, 4), flow.Make[int](f)})
				}
				f := flow.New(dev)
				build(f)
				Fails(t, f.Finish(Context(t)), braid.ErrInvalid, "slices_test.go")
				Equal(t, data, []int{1, 2, 3, 4})
				_, err := flow.Record(dev, build)
				Fails(t, err, braid.ErrInvalid, "slices_test.go")
			})
		}
	})
}

func TestASecondBindingReadsWhatNoEarlierOpWrote(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		data, f := []int{1, 2, 3, 4}, flow.New(dev)
		dst, src, copied := flow.Bind(f, data), flow.Bind(f, data), flow.Make[int](f, 4)
		f.Do(braid.Upload(copied, data), blurOp(braid.Span(1, 3), dst, src))
		got, err := flow.Get(Context(t), f, copied)
		OK(t, err)
		Equal(t, got, []int{1, 2, 3, 4})
		OK(t, f.Finish(Context(t)))
		Equal(t, data, []int{1, 4, 6, 4})

		f = flow.New(dev)
		column := func(j int) *braid.Array[int] {
			return flow.Bind(f, data, 2, 2).View(braid.Box(braid.Span(0, 2), braid.Span(j, j+1)))
		}
		left := column(0)
		f.Do(addCellsOp(left.Range(), left, 10))
		got, err = flow.Get(Context(t), f, column(1))
		OK(t, err)
		Equal(t, got, []int{4, 4})
		OK(t, f.Finish(Context(t)))
	})
}

func TestABindingFollowsADownloadToItsSlice(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		data, f := make([]int, 1), flow.New(dev)
		x := flow.Make[int](f, 1)
		f.Do(slowSet(t, dev, x, 0, 9))
		f.Do(braid.Download(data, x))
		y := flow.Bind(f, data)
		f.Do(addOp(y.Range(), y, 1))
		OK(t, f.Finish(Context(t)))
		Equal(t, data, []int{10})
	})
}

func TestFlowsThatShareASlice(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		low, high := braid.Span(0, 2), braid.Span(2, 4)
		start := func() (data []int, f, g *flow.Flow, a, b *braid.Array[int]) {
			data, f, g = make([]int, 4), flow.New(dev), flow.New(dev)
			return data, f, g, flow.Bind(f, data), flow.Bind(g, data)
		}
		t.Run("whole views", func(t *testing.T) {
			data, f, g, a, b := start()
			f.Do(addOp(low, a, 1))
			g.Do(addOp(high, b, 1))
			OK(t, g.Fence().Sync(Context(t)))
			OK(t, f.Finish(Context(t)))
			Fails(t, g.Finish(Context(t)), braid.ErrInvalid, "another flow")
			Equal(t, data, []int{1, 1, 0, 0})
		})
		t.Run("separate views", func(t *testing.T) {
			data, f, g, a, b := start()
			f.Do(addOp(low, a.View(low), 1))
			g.Do(addOp(low, b.View(high), 1))
			OK(t, f.Finish(Context(t)))
			OK(t, g.Finish(Context(t)))
			Equal(t, data, []int{1, 1, 1, 1})
		})
		t.Run("one after the other", func(t *testing.T) {
			data, f, g, a, b := start()
			f.Do(addOp(low, a, 1))
			OK(t, f.Finish(Context(t)))
			g.Do(addOp(high, b, 1))
			OK(t, g.Finish(Context(t)))
			Equal(t, data, []int{1, 1, 1, 1})
		})
		t.Run("a stream downloads", func(t *testing.T) {
			data, f, _, a, _ := start()
			f.Do(addOp(low, a, 1))
			OK(t, f.Fence().Sync(Context(t)))
			OK(t, Run(t, dev, braid.Download(data, Array(t, dev, repeated(5, 4)))))
			Fails(t, f.Finish(Context(t)), braid.ErrInvalid, "a download")
			Equal(t, data, repeated(5, 4))
		})
	})
}

func TestAnUpdateMayKeepItsElements(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		var kept []int
		data, f := make([]int, 2), flow.New(dev)
		f.Do(braid.Update(flow.Bind(f, data), func(_ context.Context, elements []int) error {
			kept, elements[0] = elements, 1
			return nil
		}))
		OK(t, f.Fence().Sync(Context(t)))
		slices.Reverse(kept)
		OK(t, f.Finish(Context(t)))
		Equal(t, data, []int{1, 0})
	})
}

// After many small uploads, a flow takes all that is left of a slice in one.
func TestFlowsThatShareASliceInManyTiles(t *testing.T) {
	const tiles = 40
	addToTiles := func(f *flow.Flow, x *braid.Array[int], first int) {
		for at := first; at < first+tiles; at++ {
			f.Do(addOp(braid.Span(0, 1), x.View(braid.Span(at, at+1)), 1))
		}
		OK(t, f.Fence().Sync(Context(t)))
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, goesOn := range []bool{false, true} {
			data, f, g := make([]int, 2*tiles), flow.New(dev), flow.New(dev)
			x := flow.Bind(f, data)
			addToTiles(f, x, 0)
			addToTiles(g, flow.Bind(g, data), tiles)
			OK(t, g.Finish(Context(t)))
			if goesOn {
				f.Do(addOp(braid.Span(0, 1), x.View(braid.Span(tiles, tiles+1)), 1))
				Fails(t, f.Finish(Context(t)), braid.ErrInvalid, "another flow")
			} else {
				OK(t, f.Finish(Context(t)))
				Equal(t, data, repeated(1, 2*tiles))
			}
		}
	})
}

package views

// This file checks bound slices that have gaps, or that are seen in other shapes.

import (
	"context"
	"errors"
	"image"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// bothWays runs a test with a function that runs a flow, and with one that records a flow and launches it.
func bothWays(t *testing.T, test func(t *testing.T, run func(build func(*flow.Flow)) error)) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		t.Run("live", func(t *testing.T) {
			test(t, func(build func(*flow.Flow)) error {
				f := flow.New(dev)
				build(f)
				return f.Finish(Context(t))
			})
		})
		t.Run("recorded", func(t *testing.T) {
			test(t, func(build func(*flow.Flow)) error {
				g, err := flow.Record(dev, build)
				if err != nil {
					return err
				}
				return errors.Join(g.Check(), launch(t, dev, g))
			})
		})
	})
}

func invertPart(f *flow.Flow, img *image.RGBA, part image.Rectangle) {
	sub := img.SubImage(part).(*image.RGBA)
	pixels := braid.Reinterpret[uint32](flow.BindRows(f, sub.Pix, part.Dy(), 4*part.Dx(), sub.Stride))
	f.Do(invertOp(pixels.Range(), pixels))
}

func TestPartsOfAnImageSideBySide(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(func(*flow.Flow)) error) {
		img := image.NewRGBA(image.Rect(0, 0, 5, 40))
		left, right := image.Rect(0, 0, 2, 40), image.Rect(3, 0, 5, 40)
		inverted := []uint8{255, 255, 255, 255, 255, 255, 255, 255}
		OK(t, run(func(f *flow.Flow) {
			invertPart(f, img, left)
			invertPart(f, img, right)
		}))
		Equal(t, img.Pix, slices.Repeat(slices.Concat(inverted, []uint8{0, 0, 0, 0}, inverted), 40))

		// Two flows and this goroutine each have their own columns.
		var all sync.WaitGroup
		for _, part := range []image.Rectangle{left, right} {
			all.Go(func() {
				if err := run(func(f *flow.Flow) { invertPart(f, img, part) }); err != nil {
					t.Error(err)
				}
			})
		}
		for y := range 40 {
			img.Pix[img.PixOffset(2, y)] = 9
		}
		all.Wait()
		Equal(t, img.Pix, slices.Repeat([]uint8{8: 9, 19: 0}, 40))

		err := run(func(f *flow.Flow) {
			invertPart(f, img, left)
			invertPart(f, img, image.Rect(1, 30, 3, 40))
		})
		Fails(t, err, braid.ErrInvalid, "bind it once")
	})
}

func TestRowsWithGapsHaveNoneOnTheDevice(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(func(*flow.Flow)) error) {
		data, other := counting(11), []int32{-1}
		var seen []int32
		OK(t, run(func(f *flow.Flow) {
			m := flow.BindRows(f, data, 3, 3, 4)
			f.Do(
				braid.Read(m, func(_ context.Context, elements []int32) error { seen = elements; return nil }),
				braid.Fill(m.Reshape(9).View(braid.Span(2, 4)), 50),
				braid.Update(m.Sub(2), func(_ context.Context, row []int32) error { slices.Reverse(row); return nil }),
				braid.Download(data[3:4], flow.Bind(f, other)),
			)
		}))
		Equal(t, seen, []int32{0, 1, 2, 4, 5, 6, 8, 9, 10})
		Equal(t, data, []int32{0, 1, 50, -1, 50, 5, 6, 7, 10, 9, 8})
	})
}

func TestBindRowsChecksItsSizes(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(func(*flow.Flow)) error) {
		bind := func(rows, cols, stride int) error {
			return run(func(f *flow.Flow) { f.Do(plus(flow.BindRows(f, counting(10), rows, cols, stride), 1)) })
		}
		for _, good := range [][3]int{{3, 2, 4}, {2, 3, 3}, {1, 10, math.MaxInt}, {0, 0, 0}, {0, 20, 20}, {20, 0, 7}} {
			OK(t, bind(good[0], good[1], good[2]))
		}
		for _, bad := range [][3]int{{3, 3, 4}, {1, 11, 11}, {2, 3, 2}, {-1, 2, 2}, {2, -1, 2}, {3, 1, math.MaxInt}, {math.MaxInt, 1, 4}} {
			Fails(t, bind(bad[0], bad[1], bad[2]), braid.ErrInvalid, "flow_test.go")
		}
	})
}

// Each column has too many runs for exact boxes, and the bytes are only parts of elements.
func TestOnlyTheWrittenViewGoesBack(t *testing.T) {
	bothWays(t, func(t *testing.T, run func(func(*flow.Flow)) error) {
		const rows = 50
		data := slices.Repeat([]int32{0x100}, 3*rows)
		column := func(f *flow.Flow, j int) *braid.Array[int32] {
			return tile(flow.Bind(f, data).Reshape(rows, 3), 0, rows, j, j+1)
		}
		OK(t, run(func(f *flow.Flow) {
			first := column(f, 0)
			f.Do(plus(first, 1), braid.Host(func(context.Context) error {
				return run(func(g *flow.Flow) { g.Do(braid.Fill(tile(braid.Reinterpret[uint8](column(g, 2)), 0, rows, 0, 1), 7)) })
			}), plus(first, 1))
		}))
		Equal(t, data, slices.Repeat([]int32{0x102, 0x100, 0x107}, rows))
	})
}

func TestGetOfViewsThatAreNoBox(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		ctx, f := Context(t), flow.New(dev)
		tall := flow.Bind(f, counting(24), 4, 6).Reshape(6, 4)
		f.Do(plus(tile(tall, 1, 2, 2, 4), 100))
		row, err := flow.Get(ctx, f, tall.Sub(1))
		OK(t, err)
		Equal(t, row, []int32{4, 5, 106, 107})
		low, err := flow.Value(ctx, f, braid.Reinterpret[uint8](tall.Sub(5)).Sub(4))
		OK(t, errors.Join(err, f.Finish(ctx)))
		Equal(t, []uint8{low}, []uint8{21})
	})
}

func TestOverwritingReshapedRowsUploadsNothing(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		data := counting(24)
		g, err := flow.Record(dev, func(f *flow.Flow) {
			rows := flow.Bind(f, data, 4, 6).Reshape(6, 4)
			f.Do(braid.Fill(rows.Sub(1), -1), braid.Fill(braid.Reinterpret[uint8](rows.Sub(2)), 0))
		})
		OK(t, err)
		var picture strings.Builder
		OK(t, g.WriteDOT(&picture))
		if strings.Contains(picture.String(), "Upload") || !strings.Contains(picture.String(), "Download") {
			t.Errorf("want a download and no upload:\n%s", &picture)
		}
		OK(t, launch(t, dev, g))
		Equal(t, data[3:13], []int32{3, -1, -1, -1, -1, 0, 0, 0, 0, 12})
	})
}

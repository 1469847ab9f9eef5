package views

// This file checks flows that use more parts of a slice than a list of boxes holds.

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

const manyRows = 300

// bindMatrix binds rows that have 3 elements and a gap of 2.
func bindMatrix(f *flow.Flow, data []int32) *braid.Array[int32] {
	return flow.BindRows(f, data, manyRows, 3, 5)
}

// changeRows gives every third row of a matrix of -1 its number, in one of three ways.
func changeRows(f *flow.Flow, a *braid.Array[int32], first int) {
	for row := first; row < manyRows; row += 3 {
		v, number := tile(a, row, row+1, 0, 3), int32(row)
		ways := []braid.Op{
			plus(v, number+1),
			braid.Fill(v.Reshape(-1), number),
			braid.Update(v, func(_ context.Context, x []int32) error {
				copy(x, []int32{number, number, number})
				return nil
			}),
		}
		f.Do(ways[row/3%len(ways)])
	}
}

func TestFlowsTakeTurnsAtManyRows(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		data := slices.Repeat([]int32{-1}, manyRows*5)
		flows := []*flow.Flow{flow.New(dev), flow.New(dev)}
		a, b := bindMatrix(flows[0], data), bindMatrix(flows[1], data)
		changeRows(flows[0], a, 0)
		changeRows(flows[1], b, 1)
		var all sync.WaitGroup
		for _, f := range flows {
			all.Go(func() {
				if err := f.Finish(Context(t)); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		Equal(t, data, Sequence(len(data), func(i int) int32 {
			if row := i / 5; row%3 < 2 && i%5 < 3 {
				return int32(row)
			}
			return -1
		}))
	})
}

func TestOnlyWrittenElementsGoBack(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 9000 // more views than wait for their bits
		data := make([]int32, n)
		f := flow.New(dev)
		a := flow.Bind(f, data)
		for i := 0; i < n; i += 2 {
			f.Do(braid.Fill(a.Sub(i), 1))
		}
		OK(t, f.Fence().Sync(Context(t)))

		// Another flow may still have the elements between.
		g := flow.New(dev)
		g.Do(braid.Fill(flow.Bind(g, data).Sub(4001), 2))
		OK(t, g.Finish(Context(t)))
		OK(t, f.Finish(Context(t)))
		want := slices.Repeat([]int32{1, 0}, n/2)
		want[4001] = 2
		Equal(t, data, want)
	})
}

func TestOneSharedRowAmongManyIsAnError(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		data := slices.Repeat([]int32{-1}, manyRows*5)
		f, g := flow.New(dev), flow.New(dev)
		changeRows(f, bindMatrix(f, data), 0)
		b := flow.Bind(g, data, manyRows, 5)
		for row := 1; row < manyRows; row += 3 {
			g.Do(braid.Fill(b.Sub(row), 7))
		}
		g.Do(braid.Fill(b.Sub(150).Sub(2), 7))
		OK(t, g.Finish(Context(t)))
		Fails(t, f.Finish(Context(t)), braid.ErrInvalid, "another flow")
	})
}

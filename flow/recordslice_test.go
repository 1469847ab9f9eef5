package flow_test

// This file checks what a recorded flow does to bound slices, and who may use its arrays.

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestRecordingsOfTwoColumnsKeepToTheirViews(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Ordering(t, func(t *testing.T, dev *braid.Device) {
			matrix := []int{1, 2, 3, 4, 5, 6}
			filling := func(col, value int) braid.Op {
				return braid.Child(record(t, dev, func(f *flow.Flow) {
					column := flow.Bind(f, matrix, 3, 2).View(braid.Box(braid.Span(0, 3), braid.Span(col, col+1)))
					f.Do(braid.Update(column, increment), braid.Fill(column.View(braid.Box(braid.Span(0, 1), braid.Span(0, 1))), value))
				}))
			}
			both := braid.NewGraph(dev)
			both.Add(filling(0, 10))
			both.Add(filling(1, 20))
			OK(t, Launch(t, dev, Instantiate(t, both), 2))
			Equal(t, matrix, []int{10, 20, 5, 6, 7, 8})
		})
	})
}

func TestARecordingOfTheLeftColumnLeavesTheRightOne(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Ordering(t, func(t *testing.T, dev *braid.Device) {
			matrix := []int{1, 2, 3, 4}
			g := record(t, dev, func(f *flow.Flow) {
				left := flow.Bind(f, matrix, 2, 2).View(braid.Box(braid.Span(0, 2), braid.Span(0, 1)))
				changeRight := braid.Host(func(context.Context) error {
					matrix[1], matrix[3] = 20, 40
					return nil
				})
				f.Do(braid.Update(left, increment), changeRight)
			})
			OK(t, Run(t, dev, braid.Child(g)))
			Equal(t, matrix, []int{2, 20, 4, 40})
		})
	})
}

// A host function changes every element of the slice in the middle of a run. Only those that ops write may lose that.
func TestARecordingWritesBackOnlyTheViewsThatItWrites(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		const side, meanwhile = 4, -1
		random := rand.New(rand.NewPCG(7, 8))
		for range 50 {
			data := Sequence(side*side*side, func(i int) int { return i })
			values, want := slices.Clone(data), slices.Repeat([]int{meanwhile}, len(data))
			g := record(t, dev, func(f *flow.Flow) {
				cube := flow.Bind(f, data, side, side, side)
				for range 1 + random.IntN(4) {
					view, elements := randomView(random, cube, side)
					op, change := braid.Update(view, increment), func(v int) int { return v + 1 }
					if random.IntN(2) == 0 {
						op, change = braid.Fill(view, 100), func(int) int { return 100 }
					}
					f.Do(op)
					for _, i := range elements {
						values[i] = change(values[i])
						want[i] = values[i]
					}
				}
				f.Do(braid.Host(func(context.Context) error {
					copy(data, slices.Repeat([]int{meanwhile}, len(data)))
					return nil
				}))
			})
			OK(t, g.Check())
			OK(t, Run(t, dev, braid.Child(g)))
			Equal(t, data, want)
		}
	})
}

// randomView returns a box of a cube, and the row-major positions of its elements.
func randomView(random *rand.Rand, cube *braid.Array[int], side int) (view *braid.Array[int], elements []int) {
	var spans []braid.Range
	elements = []int{0}
	for range 3 {
		lo := random.IntN(side)
		hi := lo + 1 + random.IntN(side-lo)
		spans = append(spans, braid.Span(lo, hi))
		var longer []int
		for _, outer := range elements {
			for i := lo; i < hi; i++ {
				longer = append(longer, outer*side+i)
			}
		}
		elements = longer
	}
	return cube.View(braid.Box(spans...)), elements
}

func TestOnlyItsRecordingCanUseAnArray(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		refused := func(op braid.Op) {
			t.Helper()
			const reason = "belongs to a recorded flow"
			Fails(t, Run(t, dev, op), braid.ErrInvalid, reason)

			live := flow.New(dev)
			live.Do(op)
			Fails(t, live.Finish(Context(t)), braid.ErrInvalid, reason)

			_, err := flow.Record(dev, func(other *flow.Flow) { other.Do(op) })
			Fails(t, err, braid.ErrInvalid, reason)

			_, err = GraphOf(dev, op).Instantiate()
			Fails(t, err, braid.ErrInvalid, reason)
		}
		data := []int{5}
		var bump braid.Op
		g := record(t, dev, func(f *flow.Flow) {
			bump = bumpOp(flow.Bind(f, data))
			refused(bump)
			refused(bumpOp(flow.Make[int](f)))
			f.Do(braid.Child(GraphOf(dev, bump)))
		})
		refused(bump)
		OK(t, Run(t, dev, braid.Child(g)))
		Equal(t, data, []int{6})
	})
}

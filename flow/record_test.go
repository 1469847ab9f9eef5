package flow_test

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func record(t *testing.T, dev *braid.Device, build func(*flow.Flow)) *braid.Graph {
	t.Helper()
	g, err := flow.Record(dev, build)
	OK(t, err)
	return g
}

func TestEachLaunchIsANewFlow(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		in, out, at := []int{1, 2}, []int{0, 0, 9}, []int{0}
		launches := Zeros[int](t, dev)
		e, err := record(t, dev, func(f *flow.Flow) {
			x, y := flow.Bind(f, in), flow.Bind(f, out).View(braid.Span(0, 2))
			made, zero, scratch, all := flow.Make[int](f, 2), flow.Make[int](f, 2), braid.Temp[int](2), x.Range()
			for range 2 {
				f.Do(addOp(all, scratch, x), addOp(all, made, scratch))
			}
			f.Do(addOp(all, made, zero), addOp(all, y, made), bumpOp(launches))
			f.Do(braid.Switch(flow.Bind(f, at), braid.Op{}, pokeOp(made, 2)))
		}).Instantiate()
		OK(t, err)
		defer e.Close()
		Equal(t, out, []int{0, 0, 9})

		s := dev.NewStream()
		e.Launch(s)
		OK(t, s.Sync(Context(t)))
		Equal(t, out, []int{2, 4, 9})
		in[0] = 10
		e.Launch(s)
		e.Launch(s)
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, launches, 3)
		at[0] = 1
		e.Launch(s)
		isFault(t, s.Sync(Context(t)))
		Equal(t, out, []int{42, 12, 9})
	})
}

func TestEachRunAsAChildIsANewFlow(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		total := []int{0, 0}
		g := record(t, dev, func(f *flow.Flow) {
			made, scratch, sum := flow.Make[int](f, 2), braid.Temp[int](2), flow.Bind(f, total)
			f.Do(bumpOp(cell(made, 0)), bumpOp(cell(made, 1)), addOp(sum.Range(), sum, made))
			f.Do(bumpOp(cell(scratch, 0)), addOp(sum.Range(), sum, scratch))
		})
		OK(t, Run(t, dev, braid.Repeat(3, braid.Child(g)), braid.Child(g), braid.Child(g)))
		Equal(t, total, []int{10, 5})
	})
}

func TestRecordedWritersOfDisjointViewsOverlap(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		got, meet := []int{7, 7}, meeting(2)
		g := record(t, dev, func(f *flow.Flow) {
			a, slow := flow.Make[int](f, 2), flow.Make[int](f, 1)
			f.Do(braid.Update(slow, meet), bumpOp(slow), braid.Copy(cell(a, 0), slow))
			f.Do(braid.Update(cell(a, 1), meet), braid.Download(got, a))
		})
		OK(t, Run(t, dev, braid.Child(g)))
		Equal(t, got, []int{1, 0})
	})
}

func TestRecordedEdgesFollowTheData(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		a := Zeros[int](t, dev, 4)
		left, right := a.View(braid.Span(0, 2)), a.View(braid.Span(2, 4))
		g := record(t, dev, func(f *flow.Flow) {
			f.Do(braid.Fill(a, 1))
			f.Do(doubleOp(left.Range(), left, left), doubleOp(right.Range(), right, right))
			f.Do(addOp(left.Range(), left, right))
		})
		n := g.Nodes()
		Equal(t, g.Edges(), []braid.Edge{{From: n[0], To: n[1]}, {From: n[0], To: n[2]}, {From: n[1], To: n[3]}, {From: n[2], To: n[3]}})
	})
}

func TestRecordingMisuse(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev)
		for want, build := range map[string]func(*flow.Flow){
			"nil":           nil,
			"runs nothing":  func(f *flow.Flow) { _ = f.Finish(t.Context()) },
			"waited for":    func(f *flow.Flow) { _, _ = flow.Value(t.Context(), f, x) },
			"cannot have":   func(f *flow.Flow) { flow.Bind(f, []int{1}, 2) },
			"never written": func(f *flow.Flow) { temp := braid.Temp[int](); f.Do(bumpOp(temp)); f.Do(braid.Copy(x, temp)) },
		} {
			_, err := flow.Record(dev, build)
			Fails(t, err, braid.ErrInvalid, want)
		}
		_, err := flow.Record(dev, func(f *flow.Flow) {
			a := flow.Make[int](f).Named("early")
			op := bumpOp(a)
			OK(t, a.Close())
			f.Do(op)
		})
		Fails(t, err, braid.ErrClosed, `"early"`)
		var escaped *braid.Array[int]
		record(t, dev, func(f *flow.Flow) { escaped = flow.Make[int](f) })
		Fails(t, Run(t, dev, bumpOp(escaped)), braid.ErrClosed)
	})
}

package suite

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestBadOpsFailWhenRun(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		other, err := braid.Open("cpu")
		OK(t, err)
		defer other.Close()
		v, m, flags := Zeros[int](t, dev, 4), Zeros[int](t, dev, 3, 4), Zeros[bool](t, dev, 2)
		column, span := m.View(braid.Box(braid.Span(0, 3), braid.Span(0, 1))), braid.Span(0, 1)
		for _, c := range []struct {
			op    braid.Op
			where string
			text  string
		}{
			{scaleOp(span, v, column, 1), Here(), "argument src of kernel scale"},
			{scaleOp(span, nil, v, 1), Here(), "argument dst of kernel scale"},
			{scaleOp(span, new(braid.Array[int]), v, 1), Here(), "not made by Braid"},
			{scaleOp(m.Range(), v, v, 1), Here(), "range of kernel scale must have 1"},
			{scaleOp(braid.Span(math.MinInt, math.MaxInt), v, v, 1), Here(), "overflows"},
			{scaleOp(braid.Box(span, span, span, span, span), v, v, 1), Here(), "at most 4"},
			{scaleOp(span.Inner(-1), v, v, 1), Here(), "negative"},
			{shiftedOp(m.Range(), m, v, 0), Here(), "argument src of kernel shifted"},
			{shiftedOp(m.Range(), v, m, 0), Here(), "must be made with 2 extents, and has 1"},
			{shiftedOp(m.Range(), m.Sub(0), m, 0), Here(), "must have 2 extents, and has 1"},
			{bumpOp(v, 1), Here(), "must have one element"},
			{sumIndicesOp(span, 1, v), Here(), "argument total"},
			{braid.Fill(v.View(braid.Span(2, 5)), 0), Here(), "outside the 4 array"},
			{braid.Fill(v.View(m.Range()), 0), Here(), "dimensions"},
			{braid.Fill(braid.Temp[*int](), nil), Here(), "found *int"},
			{braid.Fill(braid.Temp[struct{}](), struct{}{}), Here(), "not empty"},
			{braid.Copy(v, m), Here(), "shape 3×4 to shape 4"},
			{braid.Upload(v, make([]int, 3)), Here(), "slice has 3 elements"},
			{braid.Download(nil, v), Here(), "slice has 0 elements"},
			{braid.Host(nil), Here(), "nil"},
			{braid.Read(v, nil), Here(), "nil"},
			{braid.If(flags, braid.Op{}, braid.Op{}), Here(), "one element"},
			{braid.Switch[int](nil), Here(), "nil"},
			{braid.While(nil), Here(), "nil"},
			{braid.Repeat(-1), Here(), "-1 times"},
			{braid.Repeat(0, braid.Host(nil)), Here(), "nil"},
			{braid.Child(nil), Here(), "graph is nil"},
			{braid.Record(nil), Here(), "event is nil"},
			{braid.Wait(new(braid.Event)), Here(), "event is nil"},
			{scaleOp(span, v, Zeros[int](t, other, 1), 1), "argument src of kernel scale", "another device"},
		} {
			Fails(t, Run(t, dev, c.op), braid.ErrInvalid, c.where, c.text)
			Fails(t, Run(t, dev, braid.Repeat(2, braid.Fill(v, 1), c.op)), braid.ErrInvalid, c.where, c.text)
			_, err := GraphOf(dev, c.op).Instantiate()
			Fails(t, err, braid.ErrInvalid, c.where, c.text)
		}
		Holds(t, dev, v, 0, 0, 0, 0)
		Fails(t, column.Close(), braid.ErrInvalid, "view")

		s := other.NewStream()
		Instantiate(t, braid.NewGraph(dev)).Launch(s)
		Fails(t, s.Sync(Context(t)), braid.ErrInvalid, "another device")
		Fails(t, s.BeginCapture(braid.NewGraph(dev), braid.Relaxed), braid.ErrInvalid, "another device")
	})
}

func TestAnExecStaysOnItsDevice(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		other, err := braid.Open("cpu")
		OK(t, err)
		defer other.Close()
		e, s := Instantiate(t, GraphOf(dev)), other.NewStream()
		Fails(t, e.Update(GraphOf(other)), braid.ErrInvalid, "another device")
		OK(t, s.BeginCapture(braid.NewGraph(other), braid.Relaxed))
		e.Launch(s)
		Fails(t, second(s.EndCapture()), braid.ErrInvalid, "another device")
	})
}

func second[T any](_ T, err error) error { return err }

// everyCall makes each call that can report an error on the given objects, which are all unusable.
func everyCall(t *testing.T, good, dev *braid.Device, a *braid.Array[int], s *braid.Stream, event *braid.Event, g *braid.Graph, n *braid.Node, e *braid.Exec) map[string]error {
	ctx, op := Context(t), braid.Op{}
	s.Do(op)
	s.Done()
	s.CaptureInfo()
	event.Done()
	g.WhenAll(g.Root(), n.Then(op))
	_, _, _, _, _, _ = g.Nodes(), g.Roots(), g.Edges(), dev.String(), dev.MaxPriority(), n.String()
	_, _ = a.Range(), a.Len()
	on := func(submit func(*braid.Stream)) error {
		s := good.NewStream()
		submit(s)
		return s.Sync(ctx)
	}
	return map[string]error{
		"Make":           second(braid.Make[int](dev)),
		"MakePinned":     second(braid.MakePinned[int](dev, 1)),
		"Device.Sync":    dev.Sync(ctx),
		"MemoryStats":    second(dev.MemoryStats()),
		"Trim":           dev.Trim(),
		"NewStream":      dev.NewStream().Sync(ctx),
		"NewEvent":       dev.NewEvent().Sync(ctx),
		"NewGraph":       second(braid.NewGraph(dev).Instantiate()),
		"Fill":           Run(t, good, braid.Fill(a, 0)),
		"View":           Run(t, good, braid.Fill(a.View(a.Range()), 0)),
		"Stream.Sync":    s.Sync(ctx),
		"BeginCapture":   s.BeginCapture(braid.NewGraph(good), braid.Relaxed),
		"EndCapture":     second(s.EndCapture()),
		"SetCaptureDeps": s.SetCaptureDeps(),
		"Event.Sync":     event.Sync(ctx),
		"Elapsed":        second(braid.Elapsed(ctx, event, event)),
		"Record":         Run(t, good, braid.Record(event)),
		"Instantiate":    second(g.Instantiate()),
		"Clone":          second(g.Clone().Instantiate()),
		"Counterpart":    second(g.Counterpart(n)),
		"AddEdge":        g.AddEdge(n, n),
		"RemoveEdge":     g.RemoveEdge(n, n),
		"Child":          Run(t, good, braid.Child(g)),
		"Submit":         on(g.Submit),
		"Node.Set":       n.Set(op),
		"Launch":         on(e.Launch),
		"Exec.Set":       e.Set(n, op),
		"SetEnabled":     e.SetEnabled(n, true),
		"Update":         e.Update(braid.NewGraph(good)),
	}
}

func TestUnusableObjectsGiveTypedErrors(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		check := func(state string, kind error, results map[string]error) {
			for call, err := range results {
				if failure, ok := errors.AsType[*braid.Error](err); !ok || !errors.Is(err, kind) || !strings.Contains(failure.File, "/internal/") {
					t.Errorf("%s with %s objects gives %v, want %q at the caller's line", call, state, err, kind)
				}
			}
		}
		check("nil", braid.ErrInvalid, everyCall(t, dev, nil, nil, nil, nil, nil, nil, nil))
		check("zero", braid.ErrInvalid, everyCall(t, dev,
			new(braid.Device), new(braid.Array[int]), new(braid.Stream), new(braid.Event), new(braid.Graph), new(braid.Node), new(braid.Exec)))

		gone, err := braid.Open(dev.Info().ID)
		OK(t, err)
		a, s, event, g := Zeros[int](t, dev), dev.NewStream(), dev.NewEvent(), braid.NewGraph(dev)
		n, e := g.Root(), Instantiate(t, g)
		for range 2 {
			OK(t, errors.Join(gone.Close(), a.Close(), s.Close(), event.Close(), g.Close(), e.Close()))
		}
		check("closed", braid.ErrClosed, everyCall(t, dev, gone, a, s, event, g, n, e))

		for _, nothing := range []io.Closer{
			(*braid.Device)(nil), (*braid.Array[int])(nil), (*braid.Pinned[int])(nil),
			(*braid.Stream)(nil), (*braid.Event)(nil), (*braid.Graph)(nil), (*braid.Exec)(nil),
		} {
			Fails(t, nothing.Close(), braid.ErrInvalid)
		}
		var noContext context.Context
		for _, wait := range []func(context.Context) error{dev.Sync, dev.NewStream().Sync, dev.NewEvent().Sync} {
			Fails(t, wait(noContext), braid.ErrInvalid, "context")
		}
	})
}

func TestNodesOfAnotherGraph(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g, foreign := braid.NewGraph(dev), braid.NewGraph(dev).Root()
		own, e := g.Root(), Instantiate(t, g)
		Fails(t, g.AddEdge(own, foreign), braid.ErrInvalid, "another graph")
		Fails(t, e.Set(foreign, braid.Op{}), braid.ErrInvalid, "not of the executable's graph")
		Fails(t, e.Set(nil, braid.Op{}), braid.ErrInvalid)
		Fails(t, e.SetEnabled(g.WhenAll(), false), braid.ErrInvalid, "added after")
		Fails(t, e.Set(own, braid.Host(nil)), braid.ErrInvalid)
		OK(t, Launch(t, dev, e, 1))

		_, where := g.Add(braid.Op{}, foreign), Here()
		Fails(t, second(g.Instantiate()), braid.ErrInvalid, "another graph", where)
		e.Launch(nil)
		Fails(t, e.Close(), braid.ErrInvalid, "stream is nil")
	})
}

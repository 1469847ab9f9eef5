package algo

// These tests run the ops in each of the ways that work can be submitted, and with bad arguments.

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/scan"
)

// A pipeline uses every op, and each pass of it changes what the next gets.
type pipeline struct {
	keys, tags, top, at, count *braid.Array[int]
	keep                       *braid.Array[bool]
}

const pipelineTop = 3

func (p pipeline) op() braid.Op {
	return braid.Seq(
		Select(p.keys, p.count, p.keys, p.keep),
		SortPrefixByKey(p.keys, p.tags, p.count),
		scan.InclusivePrefix(p.keys, p.keys, p.count),
		TopK(p.top, p.at, p.keys),
		Sort(p.at),
	)
}

// A pipelineData is the elements of a pipeline's arrays.
type pipelineData struct {
	keys, tags, at []int
	keep           []bool
}

func newPipelineData(n int) pipelineData {
	r := rand.New(rand.NewPCG(7, 8))
	return pipelineData{
		keys: Sequence(n, func(int) int { return r.IntN(200) - 100 }),
		tags: indices(n),
		at:   make([]int, pipelineTop),
		keep: Sequence(n, func(int) bool { return r.IntN(4) > 0 }),
	}
}

// pass does in plain Go what the pipeline does.
func (d pipelineData) pass() {
	n := copy(d.keys, kept(d.keys, d.keep))
	positions := sortedPositions(d.keys, len(d.keys), n)
	copy(d.keys, picked(d.keys, positions))
	copy(d.tags, picked(d.tags, positions))
	for i := 1; i < n; i++ {
		d.keys[i] += d.keys[i-1]
	}
	_, at := largest(d.keys, len(d.keys), pipelineTop)
	copy(d.at, slices.Sorted(slices.Values(at)))
}

func (d pipelineData) on(t *testing.T, dev *braid.Device) pipeline {
	return pipeline{
		keys: Array(t, dev, d.keys), tags: Array(t, dev, d.tags), at: Array(t, dev, d.at), keep: Array(t, dev, d.keep),
		top: braid.Temp[int](pipelineTop), count: braid.Temp[int](),
	}
}

func (d pipelineData) in(f *flow.Flow) pipeline {
	return pipeline{
		keys: flow.Bind(f, d.keys), tags: flow.Bind(f, d.tags), at: flow.Bind(f, d.at), keep: flow.Bind(f, d.keep),
		top: flow.Make[int](f, pipelineTop), count: flow.Make[int](f),
	}
}

// ways has those that run an op twice.
var ways = map[string]func(t *testing.T, dev *braid.Device, op braid.Op){
	"stream": func(t *testing.T, dev *braid.Device, op braid.Op) {
		OK(t, Run(t, dev, op))
		OK(t, Run(t, dev, op))
	},
	"loop": func(t *testing.T, dev *braid.Device, op braid.Op) {
		always := Array(t, dev, []bool{true})
		OK(t, Run(t, dev, braid.For(Zeros[int](t, dev), 2, braid.If(always, op, braid.Op{}))))
	},
	"graph": func(t *testing.T, dev *braid.Device, op braid.Op) {
		g := braid.NewGraph(dev)
		first := g.Add(braid.Op{})
		second := first.Then(braid.Op{})
		OK(t, first.Set(op))
		e := Instantiate(t, g)
		OK(t, e.Set(second, op))
		OK(t, Launch(t, dev, e, 1))
	},
	"capture": func(t *testing.T, dev *braid.Device, op braid.Op) {
		s, g := dev.NewStream(), braid.NewGraph(dev)
		OK(t, s.BeginCapture(g, braid.Global))
		s.Do(op)
		s.Do(op)
		_, err := s.EndCapture()
		OK(t, err)
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
	},
}

func TestEveryWayToRunTheOps(t *testing.T) {
	All(t, func(t *testing.T, dev *braid.Device) {
		n := effortFor(dev).elements / 4
		want := newPipelineData(n)
		want.pass()
		want.pass()
		for name, runTwice := range ways {
			t.Run(name, func(t *testing.T) {
				p := newPipelineData(n).on(t, dev)
				runTwice(t, dev, p.op())
				Holds(t, dev, p.keys, want.keys...)
				Holds(t, dev, p.tags, want.tags...)
				Holds(t, dev, p.at, want.at...)
			})
		}

		got, f := newPipelineData(n), flow.New(dev)
		op := got.in(f).op()
		f.Do(op)
		f.Do(op)
		OK(t, f.Finish(Context(t)))
		Equal(t, slices.Concat(got.keys, got.tags, got.at), slices.Concat(want.keys, want.tags, want.at))
	})
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) { f.Do(newPipelineData(1000).in(f).op()) })
}

func TestMismatchesNameTheCallersLine(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, long, m := Zeros[int](t, dev, 4), Zeros[int](t, dev, 5), Zeros[int](t, dev, 2, 2)
		one, keep, closed := Zeros[int](t, dev), Zeros[bool](t, dev, 4), Zeros[int](t, dev, 4)
		OK(t, closed.Close())
		fails := func(op braid.Op, texts ...string) {
			t.Helper()
			Fails(t, Run(t, dev, op), braid.ErrInvalid, texts...)
		}
		fails(Sort[int](nil), Here(), "algo.Sort", "argument keys", "nil")
		fails(Sort(x.View(braid.Span(2, 6))), Here(), "argument keys", "[2:6]")
		fails(Sort(braid.Reinterpret[uint8](keep)), Here(), "bool")
		fails(SortByKey(x, m), Here(), "algo.SortByKey", "keys has shape 4 and values has 2×2")
		fails(SortPrefix(m, one), Here(), "must be a vector")
		fails(SortPrefixByKey(x, x, long), Here(), "count must have one element")
		fails(Select(x, x, x, keep), Here(), "algo.Select", "count must have one element")
		fails(Select(long, one, long, keep), Here(), "keep has 4 elements and src has 5")
		fails(Select(one, one, x, keep), Here(), "fewer than the 4 of src")
		fails(SelectPrefix[int, int](x, one, x, keep, nil), Here(), "argument length")
		fails(TopK(x, long, long), Here(), "algo.TopK", "values has shape 4 and indices has 5")
		fails(TopK(m, m, x), Here(), "only in the last extent")
		fails(TopK(long, long, x), Here(), "only 4 elements")
		Fails(t, Run(t, dev, SortByKey(x, closed)), braid.ErrClosed, Here(), "argument values")
	})
}

func TestACountOutOfRangeFaultsAndChangesNothing(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{3, 2, 1})
		for _, n := range []int8{-1, 4} {
			op, line := SortPrefix(x, Array(t, dev, []int8{n})), Here()
			err := Run(t, dev, op)
			if _, isFault := errors.AsType[*braid.Fault](err); !isFault || !strings.Contains(err.Error(), line) || strings.Contains(err.Error(), "count.go") {
				t.Errorf("a count of %d gives %v, want a fault at %s alone", n, err, line)
			}
			Holds(t, dev, x, 3, 2, 1)
		}
	})
}

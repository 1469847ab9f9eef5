package limits

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

const (
	maxSize     = 4_000_000
	maxNesting  = 128
	maxSeqDepth = 100_000

	tooLarge  = "more than 4000000 ops and edges"
	tooNested = "nested more than 128 deep"
	tooDeep   = "nested more than 100000 deep"
)

//braid:kernel
func bump(x *int) { *x++ }

func graphOf(dev *braid.Device, ops ...braid.Op) *braid.Graph {
	g := braid.NewGraph(dev)
	for _, op := range ops {
		g.Add(op)
	}
	return g
}

// nothing returns an op of a given size that is made from few, and does nothing.
func nothing(size int) braid.Op {
	switch size {
	case 1:
		return braid.Op{}
	case 2:
		return braid.Op{}.Named("nothing")
	}
	half := nothing((size - 1) / 2)
	if size%2 == 0 {
		return braid.Seq(half, half, braid.Op{})
	}
	return braid.Seq(half, half)
}

// refused checks that every way to use op gives the error, and runs none of it.
func refused(t *testing.T, dev *braid.Device, op braid.Op, x *braid.Array[int], text string) {
	t.Helper()
	before, s := Get(t, dev, x), dev.NewStream()
	s.Do(op)
	Fails(t, s.Sync(Context(t)), braid.ErrInvalid, text, "op_test.go")

	g := graphOf(dev, op)
	_, err := g.Instantiate()
	Fails(t, err, braid.ErrInvalid, text)
	Fails(t, g.Check(), braid.ErrInvalid, text)
	Fails(t, Run(t, dev, braid.Child(g)), braid.ErrInvalid, text)

	OK(t, s.BeginCapture(braid.NewGraph(dev), braid.Relaxed))
	s.Do(op)
	_, err = s.EndCapture()
	Fails(t, err, braid.ErrInvalid, text)

	f := flow.New(dev)
	f.Do(op)
	Fails(t, f.Finish(Context(t)), braid.ErrInvalid, text)
	_, err = flow.Record(dev, func(f *flow.Flow) { f.Do(op) })
	Fails(t, err, braid.ErrInvalid, text)

	Equal(t, Get(t, dev, x), before)
}

func TestSizeOfAnOp(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev)
		sized := func(size int) braid.Op { return braid.Seq(bumpOp(x), nothing(size-3), bumpOp(x)) }
		OK(t, Run(t, dev, sized(maxSize)))
		Holds(t, dev, x, 2)
		refused(t, dev, sized(maxSize+1), x, tooLarge)
	})
}

func TestSizeOfAGraph(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, s, g := Zeros[int](t, dev), dev.NewStream(), braid.NewGraph(dev)
		first, large := g.Add(bumpOp(x)), g.Add(nothing(maxSize-4))
		last := first.Then(bumpOp(x))
		e, err := g.Instantiate()
		OK(t, err)
		e.Launch(s)
		OK(t, s.Sync(Context(t)))

		OK(t, e.Set(large, nothing(maxSize-3)))
		e.Launch(s)
		Fails(t, s.Sync(Context(t)), braid.ErrInvalid, tooLarge)
		OK(t, e.Set(large, braid.Op{}))
		e.Launch(s)
		OK(t, s.Sync(Context(t)))

		OK(t, g.AddEdge(large, last))
		_, err = g.Instantiate()
		Fails(t, err, braid.ErrInvalid, tooLarge)
		g.Submit(s)
		Fails(t, s.Sync(Context(t)), braid.ErrInvalid, tooLarge)
		Holds(t, dev, x, 4)
	})
}

func TestEdgesAloneCanPassTheLimit(t *testing.T) {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	g := graphOf(dev, make([]braid.Op, 2000)...)
	for sources := g.Nodes(); len(g.Nodes()) < 4000; {
		g.WhenAll(sources...)
	}
	_, err = g.Instantiate()
	Fails(t, err, braid.ErrInvalid, tooLarge)
}

func TestOpsThatShareTempsCountAsOne(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev)
		op := braid.Seq(bumpOp(braid.Temp[int]()), bumpOp(x), nothing(maxSize/2))
		Fails(t, Run(t, dev, slices.Repeat([]braid.Op{op}, 100_000)...), braid.ErrInvalid, tooLarge)
		Holds(t, dev, x, 0)
	})
}

// Each of these would have 2⁶⁰ parts or more, so the test ends only if nothing walks them.
func TestSharedPartsCannotExplode(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, yes, done := Zeros[int](t, dev), Array(t, dev, []bool{true}), dev.NewEvent()
		for name, double := range map[string]func(braid.Op) braid.Op{
			"Seq":    func(op braid.Op) braid.Op { return braid.Seq(op, op) },
			"wide":   func(op braid.Op) braid.Op { return braid.Seq(slices.Repeat([]braid.Op{op}, 3000)...) },
			"If":     func(op braid.Op) braid.Op { return braid.If(yes, op, op) },
			"Repeat": func(op braid.Op) braid.Op { return braid.Repeat(2, op, op) },
			"Named":  func(op braid.Op) braid.Op { return braid.Seq(op, op).Named("twice") },
			"Child":  func(op braid.Op) braid.Op { return braid.Child(graphOf(dev, op, op)) },
		} {
			t.Run(name, func(t *testing.T) {
				for _, op := range []braid.Op{{}, bumpOp(x), braid.Seq(bumpOp(x), braid.Record(done))} {
					for range 60 {
						op = double(op)
					}
					refused(t, dev, op, x, tooLarge)
				}
			})
		}
	})
}

func TestARefusedOpFailsItsEvents(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s, done := dev.NewStream(), dev.NewEvent()
		op := braid.Record(done)
		for range 60 {
			op = braid.Seq(op, op)
		}
		s.Do(op)
		Fails(t, done.Sync(Context(t)), braid.ErrInvalid, tooLarge)
	})
}

func TestAnEarlierErrorOutlastsALimit(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		first := errors.New("the first")
		op := braid.Fail(first)
		for range 1000 {
			op = braid.Seq(op, op).Named("twice")
		}
		Fails(t, Run(t, dev, op), first)
	})
}

func TestNesting(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		yes, no, zero := Array(t, dev, []bool{true}), Zeros[bool](t, dev), Zeros[int](t, dev)
		levels := []func(braid.Op) braid.Op{
			func(op braid.Op) braid.Op { return braid.If(yes, op, braid.Op{}) },
			func(op braid.Op) braid.Op { return braid.DoWhile(no, op) },
			func(op braid.Op) braid.Op { return braid.Switch(zero, op) },
			func(op braid.Op) braid.Op { return braid.Repeat(1, op) },
			func(op braid.Op) braid.Op { return op.Named("level") },
			func(op braid.Op) braid.Op { return braid.Child(graphOf(dev, op)) },
		}
		for name, kinds := range map[string][]func(braid.Op) braid.Op{"loops": levels[1:2], "mixed": levels} {
			t.Run(name, func(t *testing.T) {
				var op braid.Op
				x := Zeros[int](t, dev)
				for level := range maxNesting {
					op = kinds[level%len(kinds)](braid.Seq(bumpOp(x), op))
				}
				OK(t, Run(t, dev, op))
				Holds(t, dev, x, maxNesting)
				for _, deeper := range levels {
					refused(t, dev, deeper(op), x, tooNested)
				}
			})
		}
	})
}

func TestDepthOfSeq(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, done := Zeros[int](t, dev), dev.NewEvent()
		op := braid.Seq(bumpOp(x), braid.Record(done))
		for depth := 2; depth <= maxSeqDepth; depth++ {
			var next braid.Op
			if depth%1000 == 0 {
				next = bumpOp(x)
			}
			op = braid.Seq(op, next)
		}
		OK(t, Run(t, dev, op))
		Holds(t, dev, x, 1+maxSeqDepth/1000)
		refused(t, dev, braid.Seq(op, braid.Host(func(context.Context) error { return nil })), x, tooDeep)
	})
}

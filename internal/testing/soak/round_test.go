package soak

// This file has what scenarios are built from.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A commons is what all rounds share.
type commons struct {
	dev      *braid.Device
	count    *braid.Array[int]
	counter  *braid.Exec // adds 1 to count, through a temporary and without atomics
	launches atomic.Int64
}

func newCommons(t *testing.T, dev *braid.Device) *commons {
	c, temp, g := &commons{dev: dev, count: Zeros[int](t, dev)}, braid.Temp[int](), braid.NewGraph(dev)
	g.Add(addOp(temp, c.count, 1)).Then(braid.Copy(c.count, temp))
	var err error
	c.counter, err = g.Instantiate()
	OK(t, err)
	return c
}

func (c *commons) close() error { return errors.Join(c.counter.Close(), c.count.Close()) }

// A round is one goroutine's play of one scenario.
type round struct {
	*commons
	*rand.Rand
	ctx context.Context

	owned []io.Closer
	err   error // the first in making what it owns
}

// own has the round close c at its end.
func own[C io.Closer](r *round, c C) C {
	r.owned = append(r.owned, c)
	return c
}

// finish closes what the round owns, in any order, and returns its errors.
func (r *round) finish(err error) error {
	r.Shuffle(len(r.owned), func(i, j int) { r.owned[i], r.owned[j] = r.owned[j], r.owned[i] })
	for _, c := range r.owned {
		err = errors.Join(err, c.Close())
	}
	return cmp.Or(r.err, err)
}

func (r *round) toss() bool { return r.IntN(2) == 0 }

func (r *round) newStream() *braid.Stream { return own(r, r.dev.NewStream(braid.Priority(r.IntN(2)))) }

func (r *round) newEvent() *braid.Event { return own(r, r.dev.NewEvent()) }

func array[T any](r *round, extents ...int) *braid.Array[T] {
	a, err := braid.Make[T](r.dev, extents...)
	r.err = cmp.Or(r.err, err)
	if err != nil {
		return nil
	}
	return own(r, a)
}

func (r *round) instantiate(g *braid.Graph) *braid.Exec {
	e, err := g.Instantiate()
	r.err = cmp.Or(r.err, err)
	if err != nil {
		return nil
	}
	return own(r, e)
}

func (r *round) graphOf(ops ...braid.Op) *braid.Graph {
	g := own(r, braid.NewGraph(r.dev))
	g.Add(braid.Seq(ops...))
	return g
}

// submit gives ops to s in one of the ways that there are.
func (r *round) submit(s *braid.Stream, ops ...braid.Op) {
	switch r.IntN(4) {
	case 0:
		s.Do(ops...)
	case 1:
		s.Do(braid.Seq(ops...))
	case 2:
		r.graphOf(ops...).Submit(s)
	default:
		r.instantiate(r.graphOf(ops...)).Launch(s)
	}
}

// data returns random numbers: mostly few, and sometimes enough for many blocks or chunks.
func (r *round) data() []int {
	most := 300
	if r.IntN(8) == 0 {
		most = 40_000
	}
	return Sequence(1+r.IntN(most), func(int) int { return r.Int() })
}

// loop returns an op that runs body n times, at least once, deciding on the device.
func loop(n int, body ...braid.Op) braid.Op {
	passes, again := braid.Temp[int](), braid.Temp[bool]()
	return braid.DoWhile(again, braid.Seq(body...), tickOp(passes, n, again))
}

// stepped returns what n runs of the kernel step make of data.
func stepped(data []int, n, by int) []int {
	x := slices.Clone(data)
	for range n {
		for i := range x {
			step(i, x, x, by)
		}
	}
	return x
}

func sumOf(data []int) []int {
	total := 0
	for _, v := range data {
		total += v
	}
	return []int{total}
}

func same(what string, got, want []int) error {
	if len(got) != len(want) {
		return fmt.Errorf("%s has %d elements, want %d", what, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("element %d of %d in %s is %d, want %d", i, len(want), what, got[i], want[i])
		}
	}
	return nil
}

func fails(what string, err, kind error) error {
	if _, sited := errors.AsType[*braid.Error](err); !sited || !errors.Is(err, kind) {
		return fmt.Errorf("%s gave error %v, want a *braid.Error that is %q", what, err, kind) //nolint:errorlint // it may be nil
	}
	return nil
}

// works checks that a stream runs new work rightly.
func (r *round) works(s *braid.Stream) error {
	data, got := r.data(), []int{0}
	x, total := braid.Temp[int](len(data)), braid.Temp[int]()
	s.Do(braid.Upload(x, data), sumOp(x.Range(), x, total), braid.Download(got, total))
	if err := s.Sync(r.ctx); err != nil {
		return fmt.Errorf("later work on the stream: %w", err)
	}
	return same("later work on the stream", got, sumOf(data))
}

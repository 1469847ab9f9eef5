package graphs

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type array = *braid.Array[int]

//braid:kernel
func add(i kernel.Index, x []int, by int) { x[i] += by }

//braid:kernel
func set(i kernel.Index, x []int, to int) { x[i] = to }

//braid:kernel
func addInto(i kernel.Index, dst, src []int) { dst[i] += src[i] }

//braid:kernel
func addAtomically(i kernel.Index, x []int) { kernel.AtomicAdd(&x[i], 1) }

// setFirst writes only some elements, in a way that Braid cannot see through.
//
//braid:kernel
func setFirst(t kernel.Thread, x []int, n, to int) {
	if i := t.Global().X; i < n {
		x[i] = to
	}
}

// reverseVia uses scratch as its workspace.
//
//braid:kernel
func reverseVia(x, scratch []int) {
	for i, v := range x {
		scratch[len(x)-1-i] = v
	}
	for i := range x {
		x[i] = scratch[i]
	}
}

// addAndCount keeps a count on the side.
//
//braid:kernel
func addAndCount(i kernel.Index, x []int, count *int) {
	x[i]++
	kernel.AtomicAdd(count, 1)
}

//braid:kernel
func sum(i kernel.Index, x []int, total *kernel.Sum[int]) { total.Add(x[i]) }

func plus(x array, by int) braid.Op { return addOp(x.Range(), x, by) }

func part(x array, lo, hi int) array { return x.View(braid.Span(lo, hi)) }

// everywhere runs a test on each back end that orders work in its own way, with the optimiser on and off.
func everywhere(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	OnAndOff(t, func(t *testing.T) { All(t, test) })
}

// capture returns the graph of what a function submits to a stream.
func capture(t testing.TB, dev *braid.Device, submit func(*braid.Stream)) (*braid.Graph, error) {
	t.Helper()
	g, s := braid.NewGraph(dev), dev.NewStream()
	OK(t, s.BeginCapture(g, braid.Relaxed))
	submit(s)
	_, err := s.EndCapture()
	return g, err
}

// fork has n streams do their work after what s has done, and s wait for them all.
func fork(dev *braid.Device, s *braid.Stream, n int, work func(i int, side *braid.Stream)) {
	start, ends := dev.NewEvent(), make([]*braid.Event, n)
	s.Do(braid.Record(start))
	for i := range ends {
		side := dev.NewStream()
		side.Do(braid.Wait(start))
		work(i, side)
		ends[i] = dev.NewEvent()
		side.Do(braid.Record(ends[i]))
	}
	for _, end := range ends {
		s.Do(braid.Wait(end))
	}
}

package views

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func addToGrid(i, j kernel.Index, a kernel.Mat[int32], k int32) { a.Set(i, j, a.At(i, j)+k) }

//braid:kernel
func invert(i, j kernel.Index, pixels kernel.Mat[uint32]) { pixels.Set(i, j, ^pixels.At(i, j)) }

//braid:kernel
func flipBytes(i kernel.Index, x []uint8) { x[i] ^= 1 }

func plus(a *braid.Array[int32], k int32) braid.Op { return addToGridOp(a.Range(), a, k) }

func tile[T any](a *braid.Array[T], top, bottom, left, right int) *braid.Array[T] {
	return a.View(braid.Box(braid.Span(top, bottom), braid.Span(left, right)))
}

// counting returns 0, 1, 2 and so on.
func counting(n int) []int32 { return Sequence(n, func(i int) int32 { return int32(i) }) }

// refused checks that reading a view fails, with the line that made it.
func refused[T any](t *testing.T, dev *braid.Device, view *braid.Array[T], line, reason string) {
	t.Helper()
	_, err := braid.Get(Context(t), dev.NewStream(), view)
	Fails(t, err, braid.ErrInvalid, "braid: "+line, reason)
}

func unordered(dev *braid.Device, ops ...braid.Op) *braid.Graph {
	g := braid.NewGraph(dev)
	for _, op := range ops {
		g.Add(op)
	}
	return g
}

package gpu

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func openGPU(b *testing.B) *braid.Device {
	dev, err := braid.Open("cuda", braid.Optimise(false))
	if errors.Is(err, braid.ErrNoGPU) {
		b.Skip(err)
	}
	OK(b, err)
	b.Cleanup(func() { OK(b, dev.Close()) })
	return dev
}

// fanOut returns a graph in which one node fills x with 1, a chain of nodes for each
// element then adds its own length, and a last node adds 1 to them all.
func fanOut(dev *braid.Device, x *braid.Array[int], length int) *braid.Graph {
	g := braid.NewGraph(dev)
	root := g.Add(braid.Fill(x, 1))
	var leaves []*braid.Node
	for i := range x.Len() {
		node, element := root, x.View(braid.Span(i, i+1))
		for range length {
			node = node.Then(bumpOp(element.Range(), element))
		}
		leaves = append(leaves, node)
	}
	g.Add(bumpOp(x.Range(), x), leaves...)
	return g
}

func TestAWideGraphKeepsItsOrder(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		GPU(t, func(t *testing.T, dev *braid.Device) {
			x := Zeros[int](t, dev, 1000)
			OK(t, Launch(t, dev, Instantiate(t, fanOut(dev, x, 2)), 2))
			Holds(t, dev, x, slices.Repeat([]int{4}, x.Len())...)
		})
	})
}

// BenchmarkFanOut builds, instantiates, launches and closes a wide graph.
func BenchmarkFanOut(b *testing.B) {
	dev := openGPU(b)
	for _, length := range []int{1, 3} {
		for _, n := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprintf("%d chains of %d", n, length), func(b *testing.B) {
				x := Zeros[int](b, dev, n)
				once := func() {
					e := Instantiate(b, fanOut(dev, x, length))
					OK(b, errors.Join(Launch(b, dev, e, 1), e.Close()))
				}
				once() // compiles the kernels
				for b.Loop() {
					once()
				}
			})
		}
	}
}

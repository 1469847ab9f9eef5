package generics

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type layer struct {
	weights kernel.Mat[float32]
	biases  []float32
	gain    float32
}

//braid:kernel
func forward(i kernel.Index, net [3]layer, x [][2]float32) {
	v := x[i]
	for _, l := range net {
		var next [2]float32
		for row := range next {
			next[row] = l.gain * (l.weights.At(row, 0)*v[0] + l.weights.At(row, 1)*v[1] + l.biases[row])
		}
		v = next
	}
	x[i] = v
}

func TestAnArrayOfStructsOfArrays(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		var net [3]layer
		var arrays [3]layerArrays
		for n := range net {
			weights, biases := []float32{1, float32(n), -2, 3}, []float32{float32(n), 5}
			net[n] = layer{kernel.NewMat(weights, 2, 2, 2), biases, float32(n + 1)}
			arrays[n] = layerArrays{Array(t, dev, weights, 2, 2), Array(t, dev, biases), net[n].gain}
		}
		want := [][2]float32{{1, 2}, {-3, 0.5}}
		x := Array(t, dev, want)
		OK(t, Run(t, dev, forwardOp(x.Range(), arrays, x)))
		for i := range want {
			forward(i, net, want)
		}
		Equal(t, Get(t, dev, x), want)

		arrays[2].biases = arrays[2].biases.View(braid.Span(0, 1))
		err := Run(t, dev, forwardOp(x.Range(), arrays, x))
		if _, isFault := errors.AsType[*braid.Fault](err); !isFault {
			t.Errorf("short biases give %v, want a fault", err)
		}
		arrays[1].weights = nil
		Fails(t, Run(t, dev, forwardOp(x.Range(), arrays, x)), braid.ErrInvalid, "argument net[1].weights of kernel forward")
	})
}

type buckets[T any] [2][2][]T

type routes[T any] struct {
	to     buckets[T]
	counts [2]*kernel.Sum[int]
	none   [0][]T
}

// route picks its arrays by what it reads.
//
//braid:kernel
func route[T any](i kernel.Index, r routes[T], from [2]kernel.Mat[T], choice []uint8) {
	c := choice[i]
	r.to[c/2][c%2][i] = from[c%2].At(0, i)
	r.counts[c/2].Add(1)
}

func TestNestedArraysOfArraysAreIndexedAtRunTime(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		var r routesArrays[int16]
		for n := range 4 {
			r.to[n/2][n%2] = Zeros[int16](t, dev, 3)
		}
		r.counts = [2]*braid.Array[int]{Zeros[int](t, dev), Zeros[int](t, dev)}
		from := [2]*braid.Array[int16]{Array(t, dev, []int16{1, 2, 3}, 1, 3), Array(t, dev, []int16{4, 5, 6}, 1, 3)}
		OK(t, Run(t, dev, routeOp(braid.Span(0, 3), r, from, Array(t, dev, []uint8{3, 0, 2}))))
		Holds(t, dev, r.to[0][0], 0, 2, 0)
		Holds(t, dev, r.to[0][1], 0, 0, 0)
		Holds(t, dev, r.to[1][0], 0, 0, 3)
		Holds(t, dev, r.to[1][1], 4, 0, 0)
		Holds(t, dev, r.counts[0], 1)
		Holds(t, dev, r.counts[1], 2)
	})
}

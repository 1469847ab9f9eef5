package language

import (
	"cmp"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type stack[T any] struct {
	items [8]T
	n     int
}

func (s *stack[T]) push(v T) { s.items[s.n], s.n = v, s.n+1 }

func (s *stack[T]) pop() T {
	s.n--
	return s.items[s.n]
}

func fold[T, U any](values []T, total U, step func(U, T) U) U {
	for _, v := range values {
		total = step(total, v)
	}
	return total
}

func clamp[T cmp.Ordered](v, lo, hi T) T { return max(lo, min(v, hi)) }

func twiceNext[T interface{ next() T }](v T) T { return v.next().next() }

//braid:kernel
func genericHelpers(i kernel.Index, in []octet, out [][4]float64) {
	var odd stack[int32]
	odd.push(-1)
	for _, v := range in[i][1:] {
		if v&1 == 1 {
			odd.push(v)
		}
	}
	out[i][0] = float64(odd.pop()) + float64(odd.n)/8
	out[i][1] = fold(in[i][:], 0.5, func(total float64, v int32) float64 { return total + float64(clamp(v, 10, 40)) })
	out[i][2] = float64(clamp(celsius(in[i][0]), 12.5, 30))
	out[i][3] = float64(twiceNext(level(in[i][0] + 230)))
}

func TestGenericHelpers(t *testing.T) {
	agree(t, draws(30, randomOctet), genericHelpers, genericHelpersOp)
}

type some interface {
	~uint8 | ~int | ~float32 | ~complex128
}

//braid:kernel
func squarePlusOne[T some](i kernel.Index, in, out []T) { out[i] = in[i]*in[i] + 1 }

func TestGenericKernels(t *testing.T) {
	small := func(r *rand.Rand) int { return r.IntN(2000) - 1000 }
	agree(t, draws(9, small), squarePlusOne[int], squarePlusOneOp[int])
	agree(t, draws(9, func(r *rand.Rand) level { return level(small(r)) }), squarePlusOne[level], squarePlusOneOp[level])
	agree(t, draws(9, func(r *rand.Rand) celsius { return celsius(small(r)) / 4 }), squarePlusOne[celsius], squarePlusOneOp[celsius])
	agree(t, []complex128{1i, 2 - 3i}, squarePlusOne[complex128], squarePlusOneOp[complex128])
}

//braid:kernel
func widenedSum[From int8 | uint16, To int64 | float32](i kernel.Index, x []From, by To, total *kernel.Sum[To]) {
	total.Add(To(x[i]) * by)
}

func TestKernelWithTwoTypeParameters(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		whole, real := Zeros[int64](t, dev), Zeros[float32](t, dev)
		OK(t, Run(t, dev,
			widenedSumOp(braid.Span(0, 2), Array(t, dev, []int8{-128, -128}), 3, whole),
			widenedSumOp(braid.Span(0, 2), Array(t, dev, []uint16{65535, 2}), 0.5, real)))
		Holds(t, dev, whole, -768)
		Holds(t, dev, real, 32768.5)
	})
}

package atomics

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// These kernels take a number of targets that is a power of two. Rising operands are the worst case of a maximum.

//braid:kernel
func maxOfIndices[T int32 | float32](i kernel.Index, targets []T) {
	kernel.AtomicMax(&targets[i&(len(targets)-1)], T(i))
}

//braid:kernel
func countIndices[T uint32 | uint8](i kernel.Index, targets []T) {
	kernel.AtomicAdd(&targets[i&(len(targets)-1)], 1)
}

// benchmarkLaunch times a launch of so many indices on some zeroed targets.
func benchmarkLaunch[T any](b *testing.B, name string, indices, targets int, op func(braid.Range, *braid.Array[T]) braid.Op) {
	b.Run(fmt.Sprint(name, "/targets=", targets), func(b *testing.B) {
		dev, err := braid.Open(braid.Auto)
		OK(b, err)
		defer func() { OK(b, dev.Close()) }()
		array := Zeros[T](b, dev, targets)
		var zero T
		ops := []braid.Op{braid.Fill(array, zero), op(braid.Span(0, indices), array)}
		OK(b, Run(b, dev, ops...))
		for b.Loop() {
			OK(b, Run(b, dev, ops...))
		}
	})
}

func BenchmarkAtomics(b *testing.B) {
	const indices = 1 << 20
	for _, targets := range []int{1, 256, indices} {
		benchmarkLaunch(b, "max/int32", indices, targets, maxOfIndicesOp[int32])
		benchmarkLaunch(b, "max/float32", indices, targets, maxOfIndicesOp[float32])
		benchmarkLaunch(b, "add/uint32", indices, targets, countIndicesOp[uint32])
		benchmarkLaunch(b, "add/uint8", indices, targets, countIndicesOp[uint8])
	}
	benchmarkLaunch(b, "lock", 32768, 251, depositOp)
}

package numbers

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func sumAll(i kernel.Index, total *kernel.Sum[float32], x []float32) { total.Add(x[i]) }

//braid:kernel
func spread(i kernel.Index, bins, x []float32) { kernel.AtomicAdd(&bins[i&0xfffff], x[i]) }

//braid:kernel
func quantise(i kernel.Index, out []int32, x []float32) { out[i] = int32(x[i]) }

// BenchmarkOrdinaryValues times the operations that take care of extreme ones, on 2²⁶ that are not.
func BenchmarkOrdinaryValues(b *testing.B) {
	const n = 1 << 26
	dev, err := braid.Open(braid.Auto)
	OK(b, err)
	x, bins := Zeros[float32](b, dev, n), Zeros[float32](b, dev, 1<<20)
	OK(b, Run(b, dev, braid.Fill(x, tenth)))
	for name, op := range map[string]braid.Op{
		"sum":        sumAllOp(x.Range(), Zeros[float32](b, dev), x),
		"atomic add": spreadOp(x.Range(), bins, x),
		"conversion": quantiseOp(x.Range(), Zeros[int32](b, dev, n), x),
	} {
		b.Run(name, func(b *testing.B) {
			s := dev.NewStream()
			s.Do(op) // so that it is compiled
			OK(b, s.Sync(b.Context()))
			b.ResetTimer()
			for range b.N {
				s.Do(op)
			}
			OK(b, s.Sync(b.Context()))
		})
	}
	OK(b, dev.Close())
}

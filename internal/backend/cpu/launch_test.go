package cpu

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// reducing returns a kernel of about the size of a five-point stencil, with a reduction such as "f64 add".
func reducing(t testing.TB, elem, combine string) *ir.Kernel {
	var text strings.Builder
	fmt.Fprintf(&text, "braid-ir 2\nkernel \"reducing\" 1\nreduction \"total\" %s %s\nb0:\n\tv0 = index i64 0\n", elem, combine)
	const products = 30
	for i := range products {
		fmt.Fprintf(&text, "\tv%d = mul i64 v%d v%d\n", i+1, i, i)
	}
	fmt.Fprintf(&text, "\tv%d = convert %s v%d\n\treduce p0 v%[1]d\n\treturn\n", products+1, elem, products)
	k, err := ir.Parse(text.String())
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func launchOf(k *ir.Kernel, indices int, native func(*plan.Chunk)) *plan.Launch {
	total := &plan.View{Elem: 8, Buffer: &plan.Buffer{Storage: plan.Memory{Host: plan.HostBytes(8)}}}
	return &plan.Launch{
		Code:  plan.NewCode(k, native),
		Range: plan.Box{Rank: 1, Hi: [ir.MaxRank]int{indices}},
		Args:  []plan.Arg{{View: total}},
	}
}

// newSweeps returns two launches that copy a square grid back and forth, which is as fast as a vector loop.
func newSweeps(t testing.TB, side int) [2]*plan.Launch {
	sweep := func(dst, src []float64) *plan.Launch {
		return launchOf(reducing(t, "f64", "max"), len(dst), func(c *plan.Chunk) {
			for c.Next() {
				copy(dst[c.Index[0]:c.End], src[c.Index[0]:c.End])
			}
		})
	}
	a, b := make([]float64, side*side), make([]float64, side*side)
	return [2]*plan.Launch{sweep(a, b), sweep(b, a)}
}

func TestOnlyExactReductionsAreCutToFitTheCores(t *testing.T) {
	rounded, exact := launchOf(reducing(t, "f64", "add"), 0, nil), launchOf(reducing(t, "f64", "max"), 0, nil)
	for indices := 1; indices < 1<<26; indices += 1 + indices/7 {
		want := deviceWith(1).chunkSize(rounded, indices)
		for _, cores := range []int{2, 3, 16, 96} {
			d := deviceWith(cores)
			if got := d.chunkSize(rounded, indices); got != want {
				t.Fatalf("a sum of %d has chunks of %d on %d cores, and of %d on one", indices, got, cores, want)
			}

			goroutines := min(d.goroutinesFor(exact, indices), cores)
			size := d.chunkSize(exact, indices)
			longestShare := min(indices, divideUp(divideUp(indices, size), goroutines)*size)
			if fair := indices / goroutines; longestShare > fair+fair/8 {
				t.Fatalf("one of %d goroutines gets %d of %d indices", goroutines, longestShare, indices)
			}
		}
	}
}

// BenchmarkSweeps shows what sharing short launches costs and gains. Use -cpu to vary the cores.
func BenchmarkSweeps(b *testing.B) {
	for _, queues := range []int{1, 4} {
		for _, side := range []int{32, 64, 128, 256, 512, 1024} {
			b.Run(fmt.Sprintf("queues=%d/side=%d", queues, side), func(b *testing.B) { benchmarkSweeps(b, queues, side) })
		}
	}
}

func benchmarkSweeps(b *testing.B, queues, side int) {
	d, err := Open()
	if err != nil {
		b.Fatal(err)
	}
	sweeps := make([][2]*plan.Launch, queues)
	for i := range sweeps {
		sweeps[i] = newSweeps(b, side)
	}
	b.ReportAllocs()
	b.ResetTimer()
	var group sync.WaitGroup
	for _, own := range sweeps {
		group.Go(func() {
			q := newQueue(d)
			q.SetGate(backend.NewGate())
			for i := range b.N {
				if err := q.Issue(own[i%2], 0); err != nil {
					b.Error(err)
				}
			}
		})
	}
	group.Wait()
}

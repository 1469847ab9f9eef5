package region_test

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// largeKernels write about so many instructions, in the shapes that would make a careless algorithm quadratic.
var largeKernels = map[string]func(f function, size int){
	"breaks to one place": func(f function, size int) {
		f.Scope(func(end *region.Label) {
			for i := range size / 4 {
				f.BreakIf(f.less(f.n, f.number(i)), end)
			}
		})
	},
	"returns": func(f function, size int) {
		for i := range size / 4 {
			f.If(f.less(f.n, f.number(i)), func() { f.Return(f.n) })
		}
	},
	"loops in a row": func(f function, size int) {
		for range size / 8 {
			f.For(f.number(0), f.n, f.number(1), func(*ir.Value, *region.Label) {})
		}
	},
	"exits from one loop": func(f function, size int) {
		f.For(f.number(0), f.n, f.number(1), func(j *ir.Value, loop *region.Label) {
			for i := range size / 4 {
				f.BreakIf(f.less(j, f.number(i)), loop)
			}
		})
	},
}

func BenchmarkLargeKernels(b *testing.B) {
	for name, write := range largeKernels {
		for _, size := range []int{1200, 12_000} {
			f := newFunction()
			write(f, size)
			f.Return(f.n)
			k := f.Finish().Kernel
			b.Run(fmt.Sprintf("%s/%d/Of", name, size), func(b *testing.B) {
				for b.Loop() {
					region.Of(k)
				}
			})
			tree := region.Of(k)
			b.Run(fmt.Sprintf("%s/%d/Graph", name, size), func(b *testing.B) {
				for b.Loop() {
					tree.Graph()
				}
			})
			b.Run(fmt.Sprintf("%s/%d/Form", name, size), func(b *testing.B) {
				for b.Loop() {
					region.Of(k).Form(f.n)
				}
			})
		}
	}
}

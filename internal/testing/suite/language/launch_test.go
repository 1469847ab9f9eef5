package language

import (
	"path"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// This file has launches so large that a GPU's threads take several indices each,
// with vector loads and stores where the arrays are aligned.

// large returns so many indices, or fewer for the interpreter, whose thresholds are lower.
func large(t *testing.T) int {
	if path.Base(t.Name()) == Interpreter {
		return 3000
	}
	return 300_000
}

func pattern[T kernel.Number](n int) []T {
	return Sequence(n, func(i int) T { return T(i * 7 % 101) })
}

//braid:kernel
func blend[T uint8 | int16 | float32 | float64](i kernel.Index, y, x []T, total *kernel.Sum[int]) {
	y[i] += 2*x[i] + x[i+1]
	total.Add(int(x[i]))
}

func checkBlend[T uint8 | int16 | float32 | float64](t *testing.T, dev *braid.Device) {
	n := large(t) + 67
	data := pattern[T](n)
	x, total := Array(t, dev, data), Zeros[int](t, dev)
	for _, c := range []struct{ yFrom, xFrom, lo, short int }{{0, 0, 0, 1}, {0, 0, 5, 4}, {16, 32, 131, 35}, {1, 0, 0, 2}, {0, 3, 2, 9}} {
		want, hi := slices.Clone(data), n-c.short
		var sum kernel.Sum[int]
		for i := c.lo; i < hi; i++ {
			blend(i, want[c.yFrom:], data[c.xFrom:], &sum)
		}
		y := Array(t, dev, data)
		OK(t, Run(t, dev, blendOp(braid.Span(c.lo, hi), y.View(braid.Span(c.yFrom, n)), x.View(braid.Span(c.xFrom, n)), total)))
		Holds(t, dev, y, want...)
		Holds(t, dev, total, sum.Value())
	}
}

func TestLargeSpansAtEveryAlignment(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkBlend[uint8](t, dev)
		checkBlend[int16](t, dev)
		checkBlend[float32](t, dev)
		checkBlend[float64](t, dev)
	})
}

type (
	pixel    struct{ r, g, b uint8 }
	particle struct{ x, y, z, w float32 }
)

//braid:kernel
func shade(i kernel.Index, pixels []pixel, particles []particle, lit []bool, weights []int64) {
	p := particles[i]
	pixels[i] = pixel{uint8(p.x), pixels[i].r, uint8(p.w)}
	particles[i].y, particles[i].z = p.z, p.y+float32(weights[len(weights)-1-i])
	lit[i] = p.x > 50 != lit[i]
}

func TestLargeSpanOfMixedElements(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		n := large(t) + 13
		wantPixels := Sequence(n, func(i int) pixel { return pixel{uint8(i), 1, 2} })
		wantParticles := Sequence(n, func(i int) particle { return particle{float32(i % 97), float32(i), 3, float32(i % 200)} })
		wantLit, weights := Sequence(n, func(i int) bool { return i%3 == 0 }), pattern[int64](n)
		pixels, particles, lit := Array(t, dev, wantPixels), Array(t, dev, wantParticles), Array(t, dev, wantLit)
		for i := 1; i < n-1; i++ {
			shade(i, wantPixels, wantParticles, wantLit, weights)
		}
		OK(t, Run(t, dev, shadeOp(pixels.Range().Inner(1), pixels, particles, lit, Array(t, dev, weights))))
		Holds(t, dev, pixels, wantPixels...)
		Holds(t, dev, particles, wantParticles...)
		Holds(t, dev, lit, wantLit...)
	})
}

//braid:kernel
func stencil(i, j kernel.Index, dst, src kernel.Mat[float32]) {
	dst.Set(i, j, dst.At(i, j)+src.At(i-1, j)-src.At(i+1, j)+src.At(i, j-1)+2*src.At(i, j+1))
}

func TestLargeStridedMatrices(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		n := large(t)
		// The views leave out the first row, and some columns on the left and right.
		for _, c := range []struct{ rows, cols, left, right int }{
			{n / 500, 512, 0, 0}, {n / 500, 512, 4, 3}, {n / 500, 512, 1, 0}, {n / 500, 517, 0, 2}, {n / 6, 12, 0, 3}, {4, n + 4, 4, 1}, {n, 3, 0, 0},
		} {
			data, want := pattern[float32](c.rows*c.cols), pattern[float32](c.rows*c.cols)
			src, dst := Array(t, dev, data, c.rows, c.cols), Array(t, dev, data, c.rows, c.cols)
			rows, cols, first := c.rows-1, c.cols-c.left-c.right, c.cols+c.left
			to, from := kernel.NewMat(want[first:], rows, cols, c.cols), kernel.NewMat(data[first:], rows, cols, c.cols)
			for at := range (rows - 2) * (cols - 2) {
				stencil(1+at/(cols-2), 1+at%(cols-2), to, from)
			}
			window := braid.Box(braid.Span(1, c.rows), braid.Span(c.left, c.cols-c.right))
			OK(t, Run(t, dev, stencilOp(dst.View(window).Range().Inner(1), dst.View(window), src.View(window))))
			Holds(t, dev, dst, want...)
		}
	})
}

//braid:kernel
func stamp(i, j, k kernel.Index, v kernel.Vol[int32]) {
	v.Plane(i).Row(j)[k] = v.At(i, j, k) + int32(i*v.Planes()+j*v.Rows()+k*v.Cols())
}

func TestLargeStridedVolumes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		n := large(t)
		for _, c := range []struct{ planes, rows, cols, left int }{{n / 900, 17, 68, 4}, {n / 900, 19, 61, 1}, {n / 8, 2, 12, 0}, {3, 3, n / 4, 0}} {
			want := pattern[int32](c.planes * c.rows * c.cols)
			whole := Array(t, dev, want, c.planes, c.rows, c.cols)
			planes, rows, cols := c.planes-1, c.rows-1, c.cols-c.left-1
			v := kernel.NewVol(want[c.rows*c.cols+c.left:], planes, rows, cols, c.rows*c.cols, c.cols)
			for at := range planes * rows * cols {
				stamp(at/cols/rows, at/cols%rows, at%cols, v)
			}
			view := whole.View(braid.Box(braid.Span(1, c.planes), braid.Span(0, rows), braid.Span(c.left, c.cols-1)))
			OK(t, Run(t, dev, stampOp(view.Range(), view)))
			Holds(t, dev, whole, want...)
		}
	})
}

//braid:kernel
func sumSpan(i kernel.Index, total *kernel.Sum[uint64]) { total.Add(uint64(i)) }

//braid:kernel
func sumBox(i, j kernel.Index, total *kernel.Sum[uint64]) { total.Add(uint64(i<<20 + j)) }

// sumBelow returns the sum of the numbers below an even n.
func sumBelow(n uint64) uint64 { return n / 2 * (n - 1) }

func TestRangesBeyond32Bits(t *testing.T) {
	if testing.Short() {
		t.Skip("runs billions of indices")
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n, side = 1<<32 + 1002, 1<<16 + 2
		total := Zeros[uint64](t, dev)
		OK(t, Run(t, dev, sumSpanOp(braid.Span(0, n), total)))
		Holds(t, dev, total, sumBelow(n))
		OK(t, Run(t, dev, sumBoxOp(braid.Box(braid.Span(0, side), braid.Span(0, side)), total)))
		Holds(t, dev, total, side*sumBelow(side)*(1<<20+1))
	})
}

//braid:kernel
func markBytes(i kernel.Index, x []byte) { x[i] += byte(i>>32 + 1) }

//braid:kernel
func sumBytes(i, j kernel.Index, x kernel.Mat[byte], total *kernel.Sum[int]) {
	total.Add(int(x.At(i, j)))
}

func TestArraysBeyond32Bits(t *testing.T) {
	if testing.Short() {
		t.Skip("takes over 4 GiB")
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		if !IsGPU(dev) {
			t.Skip("only a GPU narrows addresses")
		}
		const rows, cols = 1<<16 + 1, 1 << 16
		x, total := Zeros[byte](t, dev, rows, cols), Zeros[int](t, dev)
		OK(t, Run(t, dev, markBytesOp(braid.Span(0, rows*cols), x), sumBytesOp(x.Range(), x, total)))
		Holds(t, dev, total, 1<<32+2*cols)
	})
}

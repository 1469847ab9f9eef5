package randstencil

// This file has the kernels over grids of two dimensions.

import "github.com/braid-gpu/braid/kernel"

// Stencils that need a halo around their range.

// star2 reads the nearest neighbours, at constant offsets.
//
//braid:kernel
func star2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T]) {
	dst.Set(y, x, mix(w, src.At(y, x), src.At(y-1, x)-src.At(y, x+1), src.At(y, x-1)-src.At(y+1, x)))
}

// starSum2 is a star with reductions.
//
//braid:kernel
func starSum2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T], total *kernel.Sum[int64], peak *kernel.Max[T]) {
	v := mix(w, src.At(y, x), src.At(y-1, x)-src.At(y, x+1), src.At(y, x-1)-src.At(y+1, x))
	dst.Set(y, x, v)
	total.Add(digest(v))
	peak.Add(v - src.At(y, x))
}

// shifted2 reads at offsets that are integer arguments.
//
//braid:kernel
func shifted2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T], ay, ax, by, bx int) {
	dst.Set(y, x, mix(w, src.At(y, x), src.At(y+ay, x+ax), src.At(y+by, x+bx)))
}

// couple2 reads two grids, at offsets that are in a struct.
//
//braid:kernel
func couple2[T cell](y, x kernel.Index, dst, src, other kernel.Mat[T], w weights[T], t taps) {
	dst.Set(y, x, mix(w, src.At(y+t.A.Y, x+t.A.X), src.At(y+t.B.Y, x+t.B.X), other.At(y+t.C.Y, x+t.C.X)))
}

// upwind2 lets the data choose a neighbour.
//
//braid:kernel
func upwind2[T cell](y, x kernel.Index, dst, src, wind kernel.Mat[T], w weights[T]) {
	from := x - 1
	if wind.At(y, x) > src.At(y, x) {
		from = x + 1
	}
	vertical := src.At(y-1, x)
	if wind.At(y, x) > vertical {
		vertical = src.At(y+1, x)
	}
	dst.Set(y, x, mix(w, src.At(y, x), src.At(y, from), vertical))
}

// masked2 stores only where a mask says so.
//
//braid:kernel
func masked2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], mask kernel.Mat[bool], w weights[T]) {
	if mask.At(y, x) {
		dst.Set(y, x, mix(w, src.At(y, x), src.At(y-1, x+1), src.At(y+1, x)))
	}
}

// flat2 does its own arithmetic on indices.
//
//braid:kernel
func flat2[T cell](y, x kernel.Index, dst, src []T, w weights[T], cols int) {
	i := y*cols + x
	dst[i] = mix(w, src[i], src[i-cols]-src[i+1], src[(y+1)*cols+x-1])
}

// window2 loops over a square, whose radius is an argument.
//
//braid:kernel
func window2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T], radius int) {
	var v T
	for dy := -radius; dy <= radius; dy++ {
		row := src.Row(y + dy)
		for dx := -radius; dx <= radius; dx++ {
			v = product(v, w.A) + row[x+dx]
		}
	}
	dst.Set(y, x, product(v, w.B)+w.Bias)
}

// leap2 is a step of a wave. The next grid may be the previous one.
//
//braid:kernel
func leap2[T cell](y, x kernel.Index, next, now, previous kernel.Mat[T], w weights[T]) {
	next.Set(y, x, mix(w, now.At(y, x), now.At(y-1, x)-now.At(y, x+1), now.At(y, x-1)-now.At(y+1, x))-previous.At(y, x))
}

// curl2 updates a field in place from differences of two others, as on a Yee grid.
//
//braid:kernel
func curl2[T cell](y, x kernel.Index, e, g, h kernel.Mat[T], w weights[T], t taps) {
	*e.Ptr(y, x) = mix(w, e.At(y, x), g.At(y+t.A.Y, x+t.A.X)-g.At(y, x), h.At(y+t.B.Y, x+t.B.X)-h.At(y, x))
}

// redBlack2 updates the cells of one colour in place, from those of the other.
//
//braid:kernel
func redBlack2[T cell](y, x kernel.Index, a kernel.Mat[T], w weights[T], colour int) {
	if (y+x)%2 == colour {
		a.Set(y, x, mix(w, a.At(y, x), a.At(y-1, x)-a.At(y, x+1), a.At(y, x-1)-a.At(y+1, x)))
	}
}

// Stencils that may run over a whole grid.

//braid:kernel
func wrapped2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T], dy, dx int) {
	rows, cols := src.Rows(), src.Cols()
	dst.Set(y, x, mix(w, src.At(y, x), src.At((y+dy+rows)%rows, (x+dx+cols)%cols), src.At((y+1)%rows, (x-1+cols)%cols)))
}

// channel2 wraps in one dimension and clamps in the other, both by if.
//
//braid:kernel
func channel2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T], dy, dx int) {
	rows, cols := src.Rows(), src.Cols()
	dst.Set(y, x, mix(w, src.At(y, wrapByIf(x+1, cols)), src.At(clampByIf(y+dy, rows), wrapByIf(x+dx, cols)), src.At(clampByIf(y-1, rows), x)))
}

//braid:kernel
func clamped2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T], dy, dx int) {
	rows, cols := src.Rows(), src.Cols()
	dst.Set(y, x, mix(w, src.At(y, x), src.At(clamp(y+dy, rows), clamp(x+dx, cols)), src.At(max(y-1, 0), min(x+1, cols-1))))
}

// guarded2 treats the cells at the edge in another way.
//
//braid:kernel
func guarded2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T]) {
	if y == 0 || x == 0 || y == src.Rows()-1 || x == src.Cols()-1 {
		dst.Set(y, x, src.At(y, x)+w.Bias)
		return
	}
	dst.Set(y, x, mix(w, src.At(y, x), src.At(y-1, x-1), src.At(y+1, x)-src.At(y, x+1)))
}

// drift2 reads further away at each step, so it faults in the end.
//
//braid:kernel
func drift2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T], step *int) {
	dst.Set(y, x, mix(w, src.At(y, x), src.At(y, x+*step), 1))
}

// Kernels that keep to their own cell.

// local2 may be given one grid as both arguments.
//
//braid:kernel
func local2[T cell](y, x kernel.Index, dst, src kernel.Mat[T], w weights[T]) {
	dst.Set(y, x, mix(w, src.At(y, x), T(y&63), T(x&63)))
}

//braid:kernel
func assign2[T cell](y, x kernel.Index, dst, src kernel.Mat[T]) { dst.Set(y, x, src.At(y, x)) }

//braid:kernel
func measure2[T cell](y, x kernel.Index, a kernel.Mat[T], total *kernel.Sum[int64], least *kernel.Min[T]) {
	total.Add(digest(a.At(y, x)))
	least.Add(a.At(y, x))
}

// inject2 adds a scalar, which is a step or a reduction.
//
//braid:kernel
func inject2[T cell, S int | int64](y, x kernel.Index, a kernel.Mat[T], amount *S) {
	*a.Ptr(y, x) += T(*amount%61&63 + 1)
}

// Ghost cells. The outermost cells get the values that lie so far from their own edge.

//braid:kernel
func ghostRows2[T cell](x kernel.Index, a kernel.Mat[T], from int) {
	last := a.Rows() - 1
	a.Set(0, x, a.At(from, x))
	a.Set(last, x, a.At(last-from, x))
}

//braid:kernel
func ghostCols2[T cell](y kernel.Index, a kernel.Mat[T], from int) {
	last := a.Cols() - 1
	a.Set(y, 0, a.At(y, from))
	a.Set(y, last, a.At(y, last-from))
}

// Single cells.

//braid:kernel
func poke2[T cell](a kernel.Mat[T], step *int, y, x int) { a.Set(y, x, T(*step&63)) }

//braid:kernel
func probe2[T cell](trace []T, a kernel.Mat[T], step *int, y, x int) { trace[*step] = a.At(y, x) }

// Grids of two sizes.

//braid:kernel
func restrict2[T cell](y, x kernel.Index, coarse, fine kernel.Mat[T], w weights[T]) {
	coarse.Set(y, x, mix(w, fine.At(2*y, 2*x), fine.At(2*y+1, 2*x), fine.At(2*y+1, 2*x+1)))
}

//braid:kernel
func prolong2[T cell](y, x kernel.Index, fine, coarse kernel.Mat[T], w weights[T]) {
	fine.Set(y, x, mix(w, fine.At(y, x), coarse.At(y/2, x/2), 1))
}

// burn2 lowers the greatest value of a grid by one, and says whether anything is left.
//
//braid:kernel
func burn2(y, x kernel.Index, dst, src kernel.Mat[int32], more *kernel.Any, dy, dx int) {
	v := max(src.At(y, x), src.At(y+dy, x+dx)) - 1
	dst.Set(y, x, v)
	more.Add(v > 0)
}

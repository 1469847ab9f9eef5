package randstencil

// This file has the kernels over grids of three dimensions. Those of kernels2.go have the comments.

import "github.com/braid-gpu/braid/kernel"

func starAt[T cell](a kernel.Vol[T], w weights[T], z, y, x int) T {
	return mix(w, a.At(z, y, x)+a.At(z-1, y, x)-a.At(z, y+1, x), a.At(z, y-1, x)-a.At(z, y, x+1), a.At(z, y, x-1)-a.At(z+1, y, x))
}

//braid:kernel
func star3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T]) {
	dst.Set(z, y, x, starAt(src, w, z, y, x))
}

//braid:kernel
func starSum3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T], total *kernel.Sum[int64], peak *kernel.Max[T]) {
	v := starAt(src, w, z, y, x)
	dst.Set(z, y, x, v)
	total.Add(digest(v))
	peak.Add(v - src.At(z, y, x))
}

//braid:kernel
func shifted3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T], az, ay, ax, bz, by, bx int) {
	dst.Set(z, y, x, mix(w, src.At(z, y, x), src.At(z+az, y+ay, x+ax), src.At(z+bz, y+by, x+bx)))
}

//braid:kernel
func couple3[T cell](z, y, x kernel.Index, dst, src, other kernel.Vol[T], w weights[T], t taps) {
	a := src.At(z+t.A.Z, y+t.A.Y, x+t.A.X)
	b := src.At(z+t.B.Z, y+t.B.Y, x+t.B.X)
	dst.Set(z, y, x, mix(w, a, b, other.At(z+t.C.Z, y+t.C.Y, x+t.C.X)))
}

//braid:kernel
func upwind3[T cell](z, y, x kernel.Index, dst, src, wind kernel.Vol[T], w weights[T]) {
	sign := 1
	if wind.At(z, y, x) > src.At(z, y, x) {
		sign = -1
	}
	dst.Set(z, y, x, mix(w, src.At(z, y, x), src.At(z+sign, y, x), src.At(z, y-sign, x+sign)))
}

//braid:kernel
func masked3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], mask kernel.Vol[bool], w weights[T]) {
	if mask.At(z, y, x) {
		dst.Set(z, y, x, mix(w, src.At(z, y, x), src.At(z-1, y, x+1), src.At(z, y+1, x)))
	}
}

//braid:kernel
func flat3[T cell](z, y, x kernel.Index, dst, src []T, w weights[T], rows, cols int) {
	i := (z*rows+y)*cols + x
	dst[i] = mix(w, src[i], src[i-rows*cols]-src[i+1], src[i+cols])
}

//braid:kernel
func leap3[T cell](z, y, x kernel.Index, next, now, previous kernel.Vol[T], w weights[T]) {
	next.Set(z, y, x, starAt(now, w, z, y, x)-previous.At(z, y, x))
}

//braid:kernel
func curl3[T cell](z, y, x kernel.Index, e, g, h kernel.Vol[T], w weights[T], t taps) {
	dg := g.At(z+t.A.Z, y+t.A.Y, x+t.A.X) - g.At(z, y, x)
	dh := h.At(z+t.B.Z, y+t.B.Y, x+t.B.X) - h.At(z, y, x)
	e.Set(z, y, x, mix(w, e.At(z, y, x), dg, dh))
}

//braid:kernel
func redBlack3[T cell](z, y, x kernel.Index, a kernel.Vol[T], w weights[T], colour int) {
	if (z+y+x)&1 == colour {
		a.Set(z, y, x, starAt(a, w, z, y, x))
	}
}

//braid:kernel
func wrapped3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T], dz, dy, dx int) {
	planes, rows, cols := src.Planes(), src.Rows(), src.Cols()
	far := src.At((z+dz+planes)%planes, (y+dy+rows)%rows, (x+dx+cols)%cols)
	dst.Set(z, y, x, mix(w, src.At(z, y, x), far, src.At((z+1)%planes, y, (x+cols-1)%cols)))
}

//braid:kernel
func channel3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T], dz, dy, dx int) {
	far := src.At(wrapByIf(z+dz, src.Planes()), clampByIf(y+dy, src.Rows()), wrapByIf(x+dx, src.Cols()))
	dst.Set(z, y, x, mix(w, src.At(z, y, x), far, src.At(wrapByIf(z-1, src.Planes()), y, x)))
}

//braid:kernel
func clamped3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T], dz, dy, dx int) {
	far := src.At(clamp(z+dz, src.Planes()), clamp(y+dy, src.Rows()), clamp(x+dx, src.Cols()))
	dst.Set(z, y, x, mix(w, src.At(z, y, x), far, src.At(z, max(y-1, 0), x)))
}

//braid:kernel
func guarded3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T]) {
	if z > 0 && y < src.Rows()-1 && x > 0 {
		dst.Set(z, y, x, mix(w, src.At(z, y, x), src.At(z-1, y, x), src.At(z, y+1, x-1)))
	}
}

//braid:kernel
func drift3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T], step *int) {
	dst.Set(z, y, x, mix(w, src.At(z, y, x), src.At(z, y, x+*step), 1))
}

//braid:kernel
func local3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T], w weights[T]) {
	dst.Set(z, y, x, mix(w, src.At(z, y, x), T((z+3*y)&63), T(x&63)))
}

//braid:kernel
func assign3[T cell](z, y, x kernel.Index, dst, src kernel.Vol[T]) { dst.Set(z, y, x, src.At(z, y, x)) }

//braid:kernel
func measure3[T cell](z, y, x kernel.Index, a kernel.Vol[T], total *kernel.Sum[int64], least *kernel.Min[T]) {
	total.Add(digest(a.At(z, y, x)))
	least.Add(a.At(z, y, x))
}

//braid:kernel
func inject3[T cell, S int | int64](z, y, x kernel.Index, a kernel.Vol[T], amount *S) {
	*a.Ptr(z, y, x) += T(*amount%61&63 + 1)
}

//braid:kernel
func ghostPlanes3[T cell](y, x kernel.Index, a kernel.Vol[T], from int) {
	last := a.Planes() - 1
	a.Set(0, y, x, a.At(from, y, x))
	a.Set(last, y, x, a.At(last-from, y, x))
}

//braid:kernel
func ghostRows3[T cell](z, x kernel.Index, a kernel.Vol[T], from int) {
	last := a.Rows() - 1
	a.Set(z, 0, x, a.At(z, from, x))
	a.Set(z, last, x, a.At(z, last-from, x))
}

//braid:kernel
func ghostCols3[T cell](z, y kernel.Index, a kernel.Vol[T], from int) {
	last := a.Cols() - 1
	a.Set(z, y, 0, a.At(z, y, from))
	a.Set(z, y, last, a.At(z, y, last-from))
}

//braid:kernel
func poke3[T cell](a kernel.Vol[T], step *int, z, y, x int) { a.Set(z, y, x, T(*step&63)) }

//braid:kernel
func probe3[T cell](trace []T, a kernel.Vol[T], step *int, z, y, x int) { trace[*step] = a.At(z, y, x) }

//braid:kernel
func restrict3[T cell](z, y, x kernel.Index, coarse, fine kernel.Vol[T], w weights[T]) {
	coarse.Set(z, y, x, mix(w, fine.At(2*z, 2*y, 2*x), fine.At(2*z+1, 2*y, 2*x+1), fine.At(2*z, 2*y+1, 2*x)))
}

//braid:kernel
func prolong3[T cell](z, y, x kernel.Index, fine, coarse kernel.Vol[T], w weights[T]) {
	fine.Set(z, y, x, mix(w, fine.At(z, y, x), coarse.At(z/2, y/2, x/2), 1))
}

//braid:kernel
func burn3(z, y, x kernel.Index, dst, src kernel.Vol[int32], more *kernel.Any, dz, dy, dx int) {
	v := max(src.At(z, y, x), src.At(z+dz, y+dy, x+dx)) - 1
	dst.Set(z, y, x, v)
	more.Add(v > 0)
}

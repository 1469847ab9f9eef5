package randstencil

// This file has the kernels over grids of one dimension. Those of kernels2.go have the comments.

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func star1[T cell](x kernel.Index, dst, src []T, w weights[T]) {
	dst[x] = mix(w, src[x], src[x-1], src[x+1])
}

//braid:kernel
func starSum1[T cell](x kernel.Index, dst, src []T, w weights[T], total *kernel.Sum[int64], peak *kernel.Max[T]) {
	dst[x] = mix(w, src[x], src[x-1], src[x+1])
	total.Add(digest(dst[x]))
	peak.Add(dst[x] - src[x])
}

//braid:kernel
func shifted1[T cell](x kernel.Index, dst, src []T, w weights[T], a, b int) {
	dst[x] = mix(w, src[x], src[x+a], src[x+b])
}

//braid:kernel
func couple1[T cell](x kernel.Index, dst, src, other []T, w weights[T], t taps) {
	dst[x] = mix(w, src[x+t.A.X], src[x+t.B.X], other[x+t.C.X])
}

//braid:kernel
func upwind1[T cell](x kernel.Index, dst, src, wind []T, w weights[T]) {
	from := x - 1
	if wind[x] > src[x] {
		from = x + 1
	}
	dst[x] = mix(w, src[x], src[from], wind[x])
}

//braid:kernel
func masked1[T cell](x kernel.Index, dst, src []T, mask []bool, w weights[T]) {
	if !mask[x] {
		return
	}
	dst[x] = mix(w, src[x], src[x-1], src[x+1])
}

//braid:kernel
func window1[T cell](x kernel.Index, dst, src []T, w weights[T], radius int) {
	var v T
	for _, neighbour := range src[x-radius : x+radius+1] {
		v = product(v, w.A) + neighbour
	}
	dst[x] = product(v, w.B) + w.Bias
}

//braid:kernel
func leap1[T cell](x kernel.Index, next, now, previous []T, w weights[T]) {
	next[x] = mix(w, now[x], now[x-1], now[x+1]) - previous[x]
}

//braid:kernel
func curl1[T cell](x kernel.Index, e, g, h []T, w weights[T], t taps) {
	e[x] = mix(w, e[x], g[x+t.A.X]-g[x], h[x+t.B.X])
}

//braid:kernel
func redBlack1[T cell](x kernel.Index, a []T, w weights[T], colour int) {
	if x&1 == colour {
		a[x] = mix(w, a[x], a[x-1], a[x+1])
	}
}

//braid:kernel
func wrapped1[T cell](x kernel.Index, dst, src []T, w weights[T], dx int) {
	n := len(src)
	dst[x] = mix(w, src[x], src[(x+dx+n)%n], src[(x-1+n)%n])
}

//braid:kernel
func channel1[T cell](x kernel.Index, dst, src []T, w weights[T], dx int) {
	dst[x] = mix(w, src[x], src[wrapByIf(x+dx, len(src))], src[wrapByIf(x+1, len(src))])
}

//braid:kernel
func clamped1[T cell](x kernel.Index, dst, src []T, w weights[T], dx int) {
	dst[x] = mix(w, src[x], src[clamp(x+dx, len(src))], src[clampByIf(x-1, len(src))])
}

//braid:kernel
func guarded1[T cell](x kernel.Index, dst, src []T, w weights[T]) {
	var left, right T
	if x >= 2 {
		left = src[x-2]
	}
	if x+1 < len(src) {
		right = src[x+1]
	}
	dst[x] = mix(w, src[x], left, right)
}

//braid:kernel
func drift1[T cell](x kernel.Index, dst, src []T, w weights[T], step *int) {
	dst[x] = mix(w, src[x], src[x+*step], 1)
}

//braid:kernel
func local1[T cell](x kernel.Index, dst, src []T, w weights[T]) { dst[x] = mix(w, src[x], T(x&63), 1) }

//braid:kernel
func assign1[T cell](x kernel.Index, dst, src []T) { dst[x] = src[x] }

//braid:kernel
func measure1[T cell](x kernel.Index, a []T, total *kernel.Sum[int64], least *kernel.Min[T]) {
	total.Add(digest(a[x]))
	least.Add(a[x])
}

//braid:kernel
func inject1[T cell, S int | int64](x kernel.Index, a []T, amount *S) { a[x] += T(*amount%61&63 + 1) }

//braid:kernel
func ghostEnds1[T cell](a []T, from int) {
	last := len(a) - 1
	a[0] = a[from]
	a[last] = a[last-from]
}

//braid:kernel
func poke1[T cell](a []T, step *int, x int) { a[x] = T(*step & 63) }

//braid:kernel
func probe1[T cell](trace, a []T, step *int, x int) { trace[*step] = a[x] }

//braid:kernel
func restrict1[T cell](x kernel.Index, coarse, fine []T, w weights[T]) {
	coarse[x] = mix(w, fine[2*x], fine[2*x+1], 1)
}

//braid:kernel
func prolong1[T cell](x kernel.Index, fine, coarse []T, w weights[T]) {
	fine[x] = mix(w, fine[x], coarse[x/2], 1)
}

//braid:kernel
func burn1(x kernel.Index, dst, src []int32, more *kernel.Any, dx int) {
	dst[x] = max(src[x], src[x+dx]) - 1
	more.Add(dst[x] > 0)
}

// probeRow records a row of cells, in the step's row of a trace, and cannot fault.
//
//braid:kernel
func probeRow[T cell](x kernel.Index, trace kernel.Mat[T], row []T, step *int) {
	trace.Set(min(max(*step, 0), trace.Rows()-1), x, row[x])
}

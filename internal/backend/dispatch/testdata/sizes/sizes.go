// Package sizes has a kernel of each geometry, with checks that only some sizes prove.
package sizes

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func triad(i kernel.Index, a, b, c []float32, by float32) { a[i] = b[i] + by*c[i] }

//braid:kernel
func differences(i kernel.Index, x, y []int16, total *kernel.Sum[int]) {
	total.Add(i * i * int(x[i+1]-y[i]))
}

//braid:kernel
func triangle(i kernel.Index, y, x []float64, n int) {
	for j := i; j < n; j++ {
		y[i] += x[j]
	}
}

//braid:kernel
func stencil(i, j kernel.Index, dst, src kernel.Mat[float32]) {
	dst.Set(i, j, src.At(i+1, j)+src.At(i, j+1))
}

//braid:kernel
func volume(i, j, k kernel.Index, dst, src kernel.Vol[uint8]) { dst.Set(i, j, k, src.At(i, j, k)+1) }

//braid:kernel
func blocks(t kernel.Thread, x []int32, s *kernel.Shared[[512]int32]) {
	s.Data[t.Rank()] = x[t.Block().X]
}

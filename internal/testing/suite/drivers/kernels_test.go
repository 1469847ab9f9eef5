package drivers

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func halve(i kernel.Index, x []float64, large *kernel.Any) {
	x[i] /= 2
	large.Add(x[i] > 1)
}

//braid:kernel
func bump(i kernel.Index, x []int) { x[i]++ }

// gather has a check that no launch can prove.
//
//braid:kernel
func gather(i kernel.Index, dst, src, from []int) { dst[i] = src[from[i]] }

//braid:kernel
func sumRows(i kernel.Index, sums []int, m kernel.Mat[int]) {
	for _, v := range m.Row(i) {
		sums[i] += v
	}
}

// histogram needs 8,000 bytes of local memory.
//
//braid:kernel
func histogram(i kernel.Index, x []int) {
	var counts [1000]int
	for _, v := range x {
		counts[uint(v)%1000]++
	}
	x[i] = counts[uint(x[i])%1000]
}

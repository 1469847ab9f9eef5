// Package tour holds the kernel that docs/architecture.md follows through the compiler.
package tour

//go:generate go tool braid gen

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func rowSums(i kernel.Index, sums []float32, m kernel.Mat[float32]) {
	var sum float32
	for j := range m.Cols() {
		sum += m.At(i, j)
	}
	sums[i] = sum
}

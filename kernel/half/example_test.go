package half_test

import (
	"fmt"

	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/half"
	"github.com/braid-gpu/braid/kernel/math32"
)

func sigmoid(i kernel.Index, y []half.BFloat16, x []half.Float16) {
	y[i] = half.NewBFloat16(1 / (1 + math32.Exp(-x[i].Float32())))
}

// A kernel widens what it reads, and rounds what it writes.
func Example_kernel() {
	x := []half.Float16{half.NewFloat16(0), half.NewFloat16(2)}
	y := make([]half.BFloat16, len(x))
	for i := range x {
		sigmoid(i, y, x)
	}
	fmt.Printf("%.2f\n", y)
	// Output: [0.50 0.88]
}

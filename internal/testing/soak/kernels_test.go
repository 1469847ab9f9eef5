package soak

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func step(i kernel.Index, dst, src []int, by int) { dst[i] = 3*src[i] + by }

//braid:kernel
func sum(i kernel.Index, x []int, total *kernel.Sum[int]) { total.Add(x[i]) }

//braid:kernel
func add(total, x *int, by int) { *total += *x + by }

//braid:kernel
func tick(passes *int, limit int, again *bool) {
	*passes++
	*again = *passes < limit
}

// stray faults for one index.
//
//braid:kernel
func stray(i kernel.Index, x []int, at int) {
	if i == at {
		x[i+len(x)] = 1
	}
}

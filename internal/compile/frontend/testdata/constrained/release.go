//go:build !debug

package constrained

const debug = false // want kernels use debug … build constraint … pass it as a parameter

func unused() {}

//braid:kernel
func included() {} // want kernel included … build constraint … move it

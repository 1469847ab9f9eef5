//go:build debug

package constrained

const debug = true

//braid:kernel
func excluded() {} // want kernel excluded … build constraint … move it

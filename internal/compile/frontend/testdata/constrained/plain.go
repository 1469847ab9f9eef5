// Package constrained has kernels that some builds would lack, or would define differently.
package constrained

//braid:kernel
func usesTaggedConstant(x *bool) { *x = debug }

//braid:kernel
func usesVersionedHelper(x *int) { *x = modern() }

//braid:kernel
func ignoresTaggedHelper(x *int) { *x = 1 }

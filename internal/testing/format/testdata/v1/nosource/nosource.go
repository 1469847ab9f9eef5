// Package nosource is like package v1, without the check for stale files.
package nosource

//braid:nosource

//braid:kernel
func Double(x *int) { *x *= 2 }

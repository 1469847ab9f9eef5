// Package nosource is like package v2, without the check for stale files.
package nosource

//braid:nosource

//braid:kernel
func Last(x []int, n int) {
	x[n-1] *= 2
}

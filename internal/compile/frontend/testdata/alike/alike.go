// Package alike has kernels whose instances have identical types, spelt differently.
package alike

import "github.com/braid-gpu/braid/kernel"

type octet = uint8

func same[T any](v T) T { return v }

//braid:kernel
func plain(x *byte, y *rune) { *x, *y = same(*x), same(*y) }

//braid:kernel
func first[T uint8 | int32](i kernel.Index, a []T, b []octet) { a[i] = T(b[i]) }

//braid:kernel
func second[T uint8 | int32](i kernel.Index, c []T, d []byte) { c[i] = T(d[i]) }

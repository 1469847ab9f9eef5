// Package chain has a kernel that is refused for something three calls away.
package chain

import (
	"github.com/braid-gpu/braid/internal/compile/frontend/testdata/chain/deep"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func top(i kernel.Index, x []int) {
	x[i] = middle(x[i])
}

func middle[T ~int](v T) T {
	return T(deep.Cache{}.Lookup(int(v)))
}

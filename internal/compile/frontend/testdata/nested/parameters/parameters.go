// Package parameters has kernels whose parameters double at each level of nesting.
package parameters

import (
	"github.com/braid-gpu/braid/internal/compile/frontend/testdata/nested"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func byValue(x nested.Tree[byte]) {} // want too many parts

//braid:kernel
func arrays(x nested.Tree[[]int]) {} // want too many parts

type huge struct{ counts [1 << 30]byte }

func (huge) Identity() (h huge)  { return h }
func (h huge) Combine(huge) huge { return h }

//braid:kernel
func reduction(i kernel.Index, r *kernel.Reduce[huge]) {} // want too many parts

package frontend

// This file runs passes on a lowered kernel, and keeps track of which place each parameter stands for.

import (
	"slices"
	"strconv"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// tidy is [passes.Tidy] for the kernel that l has lowered. It also returns
// the place of each parameter that remains, since tidying renumbers them.
func (l *lowering) tidy(k *ir.Kernel) (tidied *ir.Kernel, places []*place, err error) {
	places = make([]*place, len(k.Params))
	for _, p := range l.places {
		if p.isMemory && p.original == nil {
			places[p.param] = p
		}
	}
	tidied, places = withPlaces(k, places, passes.Tidying().Run)
	return tidied, places, tidied.Verify()
}

// withPlaces runs a pass on a kernel whose parameters have some places, and also returns those of the result's.
func withPlaces(k *ir.Kernel, places []*place, pass func(*ir.Kernel) *ir.Kernel) (result *ir.Kernel, remaining []*place) {
	// Passes keep a parameter's name, so that carries its old number through them.
	numbered := *k
	numbered.Params = slices.Clone(k.Params)
	for i := range numbered.Params {
		numbered.Params[i].Name = strconv.Itoa(i)
	}
	result = pass(&numbered)
	for i, param := range result.Params {
		old, _ := strconv.Atoi(param.Name)
		result.Params[i].Name = k.Params[old].Name
		remaining = append(remaining, places[old])
	}
	return result, remaining
}

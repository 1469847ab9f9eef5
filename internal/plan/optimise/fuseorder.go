package optimise

// This file says which accesses forbid fusing two kernels.
//
// As written, every index of the earlier kernel ends before any index of the later one starts.
// Once they are fused, that holds only for each index by itself. So where one writes what the
// other uses, each element must concern just one index. Here it does not, as index 1 may read b[2]
// before index 2 has written it:
//
//	for i: b[i] = a[i]
//	for i: c[i] = b[i+1]
//
// The count of a prefix is read by all indices, so no kernel is fused after one that changes it.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/plan"
)

// fusionKeepsOrder reports whether two uses would still take effect in order if their kernels, of some rank, were fused.
func fusionKeepsOrder(earlier, later plan.Use, rank int) bool {
	switch {
	case !conflict(earlier, later):
		return true
	case earlier.Reduces || later.Reduces:
		// A reduction is stored after all else, which is in order only for a use that reads the old value.
		return !earlier.Writes()
	case rank == 0:
		// There is only one index.
		return true
	}
	return *earlier.View == *later.View && bothAtOwnIndices(earlier, later)
}

// bothAtOwnIndices reports whether two kernels use their views only at their own indices.
func bothAtOwnIndices(u, v plan.Use) bool { return u.Pattern()&v.Pattern()&analysis.Own != 0 }

// keepsOrderWith reports whether every use by l would stay in order if it became the last part.
func (f *fusedLaunch) keepsOrderWith(l *plan.Launch) bool {
	keeps := true
	plan.OwnUses(l, func(later plan.Use) {
		outOfOrder := func(earlier plan.Use) bool { return !fusionKeepsOrder(earlier, later, l.Range.Rank) }
		keeps = keeps && !slices.ContainsFunc(f.uses, outOfOrder)
	})
	return keeps
}

package optimise

// This file chooses the arrays whose elements a fused kernel keeps in registers.
//
// If the parts use an array only at their own index, a later part can take the value
// that an earlier one wrote from a register. If the array is a temporary that nothing
// else uses, it is dropped, and needs no memory at all:
//
//	t[i] = a[i] * b[i]      becomes      r := a[i] * b[i]
//	c[i] += t[i]                         c[i] += r
//
// That is legal if the array has an element at every index, and no other argument overlaps it.

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

// placements says where the elements of each parameter are kept.
func (f *fusedLaunch) placements() []passes.Placement {
	placements := make([]passes.Placement, len(f.params))
	for param := range f.params {
		placements[param] = passes.InMemory
		if f.hasScalarForEachIndex(param) && !f.overlapsAnother(param) {
			placements[param] = f.placementOf(f.args[param].View)
		}
	}
	return placements
}

// hasScalarForEachIndex reports whether a parameter is an array of numbers or bools that has an element at every index.
func (f *fusedLaunch) hasScalarForEachIndex(param int) bool {
	p := &f.params[param]
	if p.Role != ir.Array || p.Type == ir.Void || p.Rank != f.indices().Rank {
		return false
	}
	return p.Rank == 0 || f.args[param].View.Box().Contains(f.indices())
}

func (f *fusedLaunch) overlapsAnother(param int) bool {
	for other, a := range f.args {
		if other != param && a.View != nil && a.View.Overlaps(f.args[param].View) {
			return true
		}
	}
	return false
}

// placementOf decides on a view by how the parts use it.
func (f *fusedLaunch) placementOf(v *plan.View) passes.Placement {
	var mayWrite, alwaysWrites bool
	for _, u := range f.uses {
		if *u.View != *v {
			continue
		}
		if u.Pattern()&analysis.Element == 0 {
			return passes.InMemory
		}
		mayWrite = mayWrite || u.Writes()
		alwaysWrites = alwaysWrites || u.Pattern()&analysis.Overwritten != 0
	}
	switch {
	case alwaysWrites:
		return passes.StoredOnce
	case mayWrite && f.somePartSurelyUses(v):
		// The register starts with a load, which would be wasted on an element that the parts may leave alone.
		return passes.WrittenThrough
	}
	return passes.InMemory
}

// somePartSurelyUses reports whether some part always reads or writes its own element of a view.
func (f *fusedLaunch) somePartSurelyUses(v *plan.View) bool {
	for _, part := range f.parts {
		for i, a := range part.Args {
			if a.View != nil && *a.View == *v && surelyUses(part.Launch, i) {
				return true
			}
		}
	}
	return false
}

// dropTemps takes the memory away from the temporaries that can live in registers alone, and reports
// whether there were any. It takes the launch that was made with the placements, and changes both.
func (o *optimiser) dropTemps(f *fusedLaunch, l *plan.Launch, placements []passes.Placement) (dropped bool) {
	if !o.target.FusesIR || comparesAddresses(l) {
		return false
	}
	for param, a := range l.Args {
		if placements[param] == passes.InMemory {
			continue
		}
		isNeverLoaded := l.Code.Accesses[param] == ir.Writes
		isUsedOnlyHere := o.tempUses[a.View.Buffer] == f.argumentsBoundTo(param)
		if isNeverLoaded && isUsedOnlyHere {
			o.report.note(Dropped, "%s lives in registers", o.report.name(a.View.Buffer))
			placements[param] = passes.NeverStored
			l.Args[param].View = withoutMemory(a.View)
			dropped = true
		}
	}
	return dropped
}

// argumentsBoundTo counts the arguments of the parts that a parameter stands for.
func (f *fusedLaunch) argumentsBoundTo(param int) int {
	count := 0
	for _, bound := range f.bindings {
		if bound == param {
			count++
		}
	}
	return count
}

// noMemory is the buffer of a view that only has extents.
var noMemory = &plan.Buffer{Storage: plan.Memory{}}

// withoutMemory returns a view with the extents of v, for a kernel to check its indices against.
func withoutMemory(v *plan.View) *plan.View {
	bare := v.On(noMemory)
	bare.Offset = 0
	return bare
}

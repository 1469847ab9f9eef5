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
// That is legal if the array has an element at every index at which it is used, and no other argument overlaps it.
// If there are guards, the register belongs to a part that runs wherever any other uses the array. It is loaded
// and stored under that part's guard, so that the kernel touches no element that its parts leave alone.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

// chooseRegisters says where the elements of each parameter are kept.
func (r *recipe) chooseRegisters() {
	f := r.fused
	r.placements = make([]passes.Placement, len(f.params))
	for param := range f.params {
		if !f.couldBeInRegister(param) {
			continue
		}
		placement, holder := f.placementOf(f.args[param].View)
		r.placements[param] = placement
		if placement != passes.InMemory && f.hasGuards {
			r.guarded[holder].Holds = append(r.guarded[holder].Holds, param)
		}
	}
}

// couldBeInRegister reports whether a parameter is an array of numbers or bools with a dimension for each index, that overlaps no other.
func (f *fusedLaunch) couldBeInRegister(param int) bool {
	p := &f.params[param]
	return p.Role == ir.Array && p.Type != ir.Void && p.Rank == f.indices.Rank && !f.overlapsAnother(param)
}

func (f *fusedLaunch) overlapsAnother(param int) bool {
	for other, a := range f.args {
		if other != param && a.View != nil && a.View.Overlaps(f.args[param].View) {
			return true
		}
	}
	return false
}

// placementOf decides on a view by how the parts use it. It also returns which part holds the register.
func (f *fusedLaunch) placementOf(v *plan.View) (placement passes.Placement, holder int) {
	used, isElementwise := f.indicesThatUse(v)
	mayWrite := slices.ContainsFunc(f.uses, func(u plan.Use) bool { return *u.View == *v && u.Writes() })
	if !isElementwise || !mayWrite || used.Rank > 0 && !v.Box().Contains(used) {
		return passes.InMemory, 0
	}
	overwrites := func(l *plan.Launch, param int) bool { return l.Code.Patterns()[param]&analysis.Overwritten != 0 }
	if holder := f.firstPartThat(overwrites, v, used); holder >= 0 {
		return passes.StoredOnce, holder
	}
	// The register starts with a load, which would be wasted on an element that the parts may leave alone.
	if holder := f.firstPartThat(surelyUses, v, used); holder >= 0 {
		return passes.WrittenThrough, holder
	}
	return passes.InMemory, 0
}

// indicesThatUse returns the least box that holds every index at which a part
// accesses a view, and reports whether each of those accesses just its own element.
func (f *fusedLaunch) indicesThatUse(v *plan.View) (used plan.Box, isElementwise bool) {
	if !f.hasGuards { // this is quicker, since the uses have no repeats
		return f.indices, !slices.ContainsFunc(f.uses, func(u plan.Use) bool { return *u.View == *v && u.Pattern()&analysis.Element == 0 })
	}
	for _, part := range f.parts {
		for i, a := range part.Args {
			switch {
			case a.View == nil || *a.View != *v || part.Code.Accesses[i] == 0:
			case part.isAnchored() || part.Code.Patterns()[i]&analysis.Element == 0:
				return used, false
			case isElementwise:
				used = used.Hull(part.at())
			default:
				used, isElementwise = part.at(), true
			}
		}
	}
	return used, isElementwise
}

// firstPartThat returns the first part over some indices that does something to a view through one of its arguments, or −1.
func (f *fusedLaunch) firstPartThat(does func(l *plan.Launch, param int) bool, v *plan.View, indices plan.Box) int {
	return slices.IndexFunc(f.parts, func(part placedPart) bool {
		for i, a := range part.Args {
			if part.at() == indices && a.View != nil && *a.View == *v && part.Code.Accesses[i] != 0 && does(part.Launch, i) {
				return true
			}
		}
		return false
	})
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

// argumentsBoundTo counts the arguments that a parameter stands for, of the parts as they were written.
func (f *fusedLaunch) argumentsBoundTo(param int) int {
	count := 0
	bindings := f.bindings
	for _, part := range f.parts {
		for i, bound := range bindings[:len(part.Args)] {
			if bound == param {
				count += part.writtenUses(i)
			}
		}
		bindings = bindings[len(part.Args):]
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

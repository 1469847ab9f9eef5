package analysis

// This file excuses a race whose store may well write what its element holds already. Many algorithms work in place that way:
//
//	d[i][j] = min(d[i][j], d[i][k]+d[k][j])    row k and column k keep their values (Floyd–Warshall)
//	r[i][j] = r[i][j] || r[i][k] && r[k][j]    likewise (transitive closure)
//	a[i][j] -= f[i] * a[k][j]                  f[k] is zero (elimination)
//	u[i] += mask[i] * (u[i-1] - u[i])          the mask is zero for the other colour
//	if i == 0 { u[0] = wall }                  it was set before, and is set again
//
// Only the data can tell, so those run. But nothing in x[i] += x[i-1] or x[i] /= x[0] is there to spare an element.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// mayBeHarmless reports whether the race that has just been found may change nothing.
func (s *raceSearch) mayBeHarmless() bool {
	store, other := s.pair[0], s.pair[1]
	first := s.updateBy(store, s.offsets[0])
	if other.access.Instr.Op == ir.Store {
		return first.mayKeep() || s.updateBy(other, s.offsets[1]).mayKeep()
	}
	return first.mayKeep() || first.mayAddNothing(other.access.Instr) || s.pinsBorder(store)
}

// pinsBorder reports whether a sweep stores a constant or a scalar argument, and is thin in some dimension, as a boundary condition is.
func (s *raceSearch) pinsBorder(store *sweep) bool {
	v := store.access.Instr.Stored()
	isPassed := v.Op == ir.Arg || v.Op == ir.Load && s.kernel.Params[v.Param].Role == ir.Scalar
	return (v.Op == ir.Const || isPassed) && slices.Contains(store.steps[:s.kernel.Rank], 0)
}

// An update is what one index does to one scalar of an array.
type update struct {
	kernel   *ir.Kernel
	incoming map[*ir.Value][]*ir.Value
	stored   []*ir.Value // the values that it may store there
	loads    []*ir.Value // those that may give it the old value
}

// updateBy returns the update to which a sweep's store belongs, at some offsets from its zone's first index.
func (s *raceSearch) updateBy(store *sweep, offsets [ir.MaxRank]int) *update {
	const valuesPerStep = 4
	s.steps += s.kernel.Values / valuesPerStep
	u := &update{kernel: s.kernel, incoming: s.kernel.Incoming()}
	index := store.at(offsets).Index
	address, _ := s.addressesOf(store.access, index)
	for i := range store.zone.Accesses {
		a := &store.zone.Accesses[i]
		least, greatest := s.addressesOf(a, index)
		switch {
		case s.placements[a.Instr.Param].Memory != store.memory, address < least, greatest < address:
		case a.Instr.Op == ir.Store:
			u.stored = append(u.stored, a.Instr.Stored())
		default:
			u.loads = append(u.loads, a.Instr)
		}
	}
	return u
}

// addressesOf bounds the addresses that an access can have at one index.
func (s *raceSearch) addressesOf(a *Access, index [ir.MaxRank]int) (least, greatest int) {
	array, placement := &s.kernel.Params[a.Instr.Param], &s.placements[a.Instr.Param]
	least, greatest = placement.Offset, placement.Offset
	for position, operand := range a.Operands[:array.Operands()] {
		stride := 1
		if position < array.Rank {
			stride = placement.Strides[position]
		}
		least += stride * operand.at(index)
		greatest += stride * (operand.at(index) + operand.Max - operand.Min)
	}
	return least, greatest
}

// isOld reports whether v may be the old value. The kernel's own memory may have been given that.
func (u *update) isOld(v *ir.Value) bool {
	isOwnMemory := v.Op == ir.Total || v.Op == ir.Load && u.kernel.Params[v.Param].Role == ir.Local
	return slices.Contains(u.loads, v) || isOwnMemory && len(u.loads) > 0
}

// sourcesOf returns some values and those that they are computed from, going only through those that pass a test.
// A load ends the search, so an index is no source of what is loaded.
func (u *update) sourcesOf(values []*ir.Value, goesThrough func(*ir.Value) bool) (sources []*ir.Value) {
	seen := map[*ir.Value]bool{}
	pending := slices.Clone(values)
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[v] {
			continue
		}
		seen[v] = true
		sources = append(sources, v)
		if v.Op != ir.Load && goesThrough(v) {
			pending = append(append(pending, v.Args...), u.incoming[v]...)
		}
	}
	return sources
}

func (u *update) allSourcesOf(values ...*ir.Value) []*ir.Value {
	return u.sourcesOf(values, func(*ir.Value) bool { return true })
}

// mayKeep reports whether the old value is among those from which the new one is
// chosen, or decides which of them it is, as in `if old != 0 || found { new = 1 }`.
func (u *update) mayKeep() bool {
	choices := u.sourcesOf(u.stored, mayPassOn)
	if slices.ContainsFunc(choices, u.isOld) {
		return true
	}
	deciders := slices.DeleteFunc(slices.Clone(choices), func(v *ir.Value) bool { return !v.Op.IsComparison() })
	dependsOnPath := len(u.stored) > 1 || slices.ContainsFunc(choices, func(v *ir.Value) bool { return v.Op == ir.Phi })
	for _, b := range u.kernel.Blocks {
		if end := b.Terminator(); dependsOnPath && end.Op == ir.Branch {
			deciders = append(deciders, end.Args[0])
		}
	}
	return slices.ContainsFunc(u.allSourcesOf(deciders...), u.isOld)
}

// mayPassOn reports whether it is usual for the result of v to equal one of its arguments.
func mayPassOn(v *ir.Value) bool {
	switch v.Op {
	case ir.Phi, ir.Select, ir.Min, ir.Max, ir.And, ir.Or, ir.Convert, ir.Bitcast, ir.ToFloat16, ir.FromFloat16, ir.ToBFloat16:
		return true
	case ir.Call:
		return v.Text == "Min" || v.Text == "Max"
	}
	return false
}

// mayAddNothing reports whether the new value is made of the old one and of a term that has a weight, which may be zero.
// The term must hold the racing load if any does, or else one weight would excuse all of a stencil's other neighbours.
func (u *update) mayAddNothing(racing *ir.Value) bool {
	sources := u.allSourcesOf(u.stored...)
	if !slices.ContainsFunc(sources, u.isOld) {
		return false
	}
	isInUpdate := slices.Contains(sources, racing)
	for _, term := range sources {
		if !u.hasWeight(term, racing, isInUpdate) {
			continue
		}
		rest := u.sourcesOf(u.stored, func(v *ir.Value) bool { return v != term })
		if term.Op == ir.FMA {
			rest = append(rest, u.allSourcesOf(term.Args[2])...)
		}
		if slices.ContainsFunc(rest, u.isOld) {
			return true
		}
	}
	return false
}

// hasWeight reports whether a term may be zero whatever the racing load gives: it is a product
// with a factor that differs between indices, or a choice of which zero is one side.
func (u *update) hasWeight(term, racing *ir.Value, mustHoldRacing bool) bool {
	weighs := func(weight, weighed *ir.Value) bool {
		sources := u.allSourcesOf(weight)
		isIndependent := slices.ContainsFunc(sources, u.differsByIndex) && !slices.Contains(sources, racing)
		return isIndependent && (!mustHoldRacing || slices.Contains(u.allSourcesOf(weighed), racing))
	}
	isZero := func(v *ir.Value) bool { return v.Op == ir.Const && v.Imm == 0 }
	switch term.Op {
	case ir.Mul, ir.And, ir.FMA:
		return weighs(term.Args[0], term.Args[1]) || weighs(term.Args[1], term.Args[0])
	case ir.Div:
		return weighs(term.Args[0], term.Args[1])
	case ir.Select:
		return slices.ContainsFunc(term.Args[1:], isZero)
	case ir.Phi: // but a loop's sum starts at zero too
		startsSum := slices.Contains(u.allSourcesOf(u.incoming[term]...), term)
		return slices.ContainsFunc(u.incoming[term], isZero) && !startsSum
	}
	return false
}

// differsByIndex reports whether v is one of the values by which indices come to differ.
func (u *update) differsByIndex(v *ir.Value) bool {
	return v.Op == ir.Index || v.Op == ir.Phi || accessesArray(u.kernel, v)
}

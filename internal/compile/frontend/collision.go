package frontend

// This file compares two Adds, each of which gives every index an element of its own.
// They may still meet: groups[i] and groups[i+1] do, and groups[2*i] and groups[2*i+1] do not.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// mayCollide reports whether one index may make the first Add where another makes the second.
func (o *ownership) mayCollide(first, second *sharedAdd) bool {
	if first.param != second.param || o.excludeEachOther(first, second) {
		return false
	}
	if o.kernel.Params[first.param].Role == ir.Shared && o.kernel.Count(ir.Barrier) > 0 {
		return false // threads may hand elements over at a barrier
	}
	if !o.followsIndex(first) || !o.followsIndex(second) {
		return false // a guard picks one index, for an element of the kernel's choice
	}
	collides := false
	for dim := range first.location {
		p, q := o.polynomial(first.location[dim]), o.polynomial(second.location[dim])
		if neverEqual(p, q) {
			return false
		}
		collides = collides || o.assignsOtherOwners(p, q)
	}
	return collides
}

// excludeEachOther reports whether a condition that is the same for all indices chooses between two Adds.
func (o *ownership) excludeEachOther(first, second *sharedAdd) bool {
	uniform := o.newDeduction()
	for condition, outcome := range o.guards[first.block.ID] {
		other, tested := o.guards[second.block.ID][condition]
		if tested && other != outcome && uniform.isKnown(condition) {
			return true
		}
	}
	return false
}

// followsIndex reports whether an Add's location has an axis among its atoms.
func (o *ownership) followsIndex(add *sharedAdd) bool {
	return slices.ContainsFunc(add.location, func(v *ir.Value) bool {
		strides, _, _ := o.polynomial(v).split(isAxis)
		return len(strides) > 0
	})
}

// neverEqual reports whether two sums differ whatever the values of the atoms in each.
// They do if their constants differ by something that the other factors cannot make up.
func neverEqual(p, q polynomial) bool {
	var divisor int64 // the greatest that those factors have in common
	for _, sum := range []polynomial{p, q} {
		for m, n := range sum {
			for m != (monomial{}) && n != 0 {
				divisor, n = n, divisor%n
			}
		}
	}
	gap := p[monomial{}] - q[monomial{}]
	if divisor == 0 {
		return gap != 0
	}
	return gap%divisor != 0
}

// assignsOtherOwners reports whether two sums follow the axes differently, or are a whole number of steps apart along one.
func (o *ownership) assignsOtherOwners(p, q polynomial) bool {
	strides, _, _ := p.split(isAxis)
	otherStrides, _, _ := q.split(isAxis)
	if !maps.EqualFunc(strides, otherStrides, maps.Equal) {
		return true
	}
	_, distance, _ := p.plus(q, -1).split(o.newDeduction().isUnknown)
	for _, stride := range strides {
		if distance.isMultipleOf(stride) {
			return true
		}
	}
	return false
}

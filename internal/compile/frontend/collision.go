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
		p := o.polynomial(first.location[dim])
		q := o.polynomial(second.location[dim])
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
// They do if their constants differ by something that the other factors cannot make up,
// as in 2*i and 2*j + 1.
func neverEqual(p, q polynomial) bool {
	divisor := gcd(commonFactor(p), commonFactor(q))
	gap := p.constantTerm() - q.constantTerm()
	if divisor == 0 {
		return gap != 0
	}
	return gap%divisor != 0
}

// commonFactor returns the greatest common divisor of the factors of the terms that have atoms, or 0 if none has.
func commonFactor(p polynomial) (divisor int64) {
	for m, factor := range p {
		if m != (monomial{}) {
			divisor = gcd(divisor, factor)
		}
	}
	return divisor
}

// gcd returns the greatest common divisor, with either sign.
func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// assignsOtherOwners reports whether two sums give one element to different indices. They do if
// they follow the axes differently, as i and 2*i do, or are whole steps apart along one, as i and i+1 are.
func (o *ownership) assignsOtherOwners(p, q polynomial) bool {
	strides, _, _ := p.split(isAxis)
	otherStrides, _, _ := q.split(isAxis)
	if !maps.EqualFunc(strides, otherStrides, maps.Equal) {
		return true
	}
	_, distance, _ := p.minus(q).split(o.newDeduction().isUnknown)
	for _, stride := range strides {
		if distance.isMultipleOf(stride) {
			return true
		}
	}
	return false
}

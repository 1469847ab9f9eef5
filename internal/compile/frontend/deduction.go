package frontend

// This file works out which values follow from the values of some sums.
//
// It knows three rules:
//
//   - A sum gives its atoms if no change in one of them can make up for a change in another.
//     So 4*i + k%4 gives i and k%4, but i + k gives neither.
//   - A quotient and the matching remainder give the dividend, which is a new sum.
//   - What is computed from known values is known.

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A deduction finds the values that are the same for all indices that agree on some sums.
// With no sums, those are the values that are the same for every index.
type deduction struct {
	*ownership
	sums  []polynomial       // those whose values are known, but not yet the values of their atoms
	atoms []*ir.Value        // those that have been deduced
	known map[*ir.Value]bool // the answers of isKnown since the last atom was deduced
}

func (o *ownership) newDeduction() *deduction {
	return &deduction{ownership: o, known: map[*ir.Value]bool{}}
}

func (d *deduction) learnSum(sum polynomial) { d.sums = append(d.sums, sum) }

// assume learns what follows from the outcome of a condition.
func (d *deduction) assume(condition *ir.Value, outcome bool) {
	args := condition.Args
	switch op := condition.Op; {
	case op == ir.Not:
		d.assume(args[0], !outcome)
	case op == ir.Eq && outcome, op == ir.Ne && !outcome: // the difference is 0
		d.learnSum(d.polynomial(args[0]).minus(d.polynomial(args[1])))
	case op == ir.Lt && outcome && isConstant(args[1], 1): // i < 1 picks the first index, as i == 0 does
		d.learnSum(d.polynomial(args[0]))
	case op == ir.Lt && !outcome && isConstant(args[0], 0): // and so does !(i > 0)
		d.learnSum(d.polynomial(args[1]))
	}
}

func isConstant(v *ir.Value, n uint64) bool { return v.Op == ir.Const && v.Imm == n }

// run solves one sum after another, until none that is left can be solved.
func (d *deduction) run() {
	for {
		at := slices.IndexFunc(d.sums, d.isSolvable)
		if at < 0 {
			return
		}
		unknowns, _, _ := d.sums[at].split(d.isUnknown)
		d.sums = slices.Delete(d.sums, at, at+1)
		for atom := range unknowns {
			d.learnAtom(atom)
		}
	}
}

func (d *deduction) learnAtom(atom *ir.Value) {
	for _, other := range d.atoms {
		if areQuotientAndRemainder(atom, other) || areQuotientAndRemainder(other, atom) {
			dividend := atom.Args[0]
			d.learnSum(d.polynomial(dividend))
		}
	}
	d.atoms = append(d.atoms, atom)
	clear(d.known)
}

func isQuotient(v *ir.Value) bool  { return v.Op == ir.Div || v.Op == ir.Shr }
func isRemainder(v *ir.Value) bool { return v.Op == ir.Rem || v.Op == ir.And }

// areQuotientAndRemainder recognises x/n with x%n. For a constant n, either may be a shift or a mask.
func areQuotientAndRemainder(quotient, remainder *ir.Value) bool {
	if !isQuotient(quotient) || !isRemainder(remainder) || quotient.Args[0] != remainder.Args[0] {
		return false
	}
	by := quotient.Args[1]
	switch {
	case by.Op != ir.Const:
		return quotient.Op == ir.Div && remainder.Op == ir.Rem && by == remainder.Args[1]
	case quotient.Op == ir.Shr:
		return modulusOf(remainder) == 1<<min(by.Imm, 62)
	}
	return modulusOf(remainder) == int64(by.Imm)
}

// modulusOf returns n for x%n and for x&(n-1), if n is constant, and otherwise 0.
func modulusOf(v *ir.Value) int64 {
	if !isRemainder(v) || v.Args[1].Op != ir.Const {
		return 0
	}
	n := int64(v.Args[1].Imm)
	if v.Op == ir.Rem {
		return n
	}
	if isMaskOfLowBits := n&(n+1) == 0; isMaskOfLowBits {
		return n + 1
	}
	return 0
}

func (d *deduction) isUnknown(v *ir.Value) bool { return !d.isKnown(v) }

// isKnown reports whether v has been deduced, is the same for every index, or is computed from such values.
func (d *deduction) isKnown(v *ir.Value) bool {
	known, cached := d.known[v]
	if !cached {
		known = slices.Contains(d.atoms, v) || d.followsFromKnown(v)
		d.known[v] = known
	}
	return known
}

// followsFromKnown is [deduction.isKnown] for a value that is not itself a deduced atom.
func (d *deduction) followsFromKnown(v *ir.Value) bool {
	switch v.Op {
	case ir.Const, ir.Arg, ir.Extent:
		return true
	case ir.Place: // one atom stands for all the reads of a place
		return !isAxis(v) || slices.Contains(d.atoms, d.places[v.Imm])
	}
	readsCommonMemory := v.Op == ir.Load && d.kernel.Params[v.Param].Role != ir.Local
	dependsOnlyOnArguments := v.Op.IsArithmetic() || v.Op == ir.Call || readsCommonMemory
	return dependsOnlyOnArguments && !slices.ContainsFunc(v.Args, d.isUnknown)
}

// isSolvable reports whether the value of a sum gives those of all its atoms.
func (d *deduction) isSolvable(sum polynomial) bool {
	unknowns, _, isLinear := sum.split(d.isUnknown)
	if !isLinear {
		return false
	}
	for atom, coefficient := range unknowns {
		for other, otherCoefficient := range unknowns {
			if atom == other {
				continue
			}
			cancels := isQuotient(other) && other.Args[0] == atom // as in i - i/4*4
			if cancels || d.canMakeUpFor(atom, coefficient, otherCoefficient) {
				return false
			}
		}
	}
	return true
}

// canMakeUpFor reports whether a change in an atom, times its coefficient, can equal one
// step of another term. In 4*i + k, it can if k is known to take more than four values.
func (o *ownership) canMakeUpFor(atom *ir.Value, coefficient, step polynomial) bool {
	if step.minus(coefficient).isZero() || step.plus(coefficient).isZero() {
		return true
	}
	small, isSmallConstant := coefficient.constant()
	large, isLargeConstant := step.constant()
	if !isSmallConstant || !isLargeConstant {
		return false
	}
	small = abs(small)
	large = abs(large)
	if small >= large {
		return false
	}
	changeNeeded := (large + small - 1) / small
	return o.countValues(atom) > changeNeeded
}

func abs(n int64) int64 { return max(n, -n) }

// countValues returns how many values an atom takes, or 0 if no constant says.
func (o *ownership) countValues(atom *ir.Value) int64 {
	if atom.Op == ir.Phi {
		return o.countPasses(atom)
	}
	return modulusOf(atom)
}

// countPasses returns how many values a block parameter takes, if it counts
// by one from a constant up to a constant. Otherwise it returns 0.
func (o *ownership) countPasses(counter *ir.Value) int64 {
	start := o.incoming[counter][0]
	step := o.stepOf(counter)
	if start.Op != ir.Const || step == nil || !isConstant(step, 1) {
		return 0
	}
	// A loop over a slice counts from -1, and tests the next value.
	first := max(int64(start.Imm), 0)
	next := o.incoming[counter][1]

	const unbounded = math.MaxInt64
	passes := int64(unbounded)
	for v := range o.kernel.Instrs() {
		if v.Op != ir.Lt {
			continue
		}
		tested, limit := v.Args[0], v.Args[1]
		if limit.Op == ir.Const && (tested == counter || tested == next) {
			passes = min(passes, int64(limit.Imm)-first)
		}
	}
	if passes == unbounded {
		return 0
	}
	return passes
}

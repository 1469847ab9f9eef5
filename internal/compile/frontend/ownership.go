package frontend

// This file decides whether each index of a kernel has an element to itself.
//
// It has if the index can be worked out from the element. So the search starts
// from what is known at an Add, which is its location and the equalities that
// guard it, and deduces values until it has every index. For
//
//	if i%4 == 0 { groups.Row(j)[i/4].Add(1) }
//
// the location gives j and i/4, the guard gives i%4, and those two give i.
//
// A sum such as i*n + k gives both i and k if their coefficients differ. That takes
// the kernel's word that k is less than n, unless constants show that it is not.

import (
	"maps"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An ownership holds what the checks of one kernel's Adds have in common.
type ownership struct {
	*algebra
	kernel *ir.Kernel
	guards []map[*ir.Value]bool // by block: the conditions that were tested on every path to it, with their outcomes
}

func newOwnership(k *ir.Kernel) *ownership {
	o := &ownership{algebra: newAlgebra(k), kernel: k, guards: make([]map[*ir.Value]bool, len(k.Blocks))}
	o.guards[0] = map[*ir.Value]bool{}
	for _, b := range k.Blocks {
		end := b.Terminator()
		for i, to := range end.Targets {
			guards := maps.Clone(o.guards[b.ID])
			if end.Op == ir.Branch {
				guards[end.Args[0]] = i == 0
			}
			if earlier := o.guards[to.ID]; earlier != nil {
				maps.DeleteFunc(guards, func(condition *ir.Value, outcome bool) bool {
					other, tested := earlier[condition]
					return !tested || other != outcome
				})
			}
			o.guards[to.ID] = guards
		}
	}
	return o
}

// firstShared returns an Add whose element another index may add to, or nil.
func (o *ownership) firstShared(adds []*sharedAdd) *sharedAdd {
	adds = slices.DeleteFunc(slices.Clone(adds), func(add *sharedAdd) bool { return add.block == nil })
	for n, add := range adds {
		collides := func(earlier *sharedAdd) bool { return o.mayCollide(earlier, add) }
		if !o.identifiesIndex(add) || slices.ContainsFunc(adds[:n], collides) {
			return add
		}
	}
	return nil
}

// An axis is one of the numbers that tell indices or threads apart.
type axis struct {
	op  ir.Op // Index or Place
	imm uint64
}

func isAxis(v *ir.Value) bool {
	return v.Op == ir.Index || v.Op == ir.Place && v.Imm < ir.PlaceBlockSize
}

// axes returns those along which a parameter's memory is shared. A kernel of
// threads that never looks at Y or Z is taken to be launched along X alone.
func (o *ownership) axes(param int) (axes []axis) {
	for dim := range uint64(o.kernel.Rank) {
		axes = append(axes, axis{ir.Index, dim})
	}
	if !o.kernel.Threaded {
		return axes
	}
	end := uint64(ir.PlaceBlockSize)
	if o.kernel.Params[param].Role == ir.Shared {
		end = ir.PlaceBlock
	}
	for place := range end {
		if isX := place%3 == 0; isX || o.looksAt(place) {
			axes = append(axes, axis{ir.Place, place})
		}
	}
	return axes
}

// looksAt reports whether the kernel uses a place. Thread.Rank does not count, as
// it serves blocks of any shape. It is known by its term Local().Z × BlockSize().Y.
func (o *ownership) looksAt(place uint64) bool {
	z, height := o.places[ir.PlaceThread+2], o.places[ir.PlaceBlockSize+1]
	isPlace := func(v *ir.Value) bool { return v.Op == ir.Place && v.Imm == place }
	for v := range o.kernel.Instrs() {
		if !slices.ContainsFunc(v.Args, isPlace) {
			continue
		}
		if z == nil || height == nil || o.polynomial(v)[monomialOf(z, height)] == 0 {
			return true
		}
	}
	return false
}

// identifiesIndex reports whether only one index can make an Add at any one location.
func (o *ownership) identifiesIndex(add *sharedAdd) bool {
	d := o.newDeduction()
	for _, v := range add.location {
		d.sums = append(d.sums, o.polynomial(v))
	}
	for condition, outcome := range o.guards[add.block.ID] {
		d.assume(condition, outcome)
	}
	d.run()
	for _, needed := range o.axes(add.param) {
		if !slices.ContainsFunc(d.atoms, func(v *ir.Value) bool { return axis{v.Op, v.Imm} == needed }) {
			return false
		}
	}
	return true
}

// A deduction finds the values that are the same for all indices that agree on some sums.
type deduction struct {
	*ownership
	sums  []polynomial       // whose values are known, but not yet those of their atoms
	atoms []*ir.Value        // that have been deduced
	known map[*ir.Value]bool // a cache for isKnown
}

func (o *ownership) newDeduction() *deduction {
	return &deduction{ownership: o, known: map[*ir.Value]bool{}}
}

// assume adds what follows from the outcome of a condition.
func (d *deduction) assume(condition *ir.Value, outcome bool) {
	args := condition.Args
	switch op := condition.Op; {
	case op == ir.Not:
		d.assume(args[0], !outcome)
	case op == ir.Eq && outcome, op == ir.Ne && !outcome:
		d.sums = append(d.sums, d.polynomial(args[0]).plus(d.polynomial(args[1]), -1))
	case op == ir.Lt && outcome && isConstant(args[1], 1): // i < 1 picks the first index, as i == 0 does
		d.sums = append(d.sums, d.polynomial(args[0]))
	case op == ir.Lt && !outcome && isConstant(args[0], 0): // and so does !(i > 0)
		d.sums = append(d.sums, d.polynomial(args[1]))
	}
}

func isConstant(v *ir.Value, n uint64) bool { return v.Op == ir.Const && v.Imm == n }

func (d *deduction) run() {
	for {
		at := slices.IndexFunc(d.sums, d.isSolvable)
		if at < 0 {
			return
		}
		unknowns, _, _ := d.sums[at].split(d.isUnknown)
		d.sums = slices.Delete(d.sums, at, at+1)
		for atom := range unknowns {
			d.learn(atom)
		}
	}
}

func (d *deduction) learn(atom *ir.Value) {
	for _, other := range d.atoms {
		if areQuotientAndRemainder(atom, other) || areQuotientAndRemainder(other, atom) {
			d.sums = append(d.sums, d.polynomial(atom.Args[0]))
		}
	}
	d.atoms = append(d.atoms, atom)
	clear(d.known)
}

func areQuotientAndRemainder(quotient, remainder *ir.Value) bool {
	if !isQuotient(quotient) || remainder.Op != ir.Rem && remainder.Op != ir.And || quotient.Args[0] != remainder.Args[0] {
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

func isQuotient(v *ir.Value) bool { return v.Op == ir.Div || v.Op == ir.Shr }

// modulusOf returns n for x%n and for x&(n-1), if n is constant, and otherwise 0.
func modulusOf(v *ir.Value) int64 {
	if v.Op != ir.Rem && v.Op != ir.And || v.Args[1].Op != ir.Const {
		return 0
	}
	n := int64(v.Args[1].Imm)
	switch {
	case v.Op == ir.Rem:
		return n
	case n&(n+1) == 0:
		return n + 1
	}
	return 0
}

func (d *deduction) isUnknown(v *ir.Value) bool { return !d.isKnown(v) }

// isKnown reports whether v has been deduced, is the same for every index, or is computed from such values.
func (d *deduction) isKnown(v *ir.Value) bool {
	if known, cached := d.known[v]; cached {
		return known
	}
	known := slices.Contains(d.atoms, v)
	switch {
	case known:
	case v.Op == ir.Place:
		known = !isAxis(v) || slices.Contains(d.atoms, d.places[v.Imm])
	case v.Op == ir.Const, v.Op == ir.Arg, v.Op == ir.Extent:
		known = true
	case v.Op.IsArithmetic(), v.Op == ir.Call, v.Op == ir.Load && d.kernel.Params[v.Param].Role != ir.Local:
		known = !slices.ContainsFunc(v.Args, d.isUnknown)
	}
	d.known[v] = known
	return known
}

// isSolvable reports whether the value of a sum gives those of all its atoms.
func (d *deduction) isSolvable(sum polynomial) bool {
	unknowns, _, ok := sum.split(d.isUnknown)
	for atom, coefficient := range unknowns {
		for other, otherCoefficient := range unknowns {
			cancels := isQuotient(other) && other.Args[0] == atom // as in i - i/4*4
			if atom != other && (cancels || d.reaches(atom, coefficient, otherCoefficient)) {
				return false
			}
		}
	}
	return ok
}

// reaches reports whether a change in an atom, times its coefficient, can make up for one step of another term.
func (o *ownership) reaches(atom *ir.Value, coefficient, step polynomial) bool {
	if len(step.plus(coefficient, -1)) == 0 || len(step.plus(coefficient, 1)) == 0 {
		return true
	}
	small, isNumber := coefficient.constant()
	large, isOtherNumber := step.constant()
	small, large = max(small, -small), max(large, -large)
	return isNumber && isOtherNumber && small < large && o.valuesOf(atom) > (large+small-1)/small
}

// valuesOf returns how many values an atom takes, or 0 if no constant says.
func (o *ownership) valuesOf(atom *ir.Value) int64 {
	if atom.Op != ir.Phi {
		return modulusOf(atom)
	}
	start, step := o.incoming[atom][0], o.stepOf(atom)
	if start.Op != ir.Const || step == nil || !isConstant(step, 1) {
		return 0
	}
	// A loop over a slice counts from -1, and tests the next value.
	first, passes := max(int64(start.Imm), 0), int64(math.MaxInt64)
	for v := range o.kernel.Instrs() {
		isBound := v.Op == ir.Lt && v.Args[1].Op == ir.Const && (v.Args[0] == atom || v.Args[0] == o.incoming[atom][1])
		if isBound {
			passes = min(passes, int64(v.Args[1].Imm)-first)
		}
	}
	if passes == math.MaxInt64 {
		return 0
	}
	return passes
}

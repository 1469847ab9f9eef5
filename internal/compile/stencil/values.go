package stencil

// This file sorts the values of a step by how often they must be computed. In
//
//	if !solid.At(i, j) { u.Set(i, j, v.At(i, (j+1)%n) + math.Sin(*t)*gain.At(i, j)) }
//
// the remainder is never needed, since the load from v is a tap. The sine is computed once for all of a thread's
// cells. The thread finds solid and gain when it loads a tile, and holds them for all the sweeps.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Dependence is a set of things that a value can change with. A value that has none is the same for the whole loop.
type Dependence uint8

// The things.
const (
	OnIndex   Dependence = 1 << iota // the cell
	OnScalars                        // the sweep
	OnPath                           // what the kernel has done for the cell so far, so it must be computed where it stands
)

// maxHeldNumbers bounds the registers that each cell of a step spends on values that it could load or compute again.
const maxHeldNumbers = 6

// Values is what is known of those of a step's kernel. Its slices are indexed by their IDs.
type Values struct {
	step        *Step
	Dependences []Dependence
	// IsNeeded is set for a value that a sweep uses, whether it computes or holds that.
	IsNeeded []bool
	// Held is the values that depend on the index alone, and are computed when a tile is loaded.
	Held []*ir.Value
	// HeldChoices is the accesses whose choices are made then too.
	HeldChoices []*ir.Value
	// MayBeSkipped is set for an instruction that some cells do not run.
	MayBeSkipped []bool
}

// Values analyses the step's kernel.
func (s *Step) Values() *Values {
	k := s.Kernel
	v := &Values{
		step:         s,
		Dependences:  make([]Dependence, k.Values),
		IsNeeded:     make([]bool, k.Values),
		MayBeSkipped: make([]bool, k.Values),
	}
	v.findDependences()
	incoming := k.Incoming()
	for instr := range k.Instrs() {
		if instr.Type == ir.Void && instr.Op != ir.Jump && !s.isUnreached(instr) {
			v.need(instr, incoming)
		}
	}
	return v
}

// isUnreached reports whether an instruction is an access that no cell gets to.
func (s *Step) isUnreached(v *ir.Value) bool {
	choices, isOfField := s.Choices[v.ID]
	return s.Unreached[v.ID] || isOfField && len(choices) == 0
}

// IsUniform reports whether a value is the same in all cells, and may be computed before any.
func (v *Values) IsUniform(x *ir.Value) bool { return v.Dependences[x.ID]&^OnScalars == 0 }

func (v *Values) findDependences() {
	k := v.step.Kernel
	var returns []*ir.Block
	for _, b := range k.Blocks {
		if b.Terminator().Op == ir.Return {
			returns = append(returns, b)
		}
	}
	storesScalars := false
	for x := range k.Instrs() {
		_, isOfScalar := v.step.ScalarOf[x.ID]
		storesScalars = storesScalars || isOfScalar && x.Op == ir.Store
	}
	dominators := k.Dominators()
	last := dominators.CommonTo(returns)
	for _, b := range k.Blocks {
		for x := range b.Values() {
			v.MayBeSkipped[x.ID] = !dominators.Dominates(b.ID, last)
			v.Dependences[x.ID] = v.dependenceOf(x, storesScalars)
		}
	}
}

func (v *Values) dependenceOf(x *ir.Value, storesScalars bool) Dependence {
	_, isOfField := v.step.Choices[x.ID]
	_, isOfScalar := v.step.ScalarOf[x.ID]
	switch {
	case isOfScalar && !storesScalars:
		return OnScalars
	case isOfScalar, isOfField, x.Op == ir.Phi, x.Type == ir.Void, v.step.Unreached[x.ID]:
		return OnPath
	case x.Op == ir.Index:
		return OnIndex
	case v.MayBeSkipped[x.ID] && !v.isHarmless(x):
		return OnPath
	}
	return v.ofAll(x.Args)
}

func (v *Values) ofAll(values []*ir.Value) (d Dependence) {
	for _, x := range values {
		d |= v.Dependences[x.ID]
	}
	return d
}

// isHarmless reports whether an instruction may run for a cell that would have skipped it.
// The schedule stage keeps the indices of such a load within its array, but not an offset within an aggregate.
// A constant one is within it, or else the load is among [Step.Unreached].
func (v *Values) isHarmless(x *ir.Value) bool {
	switch x.Op {
	case ir.Load:
		return !v.step.Kernel.Params[x.Param].IsAggregate() || x.Args[len(x.Args)-1].Op == ir.Const
	case ir.Div, ir.Rem:
		divisor := x.Args[1]
		return x.Type.IsFloat() || divisor.Op == ir.Const && divisor.Imm != 0
	}
	return true
}

// need notes that a sweep uses a value, and so either holds it or uses what it is computed from.
func (v *Values) need(x *ir.Value, incoming map[*ir.Value][]*ir.Value) {
	if v.IsNeeded[x.ID] || v.step.isUnreached(x) {
		return
	}
	v.IsNeeded[x.ID] = true
	if v.isWorthHolding(x) {
		v.Held = append(v.Held, x)
		return
	}
	for _, operand := range slices.Concat(v.operandsUsedBy(x), incoming[x]) {
		v.need(operand, incoming)
	}
}

// operandsUsedBy returns the arguments that a sweep needs for an instruction. If it holds an access's choice, it notes that.
func (v *Values) operandsUsedBy(x *ir.Value) []*ir.Value {
	choices, isOfField := v.step.Choices[x.ID]
	_, isOfScalar := v.step.ScalarOf[x.ID]
	if !isOfField && !isOfScalar {
		return x.Args
	}
	operands := v.step.Kernel.Params[x.Param].Operands()
	location, stored := x.Args[:operands], x.Args[operands:]
	switch {
	case isOfScalar, HasOneTap(choices):
		return stored
	case v.ofAll(location)&^OnIndex == 0:
		v.HeldChoices = append(v.HeldChoices, x)
		return stored
	}
	return x.Args
}

// isWorthHolding reports whether a value is the same in every sweep, and is either a bool, which takes only a bit, or slow to get.
func (v *Values) isWorthHolding(x *ir.Value) bool {
	if v.Dependences[x.ID] != OnIndex {
		return false
	}
	return x.Type == ir.Bool || v.HeldNumbers() < maxHeldNumbers && v.isSlow(x, map[*ir.Value]bool{})
}

// isSlow reports whether a value that differs from cell to cell takes a load, a call or a division.
func (v *Values) isSlow(x *ir.Value, seen map[*ir.Value]bool) bool {
	if seen[x] || v.IsUniform(x) {
		return false
	}
	seen[x] = true
	return !x.Op.IsSpeculable() || slices.ContainsFunc(x.Args, func(arg *ir.Value) bool { return v.isSlow(arg, seen) })
}

// HeldNumbers returns how many of the held values are not bools.
func (v *Values) HeldNumbers() (count int) {
	for _, x := range v.Held {
		if x.Type != ir.Bool {
			count++
		}
	}
	return count
}

// StoresAlike reports whether each cell makes a store to a field either in every sweep or in none, and always to itself.
func (v *Values) StoresAlike(store *ir.Value) bool {
	if choices := v.step.Choices[store.ID]; !HasOneTap(choices) || !choices[0].IsOwn() {
		return false
	}
	if !v.MayBeSkipped[store.ID] {
		return true
	}
	for x := range v.step.Kernel.Instrs() { // any branch that leads to the store comes before it
		if x == store {
			break
		}
		if x.Op == ir.Branch && v.Dependences[x.Args[0].ID]&^OnIndex != 0 {
			return false
		}
	}
	return true
}

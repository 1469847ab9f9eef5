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
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An ownership holds what the checks of one kernel's Adds have in common.
type ownership struct {
	*algebra
	kernel *ir.Kernel
	guards []guardSet // by the ID of a block
}

// A guardSet has the conditions that were tested on every path to a block, with their outcomes.
type guardSet map[*ir.Value]bool

func newOwnership(k *ir.Kernel) *ownership {
	return &ownership{algebra: newAlgebra(k), kernel: k, guards: findGuards(k)}
}

// findGuards hands each block's guards on to its successors, which keep those that all paths agree on.
func findGuards(k *ir.Kernel) []guardSet {
	byBlock := make([]guardSet, len(k.Blocks))
	byBlock[0] = guardSet{}
	for _, b := range k.Blocks {
		end := b.Terminator()
		for i, to := range end.Targets {
			guards := maps.Clone(byBlock[b.ID])
			if end.Op == ir.Branch {
				guards[end.Args[0]] = i == 0 // the first target is for true
			}
			if otherPaths := byBlock[to.ID]; otherPaths != nil {
				guards.intersect(otherPaths)
			}
			byBlock[to.ID] = guards
		}
	}
	return byBlock
}

// intersect removes the conditions that do not have the same outcome in another set.
func (g guardSet) intersect(other guardSet) {
	maps.DeleteFunc(g, func(condition *ir.Value, outcome bool) bool {
		otherOutcome, tested := other[condition]
		return !tested || otherOutcome != outcome
	})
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

// identifiesIndex reports whether only one index can make an Add at any one location.
func (o *ownership) identifiesIndex(add *sharedAdd) bool {
	d := o.newDeduction()
	for _, v := range add.location {
		d.learnSum(o.polynomial(v))
	}
	for condition, outcome := range o.guards[add.block.ID] {
		d.assume(condition, outcome)
	}
	d.run()
	for _, needed := range o.axes(add.param) {
		if !slices.ContainsFunc(d.atoms, needed.isReadBy) {
			return false
		}
	}
	return true
}

// An axis is one of the numbers that tell indices or threads apart: an index of
// the kernel, or the X, Y or Z of a thread in its block or of a block in its grid.
type axis struct {
	op  ir.Op // Index or Place
	imm uint64
}

func (a axis) isReadBy(v *ir.Value) bool { return v.Op == a.op && v.Imm == a.imm }

// isAxis reports whether v reads an axis. The sizes of the block and the grid are none, being the same for all threads.
func isAxis(v *ir.Value) bool {
	if v.Op != ir.Place {
		return v.Op == ir.Index
	}
	quantity, _ := ir.SplitPlace(v.Imm)
	return quantity == ir.PlaceThread || quantity == ir.PlaceBlock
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
	positions := []uint64{ir.PlaceThread}
	if isPerBlock := o.kernel.Params[param].Role == ir.Shared; !isPerBlock {
		positions = append(positions, ir.PlaceBlock)
	}
	for _, position := range positions {
		for _, along := range []int{ir.AxisX, ir.AxisY, ir.AxisZ} {
			a := axis{ir.Place, ir.PlaceAlong(position, along)}
			if along == ir.AxisX || o.looksAt(a) {
				axes = append(axes, a)
			}
		}
	}
	return axes
}

// looksAt reports whether the kernel uses an axis. A use by Thread.Rank does
// not count, since that serves blocks of any shape.
func (o *ownership) looksAt(a axis) bool {
	for v := range o.kernel.Instrs() {
		if slices.ContainsFunc(v.Args, a.isReadBy) && !o.isPartOfRank(v) {
			return true
		}
	}
	return false
}

// isPartOfRank recognises a step of Thread.Rank by its term Local().Z × BlockSize().Y.
func (o *ownership) isPartOfRank(v *ir.Value) bool {
	z := o.places[ir.PlaceAlong(ir.PlaceThread, ir.AxisZ)]
	height := o.places[ir.PlaceAlong(ir.PlaceBlockSize, ir.AxisY)]
	return z != nil && height != nil && o.polynomial(v)[monomialOf(z, height)] != 0
}

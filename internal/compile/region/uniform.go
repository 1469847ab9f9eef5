package region

import "github.com/braid-gpu/braid/internal/compile/ir"

// A Level says among which threads something is the same. In a kernel
// of indices each index counts as a thread. A higher level implies the lower.
type Level uint8

// The levels.
const (
	Varying       Level = iota // threads may differ
	warpUniform                // the same in the lanes of a warp; only [WarpFlowOf] looks for that
	BlockUniform               // the same in the threads of a block
	LaunchUniform              // the same in all the threads of a launch
)

func (l Level) String() string {
	return [...]string{Varying: "varying", warpUniform: "uniform in a warp", BlockUniform: "uniform in a block", LaunchUniform: "uniform"}[l]
}

// Uniformity says which of a tree's values, and how much of its control, threads have in common.
// It errs towards Varying.
//
// Threads are compared where they are at the same node in the same pass of each loop around it.
// So the counter of "for j := 0; j < i; j++" is uniform in the loop, where i is the index, though
// the threads make different numbers of passes. To an instruction after the loop it is varying.
//
// A thread that faults takes no further part, so a check or a Panic makes nothing varying. A Return does.
// Memory that the kernel can change is varying, and so are atomics, shuffles, votes and local memory.
type Uniformity struct {
	inBlock, inLaunch *divergence
}

// Uniformity returns what threads have in common. It is computed at the first call.
func (t *Tree) Uniformity() *Uniformity {
	t.uniformityOnce.Do(func() {
		t.uniformity = &Uniformity{
			inBlock:  findDivergence(t, BlockUniform),
			inLaunch: findDivergence(t, LaunchUniform),
		}
	})
	return t.uniformity
}

// Value says which threads get the same value where it is defined.
func (u *Uniformity) Value(v *ir.Value) Level { return u.ValueAt(v, v) }

// ValueAt says which threads have the same value of v at an instruction that v dominates.
// That is less than Value says if v changes in a loop that they may have left in different passes.
func (u *Uniformity) ValueAt(v, instr *ir.Value) Level {
	return u.level(func(d *divergence) bool { return d.seenFrom(v, d.values[instr.ID].home).varies })
}

// Decision says which of the threads that enter a region decide alike: they take the
// same side of an If, or leave a loop in the same pass. A Scope decides nothing.
func (u *Uniformity) Decision(r Region) Level {
	return u.level(func(d *divergence) bool { return d.divides[r] })
}

// Control says among which threads either all get to a node, or none does.
func (u *Uniformity) Control(node Node) Level {
	return u.level(func(d *divergence) bool { return d.partlyReached[node] })
}

// level returns the highest level at which something does not vary.
func (u *Uniformity) level(varies func(*divergence) bool) Level {
	switch {
	case !varies(u.inLaunch):
		return LaunchUniform
	case !varies(u.inBlock):
		return BlockUniform
	}
	return Varying
}

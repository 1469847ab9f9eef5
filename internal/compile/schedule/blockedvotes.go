package schedule

// This file completes the reductions of bools in a blocked loop, which need no totals for each sweep.
//
// A vote is a U32 with a bit for each sweep of a pass, which is set if the total differs from the identity. So a
// thread keeps a register for it, and votes combine by "or": within a warp by shuffles, within a block
// in shared memory, and within the grid in a word beside the counter of the grid barrier.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

const (
	voteBytes = 4
	// maxVotes is how many fit in the cache line of a counter.
	maxVotes = (counterBytes - WordBytes) / voteBytes
)

// Votes returns how many of the loop's reductions are votes. It leaves its scratch memory fit only for a loop that has as many.
func (loop *BlockedLoop) Votes() int {
	votes := 0
	for i := range loop.Sweep.Steps {
		if step := &loop.Sweep.Steps[i]; takesVotes(step, votes) {
			votes += len(step.Targets)
		}
	}
	return votes
}

// takesVotes reports whether all a step's reductions are votes, given how many the earlier steps have.
func takesVotes(step *stencil.Step, earlier int) bool {
	isNumber := func(p ir.Param) bool { return p.Role == ir.Reduction && p.Type != ir.Bool }
	return earlier+len(step.Targets) <= maxVotes && !slices.ContainsFunc(step.Kernel.Params, isNumber)
}

// A vote is one reduction.
type vote struct {
	*reduction
	number int     // among those of the loop
	target int     // the scalar
	sweeps *ir.Var // the thread's own bits, and once the blocks have met those of the grid
}

// blockVote returns where a block combines a vote. That is 0 between passes.
func (b *blockedWriter) blockVote(v *vote) pointer {
	return b.variable(ir.SharedSpace, b.state).at(scalarOffset(len(b.Sweep.Scalars)) + voteBytes*v.number)
}

// gridVote returns where the blocks combine a vote, at the grid barrier that has a counter.
func gridVote(counter pointer, v *vote) pointer { return counter.at(WordBytes + voteBytes*v.number) }

// cast notes the thread's total of a sweep.
func (b *blockedWriter) cast(v *vote, sweep *ir.Value) {
	differs := b.unequal(b.Get(v.totals[0]), b.identityOf(v.reduction))
	b.Set(v.sweeps, b.or(b.Get(v.sweeps), b.shiftLeft(b.oneIf(ir.U32, differs), sweep)))
}

// addToBlockVotes is for all threads, when they have done their tiles.
func (b *blockedWriter) addToBlockVotes() {
	for _, v := range b.votes {
		sweeps := b.Get(v.sweeps)
		for distance := ir.WarpSize / 2; distance > 0; distance /= 2 {
			sweeps = b.or(sweeps, b.Op(ir.ShuffleDown, ir.U32, sweeps, b.u32(distance), b.u32(-1)))
		}
		b.If(b.isZero(b.builtin(ir.PlaceLane)), func() { b.modify("or", ir.Void, ir.Relaxed, b.blockVote(v), sweeps) })
	}
}

// takeBlockVotes gives the block's votes to its first thread, which must have waited for the others.
func (b *blockedWriter) takeBlockVotes() {
	for _, v := range b.votes {
		b.Set(v.sweeps, b.read(ir.U32, ir.Plain, b.blockVote(v)))
		b.write(ir.Plain, b.blockVote(v), b.u32(0))
	}
}

// totalOf returns the result of a vote in some sweep.
func (b *blockedWriter) totalOf(v *vote, sweep *ir.Value) *ir.Value {
	differs := b.nonZero(b.and(b.Get(v.sweeps), b.shiftLeft(b.u32(1), sweep)))
	return b.unequal(differs, b.identityOf(v.reduction))
}

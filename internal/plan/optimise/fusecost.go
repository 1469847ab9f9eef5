package optimise

// This file estimates whether recomputing pays. It saves a launch and some traffic, and costs instructions.
//
// Times are counted in instructions, of which a GPU runs one in the time that it takes to move a fraction of
// a byte. A kernel takes as long as its traffic or its instructions, and longer if the two are alike. The instructions
// are counted in the code that it would get, since most of what neighbours recompute is the same.

import (
	"errors"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

// checkRecomputingPays returns an error unless a group and a consumer would be faster as
// one. It notes in the consumer's derivation if that takes splitting the launch.
func (o *optimiser) checkRecomputingPays(before *fusedLaunch, r *recomputed) error {
	consumer := r.how.last
	if isLongOrLarge(consumer.Code) {
		return errors.New("the kernel would have a local array, or a loop whose bounds are not small constants")
	}
	rates := &o.target.StencilFusion
	apart := o.timeOf(before.parts) + o.timeOf([]placedPart{o.atOwnRange(r.consumer)}) + float64(rates.LaunchInstructions)

	parts := append(slices.Clone(r.fused.partsAfter(r.how)), consumer)
	together := o.timeOf(parts)
	rims := float64(rates.RimInstructions) * float64(2*consumer.at().Rank)
	if together > rims && o.canSplit(parts) {
		if inner := o.innerLaunch(consumer.Launch); inner != nil {
			rimShare := 1 - float64(inner.Range.Size())/float64(consumer.at().Size())
			fitted := slices.Clone(parts)
			fitted[len(parts)-1].Launch = over(inner, consumer.Range) // as if all indices were inner ones
			split := o.timeOf(fitted)*(1-rimShare) + together*rimShare + rims
			consumer.derived.needsSplit = split < together
			together = min(together, split)
		}
	}
	if o.endsPersistence(before.parts, r.consumer.Launch, parts) {
		together += float64(rates.PassInstructions)
	}
	if together > apart*float64(rates.MaxTimePercent)/100 {
		return errors.New("the arithmetic would cost more than the memory traffic that it saves; that needs no change")
	}
	return nil
}

// endsPersistence reports whether some parts would be too heavy for a stage of a persistent loop, where those that they replace are not.
func (o *optimiser) endsPersistence(group []placedPart, consumer *plan.Launch, parts []placedPart) bool {
	limits := &o.target.Persistence
	isLight := func(parts []placedPart) bool {
		weight := 0
		for _, part := range parts {
			weight += part.Code.Weight
		}
		return weight <= limits.MaxFullBlockWeight
	}
	hasFullBlocks := o.fusingAt.isInLoop && consumer.Range.Size() > limits.FullBlocksAboveIndices
	return hasFullBlocks && isLight(group) && !o.needsManyRegisters(consumer) && !isLight(parts)
}

// timeOf estimates how long some parts take as one kernel, apart from launching it.
func (o *optimiser) timeOf(parts []placedPart) float64 {
	rates := &o.target.StencilFusion
	indices := hullOf(parts)
	values, canJam := 0, indices.Size() >= o.target.Shapes.WideIndices
	for _, part := range parts {
		values += part.Code.General().Values
		// Under guards, a kernel that loads as much as one that recomputes gets a small batch or none.
		canJam = canJam && part.at() == indices && passes.CanJam(part.Code.General())
	}
	batch := 1
	if canJam && values <= o.target.Batch.MaxJammedValues {
		batch = o.target.Batch.Indices
	}
	// A launch that has few indices takes as long as one thread does.
	threadsOf := func(box plan.Box) float64 {
		return float64(max(box.Size(), rates.LeastIndices)) / float64(batch)
	}

	instructions := threadsOf(indices) * float64(rates.ThreadInstructions)
	for _, part := range parts {
		instructions += threadsOf(part.at()) * float64(o.instructionsOf(part.Code, batch))
	}
	return math.Hypot(instructions, trafficOf(parts)*float64(rates.InstructionsPerByte))
}

// A codeInBatch is a kernel, and the number of indices that a thread works on at once.
type codeInBatch struct {
	code  plan.CodeID
	batch int
}

// instructionsOf estimates how many instructions a thread runs for a batch of neighbouring indices, if all checks are proved.
func (o *optimiser) instructionsOf(code *plan.Code, batch int) int {
	key := codeInBatch{code.ID, batch}
	if count, isKnown := o.instructions[key]; isKnown {
		return count
	}
	k := passes.Specialise(code.General(), analysis.AssumePassing(code.General()), true)
	copies := batch
	if batch > 1 && passes.CanJam(k) {
		offsets := make([][ir.MaxRank]int, batch)
		for member := range offsets {
			offsets[member][k.Rank-1] = member
		}
		k, copies = passes.Jam(k, offsets), 1
	}
	count := 0
	for v := range k.Instrs() {
		count += copies * o.costOf(k, v, batch)
	}
	o.instructions[key] = count
	return count
}

// costOf estimates how many of a GPU's instructions one of a kernel's takes, in a batch of some size.
func (o *optimiser) costOf(k *ir.Kernel, v *ir.Value, batch int) int {
	rates := &o.target.StencilFusion
	cost := 1
	switch {
	case v.Op == ir.Call:
		return rates.CallInstructions
	case v.Op.HasLocation() && batch == 1:
		return rates.AccessInstructions
	case v.Op.HasLocation() && isAdjacent(k, v):
		return rates.AdjacentAccessInstructions
	case v.Op.HasLocation():
		return rates.ScatteredAccessInstructions
	case len(v.Args) == 0 || v.Op == ir.Jump:
		return 0
	case v.Op.IsArithmetic() && !v.Op.IsSpeculable():
		cost = rates.DivisionInstructions
	}
	if v.Type == ir.F64 {
		cost *= rates.Float64Instructions
	}
	return cost
}

// isAdjacent reports whether neighbouring indices plainly make an access at neighbouring elements, or at the same one.
func isAdjacent(k *ir.Kernel, access *ir.Value) bool {
	rank := k.Params[access.Param].Rank
	if rank == 0 {
		return true
	}
	column, _ := access.Args[rank-1].SplitOffset()
	return column.Op == ir.Index || column.Op == ir.Const
}

// onlyFallsBackOn reports whether the part loads an argument only for the few cells that it does not recompute.
func (p placedPart) onlyFallsBackOn(param int) bool {
	return p.derived != nil && slices.ContainsFunc(p.derived.recomputed, func(v *plan.View) bool { return *v == *p.Args[param].View })
}

// trafficOf estimates the bytes that some parts move to and from memory, as one kernel.
func trafficOf(parts []placedPart) (bytes float64) {
	type direction struct {
		view plan.View
		op   ir.Op
	}
	elements := map[direction]float64{}
	for _, part := range parts {
		for v := range part.Code.General().Instrs() {
			if v.Op.HasLocation() && part.Code.General().Params[v.Param].Role == ir.Array && !part.onlyFallsBackOn(v.Param) {
				elements[direction{*part.Args[v.Param].View, v.Op}] += float64(part.at().Size())
			}
		}
	}
	for d, count := range elements {
		bytes += min(count, float64(d.view.Len())) * float64(d.view.Elem)
	}
	return bytes
}

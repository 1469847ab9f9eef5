package optimise

// This file holds what several passes ask about launches and their uses.

import (
	"encoding/binary"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// canShareKernel reports whether a launch may be part of a larger kernel. One that takes a
// kernel.Thread chooses its own blocks, and the lines of one that prints must keep their order.
//
// One that uses sync/atomic may exchange any element with other work as it runs,
// so none may be kept in a register or copied for each block. And a fault
// in combining reductions comes too late to stop the rest of a larger kernel.
func canShareKernel(l *plan.Launch) bool {
	return !l.Code.IR.Threaded && !l.Code.Prints && !l.Code.Sequential && !l.Code.IR.ReductionsCanFault()
}

// asFusable returns a task as a launch that can share a kernel and has some work, or else nil.
func asFusable(t plan.Task) *plan.Launch {
	l, isLaunch := t.(*plan.Launch)
	if isLaunch && canShareKernel(l) && l.Range.Size() > 0 {
		return l
	}
	return nil
}

// runsOnce reports whether a launch is of a kernel that takes no indices.
func runsOnce(l *plan.Launch) bool { return l.Range.Rank == 0 }

// isSlow reports whether a launch may take long while it leaves most of the device to others.
func (o *optimiser) isSlow(l *plan.Launch) bool {
	return l.Code.IR.Threaded || l.Code.Loops && l.Range.Size() < o.target.Optimiser.SlowBelowIndices
}

// fillsDevice reports whether a launch has more indices than it takes to keep the device busy.
// One over a prefix may have few, and never gets more blocks than the device holds at once.
func (o *optimiser) fillsDevice(l *plan.Launch) bool {
	return l.Prefix == nil && l.Range.Size() > o.target.Optimiser.FillingIndices
}

// streamsFarBeyondCache reports whether a launch goes through many arrays, which are far larger than the cache.
func (o *optimiser) streamsFarBeyondCache(l *plan.Launch) bool {
	limits := target.FusedPasses()
	isLarge := l.Prefix == nil && l.Range.Size() > limits.MinStreamingIndices && l.AccessedBytes() > limits.MaxPersistentCaches*o.target.CacheBytes
	return isLarge && l.Parts != nil && passes.StreamsManyArrays(l.Code.General())
}

// comparesAddresses reports whether a launch can tell where its arrays are, even those that it does not access.
func comparesAddresses(l *plan.Launch) bool { return l.Code.IR.Count(ir.Address) > 0 }

// surelyUses reports whether each index of a launch reads or writes all of an argument's element, without atomics.
// The argument must have only one, or only one for each index.
func surelyUses(l *plan.Launch, param int) bool {
	if l.Code.IR.Params[param].Role == ir.Reduction || l.Code.Patterns()[param]&analysis.Overwritten != 0 {
		return true
	}
	footprint := analysis.Footprint(l.Code.IR, l.Facts(nil))
	return slices.ContainsFunc(footprint, func(t analysis.Touch) bool { return t.Param == param && t.Certain && t.Op != ir.Atomic })
}

// conflict reports whether two uses may access the same memory, and at least one writes it.
func conflict(u, v plan.Use) bool {
	bothAccess := u.Access != 0 && v.Access != 0
	return bothAccess && (u.Writes() || v.Writes()) && u.View.Overlaps(v.View)
}

// kernelKey identifies a new kernel of some kind by the codes that it is made of.
func kernelKey(kind string, stages []plan.Stage) string {
	return string(appendCodeIDs([]byte(kind), stages))
}

func appendCodeIDs(key []byte, stages []plan.Stage) []byte {
	for _, s := range stages {
		key = binary.LittleEndian.AppendUint64(key, uint64(s.Code.ID))
	}
	return key
}

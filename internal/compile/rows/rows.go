// Package rows turns the IR of one index into loops over a row of indices, which package gotext prints as Go.
//
// A call of the user's function for each index repeats much that is the same along a row. For
//
//	func smooth(i, j kernel.Index, dst, src kernel.Mat[float32]) { dst.Set(i, j, src.At(i-1, j)+src.At(i, j+1)) }
//
// that is the call itself, six comparisons and three products. Its row loop is
//
//	header    a = src + (i−1)×stride;  b = src + i×stride;  c = dst + i×stride
//	body      write c + 4j, (read a + 4j) + (read b + 4j + 4)
//
// [Make] takes these steps:
//
//	checks.go     drops the checks that a launch can be expected to prove
//	prepare.go    replaces what a loop has no way to say, and unrolls
//	split.go      cuts a kernel at its barriers, or around an inner loop that tile.go chooses, with steps.go and segment.go
//	lower.go      gives each piece addresses and a header, with counter.go, sum.go, run.go and hoist.go
//
// and worth.go then says whether the loops are worth printing.
//
// A loop gives the bits that the user's function does. It keeps the order of the indices, unless it is
// split, and even then that of the values of every float sum. If several threads of a split block
// would fault between the same two barriers, it may come to another of those faults first.
package rows

import (
	"errors"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/target"
)

// limits bounds what is printed.
var limits = target.RowPrinting()

// A Program is the loops of one kernel. Package abi says what its fields mean to a launch.
type Program struct {
	Loops []*Loop
	// Vectors has the form of each loop from which a vector loop can be printed.
	Vectors []*Loop
	// Steps runs once for each block or tile, and calls the loops by [ir.RunLoop]. It is nil if the kernel is not split.
	Steps *Loop

	// Checks lists those that the loops make, by their positions in [ir.Kernel.ChecksAndPanics]. Each has that number as its Imm.
	Checks                    []int
	ScratchBytes, ZeroedBytes int
}

// Make returns the loops of a kernel as a generated file has it. The error says why it gets none, in words for its user.
func Make(k *ir.Kernel) (*Program, error) {
	if err := checkSupport(k); err != nil {
		return nil, err
	}
	k, kept, err := dropChecks(k)
	if err != nil {
		return nil, err
	}
	k, mem := prepare(k)
	steps, pieces, err := split(k, mem)
	if err != nil {
		return nil, err
	}
	if mem.scratchBytes > limits.MaxScratchBytes {
		return nil, errors.New("its threads keep too much memory across barriers")
	}

	if steps == nil {
		if err := checkMoves(pieces[0], mem); err != nil {
			return nil, err
		}
	}

	p := &Program{Checks: kept, ScratchBytes: mem.scratchBytes, ZeroedBytes: mem.zeroedBytes}
	if steps != nil {
		p.Steps = lower(steps, mem, once)
	}
	for _, piece := range pieces {
		p.Loops = append(p.Loops, lower(piece, mem, scalars))
		p.Vectors = append(p.Vectors, lower(piece, mem, vectors))
	}
	return p, p.checkWorth()
}

// checkSupport returns an error if a kernel has something that only its own function can do.
func checkSupport(k *ir.Kernel) error {
	isOpen := func(p ir.Param) bool { return p.Type.IsAny() || p.Layout != "" }
	hasHardCombiner := func(p ir.Param) bool {
		return p.Combiner != nil && (!p.Combiner.IsFunction() || p.Combiner.Count(ir.Call) > 0)
	}
	isUnknownCall := func(v *ir.Value) bool { // package row has only those that kernel/rand makes
		return v.Op == ir.Call && v.Param == ir.OfMathlib && v.Text != "Log" && v.Text != "Cos"
	}
	switch instrs := slices.Collect(k.Instrs()); {
	case slices.ContainsFunc(instrs, isUnknownCall):
		return errors.New("it calls an internal package of Braid")
	case slices.ContainsFunc(k.Params, isOpen) || slices.ContainsFunc(instrs, (*ir.Value).UsesAny) || k.Count(ir.Measure) > 0:
		return errors.New("it takes elements of any type")
	case k.Count(ir.Print) > 0:
		return errors.New("it prints")
	case k.HasSequentialAtomics():
		return errors.New("it uses sync/atomic")
	case k.UsesWarps():
		return errors.New("it shuffles or votes")
	case slices.ContainsFunc(k.Params, hasHardCombiner):
		return errors.New("a Combine method has arrays, checks or calls of package math")
	case k.Values > 2*limits.MaxInstructions: // at most half are checks
		return errTooLarge
	}
	return nil
}

// shape unrolls short loops, and keeps small arrays in variables.
func shape(k *ir.Kernel) *ir.Kernel { return passes.ShapingForRows(limits.Passes).Run(k) }

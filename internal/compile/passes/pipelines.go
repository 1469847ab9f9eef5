package passes

// This file lists the pipelines that work on the IR of one index.
// Package schedule has the one that works on the IR of one thread.

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/target"
)

// Tidying returns the passes for a kernel that a builder has just finished. The frontend's
// kernels go through them into generated files, so they depend on no device and no launch.
func Tidying() Pipeline {
	return Pipeline{
		{"simplify", Simplify},
		// Promotion needs constant offsets, which simplifying has folded.
		{"promote", Promote},
		// The locals that remain are indexed by variables, and promotion has folded what is stored in them.
		{"tabulate", Tabulate},
	}
}

// Tidy runs Tidying. It returns an error if the result is malformed, or exceeds a limit.
func Tidy(k *ir.Kernel) (*ir.Kernel, error) {
	k = Tidying().Run(k)
	return k, k.Verify()
}

// Loading returns the passes that decide what a generated file leaves open. Every kernel
// goes through them before a program analyses, specialises or interprets it.
func Loading() Pipeline {
	return Pipeline{
		{"accumulate", accumulateInOrder},
		{"keyed", reduceKeysAtomically},
	}
}

// Load runs Loading.
func Load(k *ir.Kernel) *ir.Kernel { return Loading().Run(k) }

// Specialisation returns the passes that fit a kernel to the launches of which a proof holds.
// If disjoint is set, no array that those launches write may overlap another argument.
func Specialisation(proof analysis.Proof, disjoint bool) Pipeline {
	limits := target.ScalarPasses() // the same for every device, since the frontend specialises too
	return Pipeline{
		// A proof names values by their IDs, which any other pass would change.
		{"apply-proof", func(k *ir.Kernel) *ir.Kernel { return applyProof(k, proof, disjoint) }},
		// This cancels the conversions between narrowed values, which would hide loop counters
		// from unrolling. It also shares the loads that are equal because arrays are disjoint.
		{"simplify", Simplify},
		// This is for the files of format 1, which Tidying wrote without it. It precedes unrolling, which would repeat a literal's stores.
		{"tabulate", Tabulate},
		// Without their checks, more loops are small enough to unroll.
		{"unroll", func(k *ir.Kernel) *ir.Kernel { return unroll(k, limits) }},
		// Unrolling promotes as it goes. This is for a kernel in which it has found nothing to do.
		{"promote", Promote},
		// This is for the locals that remain, and may leave branches without loads and stores.
		{"choose", func(k *ir.Kernel) *ir.Kernel { return chooseInRegisters(k, limits) }},
		// Only a branch without checks, loads and stores can go, so this follows the passes that remove them.
		{"flatten", func(k *ir.Kernel) *ir.Kernel { return flatten(k, limits.MaxSpeculated) }},
		// It needs an element's checks gone, and flattening has left more stores in every pass.
		{"carry", carry},
		// This is for the loops that remain, and nothing that it moves needs simplifying.
		{"hoist", hoist},
		// Only a load that no check precedes can move, and the passes above have removed both checks and branches.
		{"load-first", loadFirst},
	}
}

// Specialise runs Specialisation.
func Specialise(k *ir.Kernel, proof analysis.Proof, disjoint bool) *ir.Kernel {
	return Specialisation(proof, disjoint).Run(k)
}

// LoadingForRows is Loading for a kernel that is to be printed as row loops. Those keep the order of Go.
func LoadingForRows() Pipeline {
	return Pipeline{
		{"accumulate", func(k *ir.Kernel) *ir.Kernel { return accumulate(k, false) }},
		{"keyed", reduceKeysAtomically},
	}
}

// ShapingForRows returns those passes of Specialisation that serve a CPU too, and that hold even if arguments overlap.
func ShapingForRows(limits target.Passes) Pipeline {
	return Pipeline{
		{"simplify", Simplify},
		{"unroll", func(k *ir.Kernel) *ir.Kernel { return unroll(k, limits) }},
		{"promote", Promote},
		// An index that is clamped or wrapped by an if is then a select, through which a row can be followed.
		{"flatten", func(k *ir.Kernel) *ir.Kernel { return flatten(k, limits.MaxSpeculated) }},
	}
}

// Jamming returns the passes that make a kernel do the work of a batch of indices: those at the
// given offsets from its own. They need CanJam, which is more often true after Specialisation.
func Jamming(offsets [][ir.MaxRank]int) Pipeline {
	return Pipeline{
		{"jam", func(k *ir.Kernel) *ir.Kernel { return interleave(k, offsets) }},
		// This shares what the indices of the batch have in common, loads above all.
		{"simplify", Simplify},
	}
}

// Jam runs Jamming.
func Jam(k *ir.Kernel, offsets [][ir.MaxRank]int) *ir.Kernel { return Jamming(offsets).Run(k) }

package target

// This file holds the thresholds for fusing kernels that differ in range, or read their neighbours.

// StencilFusion says when it pays to recompute a kernel's results in the kernel that reads them, and to fuse
// a sliver with a large launch. Only a GPU has this row. Costs are in the time that it takes for one instruction of one thread.
type StencilFusion struct {
	// InstructionsPerByte is the cost of moving a byte to or from memory.
	InstructionsPerByte int
	// LaunchInstructions is the cost of a launch, or of a barrier in a persistent loop.
	LaunchInstructions int
	// RimInstructions is the cost of a launch for one side of the rim around a range's inner indices.
	RimInstructions int
	// PassInstructions is how much more a pass of a loop costs if the loop is not persistent.
	PassInstructions int
	// LeastIndices is the size below which a launch gets no faster.
	LeastIndices int
	// ThreadInstructions is what it costs a thread to find its indices.
	ThreadInstructions int
	// These are the costs of a load or a store: by itself, next to those of the rest of a batch, and at some other place in a batch.
	AccessInstructions, AdjacentAccessInstructions, ScatteredAccessInstructions int
	// These are the costs of a division or a square root, of a library function, and of arithmetic in float64.
	DivisionInstructions, CallInstructions, Float64Instructions int
	// MaxTimePercent is how long a kernel that recomputes may take, as a share of the time of those that it replaces.
	MaxTimePercent int

	// MaxUnsharedWeight bounds the weight of all the copies of a producer, before they share anything.
	MaxUnsharedWeight int
	// MaxTrials is the most kernels that are built for one plan, to see what they would cost.
	MaxTrials int

	// IndicesPerSliver is how many indices a launch has, at least, for each of a part that counts as a sliver.
	IndicesPerSliver int
	// MaxIndicesBesideSliver is the largest launch that gets guards for the sake of slivers alone. If it is 0, any may.
	MaxIndicesBesideSliver int
}

// setStencilFusion fills in the rows of a GPU's table for such kernels.
func (t *Thresholds) setStencilFusion(Properties) {
	t.StencilFusion = StencilFusion{
		// An H100 or H200 issues 29×10¹² instructions a second, and a stencil moves about 3×10¹² bytes.
		InstructionsPerByte: 10,
		// That is 1.5 µs there. A smaller GPU does less in that time, but has less bandwidth to spare too.
		LaunchInstructions: 45 << 20,
		// Its few threads each wait for one load after another, for about 6 µs.
		RimInstructions: 180 << 20,
		// Launching its kernels and deciding on the next pass take about as long.
		PassInstructions: 180 << 20,
		// With fewer, a multiprocessor waits for each instruction of its few warps.
		LeastIndices: 1 << 15,
		// In several dimensions that takes a division.
		ThreadInstructions: 70,
		// An access needs an address. Neighbours share one, and merge. If they cannot, a warp's access spans several cache lines.
		AccessInstructions:          5,
		AdjacentAccessInstructions:  2,
		ScatteredAccessInstructions: 10,
		// A division is a sequence, and a library function a longer one. A GPU for computing has half as many units for float64.
		DivisionInstructions: 12,
		CallInstructions:     60,
		Float64Instructions:  2,
		// The estimates are rough, and the new kernel must be compiled.
		MaxTimePercent: 90,

		// These bound the time to plan.
		MaxUnsharedWeight: 3000,
		MaxTrials:         96,

		// Fusing a part with fewer saves less traffic than its guard costs.
		IndicesPerSliver: 16,
		// A guard makes a sweep a tenth to a half slower. Beyond this, that is more than a launch or a barrier takes.
		MaxIndicesBesideSliver: 1 << 19,
	}
}

// Guards says how far the ranges of kernels that are fused with guards may differ. The fused
// launch is over the least box that holds them all, so it has some indices beyond the largest.
type Guards struct {
	// FreeIndices is how many more indices it may always have.
	FreeIndices int
	// IndicesPerExtra is how many indices of the largest range pay for one more.
	IndicesPerExtra int
	// MaxAliasedIndices is the largest launch whose parts may write and use different views that overlap.
	MaxAliasedIndices int
}

// GuardedFusion returns the row for guards, which is the same for every device.
func GuardedFusion() Guards {
	return Guards{
		// Testing a guard at so many takes less time than a launch does.
		FreeIndices: 1 << 10,
		// An index that fails its guards accesses no memory, but it keeps a thread from one that would.
		IndicesPerExtra: 4,
		// Such a kernel loads one part's elements after another's. Beyond this, that costs more than a launch.
		MaxAliasedIndices: 1 << 18,
	}
}

// KeptElements bounds what a loop still copies of an array that trades buffers.
type KeptElements struct {
	// ElementsPerKept is how many elements the original copy must cover for each that is still copied.
	ElementsPerKept int
	// MaxKeptBoxes is the most boxes that those may form.
	MaxKeptBoxes int
	// CopiesPerBranch is how many copies of a row or a column take as long as a branch does; see [Rotation].
	CopiesPerBranch int
}

// RotationAroundBorders returns the row for those elements, which is the same for every device.
func RotationAroundBorders() KeptElements {
	return KeptElements{
		// A border is far less than half of any but the smallest grid, and beyond half little would be saved.
		ElementsPerKept: 2,
		// Each takes a copy in every pass. This allows for the edges of a grid in three dimensions, and a few cells.
		MaxKeptBoxes: 16,
		// On a GPU each is a stage of a persistent loop, and waits for memory as long as copying a megabyte takes.
		CopiesPerBranch: 8,
	}
}

// FusedKernels bounds the passes that keep many loads of a fused kernel in flight. Each such load holds a register.
type FusedKernels struct {
	// MaxEarlyBytes is the most that an index loads ahead of its first part.
	MaxEarlyBytes int
	// MaxJammedBytes is the most that the indices which a thread interleaves load, in a kernel with guards.
	MaxJammedBytes int
	// StreamedBytes is how much an index must load of different arrays for any fused kernel to be bounded so.
	StreamedBytes int
	// MaxPersistentCaches is how many times the size of the cache the arrays of such a kernel may be, if it is to be a stage of a persistent loop.
	MaxPersistentCaches int
	// MinStreamingIndices is the size up to which it may be such a stage anyway.
	MinStreamingIndices int
}

// FusedPasses returns the row for those passes. Like [ScalarPasses], it is shared by all devices.
func FusedPasses() FusedKernels {
	return FusedKernels{
		// That is 40 of the 64 registers that a thread of a full block has.
		MaxEarlyBytes: 160,
		// More would spill, and an index that loads over half of this keeps the memory bus busy by itself.
		MaxJammedBytes: 160,
		// A batch of such a kernel takes so many registers that fewer loads are in flight, not more.
		StreamedBytes: 48,
		// One block for each multiprocessor moves a tenth to a quarter less than a launch does. Beyond this, that outweighs the launches.
		MaxPersistentCaches: 4,
		// A smaller launch takes little longer than starting it does.
		MinStreamingIndices: 1 << 20,
	}
}

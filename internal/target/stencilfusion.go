package target

// This file holds the thresholds for fusing kernels that differ in range, or read their neighbours.

// StencilFusion says when it pays to recompute a kernel's results in the kernel that reads them.
type StencilFusion struct{}

// setStencilFusion fills in the rows of a GPU's table for such kernels.
func (t *Thresholds) setStencilFusion(Properties) {}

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

// FusedKernels bounds the passes that keep many loads of a fused kernel in flight. Each such load holds a register.
type FusedKernels struct {
	// MaxEarlyBytes is the most that an index loads ahead of its first part.
	MaxEarlyBytes int
	// MaxJammedBytes is the most that an index loads, in a kernel with guards that gets batches.
	MaxJammedBytes int
}

// FusedPasses returns the row for those passes. Like [ScalarPasses], it is shared by all devices.
func FusedPasses() FusedKernels {
	return FusedKernels{
		// That is 40 of the 64 registers that a thread of a full block has.
		MaxEarlyBytes: 160,
		// A batch of four then takes as many. An index that loads more keeps the memory bus busy without a batch.
		MaxJammedBytes: 40,
	}
}

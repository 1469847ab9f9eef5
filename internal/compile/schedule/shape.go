package schedule

// This file describes the class of launches that a kernel is scheduled for.

import (
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/product"
	"github.com/braid-gpu/braid/internal/compile/spread"
	"github.com/braid-gpu/braid/internal/target"
)

// A Shape is what a program may assume of its launches, beyond what the kernel's IR does.
// It holds classes and never sizes, so that one program serves many launches.
type Shape struct {
	Batch Batch
	// Threads is the most that a block has. It has exactly so many if the batch is not Single.
	Threads int
	// WholeWarps is set if the kernel votes or shuffles, and the size of its blocks is a multiple of [ir.WarpSize].
	WholeWarps bool
	// Loops is set if there may be fewer blocks than tiles, so that each loops over several.
	Loops bool
	// FullRegisterBudget is set if there are too few threads to fill the device.
	// Each may then have as many registers as help it to hide latency.
	FullRegisterBudget bool
	// Small is set if indices, extents, strides and the number of tiles are within ±SmallLimit.
	Small bool
	// Aligned is set if the rows of all arrays, other than single scalars, start at multiples of [ir.VectorBytes].
	Aligned bool
	// AlignedElements is set if each element of those arrays starts at a multiple of the widest vector that divides its size.
	// The parts of one element can then be a vector, even if the rows are not Aligned.
	AlignedElements bool
	// Prefix is set if a count in memory says how many indices run. Loops is then set too.
	Prefix Prefix
	// Team, if it exists, runs each index. The batch is then Single, and a block has whole teams and whole warps.
	Team spread.Team
	// Private says which reductions by key have totals in each block's shared memory.
	Private Private
	// Product is zero unless the kernel's inner loops are tiled. Each block then has one such tile, and Batch is Single.
	Product product.Tiling
}

// HasWholeWarps returns the WholeWarps of the [Shape] for a kernel's blocks of some size.
func HasWholeWarps(k *ir.Kernel, threads int) bool {
	return k.Threaded && threads%ir.WarpSize == 0 && k.UsesWarps()
}

// SmallLimit leaves room for offsets within 32 bits.
const SmallLimit = 1 << 30

// A Batch says which indices a thread works on at once. With a Vector of 2 and
// 2 Groups, the thread that starts at (4, 6) has (4, 6), (4, 7), (5, 6) and (5, 7).
type Batch struct {
	// Vector indices are consecutive in the last dimension, and the first is a
	// multiple of Vector, so their loads and stores can merge.
	Vector int
	// Groups of those lie in consecutive rows, which lets a stencil share loads.
	// In one dimension they are a block apart, which keeps loads coalesced.
	Groups int
}

// Single is one index for each thread.
var Single = Batch{Vector: 1, Groups: 1}

// Size returns the number of indices.
func (b Batch) Size() int { return b.Vector * b.Groups }

// WideBatch returns the batch for a launch of a specialised kernel that has enough indices to fill the device.
func WideBatch(k *ir.Kernel, aligned bool, tuning *target.Thresholds) Batch {
	if !passes.CanJam(k) || k.Values > tuning.Batch.MaxJammedValues || passes.IsTooHeavyToJam(k) {
		return Single
	}
	largest, shifted := neighbouringElements(k)
	if largest > ir.VectorBytes {
		return Batch{Vector: 1, Groups: 2}
	}
	isPowerOfTwo := bits.OnesCount(uint(largest)) == 1
	straddlesVectors := shifted && largest >= 8
	if !aligned || !isPowerOfTwo || straddlesVectors {
		return Batch{Vector: 1, Groups: tuning.Batch.Indices}
	}
	vector := min(ir.VectorBytes/largest, maxVector)
	groupsToFillVector := ir.VectorBytes / (maxVector * largest) // more than one for the narrowest elements
	return Batch{Vector: vector, Groups: max(tuning.Batch.Indices/vector, groupsToFillVector)}
}

// neighbouringElements looks at the accesses in which neighbouring indices reach neighbouring elements.
// It returns the bytes of the largest such element, and whether any access is to x[i+c] and not x[i].
func neighbouringElements(k *ir.Kernel) (largest int, shifted bool) {
	for v := range k.Instrs() {
		if v.Op != ir.Load && v.Op != ir.Store {
			continue
		}
		p := k.Params[v.Param]
		if p.Rank == 0 {
			continue
		}
		base, term := splitTerm(v.Args[p.Rank-1], true)
		if base != nil && isLastIndex(k, base) {
			largest = max(largest, p.Size())
			shifted = shifted || term != 0
		}
	}
	return largest, shifted
}

// isLastIndex reports whether v is the kernel's index in its last dimension, in 64 bits or in 32.
func isLastIndex(k *ir.Kernel, v *ir.Value) bool {
	if v.Op == ir.Convert && v.Type == ir.I32 {
		v = v.Args[0]
	}
	return v.Op == ir.Index && int(v.Imm) == k.Rank-1
}

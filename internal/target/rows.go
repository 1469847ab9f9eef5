package target

// This file holds the thresholds of the row loops, which a CPU runs in place of the user's functions.

// Rows says when and how a CPU uses row loops.
type Rows struct {
	// UsesLoops is set if it does at all, and UsesVectors if it also uses their vector forms where the build has them.
	UsesLoops, UsesVectors bool
	// MinRow is the length of the shortest row that gets a loop, in a launch of several rows.
	MinRow int
	// TileIndices is how many indices of a row go through an inner loop together. It is at most 1,024.
	TileIndices int
	// MinTiledRow is the length of the shortest row for which that is done.
	MinTiledRow int
	// MinTiledChunk is the fewest indices in a chunk of such a kernel, unless some cores would then have none.
	MinTiledChunk int
}

func rowsOfCPU() Rows {
	return Rows{
		UsesLoops:   true,
		UsesVectors: true,
		// Starting a loop takes as long as a few calls of a short function.
		MinRow: 3,
		// What so many keep from one pass to the next fits the first cache, and hides the cost of a call in each pass.
		TileIndices: 512,
		// With fewer, that call takes longer than the tile saves.
		MinTiledRow: 24,
		// So many floats are some lines of the cache, which a core then has to itself.
		MinTiledChunk: 256,
	}
}

// Printing bounds the row loops that braid gen prints. It is no part of a [Target], since generated files serve every device.
type Printing struct {
	// Passes bounds unrolling and flattening.
	Passes Passes
	// MaxInstructions is the size of the largest kernel that gets row loops, and MaxVectorInstructions that of the largest vector loop.
	MaxInstructions, MaxVectorInstructions int
	// MaxLoopingInstructions is MaxInstructions for a kernel that keeps inner loops, and is not split.
	MaxLoopingInstructions int
	// MaxScratchBytes is the most that a block may keep across barriers.
	MaxScratchBytes int
	// MaxLocalBytes is the most local memory that a kernel may have, and MaxCopiedFields the most fields that it may copy between arrays, unless it is split.
	MaxLocalBytes, MaxCopiedFields int
	// SlowCost is how many instructions a call of a library function or an atomic operation counts as.
	SlowCost int
	// MaxSlowShare is how many times the other instructions those may count as, in a kernel that gets row loops.
	MaxSlowShare int
	// MinConstantPeriod is the least constant n for which a row is cut wherever j%n starts again.
	MinConstantPeriod int
}

// RowPrinting returns the one row of that table.
func RowPrinting() Printing {
	passes := ScalarPasses()
	// Users commit the result, and a CPU predicts the branches of a loop well.
	passes.Unrolling = Unrolling{MaxPasses: 32, MaxWeight: 400, MaxSteps: 20_000}
	passes.UnrollingForRegisters = Unrolling{MaxPasses: 32, MaxWeight: 500, MaxSteps: 20_000}
	passes.MaxUnrolledKernel = 900
	passes.MaxUnrolledBranches = 40
	// It has 16 registers for floats.
	passes.MaxRegisterBytes = 256
	// A scalar loop computes both sides of a select of integers.
	passes.MaxSpeculated = 4
	return Printing{
		Passes: passes,
		// A kernel of that size is some hundreds of lines. Beyond it, the call and the checks are a small part of the work.
		MaxInstructions: 1200,
		// Go's compiler inlines little into a larger function, and each call would then store all the vectors.
		MaxVectorInstructions: 500,
		// A path tracer of 740 gains nothing, and an integrator of 330 gains a third.
		MaxLoopingInstructions: 600,
		// A second cache holds about so much.
		MaxScratchBytes: 1 << 20,
		// A loop zeroes that memory each time that it starts.
		MaxLocalBytes: 1024,
		// Go copies 16 bytes or more at a time.
		MaxCopiedFields: 24,
		// That is about what math.Exp or an addition without contention takes.
		SlowCost: 60,
		// A row loop would then save less than a fifth.
		MaxSlowShare: 4,
		// Starting a loop takes as long as a few remainders by a constant.
		MinConstantPeriod: 32,
	}
}

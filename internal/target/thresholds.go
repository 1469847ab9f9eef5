package target

// This file says what each threshold means. tables.go gives the values and their reasons.

import "time"

// Thresholds is every number that trades one kind of speed for another, grouped by the stage
// that reads it. A group that does not apply to a kind of device is zero in its table.
type Thresholds struct {
	Optimiser     Optimiser
	Fusion        Fusion
	Rotation      Rotation
	Persistence   Persistence
	Nests         Nests
	StencilFusion StencilFusion
	Blocking      Blocking
	Bands         Bands
	Keyed         Keyed
	Products      Products

	Shapes Shapes
	Teams  Teams
	Batch  Batch
	Thread Thread
	Polls  Polls
	Chunks Chunks
	Rows   Rows

	Workers Workers

	Engine Engine
	Driver Driver
}

// Optimiser holds the thresholds that several passes of the optimiser share.
//
// The weight of a kernel, here and below, is about its number of instructions.
type Optimiser struct {
	// FillingIndices is how many indices it takes to keep the device busy.
	FillingIndices int
	// SlowBelowIndices is the size below which a launch with an inner loop counts as slow:
	// it may take long while it leaves most of the device to others.
	SlowBelowIndices int
	// ManyPasses is how many passes a counted loop needs before new kernels are made for it.
	ManyPasses int
	// MaxNewKernels is the most kernels that the optimiser makes for one plan.
	MaxNewKernels int
	// MaxArgumentWords is the most 8-byte words in the argument of such a kernel, apart from structs and arrays that are passed by value.
	MaxArgumentWords int
	// MaxLocalBytes bounds the local arrays of all its parts.
	MaxLocalBytes int
}

// Fusion bounds a fused kernel.
type Fusion struct {
	// MaxFields is the most numbers in all its reductions, each of which keeps a register.
	MaxFields int
	// MaxParts is the most launches that become one.
	MaxParts int
	// MaxWeight bounds the sum of their weights.
	MaxWeight int
}

// Rotation says when it pays for arrays to trade buffers in a loop, in place of a copy.
type Rotation struct {
	// MinPasses is the least count of a loop that rotates.
	MinPasses int
	// BranchBytes is how much can be copied in the time that a branch takes.
	BranchBytes int
	// MaxTasks is the most tasks in a loop that rotates.
	MaxTasks int
	// MaxForms is the most forms of any one body, counting the phases of the loops around it.
	MaxForms int
	// MaxBorderBoxes is the most boxes that an array's border may consist of.
	MaxBorderBoxes int
	// StandInCopies is the cost of a stand-in, in copies of it.
	StandInCopies int
	// RepayingPasses is the number of passes within which a loop must save that cost.
	RepayingPasses int
}

// Persistence bounds the kernel of a persistent loop.
type Persistence struct {
	// MaxStages is the most stages, the one that counts passes included.
	MaxStages int
	// MaxWeight bounds the sum of their weights.
	MaxWeight int
	// MaxFields is the most numbers in all their reductions.
	MaxFields int
	// MaxScalars is the most elements that each block keeps a copy of.
	MaxScalars int
	// MaxScalarBytes is the size of the largest such element.
	MaxScalarBytes int
	// FullBlocksAboveIndices is the size of the largest stage above which the blocks count as full.
	FullBlocksAboveIndices int
	// MaxFullBlockWeight is the greatest weight of a stage that runs in full blocks.
	MaxFullBlockWeight int
}

// Blocking bounds the loops that are blocked in time, and their tiles.
type Blocking struct {
	// MaxSteps is the most kernels, copies and fills in such a loop.
	MaxSteps int
	// MaxPlanes is the most numbers that its grids have for each cell, and MaxCellBytes the size of the largest element.
	MaxPlanes, MaxCellBytes int
	// MaxScalars is the most numbers that it writes or reads beside its grids, in arrays that it writes.
	MaxScalars int
	// MaxReach is how many cells from its own a kernel may go.
	MaxReach int
	// MaxChoices is the most places that data may choose among for one access.
	MaxChoices int
	// MaxWrittenBoxes is the most boxes that the written part of a grid may consist of.
	MaxWrittenBoxes int

	// Multiprocessors is over how many the loop is spread, if the device has grid barriers.
	Multiprocessors int
	// MaxSweeps is the most in one pass. It may not exceed 32. If it is 0, no loop is blocked.
	MaxSweeps int
	// MinThreads and MaxThreads bound a block, and MinRowThreads its width. They are powers of two.
	MinThreads, MaxThreads, MinRowThreads int
	// MaxResidentBlocks is the most that share a multiprocessor.
	MaxResidentBlocks int
	// StaggerAboveWaves is the number of tiles for each block above which blocks start a pass at different times.
	StaggerAboveWaves int
	// MaxPatchCells is the most cells of one thread, and MaxWeight bounds the code of a sweep over them.
	MaxPatchCells, MaxWeight int
	// MaxSpeculated is the most instructions that a branch in a sweep may skip and still be flattened.
	MaxSpeculated int
	// MaxTimePercent is the longest that a blocked loop may be estimated to take, against the loop as it is.
	MaxTimePercent int

	Model BlockingModel
}

// BlockingModel is what the estimates of a loop's time assume.
type BlockingModel struct {
	// AssumedSweeps is how many passes a loop that has a condition is taken to run.
	AssumedSweeps int
	// SpareRegisters is how many a thread needs beside those that hold its cells.
	SpareRegisters int

	// MemoryBytesPerCycle is each multiprocessor's share of the memory's bandwidth.
	MemoryBytesPerCycle float64
	// MemoryOverlap is how much of the shorter of the memory's time and the multiprocessors' is hidden.
	MemoryOverlap float64
	// SharedCacheBytesPerCycle is each multiprocessor's share of the cache's bandwidth.
	SharedCacheBytesPerCycle float64
	// CacheBytesPerCycle is the rate at which one multiprocessor loads and stores a tile.
	CacheBytesPerCycle float64
	// RevisitCost is the time of a further access to the same 32 bytes, as a share of the first.
	RevisitCost float64
	// ResidentOverlap is how much of the shorter of loading and sweeping is hidden, where blocks share a multiprocessor.
	ResidentOverlap float64

	// CyclesPerInstruction is a scheduler's time for each instruction that the model counts.
	CyclesPerInstruction float64
	// CyclesPerSharedWord is what it adds that a warp writes or reads 4 bytes of shared memory for each lane.
	CyclesPerSharedWord float64
	// TileInstructions is how many each thread takes to find, load and store its cells.
	TileInstructions float64

	// ExchangeCycles is the time of a block's barrier, and BarrierCycles that of a grid barrier with the loads that follow.
	ExchangeCycles, BarrierCycles float64
	// OneBlockBarrierCycles is the same for a persistent loop that has one block.
	OneBlockBarrierCycles float64
	// TotalsCycles is what reductions of numbers add to a grid barrier, and ReplayCycles what each scalar adds for each sweep.
	TotalsCycles, ReplayCycles float64
	// EntryCycles is the time to start and to end a loop that is a node of a graph.
	EntryCycles float64
}

// Shapes says how a launch is spread over the blocks and threads of a GPU.
type Shapes struct {
	// BlockThreads is the usual size of a block, for a kernel that takes indices.
	BlockThreads int
	// Waves is how many times, at most, the blocks of a reduction fill the device.
	Waves int
	// HugeTiles is the number of tiles above which a launch has only HugeBlocks, which loop over them.
	HugeTiles  int
	HugeBlocks int
	// WideIndices is the size from which each thread of a launch takes a batch of indices.
	WideIndices int
	// AlignedRowWarps is the length of a row, in the work of warps, above which
	// each warp starts at a multiple of its width.
	AlignedRowWarps int
	// RaggedRowWarps is the length of a row, likewise, above which a launch uses vectors even if its rows start or end within one.
	RaggedRowWarps int
	// LargeRegisterBudgetThreads is the most threads with which a kernel that has
	// an inner loop may use as many registers as it likes.
	LargeRegisterBudgetThreads int
	// MaxTailored is how many variants of a kernel are made for the launch at hand.
	// After that, each geometry gets at most one more, which assumes nothing.
	MaxTailored int

	// MinPersistentThreads is the least size of a block of a persistent loop that has several.
	MinPersistentThreads int
	// MaxPersistentThreads is the greatest size of a block of a persistent loop.
	MaxPersistentThreads int
	// WidePersistentIndices is WideIndices for a stage of a persistent loop.
	WidePersistentIndices int
	// ReverseAboveBytes is the size of a stage's arrays above which it sweeps forwards and backwards in turn.
	ReverseAboveBytes int
}

// Batch says how many indices one thread of a GPU works on at once.
type Batch struct {
	// Indices is the usual size of a batch.
	Indices int
	// MaxJammedValues is the most instructions in a kernel that gets batches.
	MaxJammedValues int
}

// Thread says how often the code of a GPU's thread looks up from its work, and where it finds its values.
type Thread struct {
	// TilesPerPoll is how many tiles a block runs before it looks for a fault in another block.
	TilesPerPoll int
	// SparseWarps is over how many warps a short prefix is spread, with lanes left idle, if its kernel has atomics.
	SparseWarps int
	// FirstBackOffCycles and MaxBackOffCycles bound the first and the later waits of a thread
	// whose compare-and-swap keeps failing. They are powers of two, up to 1<<20.
	FirstBackOffCycles, MaxBackOffCycles int
	// SliceCycles is how long a persistent loop holds the device, give or take a pass.
	SliceCycles int
	// MaxIndexedArgumentBytes is the largest value that is read from a launch's argument if a variable indexes it.
	// A larger one is read from device memory.
	MaxIndexedArgumentBytes int
}

// Chunks says how a launch is cut up for the cores of a CPU.
type Chunks struct {
	// MinInstructions is the least work in a chunk of a kernel that has no inner loop, unless cores would then be idle.
	MinInstructions int
	// Wanted is the number of chunks to aim for.
	Wanted int
	// MaxIndices is the size of the largest chunk that is aimed for.
	MaxIndices int
	// MaxFusedIndices is MaxIndices for a fused launch.
	MaxFusedIndices int
	// MaxCount is the most chunks of one launch. It prevails over the two sizes above.
	MaxCount int
	// MinRoundedCount is the least number of chunks of a launch whose reduction rounds.
	MinRoundedCount int
	// RoundedCores is the number of cores for which such a launch is cut, whatever the device has.
	RoundedCores int
	// Alignment divides the size of a shared launch's chunks, if that is at least MinAlignedIndices.
	Alignment         int
	MinAlignedIndices int
}

// Workers says how the goroutines of a CPU share work.
type Workers struct {
	// MinInstructions is the least work that is worth a goroutine.
	MinInstructions int
	// TaskInstructions is what it costs to issue a task, counted as a kernel's instructions.
	TaskInstructions int
	// ArrivalTime is for how long after a job is posted the share of a worker that has not come is kept for it.
	ArrivalTime time.Duration
	// SpinTime is how long a worker looks for another job before it ends, and a queue for its workers before it sleeps.
	SpinTime time.Duration
	// SpinsPerWork is by how many times the length of its last work either spins longer, up to MaxSpinTime in all.
	SpinsPerWork int
	MaxSpinTime  time.Duration
	// MinSpinTime is what that falls to for a worker that keeps finding none.
	MinSpinTime time.Duration
	// SpinRetry is after how many such spins it starts again from SpinTime.
	SpinRetry int
	// YieldTime is how long a worker or a queue goes from job to job before it lets other goroutines run.
	YieldTime time.Duration
}

// Engine says how streams and flows hand work to a device.
type Engine struct {
	// ChainKernels is the most kernels that are issued between two polls, and the length of a compiled chain.
	ChainKernels int
	// ChainsToCompile is how many such chains must come in a row before one is compiled.
	ChainsToCompile int
	// RunAhead is the most tasks that the device has been given and may not have finished.
	RunAhead int
	// FlowPlans is how many branches, loops and ops with temporaries a flow runs at once.
	FlowPlans int
	// FlowTransfers is how many transfers a flow runs at once.
	FlowTransfers int
}

// Driver says how work is put to a GPU's driver.
type Driver struct {
	// MaxGraphWidth is the most nodes of a graph that stand side by side.
	MaxGraphWidth int
	// StagingBytes is the size of a page-locked buffer through which a Go slice is transferred.
	StagingBytes int
	// StagingBuffers is the most such buffers of a device.
	StagingBuffers int
	// OutboxBytes is the size of each of the two page-locked buffers through which a queue sends large values.
	OutboxBytes int
}

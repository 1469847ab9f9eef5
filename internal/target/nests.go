package target

// This file holds the thresholds for nests of loops and branches, and for stages that run in one block.

// Nests bounds the nests of loops and branches that become one kernel, and says which stages are small.
type Nests struct {
	// MaxTasks is the most tasks, before fusion, in a loop that is tried as a nest.
	MaxTasks int
	// MaxStages is the most stages of a nest, those that steer included.
	MaxStages int
	// MaxCases is the most cases of a branch in a nest.
	MaxCases int
	// MaxWeight bounds the sum of the weights of the stages that have code of their own.
	MaxWeight int
	// MaxScalars is the most elements that each block keeps a copy of, and MaxBytesOfScalars bounds their sum.
	MaxScalars, MaxBytesOfScalars int
	// ShareAboveStages is the number of stages with indices above which those that are alike share their code.
	ShareAboveStages int
	// MaxMeanIndices is the greatest mean of the indices of a nest's stages.
	MaxMeanIndices int
	// MaxQuietStages is the most stages that a counted loop may run, over all its passes, without a barrier.
	MaxQuietStages int

	// MaxOneBlockIndices is the most indices of a stage of a loop that runs in one block.
	MaxOneBlockIndices int
	// MaxSolverIndices is the same for a loop that has reductions, and can keep its arrays in registers.
	MaxSolverIndices int
	// MaxFirstBlockIndices is the most indices of a stage that runs in the first of several blocks. It may have no more
	// than a block has threads for the largest stage, except that blocks grow for up to GrowingFirstBlockIndices.
	MaxFirstBlockIndices, GrowingFirstBlockIndices int
	// MaxOneBlockWork bounds the product of the indices and the weight of either kind of stage.
	MaxOneBlockWork int

	// RegisterTurns is how many indices each thread should have in a loop that keeps its data in registers, if it has reductions.
	RegisterTurns int
	// MaxRegisterThreads is the greatest size of the block of such a loop.
	MaxRegisterThreads int
	// MaxRegisterWeight bounds the weight of all such loops of a kernel, which have a copy of a stage for each turn.
	MaxRegisterWeight int
	// MaxHeldBytes bounds the elements of arrays that each of their threads holds.
	MaxHeldBytes int
}

// setNests fills in the rows of a GPU's table for persistent nests.
func (t *Thresholds) setNests(p Properties) {
	t.Nests = Nests{
		// A loop that fails is optimised twice, and fusion seldom leaves less than a quarter.
		MaxTasks: 2048,
		// Every two stages may be compared to place the barriers.
		MaxStages: 512,
		// The stage that steers has an argument for each.
		MaxCases: 32,
		// This bounds the time to compile the kernel, which takes the place of several.
		MaxWeight: 6000,
		// These bound the shared memory of a block, which holds each scalar twice.
		MaxScalars:        128,
		MaxBytesOfScalars: 8 << 10,
		// The words of more would not fit in the argument, nor their code in the instruction cache.
		ShareAboveStages: 32,
		// A launch of this size takes ten times what a nest saves on it.
		MaxMeanIndices: 16 * p.ResidentThreads(),
		// So many small stages take about half of the time for which a loop may hold the device.
		MaxQuietStages: 2048,

		// One multiprocessor works through so many in the time that a barrier across the grid takes.
		MaxOneBlockIndices: 2048,
		// The vectors of conjugate gradient still fit in the registers then, and with twice as many the grid is faster.
		MaxSolverIndices: 4096,
		// A second turn waits for memory again, which takes most of what the barrier does.
		MaxFirstBlockIndices: 1024,
		// Larger blocks would be fewer, and slow the other stages by more than that saves.
		GrowingFirstBlockIndices: 256,
		// A multiprocessor issues for 128 threads in a cycle, and a barrier takes about 2,000 cycles.
		MaxOneBlockWork: 128 * 2000,

		// Every warp takes part in each reduction, and repeats the arithmetic of its result, so few are best.
		RegisterTurns: 4,
		// Half as many would be little faster, and would need twice the code and the registers.
		MaxRegisterThreads: 256,
		// This bounds the time to compile the kernel, which then still fits in the instruction cache.
		MaxRegisterWeight: 10_000,
		// That leaves about 100 of a thread's 255 registers for all else.
		MaxHeldBytes: 640,
	}
}

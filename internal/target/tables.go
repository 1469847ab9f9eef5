package target

// This file holds the table of thresholds for each kind of device, with the reason for
// each value. The rows that both tables have in common follow them.

import "time"

// maxBlockThreads is the size of the largest block of any GPU.
const maxBlockThreads = 1024

// GPU returns the target for a GPU.
func GPU(p Properties, c Capabilities) Target {
	resident := p.ResidentThreads()

	t := common(resident)

	// A conditional node takes about as long as copying this much.
	t.Rotation.BranchBytes = 8 << 20

	t.Persistence = Persistence{
		// These bound the time to compile the kernel.
		MaxStages: 32,
		MaxWeight: 4000,
		// These bound the shared memory of a block.
		MaxFields:      64,
		MaxScalars:     64,
		MaxScalarBytes: 256,
		// With one block on each multiprocessor, more indices than this need blocks of the greatest size.
		FullBlocksAboveIndices: resident / 4,
		// A heavier kernel could need more registers than a thread of such a block has.
		MaxFullBlockWeight: 400,
	}

	t.setPolls()
	t.setNests(p)
	t.setTeams(p)
	t.setStencilFusion(p)
	t.setKeyed(p)
	t.setProducts(p)

	t.Blocking = Blocking{
		// These bound the time to plan and to compile the loop. A lattice of 19 velocities and its temporary fit.
		MaxSteps:        24,
		MaxPlanes:       40,
		MaxScalars:      32,
		MaxChoices:      16,
		MaxWrittenBoxes: 16,
		// The cells of a warp would otherwise share no cache line.
		MaxCellBytes: 128,
		// A wider halo leaves little of any tile.
		MaxReach: 8,

		Multiprocessors: p.Multiprocessors,
		// By then a barrier costs each sweep little, and a loop that ends early wastes what is left of its pass.
		MaxSweeps: 32,
		// Each of a multiprocessor's four schedulers then has a warp.
		MinThreads: 128,
		MaxThreads: maxBlockThreads,
		// So many cells of 4 bytes fill the least that is fetched from memory.
		MinRowThreads: 8,
		// One block then computes while the other waits for its tile.
		MaxResidentBlocks: 2,
		// With fewer, the last block's late start costs more than the steadier use of memory saves.
		StaggerAboveWaves: 3,
		// These bound the time to compile the loop.
		MaxPatchCells: 32,
		MaxWeight:     3000,
		// The cells of a warp seldom all take one side, and those of a thread can then overlap.
		MaxSpeculated: 40,
		// The estimates are rough, and blocking takes more memory and longer to compile.
		MaxTimePercent: 95,

		Model: BlockingModel{
			// Solvers take from tens to thousands, and too many in a pass cost a short one more than too few cost a long one.
			AssumedSweeps: 128,
			// The rest are fitted to the times of 14 stencils at two sizes in 1,100 tilings, on an H200.
			SpareRegisters:           32,
			MemoryBytesPerCycle:      14,
			MemoryOverlap:            0.55,
			SharedCacheBytesPerCycle: 20,
			CacheBytesPerCycle:       60,
			RevisitCost:              0.8,
			ResidentOverlap:          0.35,
			CyclesPerInstruction:     0.75,
			CyclesPerSharedWord:      0.25,
			TileInstructions:         300,
			ExchangeCycles:           60,
			BarrierCycles:            3600,
			OneBlockBarrierCycles:    800,
			TotalsCycles:             3000,
			ReplayCycles:             200,
			EntryCycles:              50_000,
		},
	}

	t.Shapes = Shapes{
		// Eight such blocks fill a multiprocessor of 2,048 threads.
		BlockThreads: 256,
		// With 8 blocks to a multiprocessor that makes 24, which most numbers of resident blocks divide.
		Waves: 3,
		// Even a block that does nothing takes time, and after a fault all that are left must come and go.
		HugeTiles:  1 << 22,
		HugeBlocks: 1 << 16,
		// Batches in a smaller launch would leave threads idle.
		WideIndices: resident,
		// An aligned warp covers whole memory transactions, but on a shorter row too many threads would idle.
		AlignedRowWarps: 4,
		// Up to here, the slow warps at the two ends of a row cost more than vectors save.
		RaggedRowWarps: 8,
		// So few threads are all resident, even with many registers each.
		LargeRegisterBudgetThreads: resident / 4,
		// Each variant must be compiled.
		MaxTailored: 5,

		// Smaller blocks would be more, and every block makes a barrier slower.
		MinPersistentThreads: 128,
		// There is at most one block on each multiprocessor, so it may be as large as a block can.
		MaxPersistentThreads: maxBlockThreads,
		// From here on, each thread of the grid has at least three indices anyway.
		WidePersistentIndices: 3 * maxBlockThreads * p.Multiprocessors,
		// A sweep that starts where the previous one ended finds that part in the cache. Smaller arrays are there anyway.
		ReverseAboveBytes: p.CacheBytes / 2,
	}

	t.Batch = Batch{
		// Four indices a thread keep enough loads in flight to fill the memory bus.
		Indices: 4,
		// A larger kernel is bound by arithmetic, and batches would only cost registers.
		MaxJammedValues: 200,
	}

	t.Thread = Thread{
		// The look passes by the multiprocessor's cache, so one for each tile would be slow.
		TilesPerPoll: 128,
		// A swap takes about as long as the first. With the other, one cache line keeps up with all the warps of a large GPU.
		FirstBackOffCycles: 1 << 10,
		MaxBackOffCycles:   1 << 18,
		// A multiprocessor issues for so many at once without delay. With more, their atomics would also queue for a shared counter.
		SparseWarps: 8 * p.Multiprocessors,
		// Other work and cancellation then get through about every 2 ms.
		SliceCycles: 4 << 20,
		// A warp reads different places of the argument one after another, and of device memory at once.
		// But a value there takes a copy before the launch, which a small one would not repay.
		MaxIndexedArgumentBytes: 1 << 10,
	}

	t.Driver = Driver{
		// A GPU runs no more kernels at once, and the time to instantiate a graph grows with the square of its width.
		MaxGraphWidth: 128,
		// Several goroutines copy pieces, so that their copying overlaps the transfers on the bus.
		StagingBytes:   2 << 20,
		StagingBuffers: 8,
		// The host can then be at least eight launches ahead, even if they pass the largest values.
		OutboxBytes: 512 << 10,
	}
	return Target{Capabilities: c, Properties: p, Thresholds: t}
}

// CPU returns the target for the host's cores. No threshold depends on how many
// those are, since what is fused and how it is cut decide the order of reductions.
func CPU(p Properties, c Capabilities) Target {
	// This stands for any number of cores. Beyond it, saving a launch is not worth a larger kernel.
	const fillingIndices = 1 << 12

	t := common(fillingIndices)

	// The host takes a branch in less time than any copy.
	t.Rotation.BranchBytes = 0

	t.Rows = rowsOfCPU()
	t.setBands()

	t.Chunks = Chunks{
		// A vector loop runs so many in a microsecond or two, and a chunk takes a tenth of that to start and to gather.
		MinInstructions: 1 << 18,
		// So many balance uneven work.
		Wanted: 256,
		// Cancellation is noticed between chunks.
		MaxIndices: 1 << 16,
		// The elements of so many stay in the cache from one part of the launch to the next.
		MaxFusedIndices: 1 << 13,
		// Each chunk has memory for its results.
		MaxCount: 1 << 20,
		// The grouping of such a reduction is fixed, and the race detector can compare only different chunks.
		MinRoundedCount: 8,
		// The chunks then also divide evenly among 2, 4 or 8.
		RoundedCores: 16,
		// So many float32s fill a cache line, and the widest vector. Rounding up adds at most a sixteenth to a chunk.
		Alignment:         16,
		MinAlignedIndices: 256,
	}
	t.Workers = Workers{
		// Two goroutines then break even on a vector loop, which runs so many in about a microsecond.
		// Slower kernels gain. On 16 cores, half as many gain little more, and twice as many lose a fifth.
		MinInstructions: 1 << 16,
		// A task takes the engine 0.1 to 0.2 µs.
		TaskInstructions: 1 << 12,
		// A worker that spins comes within a microsecond or two. Moving the data of the least share takes about four.
		ArrivalTime: 3 * time.Microsecond,
		// Waking a thread takes about as long, so spinning at most doubles the cost of a pause.
		SpinTime: 100 * time.Microsecond,
		// A thread that loses its core for a moment then sends no others to sleep.
		SpinsPerWork: 4,
		MaxSpinTime:  time.Millisecond,
		// This still spans the engine's work between two launches of a loop, so the worker notices one.
		MinSpinTime: 4 * time.Microsecond,
		// A worker whose spins are all in vain then wastes 10 µs on each, on average.
		SpinRetry: 32,
		// Go itself would preempt after 10 ms. Yielding can cost some microseconds, if it wakes an idle thread.
		YieldTime: time.Millisecond,
	}
	return Target{Capabilities: c, Properties: p, Thresholds: t}
}

// common returns the rows that are the same in both tables, for a device that so many indices keep busy.
func common(fillingIndices int) Thresholds {
	return Thresholds{
		Optimiser: Optimiser{
			FillingIndices: fillingIndices,
			// Several launches of this size gain more from running side by side than from fusing.
			SlowBelowIndices: fillingIndices / 8,
			// Fewer do not repay compiling and setting up.
			ManyPasses: 8,
			// Each must be compiled.
			MaxNewKernels: 48,
			// A GPU passes 4 KiB to a kernel, and the back end adds words of its own. It reads any more from slower memory.
			MaxArgumentWords: 480,
			// A GPU sets aside as much for every thread that it can hold, which is 4 GiB on a large one.
			MaxLocalBytes: 16 << 10,
		},
		Fusion: Fusion{
			// These bound the time to compile the kernel, and the registers that it needs.
			MaxFields: 16,
			MaxParts:  64,
			MaxWeight: 1200,
		},
		Rotation: Rotation{
			// Moving the arrays back to their own buffers after the loop costs about two copies.
			MinPasses: 3,
			// Each phase has a form of the body, so these bound the size of the plan.
			MaxTasks: 256,
			MaxForms: 12,
			// Each box of a border takes a copy of its own.
			MaxBorderBoxes: 64,
			// A stand-in is allocated and emptied once for the whole loop.
			StandInCopies: 2,
			// A loop that has a condition is taken to run at least so long.
			RepayingPasses: 16,
		},
		Engine: Engine{
			// Launching so many as one graph costs less than launching them one by one.
			ChainKernels: 64,
			// After so many, more are likely to come, and to repay compiling.
			ChainsToCompile: 4,
			// Those tasks can no longer be cancelled, and they keep their arrays alive.
			RunAhead: 512,
			// Each has a queue, and memory for its temporaries.
			FlowPlans: 8,
			// They share one bus.
			FlowTransfers: 4,
		},
	}
}

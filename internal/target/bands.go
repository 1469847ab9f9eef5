package target

// This file holds the thresholds for running several sweeps over a band of rows while it is in a core's cache.

// Bands says when a CPU runs consecutive tasks band by band, and how it cuts them. Package banding has the words.
//
// No result depends on any of these, so the optimiser may also go by the number of cores.
type Bands struct {
	// MinBytesPerCore is the least memory that the tasks must use, for each core.
	MinBytesPerCore int
	// MinSavedPercent is the least share of their traffic with memory that must be saved.
	MinSavedPercent int

	// CacheBytes bounds the rows that a core has begun and not yet finished.
	CacheBytes int
	// SharedCacheBytes takes its place in a round of at most FewPasses.
	SharedCacheBytes, FewPasses int
	// BandBytes is the size of a band, unless one row is larger.
	BandBytes int
	// MaxPasses is the most passes of a loop in one round.
	MaxPasses int
	// MaxSteps is the most kernels, copies and fills in one pass.
	MaxSteps int
	// MaxUnevenness is how many times as many indices as the largest step any other may have in one row.
	// SmallRowIndices is how many it may have regardless.
	MaxUnevenness, SmallRowIndices int
	// MinCoveredPercent is the least share of all rows that the largest step must have.
	MinCoveredPercent int

	// MinGapsPerPiece is how many times as wide as a gap each piece must be, if every core has one. It is at least 1.
	MinGapsPerPiece int
	// MaxPiecesPerCore is the most that each core gets, as long as they are GapsPerSparePiece times as wide as a gap.
	MaxPiecesPerCore, GapsPerSparePiece int
}

func (t *Thresholds) setBands() {
	t.Bands = Bands{
		// Smaller arrays may stay in the cores' own caches from one sweep to the next.
		MinBytesPerCore: 2 << 20,
		// A producer and its consumer save a quarter. Less would not repay sharing the work in larger pieces.
		MinSavedPercent: 20,

		// The second-level cache of a core holds from 512 KiB to 2 MiB.
		CacheBytes: 512 << 10,
		// This is about a core's share of the third level. That takes twice as long as the second,
		// and memory over four times, so it is worth using for the first few passes, which save the most.
		SharedCacheBytes: 2 << 20,
		FewPasses:        4,
		// A fast kernel takes about a microsecond for so much, which hides the cost of calling it.
		BandBytes: 64 << 10,
		// By then little traffic is left to save.
		MaxPasses: 16,
		// This bounds the time to plan.
		MaxSteps: 32,
		// One core runs all of a row. A kernel that sets the ghost cells of two sides is one row, and fits.
		MaxUnevenness:   4,
		SmallRowIndices: 1 << 12,
		// The cores share rows equally, so those with few indices would leave some idle.
		MinCoveredPercent: 75,

		// The rows of a gap are fetched twice, and with narrower pieces that would be most rows.
		MinGapsPerPiece: 2,
		// Spare pieces balance uneven work and busy cores, but each adds a gap.
		MaxPiecesPerCore:  8,
		GapsPerSparePiece: 16,
	}
}

package fft

// This file chooses the passes of a GPU, and their tiles and stages, which tile.go explains.

import (
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
)

const (
	// enoughTiles gives one to each multiprocessor of a large GPU. A pass that would have fewer gets smaller tiles.
	enoughTiles = 128
	// fewestAcross is how many lines must lie side by side for neighbouring threads to take neighbouring lines.
	fewestAcross = 4
)

// tileLimits has the sizes for one precision.
type tileLimits struct {
	elements, slots int
	threads         int // enough for a whole tile in butterflies of the largest radix
	// sectorLines is how many lines fill 32 bytes, the least that a GPU reads from memory, if they lie side by side.
	// A tile takes at least so many. More would be faster, but by less than another pass costs.
	sectorLines int
}

func limitsOf[F float]() tileLimits {
	if isSingle[F]() {
		return tileLimits{elements: tileElements32, slots: tileSlots32, threads: tileElements32 / largestRadix, sectorLines: 4}
	}
	return tileLimits{elements: tileElements64, slots: tileSlots64, threads: tileElements64 / largestRadix, sectorLines: 2}
}

// gpuSteps is the [method] of a GPU. The primes that have no butterfly go first, when their tables of roots are smallest.
func gpuSteps[F float](a axis) (steps []step[F]) {
	_, done := smallFactors(a.length, largestRadixPrime)
	largePrimes, _ := smallFactors(done, largestDirectPrime)
	for _, p := range a.passes(1, largePrimes) {
		steps = append(steps, directStep[F](p))
	}
	if done == a.length {
		return steps
	}
	return append(steps, tiledSteps[F](a, done)...)
}

// tiledSteps finishes an axis in as few passes as fit in tiles, after others whose lengths have the product done.
func tiledSteps[F float](a axis, done int) (steps []step[F]) {
	limits := limitsOf[F]()
	length := a.length / done
	lengths := []int{length}
	if sideBySide := min(done*a.inner, limits.sectorLines); length*sideBySide > limits.elements {
		lengths = split(length, limits.elements/limits.sectorLines)
	}
	for _, p := range a.passes(done, lengths) {
		run := func(dst, src *braid.Array[pair[F]], d direction[F]) braid.Op { return tiledPass(p, dst, src, d) }
		steps = append(steps, step[F]{run, p.keepsPlaces()})
	}
	return steps
}

func tiledPass[F float](p pass, dst, src *braid.Array[pair[F]], d direction[F]) braid.Op {
	limits := limitsOf[F]()
	radices := radicesOf(p)
	t := tilingOf(p, radices, limits)
	grid := braid.Blocks(library.CeilDiv(p.lines(), int(t.tileLines.value))).Threads(limits.threads)
	return tilesOpOf[F](p.length)(grid, dstOf(p, dst, radices[len(radices)-1]), srcOf(p, src, radices[0]), t, d)
}

// tilesOp is the type of the constructors of the kernels for tiles.
type tilesOp[F float] = func(grid braid.Grid, dst, src *braid.Array[pair[F]], t tiling, d direction[F]) braid.Op

func tilesOpOf[F float](length int) tilesOp[F] {
	var single, double any = mixedTiles32Op, mixedTiles64Op
	if isPowerOfTwo(length) {
		single = powerOfTwoTiles32Op
		double = powerOfTwoTiles64Op
	}
	if isSingle[F]() {
		return single.(tilesOp[F])
	}
	return double.(tilesOp[F])
}

func isPowerOfTwo(n int) bool { return bits.OnesCount(uint(n)) == 1 }

// radicesOf returns the radix of each stage of a pass.
func radicesOf(p pass) []int {
	largest := largestMixedRadix
	if isPowerOfTwo(p.length) {
		largest = largestRadix
	}
	switch {
	case largest == largestRadix && p.length >= 4*largestRadix:
		// The first stage waits for memory, so it should ask for the whole tile at once.
		return append([]int{largest}, split(p.length/largest, largest)...)
	case p.dstStride() == 1 && p.length >= 8:
		// With a single stage each thread would store a whole row, far from its neighbour's.
		return split(p.length, min(largest, p.length-1))
	}
	return split(p.length, largest)
}

// linesInTile returns how many lines a block takes, if they are a pitch apart in shared memory.
func linesInTile(p pass, pitch int, limits tileLimits) int {
	lines := min(limits.elements/p.length, limits.slots/pitch)
	const mostShrinking = 4 // beyond that most of a block's threads are idle
	fewest := max(lines/mostShrinking, min(p.srcStride(), limits.sectorLines))
	for p.lines() < enoughTiles*lines && lines/2 >= fewest {
		lines /= 2
	}
	if p.srcStride() > 1 && lines > limits.sectorLines {
		lines -= lines % limits.sectorLines
	}
	return min(lines, p.lines())
}

func tilingOf(p pass, radices []int, limits tileLimits) tiling {
	// Neighbouring threads should use neighbouring elements of src and dst. In shared
	// memory they are then a part or a line apart, and odd distances spread them over all banks.
	loadsAcross := p.srcStride() >= fewestAcross
	storesAcross := p.dstStride() >= fewestAcross
	last := len(radices) - 1
	part := p.length / radices[last]
	paddedPart := part | 1
	pitch := paddedPart * radices[last]
	if loadsAcross {
		pitch |= 1
	}
	lines := linesInTile(p, pitch, limits)

	t := tiling{
		finder:    p.finder(),
		lines:     p.lines(),
		done:      p.done,
		tileLines: newSmallDivisor(lines),
		part:      newSmallDivisor(part),
		padding:   uint32(paddedPart - part),
		pitch:     uint32(pitch),
		lastStage: int32(last),
	}
	done := 1
	for s, radix := range radices {
		t.stages[s] = stage{
			radix:       newSmallDivisor(radix),
			done:        newSmallDivisor(done),
			perLine:     newSmallDivisor(p.length / radix),
			slotStride:  uint32(done),
			rounds:      uint16(library.CeilDiv(lines*p.length/radix, limits.threads)),
			acrossLines: storesAcross || loadsAcross && s == 0,
			hasTwiddles: p.done*done > 1,
			unit:        turnOver(p.done * done * radix),
		}
		done *= radix
	}
	t.stages[last].slotStride = uint32(paddedPart)
	return t
}

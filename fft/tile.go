package fft

// This file deals out the work of a pass on a GPU, where a pass costs the same trip through memory whatever its length.
// So a block takes a tile of neighbouring lines of up to some thousand elements, and transforms them in stages.
//
// A stage is a small pass within the lines, with a thread for each butterfly. The first loads from src, the last
// stores to dst, and between stages the tile is in shared memory. There a butterfly puts its results where it found its
// inputs, so one barrier after each stage is enough. For that, the first stage stores in the order of reversed digits.
// With radices 2, 2, 2, the butterflies of a line use these positions:
//
//	stage 0    src 0,4 ▶ tile 0,1    src 1,5 ▶ tile 4,5    src 2,6 ▶ tile 2,3    src 3,7 ▶ tile 6,7
//	stage 1    tile 0,2              tile 1,3              tile 4,6              tile 5,7
//	stage 2    tile 0,4 ▶ dst 0,4    tile 1,5 ▶ dst 1,5    tile 2,6 ▶ dst 2,6    tile 3,7 ▶ dst 3,7
//
// A butterfly of radix r, after stages whose radices have the product d, is number k of d in a group of d×r positions.

import "github.com/braid-gpu/braid/kernel"

const (
	// A tile has up to 32 KiB of elements, and shared memory has room for those and their padding.
	tileElements32, tileSlots32 = 4096, 4672
	tileElements64, tileSlots64 = tileElements32 / 2, tileSlots32 / 2

	// These are the largest radices of the kernels for powers of two, and of those for any length.
	largestRadix, largestMixedRadix = 16, 10

	// maxStages is the most that any length within a tile needs.
	maxStages = 5
)

// A tiling tells the blocks how to do a pass.
type tiling struct {
	finder    lineFinder
	lines     int          // of the whole pass
	done      int          // as in the pass
	tileLines smallDivisor // how many lines a block takes

	// In shared memory a line has a part for each row of the last stage. Padding after each
	// part and line puts the elements that neighbouring threads use in different banks.
	part    smallDivisor // the elements of a part
	padding uint32       // the slots between two parts
	pitch   uint32       // the distance between two lines

	lastStage int32
	stages    [maxStages]stage
}

// A stage is all the butterflies of one radix in a tile.
type stage struct {
	radix       smallDivisor
	done        smallDivisor // the product of the radices of the tile's earlier stages
	perLine     smallDivisor // how many butterflies a line has
	slotStride  uint32       // the distance between a butterfly's elements in shared memory
	rounds      uint16       // how many butterflies a thread takes at most
	acrossLines bool         // neighbouring threads take neighbouring lines, and not neighbouring butterflies of one
	hasTwiddles bool         // false for the first stage of the first pass, where all are 1
	unit        fineAngle    // the angle of the twiddle for row 1 and frequency 1
}

// A job is one butterfly.
type job struct {
	isFirst, isLast  bool  // of the stages
	from, to         place // in src if it is of the first stage, and in dst if it is of the last
	slot, slotStride uint32
	hasTwiddles      bool
	angle            angle // of the twiddle for row 1
}

// forEachJob calls do for the thread's share of the butterflies of each stage.
func forEachJob(t kernel.Thread, p *tiling, do func(radix uint32, j job)) {
	firstLine := t.Block().X * int(p.tileLines.value)
	for s := range min(p.lastStage+1, maxStages) {
		stage := &p.stages[s]
		if s > 0 {
			t.Barrier()
		}
		butterflies := p.tileLines.value * stage.perLine.value
		for round := range stage.rounds {
			b := uint32(round)*uint32(t.BlockSize().X) + uint32(t.Local().X)
			lineInTile, number := stage.perLine.divide(b)
			if stage.acrossLines {
				number, lineInTile = p.tileLines.divide(b)
			}
			if line := firstLine + int(lineInTile); b < butterflies && line < p.lines {
				do(stage.radix.value, p.jobOf(s, line, lineInTile, number))
			}
		}
	}
}

// jobOf returns the butterfly that has some number among those of a line in stage s.
func (p *tiling) jobOf(s int32, line int, lineInTile, number uint32) job {
	stage := &p.stages[s]
	j := job{isFirst: s == 0, isLast: s == p.lastStage, slotStride: stage.slotStride, hasTwiddles: stage.hasTwiddles}
	group, k := stage.done.divide(number)
	if j.isFirst {
		j.from = p.finder.inSrc(line)
		j.from.column += int(group) * p.finder.srcStride.value
		group = p.reversed(group)
	}
	position := group*stage.radix.value*stage.done.value + k
	part, _ := p.part.divide(position)
	j.slot = lineInTile*p.pitch + position + part*p.padding

	frequency := int(k)
	if j.isLast || p.done > 1 {
		j.to = p.finder.inDst(line)
		if p.done > 1 {
			frequency = p.finder.frequency(j.to) + int(k)*p.done
		}
		j.to.column += int(k) * p.finder.dstStride.value
	}
	j.angle = stage.unit.times(frequency)
	return j
}

// reversed reverses the digits of a number. Its lowest digit has the radix of the last stage, and its highest that of stage 1.
func (p *tiling) reversed(number uint32) (result uint32) {
	for s := int32(maxStages - 1); s > 0; s-- {
		if s <= p.lastStage {
			higher, digit := p.stages[s].radix.divide(number)
			result = result*p.stages[s].radix.value + digit
			number = higher
		}
	}
	return result
}

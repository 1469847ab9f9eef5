package algo

// This file has the radix sort's kernels for a GPU, where a span is a tile that one block takes.
//
// Keys that went straight to their places would each be a transaction of memory. So the block first sorts a tile by the
// digit, in shared memory. Neighbouring threads then hold keys with the same digit, which go to neighbouring places.
//
// A key's place in the sorted tile is the sum of three counts of keys:
//
//	those with a lower digit                             see findStarts
//	those with its digit that earlier warps hold         see findStarts
//	those with its digit that come before in its warp    see countInWarp
//
// Some tests against the length of an array always hold. They let the compiler leave out its checks, which makes votes cheaper.

import (
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const (
	tileThreads   = digits // so that each thread can look after one
	tileWarps     = tileThreads / kernel.WarpSize
	keysPerThread = 20 // more give longer runs of one digit, but leave the registers for only one block at a time
	tileLength    = tileThreads * keysPerThread
)

// byDigitsOnGPU is byDigits with a block for each span.
func (s sorter[K, P]) byDigitsOnGPU() braid.Op {
	grid := func(p radixPass[K]) braid.Grid { return braid.Blocks(s.rows * p.spans).Threads(tileThreads) }
	count := func(p radixPass[K], counts *braid.Array[int], keys *braid.Array[K]) braid.Op {
		return countTilesOp(grid(p), p, counts, keys, s.count.Array)
	}
	move := func(p radixPass[K], starts *braid.Array[int], dst, src records[K, P]) braid.Op {
		if src.payloads.Len() == 0 {
			return moveKeysOp(grid(p), p, starts, dst.keys, src.keys, s.count.Array)
		}
		return movePairsOp(grid(p), p, starts, dst.keys, src.keys, dst.payloads, src.payloads, s.count.Array)
	}
	return s.byDigits(tileLength, count, move)
}

// A tile is the keys of an array that a block works on. Only the last of a row may be short.
type tile struct {
	first  int
	length uint32
}

// tileOf returns the tile of a thread's block.
func (p radixPass[K]) tileOf(t kernel.Thread, count []int) tile {
	first, end := p.keysOf(t.Block().X, count)
	return tile{first, uint32(end - first)}
}

// A share is a thread's keys, their payloads, or their places.
type share[W word] = [keysPerThread]W

// ownPosition returns where in a tile key j of a thread is. Each warp has a part of the tile, which it goes through 32 keys at a time.
func ownPosition(thread uint32, j int) uint32 {
	warp, lane := thread/kernel.WarpSize, thread%kernel.WarpSize
	return warp*keysPerThread*kernel.WarpSize + lane + uint32(j)*kernel.WarpSize
}

// eachOwn visits those of a thread's keys or payloads that a tile has.
func eachOwn[W word](thread uint32, src []W, at tile, visit func(j int, v W)) {
	var own share[W] // all the loads are on their way before the first is needed
	if at.length == tileLength && at.first >= 0 && at.first <= len(src)-tileLength {
		start := at.first + int(ownPosition(thread, 0))
		for j := range own {
			own[j] = src[start+j*kernel.WarpSize]
		}
		for j, v := range &own {
			visit(j, v)
		}
		return
	}
	if at.length == 0 || len(src) == 0 {
		return
	}
	for j := range own {
		i := at.first + int(min(ownPosition(thread, j), at.length-1))
		own[j] = src[max(min(i, len(src)-1), 0)]
	}
	for j, v := range &own {
		if ownPosition(thread, j) < at.length {
			visit(j, v)
		}
	}
}

//braid:kernel
func countTiles[K word](t kernel.Thread, p radixPass[K], counts []int, keys []K, count []int, seen *kernel.Shared[[digits]uint32]) {
	thread := uint32(t.Local().X)
	eachOwn(thread, keys, p.tileOf(t, count), func(_ int, key K) {
		kernel.AtomicAdd(&seen.Data[p.digit(key)], 1)
	})
	t.Barrier()
	counts[p.counterOf(t.Block().X, int(thread))] = int(seen.Data[thread])
}

// A workspace is the shared memory of a block that moves keys.
type workspace struct {
	// counters has how many keys of each digit each warp holds, and later where they start in the sorted tile.
	counters [tileWarps][digits]uint32
	// warpTotals has how many keys have the digits that the threads of each warp look after.
	warpTotals [tileWarps]uint32
	// offsets has, for each digit, how far a key's place in the destination is from that in the sorted tile.
	offsets [digits]int
	// words takes 32 bits of each key or payload from one thread to another. There is no room for more at once.
	words [tileLength]uint32
}

// sortedPosition returns which key of the sorted tile is number j of a thread.
func sortedPosition(thread uint32, j int) uint32 { return uint32(j)*tileThreads + thread }

// exchange sends a thread's words to their places in the sorted tile, and returns those that the thread has there.
func exchange[W word](t kernel.Thread, w *workspace, places *share[uint32], own *share[W]) (sorted share[W]) {
	half := func(shift int) {
		t.Barrier()
		for j, place := range places {
			w.words[min(place, tileLength-1)] = uint32(uint64(own[j]) >> shift)
		}
		t.Barrier()
		for j := range sorted {
			sorted[j] |= W(uint64(w.words[sortedPosition(uint32(t.Local().X), j)]) << shift)
		}
	}
	half(0)
	if isWide := uint64(^W(0))>>32 != 0; isWide {
		half(32)
	}
	return sorted
}

//braid:kernel
func moveKeys[K word](t kernel.Thread, p radixPass[K], starts []int, dst, src []K, count []int, shared *kernel.Shared[workspace]) {
	w, at := &shared.Data, p.tileOf(t, count)
	if at.length == 0 {
		return
	}
	moveTile(t, w, p, dst, src, at, startOf(t, p, starts))
}

//braid:kernel
func movePairs[K, P word](t kernel.Thread, p radixPass[K], starts []int, dst, src []K, dstPayloads, srcPayloads []P, count []int, shared *kernel.Shared[workspace]) {
	w, at, thread := &shared.Data, p.tileOf(t, count), uint32(t.Local().X)
	if at.length == 0 {
		return
	}
	places, sortedDigits := moveTile(t, w, p, dst, src, at, startOf(t, p, starts))
	var payloads share[P]
	eachOwn(thread, srcPayloads, at, func(j int, v P) { payloads[j] = v })
	for j, v := range exchange(t, w, &places, &payloads) {
		store(dstPayloads, w, at, sortedPosition(thread, j), sortedDigits.at(j), v)
	}
}

// startOf returns where the block's keys go that have the digit which the thread looks after.
func startOf[K word](t kernel.Thread, p radixPass[K], starts []int) int {
	if i := p.counterOf(t.Block().X, t.Local().X); uint(i) < uint(len(starts)) {
		return starts[i]
	}
	return 0
}

// moveTile moves the keys of a tile, given what startOf returns. For the sake of their payloads it returns
// the places in the sorted tile of the keys that the thread has loaded, and the digits of those that it has stored.
func moveTile[K word](t kernel.Thread, w *workspace, p radixPass[K], dst, src []K, at tile, start int) (places share[uint32], stored packedDigits) {
	thread := uint32(t.Local().X)
	counters := &w.counters[thread/kernel.WarpSize]
	var keys share[K]
	for j := range places {
		places[j] = digits - 1 // which keeps the keys that a short tile lacks at its end
	}
	eachOwn(thread, src, at, func(j int, key K) {
		keys[j] = key
		places[j] = p.digit(key)
	})
	for j, digit := range &places {
		places[j] = countInWarp(t, counters, digit%digits)<<digitBits + digit // in one register
	}
	t.Barrier()
	w.findStarts(t, start)
	t.Barrier()
	for j, both := range &places {
		places[j] = counters[both%digits] + both>>digitBits
	}
	for j, key := range exchange(t, w, &places, &keys) {
		stored.add(j, p.digit(key))
		store(dst, w, at, sortedPosition(thread, j), p.digit(key), key)
	}
	return places, stored
}

// countInWarp adds the digit of each lane to the warp's counters. It returns how
// many keys with the lane's digit the warp has had before, in earlier calls and in lower lanes.
func countInWarp(t kernel.Thread, counters *[digits]uint32, digit uint32) uint32 {
	lane := uint32(t.Local().X) % kernel.WarpSize
	peers := ^uint32(0) // the lanes that have the same digit
	for bit := range digitBits {
		isSet := digit&(1<<bit) != 0
		alike := t.Ballot(isSet)
		if !isSet {
			alike = ^alike
		}
		peers &= alike
	}
	lowerPeers := uint32(bits.OnesCount32(peers & (1<<lane - 1)))
	lastPeer := uint32(bits.Len32(peers) - 1)
	var earlier uint32
	if lane == lastPeer {
		earlier = kernel.AtomicAdd(&counters[digit], lowerPeers+1)
	}
	return kernel.Shuffle(t, earlier, int(lastPeer%kernel.WarpSize)) + lowerPeers
}

// findStarts turns the counters into starts, and sets the offsets. Each thread does so for one digit, given its start in the destination.
func (w *workspace) findStarts(t kernel.Thread, destination int) {
	digit := t.Local().X
	var counts [tileWarps]uint32
	var total uint32
	for warp := range counts {
		counts[warp] = w.counters[warp][digit]
		total += counts[warp]
	}
	start := w.sumOfLowerThreads(t, total)
	w.offsets[digit] = destination - int(start)
	for warp, n := range &counts {
		w.counters[warp][digit] = start
		start += n
	}
}

// sumOfLowerThreads returns the sum of v over the threads before this one.
func (w *workspace) sumOfLowerThreads(t kernel.Thread, v uint32) uint32 {
	thread := uint32(t.Local().X)
	warp, lane := thread/kernel.WarpSize, thread%kernel.WarpSize
	sum := v
	for distance := uint32(1); distance < kernel.WarpSize; distance *= 2 {
		lower := kernel.Shuffle(t, sum, int((lane-distance)%kernel.WarpSize))
		if lane >= distance {
			sum += lower
		}
	}
	if lane == kernel.WarpSize-1 {
		w.warpTotals[warp] = sum
	}
	t.Barrier()
	for other := range w.warpTotals {
		if total := w.warpTotals[other]; uint32(other) < warp {
			sum += total
		}
	}
	return sum - v
}

// packedDigits holds a digit for each key of a thread, in few registers.
type packedDigits [keysPerThread / 4]uint32

func (d *packedDigits) add(j int, digit uint32) { d[j/4] |= digit << (j % 4 * digitBits) }

func (d *packedDigits) at(j int) uint32 { return d[j/4] >> (j % 4 * digitBits) % digits }

// store moves key i of the sorted tile, or its payload, to its place.
func store[W word](dst []W, w *workspace, at tile, i, digit uint32, v W) {
	place := w.offsets[digit] + int(i)
	if i < at.length && uint(place) < uint(len(dst)) {
		dst[place] = v
	}
}

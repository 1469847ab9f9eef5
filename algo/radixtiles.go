package algo

// This file has the radix sort's kernels for a GPU, where a block takes a span, tile by tile.
//
// Keys that went straight to their places would each be a transaction of memory. So the block first sorts a tile by the
// digit, in shared memory. Neighbouring threads then hold keys with the same digit, which go to neighbouring places.
//
// A key's place in the sorted tile is the sum of three counts of keys:
//
//	those with a lower digit                           │ from a scan of every warp's counters; see findStarts
//	those with its digit that earlier warps hold       │
//	those with its digit that come before in its warp    from votes, 32 keys at a time; see countInWarp

import (
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const (
	tileThreads   = digits // so that each thread can look after one
	tileWarps     = tileThreads / kernel.WarpSize
	keysPerThread = 16
	tileLength    = tileThreads * keysPerThread
)

// A longer span needs fewer counters, but a GPU needs some thousands of blocks to keep all its multiprocessors busy.
var (
	MostTilesPerSpan = 4
	FewestSpans      = 2048
)

// byDigitsOnGPU is byDigits with a block for each span.
func (s sorter[K, P]) byDigitsOnGPU() braid.Op {
	tilesPerSpan := min(1+s.keys.Len()/(tileLength*FewestSpans), MostTilesPerSpan)
	return s.byTiles(tilesPerSpan)
}

// byTiles is byDigitsOnGPU with spans of so many tiles.
func (s sorter[K, P]) byTiles(tilesPerSpan int) braid.Op {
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
	return s.byDigits(tilesPerSpan*tileLength, count, move)
}

//braid:kernel
func countTiles[K word](t kernel.Thread, p radixPass[K], counts []int, keys []K, count []int, seen *kernel.Shared[[digits]uint32]) {
	thread := t.Local().X
	first, end := p.keysOf(t.Block().X, count)
	for ; first < end; first += tileLength {
		tile := keys[first:min(first+tileLength, end)]
		own := loadOwn(thread, tile)
		for j, key := range &own {
			if ownPosition(thread, j) < len(tile) {
				kernel.AtomicAdd(&seen.Data[p.digit(key)], 1)
			}
		}
	}
	t.Barrier()
	counts[p.counterOf(t.Block().X, thread)] = int(seen.Data[thread])
}

// ownPosition returns where in a tile key j of a thread is. Each warp has a part of the tile, which it goes through 32 keys at a time.
func ownPosition(thread, j int) int {
	warp, lane := thread/kernel.WarpSize, thread%kernel.WarpSize
	return (warp*keysPerThread+j)*kernel.WarpSize + lane
}

// loadOwn returns a thread's keys or payloads, and zeros for those past the end of a short tile.
func loadOwn[W word](thread int, tile []W) (own [keysPerThread]W) {
	for j := range own {
		if i := ownPosition(thread, j); i < len(tile) {
			own[j] = tile[i]
		}
	}
	return own
}

// A workspace is the shared memory of a block that moves keys.
type workspace struct {
	// counters has how many keys of each digit each warp holds, and later where they start in the sorted tile.
	counters [tileWarps][digits]uint32
	// warpTotals has how many keys have the digits that the threads of each warp look after.
	warpTotals [tileWarps]uint32
	// offsets has, for each digit, how far a key's place in the destination is from that in the sorted tile.
	offsets [digits]int
	// low and high are the halves of the sorted keys, and later of their payloads. There is no room for both at once.
	low, high [tileLength]uint32
}

func isWide[W word]() bool { return uint64(^W(0))>>32 != 0 }

func put[W word](w *workspace, place uint32, v W) {
	w.low[place%tileLength] = uint32(v)
	if isWide[W]() {
		w.high[place%tileLength] = uint32(uint64(v) >> 32)
	}
}

func get[W word](w *workspace, place int) W {
	if isWide[W]() {
		return W(uint64(w.high[place])<<32 | uint64(w.low[place]))
	}
	return W(w.low[place])
}

//braid:kernel
func moveKeys[K word](t kernel.Thread, p radixPass[K], starts []int, dst, src []K, count []int, shared *kernel.Shared[workspace]) {
	w, thread := &shared.Data, t.Local().X
	next := starts[p.counterOf(t.Block().X, thread)]
	first, end := p.keysOf(t.Block().X, count)
	for ; first < end; first += tileLength {
		tile := src[first:min(first+tileLength, end)]
		sortTile(t, w, p, tile, &next)
		storeKeys(thread, w, p, dst, len(tile))
		t.Barrier()
	}
}

//braid:kernel
func movePairs[K word, P payload](t kernel.Thread, p radixPass[K], starts []int, dst, src []K, dstPayloads, srcPayloads []P, count []int, shared *kernel.Shared[workspace]) {
	w, thread := &shared.Data, t.Local().X
	next := starts[p.counterOf(t.Block().X, thread)]
	first, end := p.keysOf(t.Block().X, count)
	for ; first < end; first += tileLength {
		last := min(first+tileLength, end)
		tile := src[first:last]
		places := sortTile(t, w, p, tile, &next)
		payloads := loadOwn(thread, srcPayloads[first:last])
		sortedDigits := storeKeys(thread, w, p, dst, len(tile))
		t.Barrier()
		for j, place := range &places {
			put(w, place, payloads[j])
		}
		t.Barrier()
		for j, digit := range &sortedDigits {
			if i := j*tileThreads + thread; i < len(tile) {
				dstPayloads[w.offsets[digit]+i] = get[P](w, i)
			}
		}
	}
}

// sortTile puts a tile in the workspace, in the order of its digits, and returns the places of the thread's keys there.
// It advances next, which is where the next key goes that has the digit which the thread looks after.
// The counters must be zero. They are so again once the threads have passed one more barrier.
func sortTile[K word](t kernel.Thread, w *workspace, p radixPass[K], tile []K, next *int) (places [keysPerThread]uint32) {
	thread := t.Local().X
	counters := &w.counters[thread/kernel.WarpSize]
	keys := loadOwn(thread, tile)
	for j, key := range &keys {
		digit := p.digit(key)
		if ownPosition(thread, j) >= len(tile) {
			digit = digits - 1 // which keeps what is missing at the end
		}
		places[j] = countInWarp(t, counters, digit)<<digitBits | digit // in one register
	}
	t.Barrier()
	w.findStarts(t, next)
	t.Barrier()
	for j, key := range &keys {
		places[j] = counters[places[j]%digits] + places[j]>>digitBits
		put(w, places[j], key)
	}
	t.Barrier()
	for warp := range w.counters {
		w.counters[warp][thread] = 0
	}
	return places
}

// countInWarp adds the digit of each lane to the warp's counters. It returns how
// many keys with the lane's digit the warp has had before, in earlier calls and in lower lanes.
func countInWarp(t kernel.Thread, counters *[digits]uint32, digit uint32) uint32 {
	lane := t.Local().X % kernel.WarpSize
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
	lastPeer := bits.Len32(peers) - 1
	var earlier uint32
	if lane == lastPeer {
		earlier = kernel.AtomicAdd(&counters[digit], lowerPeers+1)
	}
	return kernel.Shuffle(t, earlier, lastPeer&(kernel.WarpSize-1)) + lowerPeers
}

// findStarts turns the counters into starts, sets the offsets, and advances next. Each thread does so for one digit.
func (w *workspace) findStarts(t kernel.Thread, next *int) {
	digit := t.Local().X
	var counts [tileWarps]uint32
	var total uint32
	for warp := range counts {
		counts[warp] = w.counters[warp][digit]
		total += counts[warp]
	}
	start := w.sumOfLowerThreads(t, total)
	w.offsets[digit] = *next - int(start)
	*next += int(total)
	for warp, n := range &counts {
		w.counters[warp][digit] = start
		start += n
	}
}

// sumOfLowerThreads returns the sum of v over the threads before this one.
func (w *workspace) sumOfLowerThreads(t kernel.Thread, v uint32) uint32 {
	warp, lane := t.Local().X/kernel.WarpSize, t.Local().X%kernel.WarpSize
	sum := v
	for distance := 1; distance < kernel.WarpSize; distance *= 2 {
		lower := kernel.Shuffle(t, sum, (lane-distance)&(kernel.WarpSize-1))
		if lane >= distance {
			sum += lower
		}
	}
	if lane == kernel.WarpSize-1 {
		w.warpTotals[warp] = sum
	}
	t.Barrier()
	for other := range w.warpTotals {
		if total := w.warpTotals[other]; other < warp {
			sum += total
		}
	}
	return sum - v
}

// storeKeys moves the first n keys of the sorted tile to their places, and returns the digits of those that the thread has moved.
func storeKeys[K word](thread int, w *workspace, p radixPass[K], dst []K, n int) (moved [keysPerThread]uint8) {
	for j := range moved {
		i := j*tileThreads + thread
		key := get[K](w, i)
		digit := p.digit(key)
		moved[j] = uint8(digit)
		if place := w.offsets[digit] + i; i < n {
			dst[place] = key
		}
	}
	return moved
}

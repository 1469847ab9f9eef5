package main

// These are the workloads of peers/cub.cu, with its data, and the top ten of peers/torch_peer.py.

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/algo"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/scan"
)

// splitMix returns number i of the SplitMix64 generator. No two are equal.
func splitMix(i int) uint64 {
	z := uint64(i+1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

//braid:kernel
func scrambleWords[T uint32 | uint64](i kernel.Index, x []T) { x[i] = T(splitMix(i)) }

//braid:kernel
func numberWords(i kernel.Index, x []uint32) { x[i] = uint32(i) }

// timeOnce prints a line for an op whose input may need a reset.
func (s *session) timeOnce(name string, op, reset braid.Op, check func() error) error {
	us, err := s.launched(loop{op: op, reset: reset, check: check})
	if err == nil {
		fmt.Printf("%s %s ms=%.3f\n", name, s.form, us/1e3)
	}
	return err
}

// checkSorted also sums the hashes of the keys, less those of the keys that were given.
//
//braid:kernel
func checkSorted(i kernel.Index, keys []uint32, ascends *kernel.All, balance *kernel.Sum[uint64]) {
	ascends.Add(keys[max(i-1, 0)] <= keys[i])
	balance.Add(splitMix(int(keys[i])) - splitMix(int(uint32(splitMix(i)))))
}

//braid:kernel
func checkPairs(i kernel.Index, keys []uint64, values []uint32, right *kernel.All) {
	right.Add((i == 0 || keys[i-1] < keys[i]) && keys[i] == splitMix(int(values[i])) && int(values[i]) < len(values))
}

func sorting(s *session) error {
	n := s.scaled(1<<26, 10_000_000)
	keys, wide := braid.MakeOn[uint32](s.Stream, n), braid.MakeOn[uint64](s.Stream, n)
	right, balance, all := braid.MakeOn[bool](s.Stream), braid.MakeOn[uint64](s.Stream), keys.Range()
	isSorted := func() error {
		if err := s.holds(checkSortedOp(all, keys, right, balance), right)(); err != nil {
			return err
		}
		return expect(s, balance, func(int) uint64 { return 0 })
	}
	if err := s.timeOnce(fmt.Sprintf("sort-uint32 n=%d", n), algo.Sort(keys), scrambleWordsOp(all, keys), isSorted); err != nil {
		return err
	}
	reset := braid.Seq(scrambleWordsOp(all, wide), numberWordsOp(all, keys))
	arePairs := s.holds(checkPairsOp(all, wide, keys, right), right)
	if err := s.timeOnce(fmt.Sprintf("sort-uint64-uint32 n=%d", n), algo.SortByKey(wide, keys), reset, arePairs); err != nil {
		return err
	}
	if s.isCPU() {
		timeSlicesSort(n)
	}
	return nil
}

// timeSlicesSort prints the median of three runs of Go's own sort.
func timeSlicesSort(n int) {
	keys := make([]uint32, n)
	var times []time.Duration
	for range 3 {
		for i := range keys {
			keys[i] = uint32(splitMix(i))
		}
		start := time.Now()
		slices.Sort(keys)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	fmt.Printf("sort-uint32 n=%d slices ms=%.3f\n", n, times[1].Seconds()*1e3)
}

//braid:kernel
func checkSums(i kernel.Index, sums, x []float64, right *kernel.All) {
	var before float64
	if i > 0 {
		before = sums[i-1]
	}
	right.Add(sums[i] == before+x[i])
}

func scanning(s *session) error {
	n := s.scaled(1<<28, 1<<24)
	x, sums, right := braid.MakeOn[float64](s.Stream, n), braid.MakeOn[float64](s.Stream, n), braid.MakeOn[bool](s.Stream)
	reset := braid.Seq(sawtoothOp(x.Range(), x, 1001), braid.Fill(sums, -1))
	return s.timeOnce(fmt.Sprintf("scan-float64 n=%d", n), scan.Inclusive(sums, x), reset, s.holds(checkSumsOp(x.Range(), sums, x, right), right))
}

//braid:kernel
func markOdd(i kernel.Index, isOdd []bool, x []uint32) { isOdd[i] = x[i]&1 != 0 }

//braid:kernel
func weighByPlace(i kernel.Index, x []uint32, sum *kernel.Sum[uint64]) {
	sum.Add(uint64(x[i]) * splitMix(i))
}

// selecting keeps the odd numbers: given their flags, and with the kernel that makes those.
func selecting(s *session) error {
	n := s.scaled(1<<28, 1<<24)
	x, odd := braid.MakeOn[uint32](s.Stream, n), braid.MakeOn[uint32](s.Stream, n)
	isOdd, count := braid.MakeOn[bool](s.Stream, n), braid.MakeOn[int](s.Stream)
	sum := braid.MakeOn[uint64](s.Stream)
	wantCount, wantSum := 0, uint64(0)
	for i := range n {
		v := uint32(splitMix(i))
		wantSum += uint64(v&1*v) * splitMix(wantCount)
		wantCount += int(v & 1)
	}
	check := func() error {
		s.Do(weighByPlaceOp(odd.Range(), odd, sum))
		return errors.Join(expect(s, count, func(int) int { return wantCount }), expect(s, sum, func(int) uint64 { return wantSum }))
	}
	mark, selection := markOddOp(x.Range(), isOdd, x), algo.Select(odd, count, x, isOdd)
	reset := braid.Seq(scrambleWordsOp(x.Range(), x), mark, braid.Fill(odd, 0))
	if err := s.timeOnce(fmt.Sprintf("select-uint32 n=%d", n), selection, reset, check); err != nil {
		return err
	}
	return s.timeOnce(fmt.Sprintf("mark-and-select-uint32 n=%d", n), braid.Seq(mark, selection), reset, check)
}

// scrambleBell gives sums of four uniform numbers, which are nearly normal.
//
//braid:kernel
func scrambleBell(i kernel.Index, x []float32) {
	z := splitMix(i)
	x[i] = float32(z&0xffff+z>>16&0xffff+z>>32&0xffff+z>>48)/37837 - 3.464
}

// countAhead counts the elements of a row that should come before each of those that were found.
//
//braid:kernel
func countAhead(row, j kernel.Index, ahead kernel.Mat[int], x, top kernel.Mat[float32], at kernel.Mat[int]) {
	found, position, n := top.At(row, j), at.At(row, j), 0
	for i, v := range x.Row(row) {
		if v > found || v == found && i < position {
			n++
		}
	}
	if x.At(row, position) != found {
		n = -1
	}
	ahead.Set(row, j, n)
}

func topK(s *session) error {
	const cols, k = 1 << 20, 10
	rows := s.scaled(256, 16)
	x, top := braid.MakeOn[float32](s.Stream, rows, cols), braid.MakeOn[float32](s.Stream, rows, k)
	at, ahead := braid.MakeOn[int](s.Stream, rows, k), braid.MakeOn[int](s.Stream, rows, k)
	check := func() error {
		s.Do(countAheadOp(top.Range(), ahead, x, top, at))
		return expect(s, ahead, func(i int) int { return i % k })
	}
	reset := braid.Seq(scrambleBellOp(braid.Span(0, x.Len()), x), braid.Fill(at, 0))
	return s.timeOnce(fmt.Sprintf("topk-float32 rows=%d cols=%d k=%d", rows, cols, k), algo.TopK(top, at, x), reset, check)
}

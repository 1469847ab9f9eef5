package algo

// This file sorts long rows by the digits of their keys' ranks, with a pass for each byte, from the lowest.
// It also has the kernels for the CPU; those for a GPU are in radixtiles.go.
//
// A row is cut into spans. A pass counts the digits in each span, and scans the counts by digit and then by span.
// That gives each span the places for its keys, which it moves in their order. With digits from 0 to 2:
//
//	digits    2 0 2 1 | 0 0 2        counts    span 0  span 1        starts    span 0  span 1
//	                                 digit 0        1       2                       0       1
//	moved     0 0 0 1   2 2 2        digit 1        1       0                       3       4
//	                                 digit 2        2       1                       4       6
//
// The counts of a row add up to its length, so one scan serves all the rows.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/scan"
)

const (
	digitBits = 8
	digits    = 1 << digitBits
)

// A radixPass is what the kernels of a pass know besides their arrays.
type radixPass[K word] struct {
	order      order[K]
	shift      uint32 // the position of its digit in a rank
	cols       int    // the keys of a row
	spanLength int
	spans      int // of a row
}

func (p radixPass[K]) digit(key K) uint32 {
	return uint32(uint8(p.order.rank(key) >> (p.shift & 63)))
}

// keysOf returns where the keys of a span start and end, among those of all the rows. Spans are numbered through the rows.
func (p radixPass[K]) keysOf(span int, count []int) (first, end int) {
	row, start := span/p.spans, span%p.spans*p.spanLength
	n := library.Length(p.cols, count)
	return row*p.cols + min(start, n), row*p.cols + min(start+p.spanLength, n)
}

// counterOf returns where a span has its count of a digit, and later its start.
func (p radixPass[K]) counterOf(span, digit int) int {
	return (span/p.spans*digits+digit)*p.spans + span%p.spans
}

// byDigits returns the op that sorts in spans of some length. Count and move make the two ops of a pass that depend on the device.
func (s sorter[K, P]) byDigits(
	spanLength int,
	count func(p radixPass[K], counts *braid.Array[int], keys *braid.Array[K]) braid.Op,
	move func(p radixPass[K], starts *braid.Array[int], dst, src records[K, P]) braid.Op,
) braid.Op {
	spans := library.CeilDiv(s.cols, spanLength)
	counters := library.Scratch[int](s.rows * digits * spans)
	sum := scan.Exclusive(counters, counters)
	return s.inPasses(s.keyBytes, func(number int, dst, src records[K, P]) braid.Op {
		p := radixPass[K]{order: s.order, shift: uint32(number * digitBits), cols: s.cols, spanLength: spanLength, spans: spans}
		return braid.Seq(count(p, counters, src.keys), sum, move(p, counters, dst, src))
	})
}

// spanOnCPU is how many keys a core takes at a time. Counting and scanning 256 counters then costs next to nothing.
const spanOnCPU = 1 << 14

// byDigitsOnCPU is byDigits with an index for each span.
func (s sorter[K, P]) byDigitsOnCPU() braid.Op {
	count := func(p radixPass[K], counts *braid.Array[int], keys *braid.Array[K]) braid.Op {
		return countSpansOp(braid.Span(0, s.rows*p.spans), p, counts, keys, s.count.Array)
	}
	move := func(p radixPass[K], starts *braid.Array[int], dst, src records[K, P]) braid.Op {
		return moveSpansOp(braid.Span(0, s.rows*p.spans), p, starts, dst.keys, src.keys, dst.payloads, src.payloads, s.count.Array)
	}
	return s.byDigits(spanOnCPU, count, move)
}

//braid:kernel
func countSpans[K word](span kernel.Index, p radixPass[K], counts []int, keys []K, count []int) {
	var seen [digits]int
	first, end := p.keysOf(span, count)
	for _, key := range keys[first:end] {
		seen[p.digit(key)]++
	}
	counter := p.counterOf(span, 0)
	for digit, n := range &seen {
		counts[counter+digit*p.spans] = n
	}
}

//braid:kernel
func moveSpans[K, P word](span kernel.Index, p radixPass[K], starts []int, dst, src []K, dstPayloads, srcPayloads []P, count []int) {
	var next [digits]int
	counter := p.counterOf(span, 0)
	for digit := range next {
		next[digit] = starts[counter+digit*p.spans]
	}
	first, end := p.keysOf(span, count)
	for i, key := range src[first:end] {
		digit := p.digit(key)
		place := next[digit]
		next[digit] = place + 1
		dst[place] = key
		if len(srcPayloads) > 0 {
			dstPayloads[place] = srcPayloads[first+i]
		}
	}
}

package algo

// This file picks the algorithm of a sort, and holds what the algorithms share.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// Rows of up to so many keys are merged. A pass of the radix sort costs each row a counter for each digit, and on a GPU a whole tile.
const (
	longestMergedOnCPU = 256
	longestMergedOnGPU = 2048
)

// Up to mostMergedOnGPU keys in all are merged however long the rows are. They cannot keep a GPU busy, and merging takes fewer launches.
const mostMergedOnGPU = 1 << 15

// A records is keys and their payloads, in matrices without gaps. That of the payloads may be empty.
type records[K, P word] struct {
	keys     *braid.Array[K]
	payloads *braid.Array[P]
}

// A sorter makes the ops that sort each row of some records.
type sorter[K, P word] struct {
	records[K, P]
	rows, cols int
	keyBytes   int // how many of a key's low bytes matter, which is fewer than a K has if it was widened
	order      order[K]
	count      library.Count // of the columns
}

func newSorter[K, P word](keys *braid.Array[K], payloads *braid.Array[P], o order[K], count library.Count) sorter[K, P] {
	rows, cols := rowsAndColumns(keys)
	return sorter[K, P]{records: records[K, P]{keys, payloads}, rows: rows, cols: cols, keyBytes: sizeOf[K](), order: o, count: count}
}

// sort returns the op that suits the shape and the device.
func (s sorter[K, P]) sort() braid.Op {
	switch {
	case s.rows == 0 || s.cols <= 1:
		return library.Touch(s.keys, s.payloads)
	case s.cols <= longestMergedOnCPU:
		return s.byMerging()
	case s.cols <= longestMergedOnGPU || s.keys.Len() <= mostMergedOnGPU:
		return library.ByDevice(s.byMerging(), s.byDigitsOnCPU())
	}
	return library.ByDevice(s.byDigitsOnGPU(), s.byDigitsOnCPU())
}

// counted returns the indices of the keys that are to be sorted.
func (s sorter[K, P]) counted() braid.Range {
	return braid.Box(braid.Span(0, s.rows), s.count.Range(s.cols))
}

// inPasses returns the ops of some passes, which move the records to a spare copy and back in turn.
func (s sorter[K, P]) inPasses(passes int, pass func(number int, dst, src records[K, P]) braid.Op) braid.Op {
	src := s.records
	dst := records[K, P]{library.Scratch[K](s.rows, s.cols), library.Scratch[P](s.payloads.Shape()...)}
	var ops []braid.Op
	for number := range passes {
		ops = append(ops, pass(number, dst, src))
		dst, src = src, dst
	}
	if src != s.records {
		ops = append(ops, moveBackOp(s.counted(), dst.keys, src.keys, dst.payloads, src.payloads))
	}
	return braid.Seq(ops...)
}

//braid:kernel
func moveBack[K, P word](row, j kernel.Index, dst, src kernel.Mat[K], dstPayloads, srcPayloads kernel.Mat[P]) {
	dst.Set(row, j, src.At(row, j))
	if srcPayloads.Rows() > 0 {
		dstPayloads.Set(row, j, srcPayloads.At(row, j))
	}
}

package plan

// This file describes transfers to and from parts of a Go slice that holds a whole array,
// such as one column of a matrix.

import "github.com/braid-gpu/braid/internal/compile/ir"

// TransferOf returns a transfer of v, a view of a whole array's elements in a slice, that
// touches only some boxes of the slice. They are disjoint, not empty, and within v.
func TransferOf(v *View, whole []byte, boxes []Box, download bool) *Transfer {
	t := &Transfer{View: v, Slice: whole[v.Offset : v.Offset+v.Span()], Download: download}
	coversView := len(boxes) == 1 && boxes[0].Size() == v.Len()
	if !coversView || !v.Contiguous() {
		t.Only = boxes
	}
	return t
}

// EachRow visits each row of the boxes in t.Only, in the slice and in a packed copy of the view.
func (t *Transfer) EachRow(packed []byte, visit func(inSlice, inPacked []byte)) {
	origin := t.View.Bounds().Lo
	packedStrides := t.View.Packed(nil).Strides
	last := t.View.Rank - 1
	for _, box := range t.Only {
		rowBytes := box.Extent(last) * t.View.Elem
		for row := range box.Size() / box.Extent(last) {
			var sliceOffset, packedOffset int
			for dim, index := range box.rowStart(row) {
				sliceOffset += (index - origin[dim]) * t.View.Strides[dim]
				packedOffset += (index - origin[dim]) * packedStrides[dim]
			}
			visit(t.Slice[sliceOffset:][:rowBytes], packed[packedOffset:][:rowBytes])
		}
	}
}

// rowStart returns the first index of a row, counting rows along all dimensions but the last.
func (b Box) rowStart(row int) [ir.MaxRank]int {
	index := b.Lo
	for dim := b.Rank - 2; dim >= 0; dim-- {
		index[dim] += row % b.Extent(dim)
		row /= b.Extent(dim)
	}
	return index
}

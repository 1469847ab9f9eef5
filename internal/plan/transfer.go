package plan

// This file describes transfers to and from parts of a Go slice that holds a whole array,
// such as one column of a matrix.

import "iter"

// A HostArray is a Go slice that holds all the elements of a buffer, in row-major order.
//
// If the buffer is a matrix, the slice may have a gap after each row but the last, as a part of
// a larger image does. The buffer has no such gaps, and the bytes in them belong to others.
type HostArray struct {
	Bytes []byte
	// RowBytes and GapBytes are 0 unless there are gaps.
	RowBytes, GapBytes int
}

// position returns where a byte of the buffer is in the slice.
func (h HostArray) position(offset int) int {
	if h.GapBytes == 0 {
		return offset
	}
	return offset + offset/h.RowBytes*h.GapBytes
}

// Span returns the slice from the first byte of a view of the buffer to the last, and
// whether that holds nothing but the view. The view must not be empty.
func (h HostArray) Span(v *View) (bytes []byte, hasNoGaps bool) {
	bytes = h.Bytes[h.position(v.Offset) : h.position(v.Offset+v.Span()-1)+1]
	return bytes, len(bytes) == v.Len()*v.Elem
}

// Locate returns a view of the slice that holds what a view of the buffer does, which must not be empty.
// The result has no buffer. If the slice has gaps, it holds all of the view's [View.Bounds].
func (h HostArray) Locate(v *View) View {
	if h.GapBytes == 0 {
		located := *v
		located.Buffer = nil
		return located
	}
	box := v.Bounds()
	elem := v.Buffer.elementBytes()
	stride := h.RowBytes + h.GapBytes
	rows := View{Offset: box.Lo[0]*stride + box.Lo[1]*elem, Elem: box.Extent(1) * elem, Rank: 1}
	rows.Extents[0] = box.Extent(0)
	rows.Strides[0] = stride
	return rows
}

// Runs yields the parts of the slice that hold a view of the buffer, in order, each with its offset in the buffer.
func (h HostArray) Runs(v *View) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for offset, bytes := range v.Runs {
			for end := offset + bytes; offset < end; {
				length := end - offset
				if h.GapBytes > 0 {
					length = min(length, h.RowBytes-offset%h.RowBytes)
				}
				if !yield(offset, h.Bytes[h.position(offset):][:length]) {
					return
				}
				offset += length
			}
		}
	}
}

// A Selection is the parts of a host array that a transfer moves.
type Selection struct {
	In HostArray
	// Views lie within the transfer's own, though they may be of a twin of its buffer.
	Views []*View
}

// TransferOf returns a transfer between a buffer and a host array that touches only some of their bytes.
func TransferOf(b *Buffer, host HostArray, only ViewSet, download bool) *Transfer {
	v := b.Part(only.Hull())
	slice, hasNoGaps := host.Span(v)
	t := &Transfer{View: v, Slice: slice, Download: download}
	if coversView := only.Len() == 1 && len(only.Boxes) == 1; !coversView || !hasNoGaps {
		t.Only = &Selection{In: host, Views: only.Views(b)}
	}
	return t
}

// EachRun visits each run of the views in t.Only, in the slice and in a packed copy of the transfer's view.
func (t *Transfer) EachRun(packed []byte, visit func(inSlice, inPacked []byte)) {
	packedStrides := t.View.Packed(nil).Strides
	for _, v := range t.Only.Views {
		for offset, run := range t.Only.In.Runs(v) {
			rest := offset - t.View.Offset
			packedOffset := 0
			for dim, stride := range t.View.Strides[:t.View.Rank] {
				packedOffset += rest / stride * packedStrides[dim]
				rest %= stride
			}
			visit(run, packed[packedOffset+rest:][:len(run)])
		}
	}
}

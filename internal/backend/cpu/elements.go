package cpu

// This file copies and fills the elements of views, which are numbered in row-major order.
//
// A range of those numbers is cut into boxes. Elements 2 to 12 of a view with rows of
// four, for example, are three boxes: the end of a row, two whole rows, and one element.
//
//	. . a a
//	b b b b
//	b b b b
//	c . . .
//
// No box reaches from one volume of a four-dimensional view into the next.
//
// A box is moved row by row. A view of one column has rows of a few bytes, so
// nothing is worked out afresh for each row.

import (
	"unsafe"

	"github.com/braid-gpu/braid/internal/plan"
)

// chunkBytes is how much of a copy, fill or transfer is done between two looks for cancellation.
const chunkBytes = 1 << 20

func elementsPerChunk(v *plan.View) int { return max(1, chunkBytes/v.Elem) }

// A layout is memory seen as volumes of planes of rows of bytes.
type layout struct {
	memory                               []byte
	volumeStride, planeStride, rowStride int // in bytes
}

// A shape is the size of a box, or of one volume of a view. The width of its rows is in bytes.
type shape struct{ planes, rows, width int }

func (s shape) bytes() int { return s.planes * s.rows * s.width }

// A position is a byte of a view. Its offset is from the start of its row.
type position struct{ volume, plane, row, offset int }

// layoutOf returns the memory of a view. One of fewer than four dimensions has one volume, one plane, or one row.
func layoutOf(v *plan.View) layout {
	var strides [4]int
	copy(strides[4-v.Rank:], v.Strides[:v.Rank])
	return layout{memory: v.Host(), volumeStride: strides[0], planeStride: strides[1], rowStride: strides[2]}
}

// shapeOf returns the shape of each volume of a view.
func shapeOf(v *plan.View) shape {
	extents := [4]int{1, 1, 1, 1}
	copy(extents[4-v.Rank:], v.Extents[:v.Rank])
	return shape{planes: extents[1], rows: extents[2], width: extents[3] * v.Elem}
}

// joinsVolumes reports whether a view has volumes that are better moved as one long row.
func joinsVolumes(v *plan.View) bool { return v.Rank == 4 && v.Contiguous() }

// from returns the part of l that starts at a position.
func (l layout) from(at position) layout {
	l.memory = l.memory[at.volume*l.volumeStride+at.plane*l.planeStride+at.row*l.rowStride+at.offset:]
	return l
}

// firstBox returns the largest box that starts at byte from of some volumes of the shape, and ends by
// byte to. That is a part of one row, or whole rows of one plane, or whole planes of one volume.
func (s shape) firstBox(from, to int) (at position, box shape) {
	rowsBefore := from / s.width
	planesBefore := rowsBefore / s.rows
	at = position{volume: planesBefore / s.planes, plane: planesBefore % s.planes, row: rowsBefore % s.rows, offset: from % s.width}
	left := to - from
	planeBytes := s.rows * s.width
	switch {
	case at.offset > 0 || left < s.width:
		return at, shape{planes: 1, rows: 1, width: min(left, s.width-at.offset)}
	case at.row > 0 || left < planeBytes:
		return at, shape{planes: 1, rows: min(left/s.width, s.rows-at.row), width: s.width}
	}
	return at, shape{planes: min(left/planeBytes, s.planes-at.plane), rows: s.rows, width: s.width}
}

func copyElements(dst, src *plan.View, from, to int) {
	if joinsVolumes(dst) && joinsVolumes(src) {
		dst, src = dst.Flat(), src.Flat()
	}
	copyBytes(layoutOf(dst), layoutOf(src), shapeOf(dst), from*dst.Elem, to*dst.Elem)
}

func transferElements(t *plan.Transfer, from, to int) {
	v := t.View
	if v.Rank == 0 && t.Download { // the host reads a loop's condition between any two passes
		copy(t.Slice, v.Host()[:v.Elem])
		return
	}
	if joinsVolumes(v) {
		v = v.Flat()
	}
	whole := shapeOf(v)
	dst := layoutOf(v)
	src := layout{memory: t.Slice, volumeStride: whole.bytes(), planeStride: whole.rows * whole.width, rowStride: whole.width}
	if t.Download {
		dst, src = src, dst
	}
	copyBytes(dst, src, whole, from*v.Elem, to*v.Elem)
}

// copyBytes copies a range of the bytes of some volumes of a shape, which both layouts hold.
func copyBytes(dst, src layout, whole shape, from, to int) {
	for from < to {
		at, box := whole.firstBox(from, to)
		copyBox(dst.from(at), src.from(at), box)
		from += box.bytes()
	}
}

func fillElements(dst *plan.View, value []byte, from, to int) {
	if joinsVolumes(dst) {
		dst = dst.Flat()
	}
	whole := shapeOf(dst)
	next := from * dst.Elem
	end := to * dst.Elem
	for next < end {
		at, box := whole.firstBox(next, end)
		fillBox(layoutOf(dst).from(at), box, value)
		next += box.bytes()
	}
}

// fillBox fills the first row by doubling what it has, and copies that row to the others.
func fillBox(dst layout, box shape, value []byte) {
	box = joinRows(&dst, &dst, box)
	firstRow := dst.memory[:box.width]
	filled := copy(firstRow, value)
	for filled < len(firstRow) {
		filled += copy(firstRow[filled:], firstRow[:filled])
	}
	if box.planes*box.rows > 1 {
		copyBox(dst, layout{memory: firstRow}, box) // strides of 0 give that row every time
	}
}

// joinRows rewrites two layouts of a box so that it has the fewest and longest rows, and returns its new shape.
func joinRows(dst, src *layout, box shape) shape {
	for range 2 { // rows may join, and then planes
		if box.rows == 1 { // the planes can serve as rows
			dst.rowStride = dst.planeStride
			src.rowStride = src.planeStride
			box = shape{planes: 1, rows: box.planes, width: box.width}
		}
		if hasNoGaps := dst.rowStride == box.width && src.rowStride == box.width; hasNoGaps {
			box = shape{planes: box.planes, rows: 1, width: box.rows * box.width}
		}
	}
	return box
}

func copyBox(dst, src layout, box shape) {
	box = joinRows(&dst, &src, box)
	switch box.width {
	case 1:
		copyNarrowBox[[1]byte](dst, src, box)
	case 2:
		copyNarrowBox[[2]byte](dst, src, box)
	case 4:
		copyNarrowBox[[4]byte](dst, src, box)
	case 8:
		copyNarrowBox[[8]byte](dst, src, box)
	case 16:
		copyNarrowBox[[16]byte](dst, src, box)
	default:
		copyWideBox(dst, src, box)
	}
}

func copyWideBox(dst, src layout, box shape) {
	for plane := range box.planes {
		to := plane * dst.planeStride
		from := plane * src.planeStride
		for range box.rows {
			copy(dst.memory[to:to+box.width], src.memory[from:from+box.width])
			to += dst.rowStride
			from += src.rowStride
		}
	}
}

// copyNarrowBox moves each row as one value, which is faster than a call of copy.
func copyNarrowBox[Row [1]byte | [2]byte | [4]byte | [8]byte | [16]byte](dst, src layout, box shape) {
	for plane := range box.planes {
		to := plane * dst.planeStride
		from := plane * src.planeStride
		for range box.rows {
			*(*Row)(unsafe.Pointer(&dst.memory[to])) = *(*Row)(unsafe.Pointer(&src.memory[from]))
			to += dst.rowStride
			from += src.rowStride
		}
	}
}

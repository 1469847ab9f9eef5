package plan

// This file remembers which tasks last used each part of a buffer. The buffer is cut
// into slabs along its first dimension wherever a use began or ended, each slab along
// the second, and so on. A slab that is not cut is a cell, and all its elements have the
// same past. A use finds its cells by binary search. After task 0 has written all of a
// matrix and task 1 its interior, the writers of the cells are
//
//	0 0 0 0 0      one slab of rows, which is a cell
//	0|1 1 1|0      one slab of rows, cut into three cells
//	0|1 1 1|0
//	0 0 0 0 0      one slab of rows, which is a cell
//
// Where that would be slow, cells are merged, and an empty task stands for all
// their writers. Later uses then wait for more than they must, never for less.

import (
	"math"
	"slices"
	"sort"
)

// These bound the work for one task. Beyond any of them, cells or readers are merged.
const (
	maxCellsOfUse    = 128     // the cells that one use overlaps
	maxPartsOfSlab   = 1 << 10 // the parts that one slab is cut into
	maxCellsMade     = 1 << 14 // see [history.cellsMade]
	maxCopiedReaders = 8       // the readers of a cell that is cut in two
)

// A history is the past of one buffer.
type history struct {
	root      slab
	cellsMade int // since the root was last a single cell
}

// A slab is either cut into parts along the next dimension, or else a cell.
type slab struct {
	start int // in the dimension along which its parent is cut; it ends where the next part starts
	parts []slab

	writer  int   // the last task to write a cell, or none
	readers []int // the tasks that have read a cell since then
}

func (s *slab) isCell() bool { return s.parts == nil }

// partAt returns the position of the part that has an index.
func (s *slab) partAt(index int) int {
	return sort.Search(len(s.parts), func(i int) bool { return s.parts[i].start > index }) - 1
}

// partsIn returns the positions from ≤ i < to of the parts that have some indices of a box in a dimension.
func (s *slab) partsIn(box *Box, dim int) (from, to int) {
	to = sort.Search(len(s.parts), func(i int) bool { return s.parts[i].start >= box.Hi[dim] })
	return s.partAt(box.Lo[dim]), to
}

// eachCell calls visit for each cell that overlaps box from dimension dim on. It stops, and returns false, if visit does.
func (s *slab) eachCell(box *Box, dim int, visit func(*slab) bool) bool {
	if s.isCell() {
		return visit(s)
	}
	from, to := s.partsIn(box, dim)
	for i := from; i < to; i++ {
		if !s.parts[i].eachCell(box, dim+1, visit) {
			return false
		}
	}
	return true
}

// everywhere is a box that overlaps every cell.
var everywhere = func() (box Box) {
	for dim := range box.Lo {
		box.Lo[dim], box.Hi[dim] = math.MinInt, math.MaxInt
	}
	return box
}()

// hasTooManyCellsIn reports whether a box overlaps more cells than one use may.
func (h *history) hasTooManyCellsIn(box *Box) bool {
	cells := 0
	return !h.root.eachCell(box, 0, func(*slab) bool {
		cells++
		return cells <= maxCellsOfUse
	})
}

// coarsen merges cells until a use of box is cheap.
func (tr *Tracker) coarsen(h *history, box *Box) {
	root := &h.root
	switch {
	case root.isCell(), h.cellsMade < maxCellsOfUse: // which is too few for any use
		return
	case h.cellsMade > maxCellsMade:
		*h = history{root: tr.merge(root.parts...)}
	case h.hasTooManyCellsIn(box):
		from, to := root.partsIn(box, 0)
		root.parts = slices.Replace(root.parts, from, to, tr.merge(root.parts[from:to]...))
	}
}

// merge returns one cell to stand for adjacent slabs, which are not the root.
func (tr *Tracker) merge(slabs ...slab) slab {
	var writers, readers []int
	for i := range slabs {
		slabs[i].eachCell(&everywhere, 1, func(cell *slab) bool {
			writers = append(writers, cell.writer)
			readers = append(readers, cell.readers...)
			return true
		})
	}
	cell := slab{start: slabs[0].start, writer: tr.join(writers)}
	if reader := tr.join(readers); reader != none {
		cell.readers = []int{reader}
	}
	return cell
}

// cutAt makes a part of s start at an index, and returns the position of that part.
func (tr *Tracker) cutAt(h *history, s *slab, index int) int {
	i := s.partAt(index)
	if s.parts[i].start == index {
		return i
	}
	upper := tr.clone(h, &s.parts[i])
	upper.start = index
	s.parts = slices.Insert(s.parts, i+1, upper)
	return i + 1
}

// clone returns a slab that has the same past as s, and shares no memory with it.
func (tr *Tracker) clone(h *history, s *slab) slab {
	if len(s.readers) > maxCopiedReaders {
		s.readers = tr.merge(*s).readers
	}
	h.cellsMade++
	clone := slab{start: s.start, writer: s.writer, readers: slices.Clone(s.readers)}
	for i := range s.parts {
		clone.parts = append(clone.parts, tr.clone(h, &s.parts[i]))
	}
	return clone
}

// noteClaim notes that a task made a claim, in the part of s that the claim covers from dimension dim on.
func (tr *Tracker) noteClaim(h *history, s *slab, c *claim, dim, task int) {
	switch {
	case !c.isWholeFrom(dim):
		parts := tr.cutToFit(h, s, c, dim)
		for i := range parts {
			tr.noteClaim(h, &parts[i], c, dim+1, task)
		}
	case c.writes:
		s.parts = nil
		s.writer = task
		s.readers = s.readers[:0]
	default:
		s.eachCell(&everywhere, dim, func(cell *slab) bool {
			tr.noteReader(cell, task)
			return true
		})
	}
}

// cutToFit cuts a slab where a claim begins and ends in a dimension, and returns the parts between.
func (tr *Tracker) cutToFit(h *history, s *slab, c *claim, dim int) []slab {
	if len(s.parts) > maxPartsOfSlab {
		cell := tr.merge(s.parts...)
		*s = slab{start: s.start, writer: cell.writer, readers: cell.readers}
	}
	if s.isCell() {
		s.parts = []slab{{start: math.MinInt, writer: s.writer, readers: s.readers}}
		s.readers = nil
	}
	from := 0
	if c.box.Lo[dim] != c.buffer.Shape.Lo[dim] {
		from = tr.cutAt(h, s, c.box.Lo[dim])
	}
	to := len(s.parts)
	if c.box.Hi[dim] != c.buffer.Shape.Hi[dim] {
		to = tr.cutAt(h, s, c.box.Hi[dim])
	}
	if c.writes && c.isWholeFrom(dim+1) {
		// All these parts are about to have the same past, so one is enough.
		s.parts = slices.Delete(s.parts, from+1, to)
		to = from + 1
	}
	return s.parts[from:to]
}

// noteReader notes that the current task reads a cell. It takes the place of the reader
// before it if it follows that one, which keeps the list short along a chain.
func (tr *Tracker) noteReader(cell *slab, task int) {
	if n := len(cell.readers); n > 0 {
		last := &cell.readers[n-1]
		if _, follows := slices.BinarySearch(tr.deps, *last); follows || *last == task {
			*last = task
			return
		}
	}
	if cell.writer != task {
		cell.readers = append(cell.readers, task)
	}
}

package blocking

// This file sees each buffer that the loop writes as a field of cells, unless it is only used at fixed places.
//
// A field's layout comes from how far a kernel's access moves for each step of its indices. So in a kernel
// over (y, x), a.At(y, x) and a[y*n+x] give the same field. An offset in the buffer is then taken apart like digits:
//
//	slab    which of several whole grids that follow each other, as q in f.At(q, y, x)
//	cell    the position in that grid, counted from the field's origin
//	inner   the byte within a cell, as of a struct
//
// A slab and an inner offset together are a plane.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
)

// A field is a buffer that has the same bytes for each cell.
type field struct {
	buffer    *plan.Buffer
	number    int // its position among the loop's
	rank      int
	strides   stencil.Vector
	extents   stencil.Vector
	slabBytes int
	origin    stencil.Vector // where in the field's grid the loop's cell 0 is

	// The rest are set once the planes' lives are known.

	from, to       int // the bytes of the buffer that hold its cells
	hasTwoStandIns bool
}

// A place is an offset in a field's buffer, taken apart.
type place struct {
	slab, inner int
	cell        stencil.Vector
}

func (f *field) cellBytes() int { return f.strides[f.rank-1] }

// hasWholeElements reports whether each cell is one or more of the elements that its buffer was made for, so that all cells have one type.
func (f *field) hasWholeElements() bool {
	return f.cellBytes()%f.buffer.Part(f.buffer.Shape).Elem == 0
}

func (f *field) locate(offset int) place {
	p := place{slab: offset / f.slabBytes}
	offset %= f.slabBytes
	for dim, stride := range f.strides[:f.rank] {
		p.cell[dim] = offset/stride - f.origin[dim]
		offset %= stride
	}
	p.inner = offset
	return p
}

// offsetOf is the inverse of locate.
func (f *field) offsetOf(p place) int {
	offset := p.slab*f.slabBytes + p.inner
	for dim, stride := range f.strides[:f.rank] {
		offset += (f.origin[dim] + p.cell[dim]) * stride
	}
	return offset
}

// inBuffer returns where some of the loop's cells are in the field's own grid.
func (f *field) inBuffer(cells plan.Box) plan.Box {
	for dim, origin := range f.origin[:f.rank] {
		cells.Lo[dim] += origin
		cells.Hi[dim] += origin
	}
	return cells
}

func (l *Loop) fieldOf(b *plan.Buffer) *field {
	for _, f := range l.fields {
		if f.buffer == b {
			return f
		}
	}
	return nil
}

// findFields sets the loop's rank, and gives a field to each buffer that it writes and that needs one.
func (l *Loop) findFields(tasks []*task) error {
	var grids []*plan.Buffer
	note := func(b *plan.Buffer) {
		if l.isWritten[b] && !slices.Contains(grids, b) {
			grids = append(grids, b)
		}
	}
	for _, t := range tasks {
		for a := range t.accesses {
			if _, isFixed := a.fixedOffset(); !isFixed && l.isWritten[a.view.Buffer] && !l.isLog[a.view.Buffer] {
				note(a.view.Buffer)
				l.rank = max(l.rank, len(thickDims(t.launch.Range)))
			}
		}
		if t.launch == nil {
			plan.OwnUses(t.Task, func(u plan.Use) {
				if u.View.Len() > 1 {
					note(u.View.Buffer)
				}
			})
		}
	}
	if l.rank == 0 {
		return ErrNoStencil
	}
	if l.rank > stencil.MaxRank {
		return fmt.Errorf("its kernels have more than %d indices", stencil.MaxRank)
	}
	for _, b := range grids {
		f, err := l.layOut(b, tasks)
		if err != nil {
			return err
		}
		l.align(f, tasks)
		f.number = len(l.fields)
		l.fields = append(l.fields, f)
	}
	return nil
}

// layOut returns the field of a buffer, by the first access that goes through it forwards in all dimensions.
func (l *Loop) layOut(b *plan.Buffer, tasks []*task) (*field, error) {
	isUsedByKernel := false
	for _, t := range tasks {
		for a := range t.accesses {
			dims := thickDims(t.launch.Range)
			isUsedByKernel = isUsedByKernel || a.view.Buffer == b
			if a.view.Buffer != b || len(dims) != l.rank {
				continue
			}
			f := &field{buffer: b, rank: l.rank}
			for i, dim := range dims {
				f.strides[i] = a.scale(dim)
			}
			slices.SortFunc(f.strides[:f.rank], func(a, b int) int { return cmp.Compare(b, a) }) // a kernel may take x before y
			if !f.setExtents(a.view) {
				continue
			}
			if f.cellBytes() > l.limits.MaxCellBytes {
				return nil, fmt.Errorf("neighbouring cells of %s are more than %d bytes apart", l.Name(b), l.limits.MaxCellBytes)
			}
			return f, nil
		}
	}
	if !isUsedByKernel {
		return nil, fmt.Errorf("only copies and fills use %s; a copy between views that overlap goes through such an array", l.Name(b))
	}
	return nil, fmt.Errorf("no kernel goes forwards through %s with an index for each dimension of the loop's grids, which have %d", l.Name(b), l.rank)
}

// align sets the origin of a new field, by the first kernel that also uses an earlier one.
//
// That kernel may be given a window in the middle of a large array, and the whole of a small one. Their first cells
// are then the same cell of the loop. But views that start close together are taken for the neighbours of a stencil.
func (l *Loop) align(f *field, tasks []*task) {
	for _, t := range tasks {
		var own, other *plan.View
		for a := range t.accesses {
			if a.view.Buffer == f.buffer {
				own = cmp.Or(own, a.view)
			} else if l.fieldOf(a.view.Buffer) != nil {
				other = cmp.Or(other, a.view)
			}
		}
		if own == nil || other == nil || len(thickDims(t.launch.Range)) != l.rank {
			continue
		}
		earlier := l.fieldOf(other.Buffer)
		ownStart, otherStart := f.locate(own.Offset).cell, earlier.locate(other.Offset).cell
		for dim := range l.rank {
			origin := ownStart[dim] - otherStart[dim]
			areClose := abs(origin-earlier.origin[dim]) <= l.limits.MaxReach/2
			if areClose {
				origin = earlier.origin[dim]
			}
			if abs(origin)+f.extents[dim] <= maxCoordinate {
				f.origin[dim] = origin
			}
		}
		return
	}
}

func abs(x int) int { return max(x, -x) }

// setExtents completes a field whose strides come from an access through some view. It reports whether they are those of a grid.
func (f *field) setExtents(v *plan.View) bool {
	outermost := f.strides[0]
	if slices.Min(f.strides[:f.rank]) <= 0 || outermost > maxCoordinate {
		return false
	}
	f.slabBytes = ir.RoundUp(f.buffer.Bytes, outermost)
	whole := f.buffer.Part(f.buffer.Shape)
	for _, stride := range slices.Concat(v.Strides[:v.Rank], whole.Strides[:whole.Rank]) {
		if stride > outermost && stride%outermost == 0 {
			f.slabBytes = min(f.slabBytes, stride)
		}
	}
	outer := f.slabBytes
	for dim, stride := range f.strides[:f.rank] {
		if outer%stride != 0 || outer/stride > maxCoordinate || dim > 0 && outer == stride {
			return false
		}
		f.extents[dim] = outer / stride
		outer = stride
	}
	return true
}

// A plane is one number or bool in each cell of a field.
type plane struct {
	field       *field
	number      int // its position among the loop's
	slab, inner int
	typ         ir.Type

	// The rest are set once all steps are known.

	hull    plan.Box
	written plan.BoxSet
	life    stencil.Life
	// doubtful is the cells that a sweep may write and may leave alone, if other work could be using them.
	doubtful plan.BoxSet
	result   *plane // nil if nothing can see its last values
}

// planeAt returns the plane that holds a scalar of some type, and adds it if it is new.
func (l *Loop) planeAt(f *field, at place, t ir.Type) (*plane, error) {
	if t == ir.Bool && !f.hasWholeElements() { // other cells may have any bytes there
		t = ir.U8
	}
	fits := at.inner+t.Size() <= f.cellBytes()
	for _, p := range l.planes {
		overlaps := p.field == f && p.slab == at.slab && p.inner < at.inner+t.Size() && at.inner < p.inner+p.typ.Size()
		if overlaps && p.inner == at.inner && p.typ.Size() == t.Size() {
			p.typ = commonType(p.typ, t)
			return p, nil
		}
		fits = fits && !overlaps
	}
	if !fits {
		return nil, fmt.Errorf("%s is used as types of different sizes", l.Name(f.buffer))
	}
	if len(l.planes) == l.limits.MaxPlanes {
		return nil, fmt.Errorf("its grids have more than %d numbers for each cell", l.limits.MaxPlanes)
	}
	p := &plane{field: f, number: len(l.planes), slab: at.slab, inner: at.inner, typ: t}
	l.planes = append(l.planes, p)
	return p, nil
}

// commonType returns the type in which to keep a value that is accessed as two of one size.
// What is ever seen as a bool is one, since no view of other bytes can be of bools.
func commonType(known, other ir.Type) ir.Type {
	if other == ir.Bool {
		return other
	}
	return known
}

// offsetOf returns where one of the plane's cells is in its buffer.
func (p *plane) offsetOf(cell stencil.Vector) int {
	return p.field.offsetOf(place{slab: p.slab, inner: p.inner, cell: cell})
}

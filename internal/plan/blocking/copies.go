package blocking

// This file writes a copy or a fill of a field as a kernel over its cells, with a store for each plane.
//
// A view that holds a box of cells may have any shape, such as that of one long vector. So it is recut
// to the digits of its field (fields.go), and the copy's source is recut in the same way.

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// isFlatCopy reports whether a task is a launch that only copies, and has fewer indices than the cells have dimensions.
func (l *Loop) isFlatCopy(t *task) bool {
	return t.launch.Range.Rank < l.rank && t.launch.Disjoint() && len(analysis.Moves(t.Task.(*plan.Launch).Code.IR)) > 0
}

// asLaunches returns the launches that do the work of a copy, a fill or a flat copy.
func (l *Loop) asLaunches(t *task) (launches []*task, err error) {
	parts := []plan.Task{t.Task}
	if original, isLaunch := t.Task.(*plan.Launch); isLaunch {
		parts = nil
		for _, move := range analysis.Moves(original.Code.IR) {
			dst, _ := original.Args[move.Dst].View.Sub(original.Range) // the launch cannot fault, so both exist
			src, _ := original.Args[move.Src].View.Sub(original.Range)
			parts = append(parts, &plan.Copy{Dst: dst, Src: src})
		}
	}
	for _, part := range parts {
		m := move{Loop: l, task: t}
		switch part := part.(type) {
		case *plan.Copy:
			m.dst, m.src = part.Dst, part.Src
		case *plan.Fill:
			m.dst, m.value = part.Dst, part.Value
		}
		kernels := plan.Kernels(nil, part) // which will do for scalars
		if f := l.fieldOf(m.dst.Buffer); f != nil {
			kernels = []*plan.Launch{m.overCells(f)}
		}
		for _, k := range kernels {
			if k == nil || !isSmall(k) {
				return nil, fmt.Errorf("%v does not cover a box of the cells of %s", t, l.Name(m.dst.Buffer))
			}
			launches = append(launches, t.withCode(k, k.Code))
		}
	}
	return launches, nil
}

// A move is a copy, or a fill if it has a value.
type move struct {
	*Loop
	task     *task
	dst, src *plan.View
	value    []byte
}

// overCells returns the launch that makes the move, or nil if its destination is no box of a field's cells.
func (m move) overCells(f *field) *plan.Launch {
	first := f.locate(m.dst.Offset)
	last := f.locate(m.dst.Offset + m.dst.Span() - 1)
	digits := []run{{last.slab - first.slab + 1, f.slabBytes}}
	cells := plan.Box{Rank: m.rank}
	for dim := range m.rank {
		cells.Hi[dim] = last.cell[dim] - first.cell[dim] + 1
		digits = append(digits, run{cells.Hi[dim], f.strides[dim]})
	}
	cellBytes := last.inner - first.inner + 1
	digits = append(digits, run{cellBytes, 1})
	if !slices.Equal(recut(m.dst, digits), digits) || m.src == nil && cellBytes%m.dst.Elem != 0 {
		return nil
	}

	launch := &plan.Launch{Range: cells}
	var pieces [][]piece // by slab
	for slab := range min(digits[0].count, m.limits.MaxPlanes+1) {
		views := []*plan.View{slabOf(m.dst, digits, slab)}
		if m.src != nil {
			views = append(views, slabOf(m.src, recut(m.src, digits), slab))
		}
		if slices.Contains(views, nil) {
			return nil
		}
		pieces = append(pieces, m.piecesOf(views))
		if pieces[slab] == nil {
			return nil
		}
		launch.Args = append(launch.Args, m.argumentsFor(views, pieces[slab])...)
	}
	name := plan.Title(m.task.Task)
	launch.Code = m.Code(fmt.Sprint("move ", name, m.rank, m.src == nil, pieces), func() *plan.Code {
		return plan.NewCode(buildMove(name, m.rank, m.src == nil, pieces), nil)
	})
	return launch
}

// A run is so many things that are a stride apart.
type run struct{ count, stride int }

// recut returns the strides with which a view's bytes, in their order, have the counts of some runs, or nil if there are none.
// A run of one keeps its stride.
func recut(v *plan.View, like []run) []run {
	own := []run{{v.Elem, 1}} // the innermost first, and merged wherever they have no gap
	for dim := v.Rank - 1; dim >= 0; dim-- {
		if inner := &own[len(own)-1]; v.Strides[dim] == inner.count*inner.stride {
			inner.count *= v.Extents[dim]
		} else {
			own = append(own, run{v.Extents[dim], v.Strides[dim]})
		}
	}
	isUsedUp := func(r run) bool { return r.count == 1 }
	runs := slices.Clone(like)
	for i, wanted := range slices.Backward(like) {
		own = slices.DeleteFunc(own, isUsedUp)
		if wanted.count == 1 {
			continue
		}
		if wanted.count < 1 || len(own) == 0 || own[0].count%wanted.count != 0 {
			return nil
		}
		runs[i].stride = own[0].stride
		own[0] = run{own[0].count / wanted.count, own[0].stride * wanted.count}
	}
	if len(slices.DeleteFunc(own, isUsedUp)) > 0 || runs[len(runs)-1].stride != 1 {
		return nil
	}
	return runs
}

// slabOf returns one slab of a view that has been recut, or nil if it could not be. Its
// elements are the bytes of a cell. They may have gaps between them, so it has one more dimension, of 1.
func slabOf(v *plan.View, digits []run, slab int) *plan.View {
	if digits == nil {
		return nil
	}
	cells := digits[1 : len(digits)-1]
	cellBytes := digits[len(digits)-1].count
	view := &plan.View{Buffer: v.Buffer, Offset: v.Offset + slab*digits[0].stride, Elem: cellBytes, Rank: len(cells) + 1}
	for dim, r := range append(slices.Clip(cells), run{1, cellBytes}) {
		view.Extents[dim] = r.count
		view.Strides[dim] = r.stride
	}
	return view
}

// A piece is one scalar of an element.
type piece struct {
	offset int
	typ    ir.Type
}

// piecesOf cuts the elements of a slab's destination and source into scalars. Those
// follow the planes that are known, and are elsewhere as wide as can be. It returns nil if one would not be aligned.
func (m move) piecesOf(views []*plan.View) (pieces []piece) {
	alignment := ir.U64.Size()
	for _, v := range views {
		for dim, stride := range v.Strides[:v.Rank-1] {
			for v.Extents[dim] > 1 && stride%alignment != 0 {
				alignment /= 2
			}
		}
	}
	isAligned := func(offset, bytes int) bool {
		return bytes <= alignment && !slices.ContainsFunc(views, func(v *plan.View) bool { return (v.Offset+offset)%bytes != 0 })
	}
	known := m.knownPieces(views)
	for offset := 0; offset < views[0].Elem; {
		end := views[0].Elem
		if i := slices.IndexFunc(known, func(p piece) bool { return p.offset >= offset }); i >= 0 {
			end = known[i].offset
		}
		next := piece{offset: offset}
		for bytes := 1; offset+bytes <= end && isAligned(offset, bytes); bytes *= 2 {
			next.typ = plan.IntegerType(bytes, false)
		}
		if end == offset {
			next = known[slices.IndexFunc(known, func(p piece) bool { return p.offset == offset })]
		}
		if !isAligned(offset, next.typ.Size()) || offset+next.typ.Size() > views[0].Elem {
			return nil
		}
		pieces = append(pieces, next)
		offset += next.typ.Size()
	}
	return pieces
}

// knownPieces returns the planes that start within the first element of any of some views, in the order of their offsets.
func (m move) knownPieces(views []*plan.View) (known []piece) {
	for _, v := range views {
		for _, p := range m.planes {
			if p.field.buffer != v.Buffer {
				continue
			}
			at := p.field.locate(v.Offset)
			if offset := p.inner - at.inner; p.slab == at.slab && 0 <= offset && offset < v.Elem {
				known = append(known, piece{offset, p.typ})
			}
		}
	}
	for i := range known {
		if known[i].typ == ir.Bool { // the other view may be of any bytes
			known[i].typ = ir.U8
		}
	}
	slices.SortStableFunc(known, func(a, b piece) int { return a.offset - b.offset })
	return known
}

// argumentsFor returns those of one slab: its destination, and then its source or the value of each piece.
func (m move) argumentsFor(views []*plan.View, pieces []piece) (args []plan.Arg) {
	for _, v := range views {
		args = append(args, plan.Arg{View: v})
	}
	if m.src == nil {
		cell := bytes.Repeat(m.value, views[0].Elem/len(m.value))
		for _, p := range pieces {
			args = append(args, plan.Arg{Bits: p.typ.Decode(cell[p.offset:])})
		}
	}
	return args
}

// buildMove returns the kernel that copies or fills the pieces of each slab.
func buildMove(name string, rank int, fills bool, slabs [][]piece) *ir.Kernel {
	b := ir.NewBuilder(&ir.Kernel{Name: name, Rank: rank})
	var index []*ir.Value
	for dim := range rank {
		index = append(index, b.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)}))
	}
	index = append(index, b.Const(ir.I64, 0))
	for _, pieces := range slabs {
		last := pieces[len(pieces)-1]
		array := ir.Param{Name: "dst", Role: ir.Array, Rank: rank + 1, Bytes: last.offset + last.typ.Size()}
		dst := b.Declare(array)
		if !fills {
			array.Name = "src"
			b.Declare(array)
		}
		for _, p := range pieces {
			location := append(slices.Clip(index), b.Const(ir.I64, uint64(p.offset)))
			source := ir.Value{Op: ir.Load, Type: p.typ, Param: dst + 1, Args: location}
			if fills {
				source = ir.Value{Op: ir.Arg, Type: p.typ, Param: b.Declare(ir.Param{Name: "value", Type: p.typ})}
			}
			b.Emit(ir.Value{Op: ir.Store, Param: dst, Args: append(slices.Clip(location), b.Emit(source))})
		}
	}
	b.Op(ir.Return, ir.Void)
	return b.Finish()
}

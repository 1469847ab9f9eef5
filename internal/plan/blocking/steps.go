package blocking

// This file turns launches into steps, which run for each cell of a box.
//
// A step's anchor says which cell each index stands for. That is the cell to which the index stores, if it
// stores to any. Every access is then at an offset from that. A kernel for the edges of a grid
// may have several anchors, and becomes a step for each:
//
//	u.Set(0, k, u.At(1, k))            the cells [0:1, 0:n], which load at (+1, 0)
//	u.Set(m-1, k, u.At(m-2, k))        the cells [m-1:m, 0:n], which load at (−1, 0)

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
)

// A step is a launch that runs for each of some cells, or once on the scalars.
type step struct {
	*task
	onScalars bool
	anchor    anchor

	uses      []cellUse
	logStores []access
	scalarOf  map[*ir.Value]*scalar
	targets   map[int][]*scalar // by parameter, for each part of a reduction
}

// An anchor says which cell each index of a launch stands for.
type anchor struct {
	first stencil.Vector  // the cell of the launch's first index
	dims  [ir.MaxRank]int // the dimension of the cells along which each index runs, or stencil.Fixed
}

// A cellUse is a box of a plane's cells that an instruction accesses, each from a cell at the same offset.
type cellUse struct {
	instr    *ir.Value
	plane    *plane
	cells    plan.Box
	offset   stencil.Vector
	distance int  // see [stencil.Choice]
	isSure   bool // each of the cells gets such an access in every sweep

	indices     plan.Box // those of the launch that make the access
	isAmbiguous bool     // at other indices, the instruction has the same distance but another offset or plane
}

func (u cellUse) writes() bool { return u.instr.Op == ir.Store }

// cellsOf returns the cells that some of a launch's indices stand for, if the first of those stands for a given one.
func (a anchor) cellsOf(indices plan.Box, first stencil.Vector, rank int) plan.Box {
	cells := plan.Box{Rank: rank}
	for dim := range rank {
		cells.Lo[dim] = first[dim]
		cells.Hi[dim] = first[dim] + 1
	}
	for dim, along := range a.dims[:indices.Rank] {
		if along != stencil.Fixed {
			cells.Hi[along] = first[along] + indices.Extent(dim)
		}
	}
	return cells
}

// cellsOf returns those for which a step runs.
func (l *Loop) cellsOf(s *step) plan.Box {
	return s.anchor.cellsOf(s.launch.Range, s.anchor.first, l.rank)
}

// findSteps turns the tasks into steps. Launches come first, since copies and fills take their types from those.
func (l *Loop) findSteps(tasks []*task) error {
	steps := make([][]*step, len(tasks))
	for _, wantsLaunches := range [...]bool{true, false} {
		for i, t := range tasks {
			if isLaunch := t.launch != nil && !l.isFlatCopy(t); isLaunch != wantsLaunches {
				continue
			}
			launches := []*task{t}
			var err error
			if !wantsLaunches {
				launches, err = l.asLaunches(t)
			}
			for _, launch := range launches {
				if err == nil {
					steps[i], err = l.appendSteps(steps[i], launch)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	l.steps = slices.Concat(steps...)
	if len(l.steps) > l.limits.MaxSteps {
		return fmt.Errorf("it has more than %d kernels, counting one for each edge that a kernel sets", l.limits.MaxSteps)
	}
	return nil
}

// appendSteps appends those of a launch.
func (l *Loop) appendSteps(steps []*step, t *task) ([]*step, error) {
	groups, err := l.groupStores(t)
	if err != nil {
		return nil, err
	}
	var parts []*step
	for _, group := range groups {
		part := t
		if len(groups) > 1 {
			part = l.keepingStores(t, group.stores)
		}
		s := &step{task: part, anchor: group.anchor, onScalars: group.onScalars}
		if err := l.findUses(s); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(parts, s.conflictsWith) {
			return nil, fmt.Errorf("%v uses a cell that it also sets for another edge; give each edge a kernel of its own", t)
		}
		parts = append(parts, s)
	}
	return append(steps, parts...), nil
}

// conflictsWith reports whether either of two steps writes a cell that the other uses.
func (s *step) conflictsWith(other *step) bool {
	return slices.ContainsFunc(s.uses, func(u cellUse) bool {
		return slices.ContainsFunc(other.uses, func(v cellUse) bool {
			return u.plane == v.plane && (u.writes() || v.writes()) && u.cells.Overlaps(v.cells)
		})
	})
}

// A storeGroup is the stores to fields and logs that make up one step.
type storeGroup struct {
	anchor    anchor
	stores    []*ir.Value
	onScalars bool // it has no stores to fields, and stands for those to scalars
}

// groupStores returns a group for each step of a launch.
func (l *Loop) groupStores(t *task) (groups []storeGroup, err error) {
	var (
		isGrouped     = map[*ir.Value]bool{}
		firstLoad     *anchor
		storesScalars bool
		logStores     []*ir.Value
	)
	for a := range t.accesses {
		if l.isLog[a.view.Buffer] {
			logStores = append(logStores, a.Instr)
			continue
		}
		f := l.fieldOf(a.view.Buffer)
		storesScalars = storesScalars || f == nil && a.Instr.Op == ir.Store
		if f == nil || isGrouped[a.Instr] {
			continue
		}
		found, isAnchor := l.anchorOf(t, a, f)
		switch {
		case a.Instr.Op == ir.Load && isAnchor && firstLoad == nil:
			firstLoad = &found
		case a.Instr.Op == ir.Load:
		case !isAnchor:
			return nil, l.strays(t, a)
		default:
			isGrouped[a.Instr] = true
			groups = withStore(groups, found, a.Instr)
		}
	}

	if len(logStores) > 0 { // they go with the cells that they record
		if len(groups) == 0 && firstLoad != nil {
			groups = []storeGroup{{anchor: *firstLoad}}
		}
		if len(groups) > 0 {
			groups[0].stores = append(groups[0].stores, logStores...)
		}
	}

	runsOnce := t.launch.Range.Rank == 0
	switch {
	case runsOnce && (storesScalars || len(groups) == 0):
		return append(groups, storeGroup{onScalars: true}), nil
	case len(groups) == 0 && firstLoad == nil:
		return nil, fmt.Errorf("%v does not go through any of the grids that the loop writes; move it out of the loop, or give it no index", t)
	case len(groups) == 0:
		return []storeGroup{{anchor: *firstLoad}}, nil
	case len(thickDims(t.launch.Range)) == l.rank:
		return []storeGroup{mainGroup(groups, t.launch.Range)}, nil
	case len(groups) > 1 && t.launch.Code.Reductions > 0:
		return nil, fmt.Errorf("%v both reduces and sets several edges; do those in separate kernels", t)
	}
	return groups, nil
}

// withStore adds a store to the group that has its anchor, or else to a new one.
func withStore(groups []storeGroup, at anchor, store *ir.Value) []storeGroup {
	i := slices.IndexFunc(groups, func(g storeGroup) bool { return g.anchor == at })
	if i < 0 {
		return append(groups, storeGroup{anchor: at, stores: []*ir.Value{store}})
	}
	groups[i].stores = append(groups[i].stores, store)
	return groups
}

// mainGroup returns the group whose cells are the launch's own indices, or else the first. The stores of the others become pushes.
func mainGroup(groups []storeGroup, indices plan.Box) storeGroup {
	var own stencil.Vector
	for i, dim := range thickDims(indices) {
		own[i] = indices.Lo[dim]
	}
	return groups[max(0, slices.IndexFunc(groups, func(g storeGroup) bool { return g.anchor.first == own }))]
}

// anchorOf returns the anchor under which an access is at the step's own cell, at least in one zone. There is none unless
// each index moves the access one cell along a dimension of its own.
func (l *Loop) anchorOf(t *task, a access, f *field) (found anchor, exists bool) {
	routes, _ := a.routes(a.indices, l.limits.MaxChoices)
	if len(routes) == 0 {
		return anchor{}, false
	}
	middle := routes[len(routes)/2]
	found.first = f.locate(middle.offset).cell
	for dim := range found.dims {
		found.dims[dim] = stencil.Fixed
	}
	dims := thickDims(t.launch.Range)
	for i, dim := range dims {
		along := slices.Index(f.strides[:f.rank], a.scale(dim))
		if along < 0 && len(dims) == l.rank && a.indices.Extent(dim) == 1 { // in so thin a zone a clamped index does not move
			along = i
		}
		if along < 0 || slices.Contains(found.dims[:], along) {
			return anchor{}, false
		}
		found.dims[dim] = along
		found.first[along] -= middle.indices.Lo[dim] - t.launch.Range.Lo[dim]
	}
	return found, true
}

// strays returns the error for an access that is at no fixed offset from its cell.
func (l *Loop) strays(t *task, a access) error {
	return fmt.Errorf("%v uses %s%s, at no short and known offset from its own cell; "+
		"all kernels must have an index for each dimension of one grid, and add only small constants to those", t, l.Name(a.view.Buffer), where(a.Instr))
}

// keepingStores returns a task whose kernel has no other stores to fields and logs than some, and nothing that only the others need.
func (l *Loop) keepingStores(t *task, kept []*ir.Value) *task {
	original := t.launch.Code.IR
	var dropped []int
	for v := range original.Instrs() {
		if v.Op != ir.Store || original.Params[v.Param].Role != ir.Array || slices.Contains(kept, v) {
			continue
		}
		if buffer := t.launch.Args[v.Param].View.Buffer; l.fieldOf(buffer) != nil || l.isLog[buffer] {
			dropped = append(dropped, v.ID)
		}
	}
	return t.withCode(t.launch, l.Code(fmt.Sprint("without stores ", t.launch.Code.ID, dropped), func() *plan.Code {
		k := original.Clone()
		for _, b := range k.Blocks {
			b.Instrs = slices.DeleteFunc(b.Instrs, func(v *ir.Value) bool { return slices.Contains(dropped, v.ID) })
		}
		k.Number()
		return plan.NewCode(passes.Prune(k), nil)
	}))
}

// findUses notes what a step does to cells, logs and scalars.
func (l *Loop) findUses(s *step) (err error) {
	s.scalarOf = map[*ir.Value]*scalar{}
	for a := range s.accesses {
		f := l.fieldOf(a.view.Buffer)
		switch {
		case f != nil && s.onScalars:
			err = fmt.Errorf("%v runs once, and reads %s%s to set a scalar; keep scalars out of grids, and read a cell by a reduction over it",
				s, l.Name(f.buffer), where(a.Instr))
		case f != nil:
			err = l.addCellUses(s, a, f, a.indices)
		case l.isLog[a.view.Buffer]:
			s.logStores = append(s.logStores, a)
		case l.isWritten[a.view.Buffer]:
			err = l.addScalarUse(s, a)
		}
		if err != nil {
			return err
		}
	}
	return l.findTargets(s)
}

// addCellUses notes the cells that an access reaches from some of its zone's indices.
func (l *Loop) addCellUses(s *step, a access, f *field, indices plan.Box) error {
	for _, dim := range thickDims(indices) {
		if a.scale(dim) != f.strides[s.anchor.dims[dim]] {
			return l.addCellUsesOneByOne(s, a, f, indices, dim)
		}
	}
	routes, areFew := a.routes(indices, l.limits.MaxChoices)
	if !areFew {
		return l.strays(s.task, a)
	}
	for _, r := range routes {
		if err := l.addCellUse(s, a, f, r); err != nil {
			return err
		}
	}
	return nil
}

// addCellUse notes the cells on one route of an access, which keeps step with the indices.
func (l *Loop) addCellUse(s *step, a access, f *field, r route) (err error) {
	if r.offset < 0 {
		return l.strays(s.task, a)
	}
	at := f.locate(r.offset)
	use := cellUse{
		instr: a.Instr, isSure: a.Sure, indices: r.indices,
		cells: s.anchor.cellsOf(r.indices, at.cell, l.rank), distance: r.offset - a.view.Offset,
	}
	for dim := range l.rank {
		if f.inBuffer(use.cells).Hi[dim] > f.extents[dim] { // it runs from one row into the next
			return l.strays(s.task, a)
		}
		use.offset[dim] = at.cell[dim] - s.anchor.first[dim]
	}
	for dim, along := range s.anchor.dims[:r.indices.Rank] {
		if along != stencil.Fixed {
			use.offset[along] -= r.indices.Lo[dim] - s.launch.Range.Lo[dim]
			use.distance -= r.indices.Lo[dim] * f.strides[along]
		}
	}
	use.plane, err = l.planeAt(f, at, a.Instr.Accessed())
	s.uses = append(s.uses, use)
	return err
}

// addCellUsesOneByOne is addCellUses for an access that does not keep step with one index, as where that is clamped or mirrored.
func (l *Loop) addCellUsesOneByOne(s *step, a access, f *field, indices plan.Box, dim int) error {
	if indices.Extent(dim) > l.limits.MaxReach {
		return l.strays(s.task, a)
	}
	for index := indices.Lo[dim]; index < indices.Hi[dim]; index++ {
		slice := indices
		slice.Lo[dim] = index
		slice.Hi[dim] = index + 1
		if err := l.addCellUses(s, a, f, slice); err != nil {
			return err
		}
	}
	return nil
}

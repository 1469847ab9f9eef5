package rows

// This file finds what the threads of a block, or the indices of a tile, do all together: their steps.
//
// A region is a step if it holds a barrier, or is a loop that is tiled. Then all that decides its course must be
// computed once for all, which makes steps of the regions that compute that, and so on. In
//
//	for s := t.BlockSize().X / 2; s > 0; s /= 2 {
//		if t.Rank() < s { … }
//		t.Barrier()
//	}
//
// the loop is a step, s is common to all, and the if is neither. The search fails if it comes to a value
// that differs between threads. A thread may return early, since a barrier waits only for the others.
//
// A load from a common address is common. If a thread wrote there between the same two barriers, the kernel would have a race.

import (
	"iter"
	"maps"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// An outline is a tree with the links from each of its parts upwards.
type outline struct {
	*region.Tree
	parents map[region.Node]region.Region // nil for the nodes of the kernel's own body
	homes   map[*ir.Value]region.Region   // the innermost region around an instruction
	owners  map[*region.Join]region.Region
	jumps   []*region.Jump
	phis    map[*ir.Value]phi
}

// A phi is a parameter of a join.
type phi struct {
	join  *region.Join
	index int
}

func outlineOf(tree *region.Tree) *outline {
	o := &outline{
		Tree:    tree,
		parents: map[region.Node]region.Region{},
		homes:   map[*ir.Value]region.Region{},
		owners:  map[*region.Join]region.Region{},
		phis:    map[*ir.Value]phi{},
	}
	o.add(tree.Body, nil)
	return o
}

func (o *outline) add(body region.Body, parent region.Region) {
	for _, node := range body {
		o.parents[node] = parent
		switch node := node.(type) {
		case *region.Code:
			for _, v := range node.Instrs {
				o.homes[v] = parent
			}
		case *region.Jump:
			o.jumps = append(o.jumps, node)
		case region.Region:
			o.own(node.After(), node)
			if loop := region.LoopOf(node); loop != nil {
				o.own(loop.Head, node)
			}
			for _, inner := range node.Bodies() {
				o.add(inner, node)
			}
		}
	}
}

// own gives a join to a region, unless one around it has the same.
func (o *outline) own(join *region.Join, r region.Region) {
	if join == nil || o.owners[join] != nil {
		return
	}
	o.owners[join] = r
	for i, param := range join.Params {
		o.phis[param] = phi{join, i}
	}
}

// instrsOf yields the instructions of a body and of the regions in it.
func instrsOf(body region.Body) iter.Seq[*ir.Value] {
	return func(yield func(*ir.Value) bool) {
		for node := range body.Nodes() {
			code, isCode := node.(*region.Code)
			for i := 0; isCode && i < len(code.Instrs); i++ {
				if !yield(code.Instrs[i]) {
					return
				}
			}
		}
	}
}

// A stepSet is the steps that have been found so far, and the values that they compute.
type stepSet struct {
	*outline
	isStep   map[region.Region]bool
	isCommon map[*ir.Value]bool
	failed   bool
}

// findSteps returns the steps that some regions need, or nil if threads may go through those in different ways.
func findSteps(o *outline, wanted []region.Region) *stepSet {
	s := &stepSet{outline: o, isStep: map[region.Region]bool{}, isCommon: map[*ir.Value]bool{}}
	for _, r := range wanted {
		s.addStep(r)
	}
	for known := -1; known < len(s.isStep); {
		known = len(s.isStep)
		for _, jump := range o.jumps {
			if s.leavesForStep(jump) {
				s.addStep(o.parents[jump])
			}
		}
	}
	if s.failed {
		return nil
	}
	s.addCounters()
	return s
}

// leavesForStep reports whether a jump goes to a join of a step, other than by ending the region that its thread runs alone.
func (s *stepSet) leavesForStep(jump *region.Jump) bool {
	var outermost region.Region
	for r := s.parents[jump]; r != nil && !s.isStep[r]; r = s.parents[r] {
		outermost = r
	}
	return outermost != nil && s.isStep[s.owners[jump.To]] && jump.To != outermost.After()
}

func (s *stepSet) addStep(r region.Region) {
	if r == nil || s.isStep[r] {
		return
	}
	s.isStep[r] = true
	s.addStep(s.parents[r])
	if branch, isIf := r.(*region.If); isIf {
		s.addCommon(branch.Cond())
	}
}

func (s *stepSet) addCommon(v *ir.Value) {
	if s.isCommon[v] || isInput(v) && !differsBetweenLanes(s.Kernel, v) {
		return
	}
	s.isCommon[v] = true
	if v.Op == ir.Phi {
		s.addCommonPhi(s.phis[v])
		return
	}
	s.failed = s.failed || differsBetweenLanes(s.Kernel, v)
	s.addStep(s.homes[v])
	for _, arg := range v.Args {
		s.addCommon(arg)
	}
}

func (s *stepSet) addCommonPhi(p phi) {
	owner := s.owners[p.join]
	s.addStep(owner)
	if loop := region.LoopOf(owner); loop != nil && loop.Head == p.join {
		s.addCommon(loop.Init[p.index])
	}
	for _, jump := range s.jumps {
		if jump.To == p.join {
			s.addStep(s.parents[jump])
			s.addCommon(jump.Args[p.index])
		}
	}
}

// addCounters makes common each integer that a step carries, if that needs no
// other step. An address that is made from one then stays in step with the lanes.
func (s *stepSet) addCounters() {
	for node := range s.Body.Nodes() {
		loop := region.LoopOf(node)
		if loop == nil || !s.isStep[node.(region.Region)] {
			continue
		}
		for _, carried := range loop.Head.Params {
			trial := &stepSet{outline: s.outline, isStep: maps.Clone(s.isStep), isCommon: maps.Clone(s.isCommon)}
			trial.addCommon(carried)
			if carried.Type.IsInt() && !trial.failed && len(trial.isStep) == len(s.isStep) {
				s.isCommon = trial.isCommon
			}
		}
	}
}

// isInput reports whether an instruction gives a constant, or something that the launch supplies.
func isInput(v *ir.Value) bool { return v.Op.IsSpeculable() && len(v.Args) == 0 }

// isRowIndex reports whether an instruction reads the index that a row loop counts.
func isRowIndex(k *ir.Kernel, v *ir.Value) bool {
	return v.Op == ir.Index && int(v.Imm) == k.Rank-1 || v.Op == ir.Place && v.Imm == ir.PlaceThread
}

// differsBetweenLanes reports whether an instruction may give each thread or index another value from the same arguments.
func differsBetweenLanes(k *ir.Kernel, v *ir.Value) bool {
	switch v.Op {
	case ir.Place:
		quantity, _ := ir.SplitPlace(v.Imm)
		return quantity == ir.PlaceThread
	case ir.Load:
		return k.Params[v.Param].Role == ir.Local
	}
	return v.Op == ir.Atomic || isRowIndex(k, v)
}

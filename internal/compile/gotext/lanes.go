package gotext

// This file finds how the values and the branches of a loop differ between the lanes of a vector.
//
// A value is the same in all lanes, or grows by a constant step from each to the next, or varies.
// The first two kinds stay scalars, with the value of the first lane. So an address whose step is the
// size of its elements needs one load for a whole vector, and a branch on what is the same needs no mask.
// Every float in the loop counts as varying, since scalar floats among vectors are slow; see package vector.
//
// A join is masked if lanes may come to it at different times. That is so if a jump to it leaves lanes behind:
// in the other side of a branch that varies, or waiting at a masked join on the way. Its parameters then vary.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/rows"
)

// lanes is what is known of one loop.
type lanes struct {
	*rows.Loop
	count int

	steps  map[*ir.Value]int64 // of the values that do not vary and have been reached
	varies map[*ir.Value]bool  // for a Write, that it stores a vector
	// outlasts has the values that are used after a loop which lanes leave at different times. Each lane must keep its last.
	outlasts       map[*ir.Value]bool
	isMasked       map[*region.Join]bool
	isMaskedReturn map[*ir.Value]bool

	changed bool
	isFull  bool // while a statement is printed: every lane is active there
}

// lanesOf returns nil if the loop should have no vector form.
func lanesOf(loop *rows.Loop) *lanes {
	if loop.IsSerial {
		return nil
	}
	l := &lanes{
		Loop:           loop,
		steps:          map[*ir.Value]int64{},
		varies:         map[*ir.Value]bool{},
		outlasts:       map[*ir.Value]bool{},
		isMasked:       map[*region.Join]bool{},
		isMaskedReturn: map[*ir.Value]bool{},
		changed:        true,
	}
	for l.changed {
		l.changed = false
		l.visit(loop.Tree.Body, nil)
	}
	l.count = 8
	for v := range loop.Tree.Kernel.Instrs() {
		if l.needsWideLanes(v) {
			l.count = 4
		}
	}
	if l.mayStopLate() || !l.isWorthPrinting() {
		return nil
	}
	return l
}

func (l *lanes) stepOf(v *ir.Value) int64 { return l.steps[v] }

func isFloat(v *ir.Value) bool { return v.Type.IsFloat() }

// differs reports whether a value is not the same in all lanes.
func (l *lanes) differs(v *ir.Value) bool { return l.varies[v] || l.steps[v] != 0 }

// isSpread reports whether values of a type are twice in each lane.
func (l *lanes) isSpread(t ir.Type) bool { return l.count == 4 && t.Size() < 8 }

func mark[K comparable](l *lanes, set map[K]bool, key K) {
	l.changed = l.changed || !set[key]
	set[key] = true
}

// setStep notes that a value has some step. If it has been seen with another, it varies.
func (l *lanes) setStep(v *ir.Value, step int64) {
	old, isReached := l.steps[v]
	if isReached && old != step {
		mark(l, l.varies, v)
		return
	}
	l.changed = l.changed || !isReached
	l.steps[v] = step
}

// visit takes the regions around a body, from the outermost.
func (l *lanes) visit(body region.Body, around []region.Region) {
	for _, node := range body {
		switch node := node.(type) {
		case *region.Code:
			for _, v := range node.Instrs {
				l.visitInstr(v, around)
			}
		case *region.Jump:
			if l.leavesLanesBehind(node.To, around) {
				mark(l, l.isMasked, node.To)
			}
			l.pass(node.To, node.Args, l.isMasked[node.To])
		case region.Region:
			loop := region.LoopOf(node)
			if loop != nil {
				l.pass(loop.Head, loop.Init, false)
			}
			for _, inner := range node.Bodies() {
				l.visit(inner, append(slices.Clip(around), node))
			}
			if loop != nil && l.parts(node) {
				l.findOutlasting(loop)
			}
		}
	}
}

func (l *lanes) pass(to *region.Join, args []*ir.Value, isMasked bool) {
	for i, param := range to.Params {
		if isMasked || l.varies[args[i]] || isFloat(param) {
			mark(l, l.varies, param)
		} else {
			l.setStep(param, l.steps[args[i]])
		}
	}
}

func (l *lanes) visitInstr(v *ir.Value, around []region.Region) {
	if v.Op == ir.Return && l.leavesLanesBehind(nil, around) {
		mark(l, l.isMaskedReturn, v)
	}
	if step, hasStep := l.stepFromArgs(v); hasStep {
		l.setStep(v, step)
	} else {
		mark(l, l.varies, v)
	}
}

// stepFromArgs returns the step of an instruction, or false if it varies.
func (l *lanes) stepFromArgs(v *ir.Value) (step int64, hasStep bool) {
	switch {
	case v.Op == ir.Index:
		return 1, true
	case !l.InHeader[v] && (isFloat(v) || slices.ContainsFunc(v.Args, isFloat)):
		return 0, false
	case !slices.ContainsFunc(v.Args, l.differs):
		return 0, true
	case slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return l.varies[arg] }), v.Type.Size() != 8, !v.Type.IsInt():
		return 0, false
	}
	x, last := l.steps[v.Args[0]], v.Args[len(v.Args)-1]
	switch {
	case v.Op == ir.Convert:
		return x, true
	case v.Op == ir.Add:
		return x + l.steps[last], true
	case v.Op == ir.Sub:
		return x - l.steps[last], true
	case v.Op == ir.Neg:
		return -x, true
	case v.Op == ir.Mul && last.Op == ir.Const:
		return x * int64(last.Imm), true
	case v.Op == ir.Shl && last.Op == ir.Const:
		return x << last.Imm, true
	}
	return 0, false
}

// leavesLanesBehind reports whether other lanes may be waiting within the regions that a jump leaves. A nil join stands for a Return.
func (l *lanes) leavesLanesBehind(to *region.Join, around []region.Region) bool {
	// Regions that end together share a join, so the jump leaves the outermost that has it.
	owner := slices.IndexFunc(around, func(r region.Region) bool {
		loop := region.LoopOf(r)
		return to != nil && (r.After() == to || loop != nil && loop.Head == to)
	})
	left := around[max(owner, 0):]
	if owner >= 0 && left[0].After() != to { // it goes on with that loop
		left = left[1:]
	}
	return slices.ContainsFunc(left, func(r region.Region) bool {
		branch, isIf := r.(*region.If)
		loop := region.LoopOf(r)
		return isIf && l.varies[branch.Cond()] || l.isMasked[r.After()] || loop != nil && l.isMasked[loop.Head]
	})
}

// maskedExits returns the masked joins outside a region's bodies to which jumps in it lead, and nil for a masked Return.
func (l *lanes) maskedExits(r region.Region) (exits []*region.Join) {
	isInner := map[*region.Join]bool{}
	for _, body := range r.Bodies() {
		for node := range body.Nodes() {
			if inner, isRegion := node.(region.Region); isRegion {
				isInner[inner.After()] = isInner[inner.After()] || inner.After() != r.After() && !isHeadOf(r, inner.After())
			}
			if loop := region.LoopOf(node); loop != nil {
				isInner[loop.Head] = true
			}
			if jump, isJump := node.(*region.Jump); isJump && l.isMasked[jump.To] && !isInner[jump.To] {
				exits = append(exits, jump.To)
			}
			if code, isCode := node.(*region.Code); isCode && l.isMaskedReturn[code.Instrs[len(code.Instrs)-1]] {
				exits = append(exits, nil)
			}
		}
	}
	return exits
}

func isHeadOf(r region.Region, join *region.Join) bool {
	loop := region.LoopOf(r)
	return loop != nil && loop.Head == join
}

// parts reports whether lanes may leave a region, or a pass of a loop, at different times or by different ways.
func (l *lanes) parts(r region.Region) bool { return len(l.maskedExits(r)) > 0 }

// losesLanes reports whether some lanes that enter a region may not come to its end.
func (l *lanes) losesLanes(r region.Region) bool {
	return slices.ContainsFunc(l.maskedExits(r), func(exit *region.Join) bool { return exit != r.After() && !isHeadOf(r, exit) })
}

// findOutlasting looks for the values of a loop that are used outside it.
func (l *lanes) findOutlasting(loop *region.Loop) {
	isInside := map[region.Node]bool{}
	isOwn := map[*ir.Value]bool{}
	addParams := func(join *region.Join) {
		for i := 0; join != nil && join != loop.End && i < len(join.Params); i++ {
			isOwn[join.Params[i]] = true
		}
	}
	addParams(loop.Head)
	for node := range loop.Body.Nodes() {
		isInside[node] = true
		if code, isCode := node.(*region.Code); isCode {
			for _, v := range code.Instrs {
				isOwn[v] = true
			}
		}
		if r, isRegion := node.(region.Region); isRegion {
			addParams(r.After())
		}
		if inner := region.LoopOf(node); inner != nil {
			addParams(inner.Head)
		}
	}
	for node := range l.Tree.Body.Nodes() {
		for _, v := range valuesOf(node) {
			if isOwn[v] && !isInside[node] {
				mark(l, l.outlasts, v)
				mark(l, l.varies, v)
			}
		}
	}
}

// needsWideLanes reports whether an instruction has a vector of 64-bit values.
func (l *lanes) needsWideLanes(v *ir.Value) bool {
	isWide := func(x *ir.Value) bool { return x.Type.Size() == 8 }
	switch {
	case v.Op == ir.Reduce:
		return slices.ContainsFunc(v.Args, isWide)
	case v.Op == ir.Jump:
		return slices.ContainsFunc(v.Targets[0].Params, func(param *ir.Value) bool { return l.varies[param] && isWide(param) })
	case !l.varies[v] || v.Op.IsCheck():
		return false
	case v.Op == ir.Write:
		return isWide(v.Stored())
	case v.Op.IsComparison(), v.Op == ir.Convert && isFloat(v.Args[0]):
		return isWide(v.Args[0]) || isWide(v)
	}
	return isWide(v)
}

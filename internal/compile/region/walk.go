package region

// This file finds the loops that walk through an array: each pass moves some variable
// the same way, and uses it as an index. Whatever its test is, such a loop ends before it
// has made more passes than the array has elements, if only with a fault.
//
//	for k := 0; text[k] != 0; k++ { … }
//	for k := t.Global().X; k < n; k += t.GridSize().X * t.BlockSize().X { x[k] = … }

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// walksThroughArray reports whether the loop is one of those.
func (l *Loop) walksThroughArray() bool {
	indices := l.indicesOfEveryPass()
	changes := l.changingValues()
	isFixed := func(v *ir.Value) bool { return !changes[v] }
	passEnds := l.Body.jumpsTo(l.Head)
	for i, variable := range l.Head.Params {
		if !isWideInteger(variable) {
			continue
		}
		goes := func(direction int) bool {
			return !slices.ContainsFunc(passEnds, func(end *Jump) bool { return directionOf(variable, end.Args[i]) != direction })
		}
		isMoved := func(index *ir.Value) bool { return movesWith(variable, index, isFixed, maxOperandDepth) }
		if (goes(1) || goes(-1)) && slices.ContainsFunc(indices, isMoved) {
			return true
		}
	}
	return false
}

// changingValues returns those that may differ from pass to pass.
func (l *Loop) changingValues() map[*ir.Value]bool {
	changes := map[*ir.Value]bool{}
	addAll := func(join *Join) {
		for _, param := range join.Params {
			changes[param] = true
		}
	}
	addAll(l.Head)
	for node := range l.Body.Nodes() {
		if inner := LoopOf(node); inner != nil {
			addAll(inner.Head)
		}
		if r, isRegion := node.(Region); isRegion && r.After() != nil {
			addAll(r.After())
		}
		code, isCode := node.(*Code)
		if !isCode {
			continue
		}
		for _, v := range code.Instrs {
			isPure := v.Op == ir.Const || v.Op.IsArithmetic() || isInput(v)
			changes[v] = !isPure || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return changes[arg] })
		}
	}
	return changes
}

// jumpsTo returns the jumps to a join, at any depth of the body.
func (body Body) jumpsTo(join *Join) (jumps []*Jump) {
	for node := range body.Nodes() {
		if jump, isJump := node.(*Jump); isJump && jump.To == join {
			jumps = append(jumps, jump)
		}
	}
	return jumps
}

// indicesOfEveryPass returns the indices of some loads and stores that a pass makes before it can go on to the next.
func (l *Loop) indicesOfEveryPass() (indices []*ir.Value) {
	for i, node := range l.Body {
		if len(l.Body[i:i+1].jumpsTo(l.Head)) > 0 {
			break
		}
		code, isCode := node.(*Code)
		if !isCode {
			continue
		}
		for _, v := range code.Instrs {
			switch v.Op {
			case ir.Load:
				indices = append(indices, v.Args...)
			case ir.Store:
				indices = append(indices, v.Args[:len(v.Args)-1]...)
			}
		}
	}
	return indices
}

// directionOf returns 1 if the next value of a variable is that plus something positive, −1 if it is that plus something negative, and otherwise 0.
func directionOf(variable, next *ir.Value) int {
	next = beforeWidening(next)
	if !isWideInteger(next) { // as in k = int(uint8(k + 1)), which goes round a ring
		return 0
	}
	if next.Op == ir.Add {
		for side, operand := range next.Args {
			if beforeWidening(operand) == variable && isSizeOfGrid(next.Args[1-side], maxOperandDepth) {
				return 1
			}
		}
	}
	return cmp.Compare(addedTo(variable, next), 0)
}

// isSizeOfGrid reports whether a value is a product of the sizes of a launch's blocks and grid, and so at least 1.
func isSizeOfGrid(v *ir.Value, depth int) bool {
	switch {
	case depth < 0 || !isWideInteger(v):
		return false
	case v.Op == ir.Convert:
		return isSizeOfGrid(v.Args[0], depth-1)
	case v.Op == ir.Mul:
		return isSizeOfGrid(v.Args[0], depth-1) && isSizeOfGrid(v.Args[1], depth-1)
	}
	quantity, _ := ir.SplitPlace(v.Imm)
	return v.Op == ir.Place && (quantity == ir.PlaceBlockSize || quantity == ir.PlaceGridSize)
}

// movesWith reports whether an index is a variable, times a constant and plus values that are fixed.
func movesWith(variable, index *ir.Value, isFixed func(*ir.Value) bool, depth int) bool {
	if depth < 0 || !isWideInteger(index) {
		return false
	}
	moves := func(operand *ir.Value) bool { return movesWith(variable, operand, isFixed, depth-1) }
	switch index.Op {
	case ir.Convert:
		return moves(index.Args[0])
	case ir.Shl, ir.Mul: // a factor that is no constant may be zero
		factor := index.Args[1]
		return moves(index.Args[0]) && factor.Op == ir.Const && factor.Imm != 0
	case ir.Add, ir.Sub:
		x, y := index.Args[0], index.Args[1]
		return moves(x) && isFixed(y) || moves(y) && isFixed(x)
	}
	return index == variable
}

// isWideInteger reports whether a value has too many bits to wrap within an array.
func isWideInteger(v *ir.Value) bool { return v.Type.IsInt() && v.Type.Size() >= ir.I32.Size() }

package gotext

// This file says whether vectors can do a loop's work, and whether they would be clearly faster.
// It counts a scalar instruction and a vector one alike, and guesses that an inner loop makes eight passes.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/target"
)

const (
	guessedPasses = 8
	// costOfLane is that of doing one lane of an operation by itself.
	costOfLane = 6
	// costOfMasks is that of a branch or a pass that only some lanes take.
	costOfMasks = 4
	// impossible is the cost of what vectors cannot do.
	impossible = 1 << 40
)

func (l *lanes) isWorthPrinting() bool {
	if l.Tree.Kernel.Values-len(l.Header) > target.RowPrinting().MaxVectorInstructions {
		return false
	}
	scalar, vector := l.costOf(l.Tree.Body, map[int]bool{}, false)
	return 3*vector < 2*scalar*l.count && vector < impossible
}

// costOf returns that of a body for one index, and for one vector. It notes which float sums it has seen.
func (l *lanes) costOf(body region.Body, summed map[int]bool, isInLoop bool) (scalar, vector int) {
	for _, node := range body {
		switch node := node.(type) {
		case *region.Code:
			for _, v := range node.Instrs {
				if l.InHeader[v] || v.Op == ir.Index {
					continue
				}
				scalar++
				vector += l.costOfInstr(v) + l.costOfSum(v, summed, isInLoop)
			}
		case region.Region:
			passes := 1
			if region.LoopOf(node) != nil {
				passes = guessedPasses
			}
			dearest, all := 0, 0 // an index takes one side of a branch, and a vector may take both
			for _, inner := range node.Bodies() {
				innerScalar, innerVector := l.costOf(inner, summed, isInLoop || passes > 1)
				dearest = max(dearest, innerScalar)
				all += innerVector
			}
			if l.parts(node) {
				all += costOfMasks
			}
			if l.parts(node) && passes > 1 { // lanes idle until the last has left
				all += all / 4
			}
			scalar += passes * dearest
			vector += passes * all
		}
		scalar, vector = min(scalar, impossible), min(vector, impossible)
	}
	return scalar, vector
}

// costOfSum returns what a Reduce takes to keep the order of a float sum. It can only if each index adds one value at most.
func (l *lanes) costOfSum(v *ir.Value, summed map[int]bool, isInLoop bool) int {
	if v.Op != ir.Reduce || !isFloatSum(l.Tree.Kernel.Params[v.Param].Combine, v.Args[0].Type) {
		return 0
	}
	if summed[v.Param] || isInLoop {
		return impossible
	}
	summed[v.Param] = true
	return 3 * l.count * len(v.Args) // each addition waits for the one before
}

func (l *lanes) costOfInstr(v *ir.Value) int {
	switch _, isScalar := l.stepFromArgs(v); {
	case v.Op == ir.Modify, v.Op == ir.Load, v.Op == ir.Store, v.Op == ir.Clear, l.varies[v] && resultsOf(v) > 1:
		return impossible
	case isScalar, v.Op == ir.Reduce:
		return 1
	case v.Op.IsCheck():
		return possibleIf(l.canCheck(v), 2)
	case v.Op == ir.Read, v.Op == ir.Write:
		return l.costOfAccess(v)
	case v.Op == ir.Convert && l.convertsByLane(v):
		isUnsignedRamp := v.Args[0].Type == ir.U64 && !l.varies[v.Args[0]]
		return possibleIf(!isUnsignedRamp, costOfLane*l.count)
	case v.Op == ir.Shl, v.Op == ir.Shr:
		return possibleIf(!l.differs(v.Args[1]), 1)
	case v.Op == ir.Div:
		return possibleIf(v.Type.IsFloat(), 1)
	case v.Op == ir.Approx:
		return possibleIf(v.Text == "rsqrt", 2)
	case v.Op == ir.Mul && v.Type.IsInt() && v.Type.Size() == 8:
		return 6
	}
	return possibleIf(slices.Contains(vectorOps, v.Op), 1)
}

// vectorOps lists the other operations that vectors have.
var vectorOps = []ir.Op{
	ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Not, ir.Neg, ir.Min, ir.Max, ir.Eq, ir.Ne, ir.Lt, ir.Le,
	ir.Select, ir.Convert, ir.Bitcast, ir.Abs, ir.Sqrt, ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven, ir.FMA,
}

func possibleIf(isPossible bool, cost int) int {
	if isPossible {
		return cost
	}
	return impossible
}

// canCheck reports whether a check passes in all lanes if it does in the first and the last.
func (l *lanes) canCheck(check *ir.Value) bool {
	const longestStep = 1 << 20 // which cannot wrap round between two indices that are in range
	x := check.Args[0]
	isBoundsCheck := check.Op == ir.CheckIndex || check.Op == ir.CheckSlice
	return isBoundsCheck && !l.varies[x] && !l.differs(check.Args[1]) && -longestStep < l.steps[x] && l.steps[x] < longestStep
}

func (l *lanes) costOfAccess(v *ir.Value) int {
	address := v.Args[0]
	size := v.Type.Size()
	if v.Op == ir.Write {
		size = v.Stored().Type.Size()
	}
	switch {
	case l.varies[address], l.steps[address] == 0 && v.Op == ir.Write:
		return impossible
	case l.steps[address] == 0, l.steps[address] == int64(size) && size >= 4:
		return 1
	case l.steps[address] == int64(size):
		return 3
	}
	return costOfLane * l.count
}

// convertsByLane reports whether a conversion that varies has no instructions.
func (l *lanes) convertsByLane(v *ir.Value) bool {
	from, to := v.Args[0].Type, v.Type
	switch {
	case from.IsFloat() && to.IsInt():
		return to.ConvertedThrough() != ir.I32
	case from.IsInt() && to.IsFloat():
		return from.Size() == 8 || from == ir.U32
	}
	return false
}

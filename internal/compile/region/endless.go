package region

// This file finds the loops that may never end, and so must look now and then for a cancellation.
//
// Those are all that have no count, and those whose count promises too little:
//
//	for i := 0; i <= n; i++         n may be the greatest int
//	for i := 0; i != n; i += 2      n may be odd
//	for i := range n                n may be 1<<60
//	for range math.MaxInt
//
// The first three do end if a proof has bounded the counter. And any loop ends that walks through an array; see walk.go.

import (
	"math/big"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	// HugeCount is the least number that is taken to mean "for ever" as a loop's
	// limit. So many passes take a thread of a GPU about a tenth of a second.
	HugeCount = 1 << 24
	// maxOperandDepth is how far a search follows the operands of a value.
	maxOperandDepth = 6
)

// NeedsPoll reports whether a node is a loop that may run for ever, or as good as for ever.
// The loops within it do not count.
func NeedsPoll(node Node) bool {
	loop := LoopOf(node)
	if loop == nil || loop.walksThroughArray() {
		return false
	}
	counted, isCounted := node.(*For)
	return !isCounted || !counted.hasFairCount()
}

// NeedsPolls reports whether [NeedsPoll] holds for any node of the body, at any depth.
func (body Body) NeedsPolls() bool {
	for node := range body.Nodes() {
		if NeedsPoll(node) {
			return true
		}
	}
	return false
}

// hasFairCount reports whether the loop surely ends, and after no more passes than 32 bits or an array's extent can count.
func (f *For) hasFairCount() bool {
	switch {
	case f.Start.Op == ir.Const && f.Limit.Op == ir.Const:
		trips, ends := f.TripCount(f.Start.Imm, f.Limit.Imm)
		return ends && trips < HugeCount
	case isHuge(f.Start) || isHuge(f.Limit):
		return false
	case f.stepsExactly():
		return true
	case f.mayMissLimit():
		return false
	}
	return f.Type.Size() < ir.I64.Size() || f.isModest(f.Start, maxOperandDepth) && f.isModest(f.Limit, maxOperandDepth)
}

// isHuge reports whether a value is an integer constant that is far from zero.
func isHuge(v *ir.Value) bool {
	return v.Op == ir.Const && exactValue(v.Type, v.Imm).CmpAbs(big.NewInt(HugeCount)) >= 0
}

// stepsExactly reports whether a proof has shown that the counter stays within 32 bits without wrapping.
func (f *For) stepsExactly() bool {
	counter := slices.Index(f.Head.Params, f.Counter)
	mayWrap := func(jump *Jump) bool { return !beforeWidening(jump.Args[counter]).IsExact }
	return !slices.ContainsFunc(f.Body.jumpsTo(f.Head), mayWrap)
}

// mayMissLimit reports whether the counter may step over its limit, or wrap before it gets there.
func (f *For) mayMissLimit() bool {
	stepsByOne := f.Step == 1 || f.Step == -1
	limitIsInRange := hasAllValues(f.Type, beforeWidening(f.Limit).Type)
	switch {
	case f.While == Unequal: // a counter that starts beyond its limit goes all the way round
		return true
	case f.Limit.Op == ir.Const:
		return !fits(f.Type, f.farthestTested())
	case stepsByOne && limitIsInRange && (f.While == Below || f.While == Above):
		return false
	}
	hasRoom := f.Type.IsSigned() && f.Type.Size() >= ir.I32.Size()
	return !hasRoom || !f.isModest(f.Limit, maxOperandDepth)
}

// farthestTested returns the farthest that the tested sum can get, if the limit is a constant and nothing wraps.
func (f *For) farthestTested() *big.Int {
	beyond := f.Step
	switch f.While {
	case Below:
		beyond--
	case Above:
		beyond++
	}
	return new(big.Int).Add(exactValue(f.Limit.Type, f.Limit.Imm), big.NewInt(beyond))
}

// isModest reports whether an integer is far from the ends of the counter's type. It takes
// that to be so of whatever is made of small constants, indices, extents and narrower integers.
// For an unsigned counter it must also not be negative, since that would wrap to a huge number.
func (f *For) isModest(v *ir.Value, depth int) bool {
	mayBeNegative := f.Type.IsSigned()
	if v.Type.IsInt() && v.Type.Size() < f.Type.Size() && (mayBeNegative || !v.Type.IsSigned()) {
		return true
	}
	isModest := func(arg *ir.Value) bool { return depth > 0 && f.isModest(arg, depth-1) }
	switch v.Op {
	case ir.Const:
		return v.Type.IsInt() && !isHuge(v) && (mayBeNegative || exactValue(v.Type, v.Imm).Sign() >= 0)
	case ir.Index, ir.Place, ir.Extent:
		return true
	case ir.Convert, ir.Div, ir.Shr:
		return isModest(v.Args[0])
	case ir.Sub:
		return mayBeNegative && isModest(v.Args[0]) && isModest(v.Args[1])
	case ir.Add, ir.Mul, ir.Min, ir.Max:
		return isModest(v.Args[0]) && isModest(v.Args[1])
	}
	return false
}

// HeaderOf returns the Header of a node that is a loop, counted or not, and otherwise nil.
func HeaderOf(node Node) *ir.Block {
	if loop := LoopOf(node); loop != nil {
		return loop.Header
	}
	return nil
}

package passes

// NVIDIA's assembler unrolls a loop only if its bound is computed before it, and Go computes the
// bound of `for j := 0; j < len(x); j++` in every pass. This pass moves such bounds out:
//
//	before                      after
//	array "x" f32 1             array "x" f32 1
//	b0:                         b0:
//	  v0 = const i64 0            v0 = const i64 0
//	  jump b1 v0                  v1 = extent i64 p0 0
//	b1:                           jump b1 v0
//	  v1 = phi i64              b1:
//	  v2 = extent i64 p0 0        v2 = phi i64
//	  v3 = lt bool v1 v2          v3 = lt bool v2 v1
//	  branch b2 b3 v3             branch b2 b3 v3
//	b2:                         b2:
//	  v4 = const i64 1            v4 = const i64 1
//	  v5 = add i64 v1 v4          v5 = add i64 v2 v4
//	  jump b1 v5                  jump b1 v5
//	b3:                         b3:
//	  return                      return
//
// It moves only what the loop's exits and its header's checks depend on.
//
// An instruction may move if its arguments are computed outside the loop, and it is speculable.
// A check, or a load of constant memory, may also move if it would have run before any effect
// of the first pass. That serves a bound such as rowStart[i+1].

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// hoist returns k with the bounds of its loops computed before them.
func hoist(k *ir.Kernel) *ir.Kernel {
	if !k.HasLoops() {
		return k
	}
	k = k.Clone()
	isConstant := analysis.Constant(k)
	// Inner loops go first, so that a bound can move on out of the loop around its own.
	for _, loop := range slices.Backward(analysis.Loops(k)) {
		if before := preheader(loop); before != nil {
			bounds := takeBounds(loop, isConstant)
			before.Instrs = slices.Insert(before.Instrs, len(before.Body()), bounds...)
		}
	}
	k.Number()
	return k
}

// preheader returns the only block that enters the loop, if it goes nowhere else. Otherwise it returns nil.
func preheader(loop analysis.Loop) *ir.Block {
	// A goto can enter from a block that comes after the loop's own, so every predecessor counts.
	first, others := loop.Preds[0], loop.Preds[1:]
	isOutside := func(b *ir.Block) bool { return !loop.Contains(b) }
	if first.Terminator().Op != ir.Jump || slices.ContainsFunc(others, isOutside) {
		return nil
	}
	return first
}

// takeBounds removes from a loop the instructions to hoist, and returns them in order.
// isConstant says which parameters' memory never changes.
func takeBounds(loop analysis.Loop, isConstant []bool) (taken []*ir.Value) {
	isInside := map[*ir.Value]bool{}
	for _, b := range loop.Blocks {
		for v := range b.Values() {
			isInside[v] = true
		}
	}
	isInvariant := func(v *ir.Value) bool {
		return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return isInside[arg] })
	}
	isWanted := neededByTests(loop)

	for _, b := range loop.Blocks {
		precedesEffects := b == loop.Header // entering the loop leads here with no effect on the way
		var kept []*ir.Value
		for _, v := range b.Instrs {
			isConstantLoad := v.Op == ir.Load && isConstant[v.Param]
			mayRunEarly := v.Op.IsSpeculable() || precedesEffects && (v.Op.IsCheck() || isConstantLoad)
			if isWanted[v] && mayRunEarly && isInvariant(v) {
				taken = append(taken, v)
				isInside[v] = false
				continue
			}
			kept = append(kept, v)
			if v.HasEffect() {
				precedesEffects = false
			}
		}
		b.Instrs = kept
	}
	return taken
}

// neededByTests returns the branches that leave a loop, the checks of its header, and all that they use within one pass.
func neededByTests(loop analysis.Loop) map[*ir.Value]bool {
	needed := map[*ir.Value]bool{}
	for _, b := range slices.Backward(loop.Blocks) {
		if loop.CanLeaveFrom(b) {
			needed[b.Terminator()] = true
		}
		for _, v := range slices.Backward(b.Instrs) {
			if b == loop.Header && v.Op.IsCheck() {
				needed[v] = true
			}
			if !needed[v] {
				continue
			}
			for _, arg := range v.Args {
				needed[arg] = true
			}
		}
	}
	return needed
}

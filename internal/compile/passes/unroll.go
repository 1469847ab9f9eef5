package passes

// A small local array can live in registers only if its indices are constants, and in a loop
// they are not. This pass unrolls the short loops whose bounds are constant:
//
//	before                      after
//	b0:                         b0:
//	  v0 = const i64 0            v0 = const i64 0
//	  v1 = const i64 1            v1 = const i64 1
//	  v2 = const i64 2            print v0 "%v"
//	  jump b1 v0                  print v1 "%v"
//	b1:                           return
//	  v3 = phi i64
//	  v4 = lt bool v3 v2
//	  branch b2 b3 v4
//	b2:
//	  print v3 "%v"
//	  v5 = add i64 v3 v1
//	  jump b1 v5
//	b3:
//	  return
//
// It estimates how many passes the loop makes, and peels that many off its front, tests and all.
// Simplifying then decides each test, and deletes the loop that remains, which nothing reaches.
// Peeling is legal for any loop and any count. If the estimate is wrong the loop
// survives, and the attempt is discarded.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/target"
)

// unroll returns k without those of its loops that can be unrolled within some limits.
func unroll(k *ir.Kernel, limits target.Passes) *ir.Kernel {
	loops := analysis.Loops(k)
	// An attempt copies the whole kernel, so one that has failed is not repeated until the next round.
	for {
		before := k
		failed := map[loopSize]bool{}
		for {
			unrolled, remaining := unrollOne(k, loops, limits, failed)
			if unrolled == nil {
				break
			}
			k = unrolled
			loops = remaining
		}
		if k == before || len(failed) == 0 {
			return k
		}
	}
}

// A loopSize serves to know a loop again in a copy of its kernel. Several loops may have the same.
type loopSize struct{ passes, weight int }

// unrollOne takes k and its loops, and unrolls one, trying inner loops first.
// It returns the result and the loops of that, or nil if none can be unrolled.
// It passes over the loops that have failed before, and adds those that fail now.
func unrollOne(k *ir.Kernel, loops []analysis.Loop, limits target.Passes, failed map[loopSize]bool) (*ir.Kernel, []analysis.Loop) {
	failedBefore := maps.Clone(failed)
	for _, loop := range slices.Backward(loops) {
		passes, counted := estimatePasses(loop, limits.MaxUnrolledPasses)
		if !counted {
			continue
		}
		size := loopSize{passes, loop.Weight()}
		if failedBefore[size] {
			continue
		}
		weight := passes * size.weight
		if weight > limits.MaxUnrolledLoop || k.Values+weight > limits.MaxUnrolledKernel {
			continue
		}
		peeled := peel(k, loop, passes+1) // the last copy is for the test that ends the loop
		if remaining := analysis.Loops(peeled); len(remaining) < len(loops) {
			return peeled, remaining
		}
		failed[size] = true
	}
	return nil, nil
}

// estimatePasses returns a number of passes that the loop should not exceed. It needs a test
// that leaves the loop, of a counter that reaches a constant within maxSteps steps.
func estimatePasses(loop analysis.Loop, maxSteps int) (passes int, counted bool) {
	for _, b := range loop.Blocks {
		if !loop.CanLeaveFrom(b) {
			continue
		}
		test := b.Terminator().Args[0]
		if !test.ComparesIntegers() {
			continue
		}
		for side, tested := range test.Args {
			limit := test.Args[1-side]
			steps, known := stepsToReach(loop, tested, limit)
			if known && 0 <= steps && steps <= int64(maxSteps) {
				return int(steps) + 1, true // a test such as ≤ allows a pass at the limit itself
			}
		}
	}
	return 0, false
}

// stepsToReach returns how many whole steps take a value to a constant limit. That is known if the
// value is a fixed distance from a counter: a parameter of the loop's header that
// starts at a constant, and has a constant added in each pass.
func stepsToReach(loop analysis.Loop, v, limit *ir.Value) (steps int64, known bool) {
	counter, distance := v.SplitOffset()
	param := slices.Index(loop.Header.Params, counter)
	if param < 0 || limit.Op != ir.Const {
		return 0, false
	}
	entry := loop.Preds[0].Terminator()
	backEdge := loop.Preds[len(loop.Preds)-1].Terminator()
	start := entry.Args[param]
	base, step := backEdge.Args[param].SplitOffset()
	if start.Op != ir.Const || base != counter || step == 0 {
		return 0, false
	}
	return int64(limit.Imm-start.Imm-distance) / int64(step), true
}

// peel returns a simplified copy of k in which the loop's first n passes each have their own blocks.
func peel(k *ir.Kernel, loop analysis.Loop, n int) *ir.Kernel {
	c := newCopier(ir.NewBuilder(k), k)
	for _, b := range loop.Blocks {
		for _, v := range b.Instrs {
			if v.Type != ir.Void {
				c.holdInVariable(v, v.Type)
			}
		}
	}

	// copies[pass][id] is a block's copy for one pass, and copies[n] is the loop that remains.
	// A block outside the loop has one copy, which is in copies[0].
	copies := make([][]*ir.Block, n+1)
	for pass := range copies {
		copies[pass] = c.newBlocks()
	}
	c.Jump(copies[0][0])
	for _, b := range k.Blocks {
		if !loop.Contains(b) {
			c.Enter(copies[0][b.ID])
			c.copyBlock(b, func(to *ir.Block) *ir.Block { return copies[0][to.ID] })
			continue
		}
		for pass := range copies {
			c.Enter(copies[pass][b.ID])
			c.copyBlock(b, func(to *ir.Block) *ir.Block {
				switch {
				case to == loop.Header:
					return copies[min(pass+1, n)][to.ID]
				case loop.Contains(to):
					return copies[pass][to.ID]
				}
				return copies[0][to.ID]
			})
		}
	}
	peeled := c.Finish()
	simplifyInPlace(peeled)
	return peeled
}

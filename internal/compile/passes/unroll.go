package passes

// This file unrolls short loops with constant bounds, which makes the indices of
// small local arrays constant. It only peels passes off the front and lets
// folding delete the loop that remains, so a wrong count costs time, not truth.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	maxPasses        = 32
	maxUnrolledLoop  = 3000 // instructions
	maxUnrolledTotal = 12_000
)

func unroll(k *ir.Kernel) *ir.Kernel {
	loops := analysis.Loops(k)
	for len(loops) > 0 {
		l := loops[len(loops)-1] // inner loops come later
		loops = loops[:len(loops)-1]
		passes, size := countPasses(l), loopSize(l)
		if passes < 0 || passes*size > maxUnrolledLoop || k.Values+passes*size > maxUnrolledTotal {
			continue
		}
		peeled := peel(k, l, passes+1)
		if remaining := analysis.Loops(peeled); len(remaining) < len(analysis.Loops(k)) {
			k, loops = peeled, remaining
		}
	}
	return k
}

func loopSize(l analysis.Loop) (size int) {
	for _, b := range l.Blocks {
		for _, v := range b.Instrs {
			if size++; v.Op == ir.Call {
				size += analysis.CallCost
			}
		}
	}
	return size
}

// countPasses returns at least how often the loop runs, from a counter that goes
// from one constant to another, or else −1.
func countPasses(l analysis.Loop) int {
	for _, b := range l.Blocks {
		branch := b.Terminator()
		if branch.Op != ir.Branch || slices.Contains(l.Blocks, branch.Targets[0]) && slices.Contains(l.Blocks, branch.Targets[1]) {
			continue
		}
		test := branch.Args[0]
		if test.Op < ir.Eq || test.Op > ir.Le || !test.Args[0].Type.IsInt() {
			continue
		}
		for side, operand := range test.Args {
			counter, ahead := operand.SplitOffset()
			i, limit := slices.Index(l.Header.Params, counter), test.Args[1-side]
			if i < 0 || limit.Op != ir.Const {
				continue
			}
			first := l.Preds[0].Terminator().Args[i]
			base, step := l.Preds[len(l.Preds)-1].Terminator().Args[i].SplitOffset()
			if first.Op != ir.Const || base != counter || step == 0 {
				continue
			}
			if n := int64(limit.Imm-first.Imm-ahead) / int64(step); 0 <= n && n <= maxPasses {
				return int(n) + 1
			}
		}
	}
	return -1
}

// peel returns k with n copies of the loop's blocks before the loop.
func peel(k *ir.Kernel, l analysis.Loop, n int) *ir.Kernel {
	c := NewCopier(ir.NewBuilder(k), k)
	for _, b := range l.Blocks {
		for _, v := range b.Instrs {
			if v.Type != ir.Void {
				c.vars[v.ID] = ir.NewVar(v.Type)
			}
		}
	}
	passes := make([][]*ir.Block, n+1)
	for i := range passes {
		passes[i] = c.newBlocks(k)
	}
	c.Jump(passes[0][0])
	for _, b := range k.Blocks {
		inside := slices.Contains(l.Blocks, b)
		for pass := 0; pass == 0 || inside && pass <= n; pass++ {
			c.Enter(passes[pass][b.ID])
			c.body(b, func(target *ir.Block) *ir.Block {
				switch {
				case !inside || !slices.Contains(l.Blocks, target):
					return passes[0][target.ID]
				case target == l.Header:
					return passes[min(pass+1, n)][target.ID]
				}
				return passes[pass][target.ID]
			})
		}
	}
	return simplified(c.Finish())
}

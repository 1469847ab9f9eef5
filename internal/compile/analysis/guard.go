package analysis

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// This file finds the comparisons that are known in each block, and narrows intervals by them.

// A guard is a comparison whose outcome is known in a block.
type guard struct {
	cond  *ir.Value
	holds bool
	outer *guard
}

// findGuards returns the innermost guard of each block.
func findGuards(k *ir.Kernel) []*guard {
	guards := make([]*guard, len(k.Blocks))
	if len(guards) == 1 {
		return guards
	}
	idom, preds := k.Dominators(), k.Predecessors()
	for id := 1; id < len(guards); id++ {
		guards[id] = guards[idom[id]]
		if branch := preds[id][0].Terminator(); len(preds[id]) == 1 && branch.Op == ir.Branch {
			cond, holds := branch.Args[0], branch.Targets[0].ID == id
			for cond.Op == ir.Not {
				cond, holds = cond.Args[0], !holds
			}
			if ir.Eq <= cond.Op && cond.Op <= ir.Le && cond.Args[0].Type.IsInt() {
				guards[id] = &guard{cond, holds, guards[id]}
			}
		}
	}
	return guards
}

// orders reports whether g or an outer guard says that x < y.
func (g *guard) orders(x, y *ir.Value) bool {
	for ; g != nil; g = g.outer {
		if a, b := g.cond.Args[0], g.cond.Args[1]; g.holds && g.cond.Op == ir.Lt && a == x && b == y ||
			!g.holds && g.cond.Op == ir.Le && a == y && b == x {
			return true
		}
	}
	return false
}

// excludesZero reports whether g or an outer guard says that x != 0.
func (g *guard) excludesZero(x *ir.Value) bool {
	for ; g != nil; g = g.outer {
		if side := slices.Index(g.cond.Args, x); side >= 0 && g.cond.Op <= ir.Ne && g.holds == (g.cond.Op == ir.Ne) {
			if other := g.cond.Args[1-side]; other.Op == ir.Const && other.Imm == 0 {
				return true
			}
		}
	}
	return false
}

// narrow restricts x, the left or right operand of a guard whose other operand is y.
func narrow(x, y interval, g *guard, left bool) interval {
	op, unsigned := g.cond.Op, g.cond.Args[0].Type == ir.U64
	if y.empty() {
		return nothing
	}
	if op == ir.Eq || op == ir.Ne {
		switch {
		case (op == ir.Eq) == g.holds:
			return x.intersect(y)
		case y == x && x.lo == x.hi:
			return nothing
		case y == exactly(x.lo):
			x.lo++
		case y == exactly(x.hi):
			x.hi--
		}
		return x
	}
	var gap int64
	if (op == ir.Lt) == g.holds {
		gap = 1
	}
	switch below := left == g.holds; {
	case unsigned && (y.lo < 0 || !below && x.lo < 0):
		return x
	case below && unsigned:
		return x.intersect(interval{0, y.hi - gap})
	case below:
		return x.intersect(interval{math.MinInt64, max(y.hi, math.MinInt64+gap) - gap})
	}
	return x.intersect(interval{min(y.lo, math.MaxInt64-gap) + gap, math.MaxInt64})
}

package ir

import (
	"math"
	"slices"
)

// This file finds the comparisons that are known in each block, and narrows intervals by them.

// A guard is a comparison whose outcome is known in a block.
type guard struct {
	cond  *Value
	holds bool
	outer *guard
}

// guards returns the innermost guard of each block.
func (k *Kernel) guards() []*guard {
	guards := make([]*guard, len(k.Blocks))
	if len(guards) == 1 {
		return guards
	}
	idom, preds := k.dominators(), k.preds()
	for id := 1; id < len(guards); id++ {
		guards[id] = guards[idom[id]]
		if branch := preds[id][0].Terminator(); len(preds[id]) == 1 && branch.Op == Branch {
			cond, holds := branch.Args[0], branch.Targets[0].ID == id
			for cond.Op == Not {
				cond, holds = cond.Args[0], !holds
			}
			if Eq <= cond.Op && cond.Op <= Le && cond.Args[0].Type.IsInt() {
				guards[id] = &guard{cond, holds, guards[id]}
			}
		}
	}
	return guards
}

// orders reports whether g or an outer guard says that x < y.
func (g *guard) orders(x, y *Value) bool {
	for ; g != nil; g = g.outer {
		if a, b := g.cond.Args[0], g.cond.Args[1]; g.holds && g.cond.Op == Lt && a == x && b == y ||
			!g.holds && g.cond.Op == Le && a == y && b == x {
			return true
		}
	}
	return false
}

// excludesZero reports whether g or an outer guard says that x != 0.
func (g *guard) excludesZero(x *Value) bool {
	for ; g != nil; g = g.outer {
		if side := slices.Index(g.cond.Args, x); side >= 0 && g.cond.Op <= Ne && g.holds == (g.cond.Op == Ne) {
			if other := g.cond.Args[1-side]; other.Op == Const && other.Imm == 0 {
				return true
			}
		}
	}
	return false
}

// narrow restricts x, the left or right operand of a guard whose other operand is y.
func narrow(x, y interval, g *guard, left bool) interval {
	op, unsigned := g.cond.Op, g.cond.Args[0].Type == U64
	if y.empty() {
		return nothing
	}
	if op == Eq || op == Ne {
		switch {
		case (op == Eq) == g.holds:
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
	if (op == Lt) == g.holds {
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

package analysis

// This file finds the certain boxes that only several zones fill together. On a grid that is kept in one slice,
//
//	dst[y*n+x] = src[y*n+(x+1)%n]
//
// has one zone for the last column and one for the rest. Each writes only stripes of dst, but both by one rule, and so all of it.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A stripeSet holds sure accesses to whole elements, by the rule that they follow.
type stripeSet struct {
	byRule map[place]*stripeGroup
	groups []*stripeGroup // in the order in which they were met
}

// A stripeGroup is the zones that have an access by one rule.
type stripeGroup struct {
	access  *Access // in one of them
	last    *Zone   // the one that was added last
	hull    Zone
	indices int // in all of them
}

// add notes an access. Those of one zone must come in a row.
func (s *stripeSet) add(k *ir.Kernel, z *Zone, a *Access) {
	rule := place{param: a.Instr.Param, op: a.Instr.Op}
	copy(rule.operands[:], a.Operands[:k.Params[rule.param].Rank])
	g := s.byRule[rule]
	if g == nil {
		if s.byRule == nil {
			s.byRule = map[place]*stripeGroup{}
		}
		g = &stripeGroup{access: a, hull: Zone{Lo: z.Lo, Hi: z.Hi}}
		s.byRule[rule] = g
		s.groups = append(s.groups, g)
	}
	if g.last == z {
		return
	}
	g.last = z
	g.indices += z.size(k.Rank)
	for dim := range k.Rank {
		g.hull.Lo[dim] = min(g.hull.Lo[dim], z.Lo[dim])
		g.hull.Hi[dim] = max(g.hull.Hi[dim], z.Hi[dim])
	}
}

// touches returns a certain touch for each rule whose zones make up a box of indices, over which it fills a box of elements.
func (s *stripeSet) touches(k *ir.Kernel, facts ir.Facts) (touches []Touch) {
	for _, g := range s.groups {
		if g.indices != g.hull.size(k.Rank) { // zones never overlap
			continue
		}
		if t := touchOf(k, facts, &g.hull, g.access, true); t.Certain {
			touches = append(touches, t)
		}
	}
	return touches
}

// size returns how many indices the zone has.
func (z *Zone) size(rank int) int {
	size := 1
	for dim := range rank {
		size *= z.Hi[dim] - z.Lo[dim]
	}
	return size
}

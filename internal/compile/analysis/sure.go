package analysis

// This file finds which accesses every index of a region makes. In
//
//	if x[i] > 0 { y[i] = 1 } else { y[i] = 2; z[i] = 3 }
//
// those are the load and both stores to y, since every path that returns stores to that place.

import (
	"math/big"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A place is what two accesses have in common if they do the same to the same scalar, at every index of a region.
type place struct {
	param    int
	op       ir.Op
	atomic   string // the operation of an Atomic
	accessed ir.Type
	operands [ir.MaxRank + 1]Affine // without scales where the region is thin
}

// isExact reports whether each index has just one place where it can make the access.
func (a *Access) isExact() bool {
	for _, operand := range a.Operands {
		if operand.Min != operand.Max {
			return false
		}
	}
	return true
}

// placeOf returns the place of an exact access.
func (r *region) placeOf(a *Access) place {
	p := place{param: a.Instr.Param, op: a.Instr.Op, atomic: a.Instr.Text, accessed: a.Instr.Accessed(), operands: a.Operands}
	for i := range p.operands {
		operand := &p.operands[i]
		for dim, factor := range operand.Scale {
			if r.isThin(dim) {
				operand.Min += factor * r.lo[dim]
				operand.Scale[dim] = 0
			}
		}
		operand.Max = operand.Min
	}
	return p
}

// markSure sets Sure in the accesses of the last visit, in which some path must have returned.
func (s *survey) markSure() {
	branches := slices.ContainsFunc(s.paths, func(p blockPath) bool { return p.takes[0] && p.takes[1] })
	if !branches {
		for i := range s.accesses {
			s.accesses[i].Sure = s.accesses[i].isExact()
		}
		return
	}

	// A set of places has a bit for each: that of the first access to it.
	bitOf := make([]int, len(s.accesses))
	firstAccess := map[place]int{}
	for i := range s.accesses {
		bitOf[i] = i
		if !s.accesses[i].isExact() {
			continue
		}
		p := s.placeOf(&s.accesses[i])
		if first, isKnown := firstAccess[p]; isKnown {
			bitOf[i] = first
		} else {
			firstAccess[p] = i
		}
	}
	onEveryPath := s.placesOnEveryPath(bitOf)
	for i := range s.accesses {
		s.accesses[i].Sure = s.accesses[i].isExact() && onEveryPath.Bit(bitOf[i]) == 1
	}
}

// placesOnEveryPath returns the set of the places that are accessed on every path that returns.
// It starts with all places at the end of each block, and removes those that some path to there misses.
func (s *survey) placesOnEveryPath(bitOf []int) *big.Int {
	all := new(big.Int).Lsh(big.NewInt(1), uint(len(bitOf)))
	all.Sub(all, big.NewInt(1))
	atEnd := make([]big.Int, len(s.paths))
	for id := range atEnd {
		atEnd[id].Set(all)
	}
	var places big.Int
	for changed := true; changed; {
		changed = false
		for _, b := range s.kernel.Blocks {
			path := &s.paths[b.ID]
			if !path.isReached {
				continue
			}
			places.Set(all)
			if b.ID == 0 {
				places.SetInt64(0)
			}
			for _, pred := range s.preds[b.ID] {
				if s.takesEdge(pred, b) {
					places.And(&places, &atEnd[pred.ID])
				}
			}
			for _, bit := range bitOf[path.accesses.start:path.accesses.end] {
				places.SetBit(&places, bit, 1)
			}
			if places.Cmp(&atEnd[b.ID]) != 0 {
				atEnd[b.ID].Set(&places)
				changed = s.hasLoops // without them, one round is enough
			}
		}
	}
	for id, path := range s.paths {
		if path.returns {
			all.And(all, &atEnd[id])
		}
	}
	return all
}

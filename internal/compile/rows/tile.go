package rows

// This file chooses the inner loops through which the indices of a tile go together. In
//
//	for k := range a.Cols() { sum += a.At(i, k) * b.At(k, j) }
//
// one index walks down a column of b, and uses a few bytes of each line that it brings to the cache. If
// every j makes pass k before any makes pass k+1, they walk along a row instead. Each sum keeps its order.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// loopsToTile returns the loops that walk down the columns of an array, and use none that a tile would have to walk down instead.
func loopsToTile(tree *region.Tree) (loops []region.Region) {
	for node := range tree.Body.Nodes() {
		loop, isCounted := node.(*region.For)
		if !isCounted {
			continue
		}
		gains, loses := false, false
		for access := range instrsOf(loop.Body) {
			if !access.Op.HasLocation() || tree.Kernel.Params[access.Param].Role != ir.Array {
				continue
			}
			withIndex := motionOf(tree, access, func(v *ir.Value) bool { return isRowIndex(tree.Kernel, v) })
			withPass := motionOf(tree, access, func(v *ir.Value) bool { return v == loop.Counter })
			gains = gains || withIndex == alongRow && withPass == acrossRows
			loses = loses || withIndex == acrossRows && withPass != staysPut
		}
		if gains && !loses {
			loops = append(loops, loop)
		}
	}
	return loops
}

// endsOnOneSide reports whether the indices that return early are just those beyond some column, as in
// "if j < i { return }". Any other return could leave a tile to make every pass for a few scattered indices.
func (s *stepSet) endsOnOneSide() bool {
	isIndex := func(v *ir.Value) bool { return isRowIndex(s.Kernel, v) }
	isUnknown := func(v *ir.Value) bool { return v.Op == ir.Phi || v.Op.HasLocation() }
	bounds := map[*ir.Value]bool{}
	var isSimple func(condition *ir.Value) bool
	isSimple = func(condition *ir.Value) bool {
		switch {
		case isComputedFrom(condition, isUnknown, map[*ir.Value]bool{}):
			return false
		case !isComputedFrom(condition, isIndex, map[*ir.Value]bool{}):
			return true
		case condition.Op == ir.Lt, condition.Op == ir.Le:
			bounds[condition] = true
			return slices.ContainsFunc(condition.Args, isIndex)
		}
		isLogic := condition.Op == ir.And || condition.Op == ir.Or || condition.Op == ir.Not
		return isLogic && !slices.ContainsFunc(condition.Args, func(arg *ir.Value) bool { return !isSimple(arg) })
	}
	for v := range instrsOf(s.Body) {
		for r := s.homes[v]; v.Op == ir.Return && r != nil; r = s.parents[r] {
			branch, isIf := r.(*region.If)
			if region.LoopOf(r) != nil || isIf && !s.isStep[r] && !isSimple(branch.Cond()) {
				return false
			}
		}
	}
	return len(bounds) <= 1
}

// A motion is how the element of an access moves as a variable grows.
type motion uint8

const (
	staysPut motion = iota
	alongRow
	acrossRows // or in a way that is not known
)

func motionOf(tree *region.Tree, access *ir.Value, isVariable func(*ir.Value) bool) motion {
	moves := staysPut
	indices := access.Args[:tree.Kernel.Params[access.Param].Rank]
	for dim, index := range indices {
		form := tree.Form(index)
		if form == nil && isComputedFrom(index, isVariable, map[*ir.Value]bool{}) {
			return acrossRows
		}
		if form == nil {
			continue
		}
		at := slices.IndexFunc(form.Terms, func(t region.Term) bool { return t.Variable != nil && isVariable(t.Variable) })
		if at < 0 {
			continue
		}
		term := form.Terms[at]
		isShortStep := len(term.Factors) == 0 && max(term.Scale, -term.Scale) == 1
		if dim < len(indices)-1 || !isShortStep {
			return acrossRows
		}
		moves = alongRow
	}
	return moves
}

// isComputedFrom reports whether a variable is among the operands of a value, at any depth. It skips those that it has seen.
func isComputedFrom(v *ir.Value, isVariable func(*ir.Value) bool, seen map[*ir.Value]bool) bool {
	if seen[v] {
		return false
	}
	seen[v] = true
	return isVariable(v) || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return isComputedFrom(arg, isVariable, seen) })
}

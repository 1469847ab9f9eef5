package region

// This file finds whether the lanes of a warp keep in step: whether all those that have not
// ended come to the same votes, shuffles and barriers, in the same order.
//
// That asks less than uniform control does, in two ways. The lanes of one warp have more in common
// than the threads of a block. And a lane that ends at once is waited for by nobody, so a branch
// that leads straight to a Return or a Panic is taken out before the search for what varies:
//
//	if i >= n { return }                   the lanes that remain are in step
//	if t.Rank() < 64 { shuffle }           a warp is wholly below 64, or not at all
//	for t.Any(x > 0) { x = shuffle }       a vote gives all lanes the same result
//
//	if t.Lane() < 8 { shuffle }; barrier   not in step: some lanes shuffle while others wait

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A WarpFlow says how the lanes of a warp go through a kernel that takes a thread.
type WarpFlow struct {
	// InStep is set if all the lanes that have not ended come to the same votes, shuffles and barriers.
	InStep bool
	// ShufflesAfterLoss is set if some lanes may have returned or faulted when others shuffle.
	ShufflesAfterLoss bool
}

// WarpFlowOf returns the flow of a kernel's warps. It errs towards lanes that are out of step, or lost.
func WarpFlowOf(k *ir.Kernel) WarpFlow {
	k = Reducible(k).Clone()
	exitTests := cutExits(k)
	tree := Of(k)
	inWarp := findDivergence(tree, warpUniform)
	leadsToShuffle := blocksThatLeadToShuffles(k)
	missesShuffles := func(target *ir.Block) bool { return !leadsToShuffle[target.ID] }

	losesLanes := map[*ir.Value]bool{}
	for node := range tree.Body.Nodes() {
		isPartlyReached := inWarp.partlyReached[node]
		switch node := node.(type) {
		case *If:
			// Lanes that do some work before they end are lost where they part from the others:
			// if x < 0 { failed[0] = true; panic("negative") }
			isPartlyTaken := isPartlyReached || inWarp.divides[node]
			losesLanes[node.Branch] = isPartlyTaken && slices.ContainsFunc(node.Branch.Targets, missesShuffles)
		case *Code:
			for _, v := range node.Instrs {
				if v.Op.Synchronises() && isPartlyReached {
					return WarpFlow{ShufflesAfterLoss: true}
				}
				isPartlyTaken := isPartlyReached || inWarp.values[v.ID].varies
				losesLanes[v] = v.Op.IsCheck() || exitTests[v] && isPartlyTaken
			}
		}
	}
	return WarpFlow{InStep: true, ShufflesAfterLoss: mayShuffleAfter(k, losesLanes)}
}

// cutExits makes a jump of each branch that has one side on which the thread ends at once.
// In its place it leaves an instruction that uses the condition, and it returns those instructions.
func cutExits(k *ir.Kernel) (tests map[*ir.Value]bool) {
	endsAtOnce := blocksThatOnlyEnd(k)
	tests = map[*ir.Value]bool{}
	for _, block := range k.Blocks {
		branch := block.Terminator()
		if branch.Op != ir.Branch {
			continue
		}
		onwards := slices.DeleteFunc(slices.Clone(branch.Targets), func(target *ir.Block) bool { return endsAtOnce[target.ID] })
		if len(onwards) != 1 {
			continue
		}
		test := &ir.Value{Op: ir.Not, Type: ir.Bool, Args: branch.Args}
		tests[test] = true
		block.Instrs = append(block.Body(), test, &ir.Value{Op: ir.Jump, Targets: onwards})
	}
	k.Order()
	return tests
}

// blocksThatOnlyEnd reports, by ID, which blocks lead to a Return or a Panic with no effect on the way.
func blocksThatOnlyEnd(k *ir.Kernel) []bool {
	onlyEnds := make([]bool, len(k.Blocks))
	goesOn := func(target *ir.Block) bool { return !onlyEnds[target.ID] }
	for _, block := range slices.Backward(k.Blocks) {
		hasEffect := slices.ContainsFunc(block.Body(), (*ir.Value).HasEffect)
		onlyEnds[block.ID] = !hasEffect && !slices.ContainsFunc(block.Terminator().Targets, goesOn)
	}
	return onlyEnds
}

// blocksThatLeadToShuffles reports, by ID, from the start of which blocks some path leads to a shuffle.
func blocksThatLeadToShuffles(k *ir.Kernel) []bool {
	leads := make([]bool, len(k.Blocks))
	isShuffle := func(v *ir.Value) bool { return v.Op == ir.Shuffle }
	var pending []*ir.Block
	for _, block := range k.Blocks {
		if slices.ContainsFunc(block.Instrs, isShuffle) {
			pending = append(pending, block)
		}
	}
	predecessors := k.Predecessors()
	for len(pending) > 0 {
		block := pending[0]
		pending = pending[1:]
		if !leads[block.ID] {
			leads[block.ID] = true
			pending = append(pending, predecessors[block.ID]...)
		}
	}
	return leads
}

// mayShuffleAfter reports whether some path leads from a marked instruction to a shuffle.
func mayShuffleAfter(k *ir.Kernel, isMarked map[*ir.Value]bool) bool {
	startsAfterMark := make([]bool, len(k.Blocks)) // by block ID
	pending := slices.Clone(k.Blocks)
	for len(pending) > 0 {
		block := pending[0]
		pending = pending[1:]
		isAfterMark := startsAfterMark[block.ID]
		for _, v := range block.Instrs {
			if v.Op == ir.Shuffle && isAfterMark {
				return true
			}
			isAfterMark = isAfterMark || isMarked[v]
		}
		for _, target := range block.Terminator().Targets {
			if isAfterMark && !startsAfterMark[target.ID] {
				startsAfterMark[target.ID] = true
				pending = append(pending, target)
			}
		}
	}
	return false
}

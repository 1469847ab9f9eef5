package ir

// This file orders and numbers the control-flow graph, and follows its edges backwards.

import "slices"

// Order drops unreachable blocks, puts the rest in reverse postorder, and calls Number.
// In that order each block comes after those that dominate it, and only an edge that closes a cycle goes back.
//
// It modifies the kernel, as Number does. They are for a pass to call on its own copy, after changing that.
func (k *Kernel) Order() {
	var postorder []*Block
	seen := map[*Block]bool{}
	var visit func(*Block)
	visit = func(b *Block) {
		if seen[b] {
			return
		}
		seen[b] = true
		// Going backwards puts a branch's first target first, once the order is reversed.
		for _, target := range slices.Backward(b.Terminator().Targets) {
			visit(target)
		}
		postorder = append(postorder, b)
	}
	visit(k.Blocks[0])
	slices.Reverse(postorder)
	k.Blocks = postorder
	k.Number()
}

// Number gives blocks and values IDs that count from 0, so that slices can be indexed by them.
// Values with a result come first, so that the text form shows no gaps.
func (k *Kernel) Number() {
	k.Values = 0
	assign := func(v *Value) {
		v.ID = k.Values
		k.Values++
	}
	for id, b := range k.Blocks {
		b.ID = id
		for v := range b.Values() {
			if v.Type != Void {
				assign(v)
			}
		}
	}
	for _, b := range k.Blocks {
		for v := range b.Values() {
			if v.Type == Void {
				assign(v)
			}
		}
	}
}

// Predecessors lists, by block ID, the source of each edge into the block. Each list is in the order of the blocks.
func (k *Kernel) Predecessors() [][]*Block {
	preds := make([][]*Block, len(k.Blocks))
	for _, b := range k.Blocks {
		for _, target := range b.Terminator().Targets {
			preds[target.ID] = append(preds[target.ID], b)
		}
	}
	return preds
}

// SplitEdges divides the predecessors of the block with some ID into those that come before it, and those whose edges go back.
func SplitEdges(preds []*Block, id int) (forward, back []*Block) {
	n := 0
	for n < len(preds) && preds[n].ID < id {
		n++
	}
	return preds[:n], preds[n:]
}

// Incoming returns, for each block parameter, the values that jumps pass to it.
func (k *Kernel) Incoming() map[*Value][]*Value {
	incoming := map[*Value][]*Value{}
	for _, b := range k.Blocks {
		jump := b.Terminator()
		if jump.Op != Jump {
			continue
		}
		for i, phi := range jump.Targets[0].Params {
			incoming[phi] = append(incoming[phi], jump.Args[i])
		}
	}
	return incoming
}

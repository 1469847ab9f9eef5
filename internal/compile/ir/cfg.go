package ir

import "slices"

// Order drops unreachable blocks and puts the rest in reverse postorder.
func (k *Kernel) Order() {
	var post []*Block
	seen := map[*Block]bool{}
	var visit func(*Block)
	visit = func(b *Block) {
		if seen[b] {
			return
		}
		seen[b] = true
		for _, t := range slices.Backward(b.Terminator().Targets) {
			visit(t)
		}
		post = append(post, b)
	}
	visit(k.Blocks[0])
	slices.Reverse(post)
	k.Blocks = post
	k.Number()
}

// Number gives blocks and values dense IDs. Values with a result come first,
// so that the text form shows no gaps.
func (k *Kernel) Number() {
	k.Values = 0
	for _, void := range []bool{false, true} {
		for i, b := range k.Blocks {
			b.ID = i
			for _, v := range slices.Concat(b.Params, b.Instrs) {
				if (v.Type == Void) == void {
					v.ID = k.Values
					k.Values++
				}
			}
		}
	}
}

// Predecessors lists, by block ID, the source of each edge into the block.
func (k *Kernel) Predecessors() [][]*Block {
	preds := make([][]*Block, len(k.Blocks))
	for _, b := range k.Blocks {
		for _, t := range b.Terminator().Targets {
			preds[t.ID] = append(preds[t.ID], b)
		}
	}
	return preds
}

// Dominators holds the ID of each block's immediate dominator.
type Dominators []int

// Dominators iterates to a fixed point, after Cooper, Harvey and Kennedy. Every
// block but the entry must have a predecessor that comes before it.
func (k *Kernel) Dominators() Dominators {
	preds := k.Predecessors()
	idom := make(Dominators, len(k.Blocks))
	for pass, changed := 0, true; changed; pass++ {
		changed = pass == 0
		for id := 1; id < len(idom); id++ {
			common := preds[id][0].ID
			for _, p := range preds[id][1:] {
				if pass > 0 || p.ID < id {
					common = idom.CommonDominator(common, p.ID)
				}
			}
			changed = changed || idom[id] != common
			idom[id] = common
		}
	}
	return idom
}

// CommonDominator returns the deepest block that dominates two others.
func (idom Dominators) CommonDominator(a, b int) int {
	for a != b {
		if a > b {
			a = idom[a]
		} else {
			b = idom[b]
		}
	}
	return a
}

// Dominates reports whether every path from the entry to block b goes through block a.
func (idom Dominators) Dominates(a, b int) bool { return idom.CommonDominator(a, b) == a }

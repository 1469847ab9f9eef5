package ir

// Dominators holds, by block ID, the ID of each block's immediate dominator. The entry has itself.
//
// A block dominates another if every path from the entry to the other goes through it. So a
// value can be used wherever its block dominates. The immediate dominator is the nearest one.
type Dominators []int

// Dominators finds them after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm":
// a block's immediate dominator is the common dominator of its predecessors.
// Every block but the entry must have a predecessor that comes before it, as Order ensures.
func (k *Kernel) Dominators() Dominators {
	preds := k.Predecessors()
	d := make(Dominators, len(k.Blocks))

	// The first estimate ignores the edges that go back, whose sources have none yet.
	for id := 1; id < len(d); id++ {
		forward, _ := SplitEdges(preds[id], id)
		d[id] = d.CommonTo(forward)
	}
	for changed := true; changed; {
		changed = false
		for id := 1; id < len(d); id++ {
			common := d.CommonTo(preds[id])
			if common != d[id] {
				d[id] = common
				changed = true
			}
		}
	}
	return d
}

// CommonTo returns the ID of the nearest block that dominates all of some blocks, of which there must be one.
// It climbs past each block once, so it takes linear time even for the thousands that may go to a fault handler.
func (d Dominators) CommonTo(blocks []*Block) int {
	common := blocks[0].ID
	climbed := map[int]bool{} // blocks that common is known to dominate
	for _, b := range blocks[1:] {
		other := b.ID
		for other != common && !climbed[other] {
			// A dominator has the lower ID, so the block with the higher one cannot be the answer.
			if common > other {
				common = d[common]
			} else {
				climbed[other] = true
				other = d[other]
			}
		}
	}
	return common
}

// Dominates reports whether the block with ID a dominates that with ID b. A block dominates itself.
func (d Dominators) Dominates(a, b int) bool {
	for b > a { // a dominator has the lower ID
		b = d[b]
	}
	return a == b
}

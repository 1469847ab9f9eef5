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
		d[id] = d.commonToThoseBefore(preds[id], id)
	}
	for changed := true; changed; {
		changed = false
		for id := 1; id < len(d); id++ {
			common := d.commonToThoseBefore(preds[id], len(d))
			if common != d[id] {
				d[id] = common
				changed = true
			}
		}
	}
	return d
}

// commonToThoseBefore returns the common dominator of those of some blocks whose IDs are below end. The first must be.
func (d Dominators) commonToThoseBefore(blocks []*Block, end int) int {
	common := blocks[0].ID
	for _, b := range blocks[1:] {
		if b.ID < end {
			common = d.CommonDominator(common, b.ID)
		}
	}
	return common
}

// CommonDominator returns the nearest block that dominates two others, all by ID.
func (d Dominators) CommonDominator(a, b int) int {
	// A dominator has the lower ID, so the block with the higher one cannot be the answer.
	for a != b {
		if a > b {
			a = d[a]
		} else {
			b = d[b]
		}
	}
	return a
}

// Dominates reports whether the block with ID a dominates that with ID b. A block dominates itself.
func (d Dominators) Dominates(a, b int) bool { return d.CommonDominator(a, b) == a }

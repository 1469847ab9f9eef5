package plan

// This file keeps the earlier accesses of a graph for check.go, exactly, and so that
// comparing one more with them is quick.
//
// The distinct areas of a buffer are the leaves of a binary tree, whose branches know the
// bounds of what is below them. An access visits only the branches that it overlaps.
// That alone would be slow for N tasks that each write a tile, a join, and N tasks that each
// read the whole. So a branch also remembers a successor: a node, here the join, that is known
// to follow all the accesses below it. Whatever follows the successor need look no further.

import (
	"cmp"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An area is a box of a buffer's elements. Its last dimension is the bytes within each
// element, which tells the fields of a struct apart.
type area struct{ lo, hi [ir.MaxRank + 1]int }

// byteDim is the dimension of an area that counts the bytes within an element.
const byteDim = ir.MaxRank

// areaOf returns all the bytes of the elements in a box.
func areaOf(box Box) area {
	var a area
	for dim := range a.hi {
		a.hi[dim] = math.MaxInt
	}
	copy(a.lo[:box.Rank], box.Lo[:])
	copy(a.hi[:box.Rank], box.Hi[:])
	return a
}

func (a area) box(rank int) Box {
	box := Box{Rank: rank}
	copy(box.Lo[:rank], a.lo[:])
	copy(box.Hi[:rank], a.hi[:])
	return box
}

func (a *area) overlaps(b *area) bool {
	for dim := range a.lo {
		if a.hi[dim] <= b.lo[dim] || b.hi[dim] <= a.lo[dim] {
			return false
		}
	}
	return true
}

func (a area) intersect(b area) area {
	for dim := range a.lo {
		a.lo[dim] = max(a.lo[dim], b.lo[dim])
		a.hi[dim] = min(a.hi[dim], b.hi[dim])
	}
	return a
}

func (a area) hull(b area) area {
	for dim := range a.lo {
		a.lo[dim] = min(a.lo[dim], b.lo[dim])
		a.hi[dim] = max(a.hi[dim], b.hi[dim])
	}
	return a
}

func (a area) contains(b area) bool { return a.hull(b) == a }

// A direction is reading or writing.
type direction int

const (
	reading direction = iota
	writing
)

// A successor of some accesses is a node that follows them all, or one of these.
const (
	noAccesses  = -1 // there are no accesses, so any node follows them all
	noSuccessor = -2 // no such node is known
)

// An areaTree is a leaf, which has the accesses to one area, or else a branch with two children.
type areaTree struct {
	parent, left, right *areaTree

	// hull is the least area that holds all those in the tree.
	hull area
	// core is the intersection of the areas, whose bounds may have crossed. An access
	// overlaps every one of the areas exactly if it passes the test of overlap with this.
	core area

	successors [2]int        // by direction, of all the accesses in the tree
	lists      [2]accessList // by direction, in a leaf
}

// An accessList is the accesses of one direction to one area, in the order of the graph.
type accessList struct {
	accesses  []*access
	settled   int // how many of them, from the first, are known to precede successor
	successor int
}

// newAreaTree returns a tree that has one area and no accesses.
func newAreaTree(a area) *areaTree {
	return &areaTree{hull: a, core: a, successors: [2]int{noAccesses, noAccesses}}
}

// indexAreas returns an empty tree for each buffer, and the leaf for each access.
func indexAreas(list []access) (roots map[*Buffer]*areaTree, leaves []*areaTree) {
	type place struct {
		buffer *Buffer
		area   area
	}
	byPlace := map[place]*areaTree{}
	byBuffer := map[*Buffer][]*areaTree{}
	leaves = make([]*areaTree, len(list))
	for i, a := range list {
		leaf := byPlace[place{a.buffer, a.area}]
		if leaf == nil {
			leaf = newAreaTree(a.area)
			byPlace[place{a.buffer, a.area}] = leaf
			byBuffer[a.buffer] = append(byBuffer[a.buffer], leaf)
		}
		leaves[i] = leaf
	}
	roots = make(map[*Buffer]*areaTree, len(byBuffer))
	for b, own := range byBuffer {
		roots[b] = buildTree(own)
	}
	return roots, leaves
}

// buildTree returns a tree over some leaves. It halves them along the bound in which they differ most.
func buildTree(leaves []*areaTree) *areaTree {
	if len(leaves) == 1 {
		return leaves[0]
	}
	t := newAreaTree(leaves[0].hull)
	for _, leaf := range leaves[1:] {
		t.hull = t.hull.hull(leaf.hull)
		t.core = t.core.intersect(leaf.hull)
	}

	// Rows all have the same bound along a column, and sorting by size as well keeps them apart from the columns.
	along := t.widestBound()
	size := func(leaf *areaTree) int { return leaf.hull.hi[along.dim] - leaf.hull.lo[along.dim] }
	slices.SortFunc(leaves, func(a, b *areaTree) int {
		return cmp.Or(cmp.Compare(along.of(&a.hull), along.of(&b.hull)), cmp.Compare(size(b), size(a)))
	})

	half := len(leaves) / 2
	t.left, t.right = buildTree(leaves[:half]), buildTree(leaves[half:])
	t.left.parent = t
	t.right.parent = t
	return t
}

// A bound is the lower or the upper end of areas in one dimension.
type bound struct {
	dim   int
	upper bool
}

func (b bound) of(a *area) int {
	if b.upper {
		return a.hi[b.dim]
	}
	return a.lo[b.dim]
}

// widestBound returns the bound in which the areas of a tree differ most.
func (t *areaTree) widestBound() bound {
	var widest bound
	widestSpread := 0
	for dim := range t.hull.lo {
		if spread := t.core.lo[dim] - t.hull.lo[dim]; spread > widestSpread {
			widest = bound{dim: dim}
			widestSpread = spread
		}
		if spread := t.hull.hi[dim] - t.core.hi[dim]; spread > widestSpread {
			widest = bound{dim: dim, upper: true}
			widestSpread = spread
		}
	}
	return widest
}

// add puts an access in its leaf. No node is yet known to follow it.
func (t *areaTree) add(a *access) {
	d := reading
	if a.writes {
		d = writing
	}
	t.lists[d].accesses = append(t.lists[d].accesses, a)
	for above := t; above != nil; above = above.parent {
		above.successors[d] = noSuccessor
	}
}

// A comparison is that of one access with the earlier ones.
type comparison struct {
	paths *ancestry
	later *access
	// unordered is told of each earlier access that overlaps the later one and does not precede it.
	unordered func(earlier, later *access)
}

// compare reports the accesses of one direction in a tree that overlap the later one and do not precede
// it. If it finds that all in the tree precede it, it returns a successor of theirs that does so too.
func (c *comparison) compare(t *areaTree, d direction) (successor int) {
	c.paths.steps++
	known := t.successors[d]
	switch {
	case known == noAccesses:
		return noAccesses
	case !t.hull.overlaps(&c.later.area):
		return noSuccessor
	case known != noSuccessor && t.core.overlaps(&c.later.area) && c.paths.precedes(known, c.later.node):
		return known
	case t.left == nil:
		overwritesArea := c.later.writes && c.later.area.contains(t.hull)
		successor = c.compareList(&t.lists[d], overwritesArea)
	default:
		successor = c.commonSuccessor(c.compare(t.left, d), c.compare(t.right, d))
	}
	if successor != noSuccessor {
		t.successors[d] = successor
	}
	return successor
}

// compareList is compare for a leaf. If the later access overwrites the whole area, it
// takes the place of those that precede it: what conflicts with them conflicts with it.
func (c *comparison) compareList(list *accessList, overwritesArea bool) (successor int) {
	successor = noAccesses
	unsettled := list.accesses
	if list.settled > 0 && c.paths.precedes(list.successor, c.later.node) {
		successor = list.successor
		unsettled = unsettled[list.settled:]
	}
	var unordered []*access
	for _, earlier := range unsettled {
		if c.paths.precedes(earlier.node, c.later.node) {
			successor = c.commonSuccessor(successor, earlier.node)
		} else {
			c.unordered(earlier, c.later)
			unordered = append(unordered, earlier)
		}
	}
	if overwritesArea {
		*list = accessList{accesses: append(list.accesses[:0], unordered...)}
		successor = noAccesses
	}
	if len(unordered) > 0 {
		return noSuccessor
	}
	list.settled = len(list.accesses)
	list.successor = successor
	return successor
}

// commonSuccessor takes the successors of two sets of accesses, and returns one of both sets. All precede the later access.
func (c *comparison) commonSuccessor(a, b int) int {
	switch {
	case a == noSuccessor || b == noSuccessor:
		return noSuccessor
	case a == noAccesses:
		return b
	case b == noAccesses:
		return a
	}
	return c.paths.meeting(a, b, c.later.node)
}

package plan

// This file keeps the earlier accesses of a graph for check.go, exactly, and so that
// comparing one more with them is quick.
//
// The distinct areas of a buffer are the leaves of a binary tree, whose branches know the
// bounds of what is below them. An access visits only the branches that it overlaps.
// That alone would be slow for N tasks that each write a tile, a join, and N tasks that each
// read the whole. So a branch also remembers an heir: a node, here the join, that is known
// to follow all the accesses below it. Whatever follows the heir need look no further.

import (
	"cmp"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An area is a box of a buffer's elements. Its last dimension is the bytes within each
// element, which tells the fields of a struct apart.
type area struct{ lo, hi [ir.MaxRank + 1]int }

const byteDim = ir.MaxRank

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
		a.lo[dim], a.hi[dim] = max(a.lo[dim], b.lo[dim]), min(a.hi[dim], b.hi[dim])
	}
	return a
}

func (a area) hull(b area) area {
	for dim := range a.lo {
		a.lo[dim], a.hi[dim] = min(a.lo[dim], b.lo[dim]), max(a.hi[dim], b.hi[dim])
	}
	return a
}

// A direction is reading or writing.
type direction int

const (
	reading direction = iota
	writing
)

// What an heir is when it is not a node.
const (
	noAccesses = -1
	noHeir     = -2
)

// An areaTree is a leaf, which has the accesses to one area, or else a branch with two children.
type areaTree struct {
	parent, left, right *areaTree

	hull area
	// core is the intersection of the areas, whose bounds may have crossed. An access
	// overlaps every one of the areas exactly if it passes the test of overlap with this.
	core area

	heirs   [2]int // by direction
	records [2]record
}

// A record is the accesses of one direction to one area.
type record struct {
	accesses []*access
	settled  int // how many of them, from the first, precede heir
	heir     int
}

// indexAreas returns an empty tree for each buffer, and the leaf for each access.
func indexAreas(list []access) (roots map[*Buffer]*areaTree, leaves []*areaTree) {
	type place struct {
		buffer *Buffer
		area   area
	}
	byPlace, byBuffer := map[place]*areaTree{}, map[*Buffer][]*areaTree{}
	leaves = make([]*areaTree, len(list))
	for i, a := range list {
		leaf := byPlace[place{a.buffer, a.area}]
		if leaf == nil {
			leaf = &areaTree{hull: a.area, core: a.area, heirs: [2]int{noAccesses, noAccesses}}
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

// buildTree halves the leaves along the bound in which they differ most.
func buildTree(leaves []*areaTree) *areaTree {
	if len(leaves) == 1 {
		return leaves[0]
	}
	t := &areaTree{hull: leaves[0].hull, core: leaves[0].hull, heirs: [2]int{noAccesses, noAccesses}}
	for _, leaf := range leaves[1:] {
		t.hull, t.core = t.hull.hull(leaf.hull), t.core.intersect(leaf.hull)
	}
	var (
		widest, along int
		bound         func(*areaTree) int
	)
	for dim := range t.hull.lo {
		if spread := t.core.lo[dim] - t.hull.lo[dim]; spread > widest {
			widest, along, bound = spread, dim, func(leaf *areaTree) int { return leaf.hull.lo[dim] }
		}
		if spread := t.hull.hi[dim] - t.core.hi[dim]; spread > widest {
			widest, along, bound = spread, dim, func(leaf *areaTree) int { return leaf.hull.hi[dim] }
		}
	}
	// Rows all have the same bound along a column, and sorting by size as well keeps them apart from the columns.
	slices.SortFunc(leaves, func(a, b *areaTree) int {
		return cmp.Or(cmp.Compare(bound(a), bound(b)), cmp.Compare(b.hull.hi[along]-b.hull.lo[along], a.hull.hi[along]-a.hull.lo[along]))
	})
	t.left, t.right = buildTree(leaves[:len(leaves)/2]), buildTree(leaves[len(leaves)/2:])
	t.left.parent, t.right.parent = t, t
	return t
}

// add puts an access in its leaf.
func (t *areaTree) add(a *access) {
	d := reading
	if a.writes {
		d = writing
	}
	t.records[d].accesses = append(t.records[d].accesses, a)
	for ; t != nil; t = t.parent {
		t.heirs[d] = noHeir
	}
}

// A comparison is that of one access with the earlier ones.
type comparison struct {
	paths     *ancestry
	later     *access
	unordered func(earlier, later *access)
}

// compare reports the accesses in a tree that overlap the later one and do not precede
// it. If it finds that all in the tree precede it, it returns an heir that does so too.
func (c *comparison) compare(t *areaTree, d direction) (heir int) {
	c.paths.steps++
	switch heir = t.heirs[d]; {
	case heir == noAccesses:
		return noAccesses
	case !t.hull.overlaps(&c.later.area):
		return noHeir
	case heir != noHeir && t.core.overlaps(&c.later.area) && c.paths.precedes(heir, c.later.node):
		return heir
	case t.left == nil:
		supersedes := c.later.writes && c.later.area.hull(t.hull) == c.later.area
		heir = c.compareRecord(&t.records[d], supersedes)
	default:
		heir = c.commonHeir(c.compare(t.left, d), c.compare(t.right, d))
	}
	if heir != noHeir {
		t.heirs[d] = heir
	}
	return heir
}

// compareRecord is compare for a leaf. If the later access overwrites the whole area, it
// takes the place of those that precede it: what conflicts with them conflicts with it.
func (c *comparison) compareRecord(r *record, supersedes bool) (heir int) {
	heir = noAccesses
	rest := r.accesses
	if r.settled > 0 && c.paths.precedes(r.heir, c.later.node) {
		heir, rest = r.heir, rest[r.settled:]
	}
	var unordered []*access
	for _, earlier := range rest {
		if c.paths.precedes(earlier.node, c.later.node) {
			heir = c.commonHeir(heir, earlier.node)
		} else {
			c.unordered(earlier, c.later)
			unordered = append(unordered, earlier)
		}
	}
	if supersedes {
		*r, heir = record{accesses: append(r.accesses[:0], unordered...)}, noAccesses
	}
	if len(unordered) > 0 {
		return noHeir
	}
	r.settled, r.heir = len(r.accesses), heir
	return heir
}

func (c *comparison) commonHeir(a, b int) int {
	switch {
	case a == noHeir || b == noHeir:
		return noHeir
	case a == noAccesses || b == noAccesses:
		return max(a, b)
	}
	return c.paths.meeting(a, b, c.later.node)
}

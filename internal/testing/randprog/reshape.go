package randprog

// This file chooses views that see an array in another shape than its own.

import "slices"

// reshapedFrom holds, for each rank, the ranks of the arrays that its reshaped views are taken from.
// Scalars share no array with vectors and matrices, since a kernel that got both could race with itself.
var reshapedFrom = [maxRank + 1][]int{{3}, {1, 2, 4}, {1, 2, 4}, {1, 2, 3, 4}, {1, 2, 3, 4}}

// reshape returns a view of some size in a random shape, at a random place of one of some
// arrays, which are listed by rank. It fails if the array that it tries is too small.
func (g *generator) reshape(arrays *arraysByRank, shape view) (v view, ok bool) {
	ranks := reshapedFrom[shape.rank]
	candidates := arrays[ranks[g.IntN(len(ranks))]]
	v = view{array: candidates[g.IntN(len(candidates))], rank: shape.rank, size: shape.size, reshaped: true}
	for dim, size := range v.size {
		v.extents[dim] = max(size, 1)
		if dim < v.rank && g.oneIn(2) {
			margin := 1 + g.IntN(2)
			v.extents[dim] += margin
			v.lo[dim] = g.IntN(margin + 1)
		}
	}
	room := len(g.arrays[v.array].start) - product(v.extents)
	if room > 0 && !g.oneIn(3) {
		v.start = g.IntN(room + 1)
	}
	return v, room >= 0
}

// alike returns the same part of any of some arrays that has the extents of the view's own.
func (g *generator) alike(arrays *arraysByRank, v view) view {
	candidates := arrays[g.rankOf(v.array)]
	v.array = candidates[g.IntN(len(candidates))]
	return v
}

func (g *generator) rankOf(array int) int { return len(g.arrays[array].extents) }

// wholePair returns two lasting arrays of some rank, or now and then the same
// part of each of two larger ones, in the shape of that rank.
func (g *generator) wholePair(rank int) (first, second view) {
	arrays := g.lasting[rank]
	first = g.whole(arrays[0])
	if g.oneIn(3) {
		arrays = g.lasting[maxRank]
		first.reshaped = true
		first.start = g.IntN(len(g.arrays[arrays[0]].start) - first.len() + 1)
	}
	order := g.Perm(len(arrays))
	second = first
	first.array = arrays[order[0]]
	second.array = arrays[order[1]]
	return first, second
}

// noteWritten lets later statements read the array of a view.
func (g *generator) noteWritten(v view) {
	rank := g.rankOf(v.array)
	if !slices.Contains(g.readable[rank], v.array) {
		g.readable[rank] = append(g.readable[rank], v.array)
	}
}

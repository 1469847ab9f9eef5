package randprog

// This file makes loops that nothing orders. They are given the same whole arrays, yet
// race on no element: each has a band of rows to itself, and they meet only in rows that
// they all just read, and in atomics. So running them one after another gives their result.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// A commons is what the loops of one fork share.
type commons struct {
	a, next view // whole arrays
	total   view // a scalar that they add to atomically
	bins    view // likewise, a vector
	count   view // a scalar that all may write, and only the first does
}

// fork returns statements that may run in any order, or all at once.
func (g *generator) fork() (branches []statement) {
	rank := 1 + g.IntN(2)
	fresh := func(rank int) view { return g.whole(g.newArray(rank, made)) }
	s := commons{total: fresh(0), bins: fresh(1), count: fresh(0)}
	s.a, s.next = g.wholePair(rank)
	rows := s.a.size[0]
	gap := 2 + g.IntN(rows-4) // a row between the bands, which both read
	bands := []view{s.a.inner(1).rows(1, gap), s.a.inner(1).rows(gap+1, rows-1)}
	for i, band := range bands {
		branches = append(branches, g.repeatingFor(minForkPasses+g.IntN(4), func() statement { return g.bandPass(s, band, i == 0) }))
	}
	if g.oneIn(2) { // the bands leave this row of next alone
		row := s.next.rows(gap, gap+1)
		branches = append(branches, g.repeatingFor(minForkPasses, func() statement { return g.mix(row, row) }))
	}
	for _, v := range []view{s.total, s.bins, s.count} { // for later statements
		g.noteWritten(v)
	}
	return branches
}

// minForkPasses is enough for a counted loop to become persistent.
const minForkPasses = 8

// bandPass returns a stencil over a band of whole arrays, its copy back, and some updates of what the fork shares.
func (g *generator) bandPass(s commons, band view, first bool) statement {
	nextBand := band
	nextBand.array = s.next.array
	list := []statement{g.stencilOver(band, s.next, s.a), copying(band, nextBand)}
	if g.oneIn(2) {
		list[1] = committingOver(band, s.a, s.next)
	}
	switch g.IntN(6) {
	case 0, 1, 2:
		list = append(list, tallying(s.total, g.Int64()))
	case 3:
		list = append(list, countingIf(s.count, first))
	case 4:
		if band.rank == 1 {
			list = append(list, tallyingEach(s.total, band), scattering(s.bins, band))
		}
	}
	return sequence(list...)
}

// unordered returns a statement that runs others as the nodes of a graph without edges.
func unordered(branches []statement) statement {
	return statement{
		"Unordered " + block(branches),
		func(w *world) braid.Op { return withoutEdges(w.dev, w.ops(branches)) },
		sequence(branches...).run,
	}
}

func withoutEdges(dev *braid.Device, ops []braid.Op) braid.Op {
	graph := braid.NewGraph(dev)
	for _, op := range ops {
		graph.Add(op)
	}
	return braid.Child(graph)
}

// inner returns a view without a border, as [braid.Range.Inner] does.
func (v view) inner(border int) view {
	for dim := range v.rank {
		v.lo[dim] += border
		v.size[dim] = max(v.size[dim]-2*border, 0)
	}
	return v
}

// rows returns the same columns in other rows of the array.
func (v view) rows(lo, hi int) view {
	v.lo[0] = lo
	v.size[0] = hi - lo
	return v
}

// indices visits those of a view's array that lie in it. A vector has only column 0.
func (v view) indices(visit func(i, j int)) {
	for i := range v.size[0] {
		for j := range v.size[1] {
			visit(v.lo[0]+i, v.lo[1]+j)
		}
	}
}

// stencilOver launches a stencil over a band, and passes it whole arrays.
func (g *generator) stencilOver(band, dst, src view) statement {
	written := band
	written.array = dst.array
	if band.rank == 1 {
		return statement{
			call("smooth", dst, src, "over", band.box()),
			func(w *world) braid.Op { return smoothOp(band.box(), w.of(dst), w.of(src)) },
			func(r *Result) { band.indices(func(i, _ int) { smooth(i, r.slice(dst), r.slice(src)) }) },
		}.writing(written)
	}
	result := g.whole(g.newArray(0, made))
	return statement{
		call("relax", dst, src, result, "over", band.box()),
		func(w *world) braid.Op { return relaxOp(band.box(), w.of(dst), w.of(src), w.of(result)) },
		func(r *Result) {
			var greatest kernel.Max[int64]
			band.indices(func(i, j int) { relax(i, j, r.matrix(dst), r.matrix(src), &greatest) })
			*r.pointer(result) = greatest.Value()
		},
	}.writing(written, result)
}

// committingOver copies a band of dst from src, with a kernel that is passed the whole arrays.
func committingOver(band, dst, src view) statement {
	name, op := "commit", commitOp
	if band.rank == 2 {
		name, op = "commitGrid", commitGridOp
	}
	from := band
	from.array = src.array
	return statement{
		call(name, dst, src, "over", band.box()),
		func(w *world) braid.Op { return op(band.box(), w.of(dst), w.of(src)) },
		copying(band, from).run,
	}
}

func countingIf(count view, told bool) statement {
	return statement{
		call("countIf", count, told),
		func(w *world) braid.Op { return countIfOp(w.of(count), told) },
		func(r *Result) { countIf(r.pointer(count), told) },
	}.writing(count)
}

func tallying(total view, k int64) statement {
	return statement{
		call("tally", total),
		func(w *world) braid.Op { return tallyOp(w.of(total), k) },
		func(r *Result) { tally(r.pointer(total), k) },
	}.writing(total)
}

func tallyingEach(total, src view) statement {
	return statement{
		call("tallyEach", total, src),
		func(w *world) braid.Op { return tallyEachOp(w.of(src).Range(), w.of(total), w.of(src)) },
		func(r *Result) { over(src, 0, func(i int) { tallyEach(i, r.pointer(total), r.slice(src)) }) },
	}.writing(total)
}

func scattering(bins, src view) statement {
	return statement{
		call("scatter", bins, src),
		func(w *world) braid.Op { return scatterOp(w.of(src).Range(), w.of(bins), w.of(src)) },
		func(r *Result) { over(src, 0, func(i int) { scatter(i, r.slice(bins), r.slice(src)) }) },
	}.writing(bins)
}

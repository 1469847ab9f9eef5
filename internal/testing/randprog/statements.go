package randprog

// This file makes the statements that have no others within them.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

func call(name string, args ...any) string {
	return strings.TrimSpace(name + " " + fmt.Sprintln(args...))
}

// over calls a kernel for each index of a view that is at least border from its ends.
func over(v view, border int, visit func(i int)) {
	for i := border; i < v.size[0]-border; i++ {
		visit(i)
	}
}

func overGrid(v view, border int, visit func(i, j int)) {
	over(v, border, func(i int) {
		for j := border; j < v.size[1]-border; j++ {
			visit(i, j)
		}
	})
}

// pairwise returns the statement for a kernel of two slices.
func pairwise(name string, dst, src view, border int,
	f func(int, []int64, []int64), op func(braid.Range, *braid.Array[int64], *braid.Array[int64]) braid.Op,
) statement {
	return statement{
		call(name, dst, src, border),
		func(w *world) braid.Op { return op(w.of(dst).Range().Inner(border), w.of(dst), w.of(src)) },
		func(r *Result) { over(dst, border, func(i int) { f(i, r.slice(dst), r.slice(src)) }) },
	}.writing(dst.inner(border))
}

func (g *generator) deviceStatement() statement {
	kinds := []func() statement{
		g.combine, g.combine, g.accumulate, g.accumulate, g.blend, g.dawdle, g.dot, g.dot, g.least, g.stir, g.copy, g.copy, g.fill,
		func() statement {
			dst, src := g.aligned(1)
			return pairwise("keepOdd", dst, src, 0, keepOdd, keepOddOp)
		},
		func() statement { dst, src := g.apart(1); return pairwise("reverse", dst, src, 0, reverse, reverseOp) },
		func() statement { return smoothing(g.apart(1)) },
		g.atomic, g.byKey, g.throughTemp, g.counted, g.counted, g.weigh, g.reinterpreted, g.reinterpreted,
		func() statement { return g.relax(g.apart(2)) },
		func() statement { return g.commit(g.aligned(1 + g.IntN(2))) },
	}
	return kinds[g.IntN(len(kinds))]()
}

// throughTemp passes values between two kernels in a temporary that nothing else uses.
func (g *generator) throughTemp() statement {
	dst, src := g.aligned(1)
	between := src
	between.array = g.newArray(g.rankOf(src.array), temporary)
	return sequence(combining(between, src, src, g.Int64()), combining(dst, between, between, g.Int64()))
}

// atomic adds to a scalar or a vector that other statements use plainly.
func (g *generator) atomic() statement {
	switch g.IntN(3) {
	case 0:
		return tallying(g.result(), g.Int64())
	case 1:
		src := g.source(g.shape(1))
		return tallyingEach(g.result(), src)
	}
	return scattering(g.apart(1))
}

// mix updates dst from src, index for index.
func (g *generator) mix(dst, src view) statement {
	if dst.rank == 1 {
		return combining(dst, dst, src, g.Int64()|1)
	}
	return blending(dst, src, g.Int64()|1)
}

func (g *generator) combine() statement {
	dst, a := g.aligned(1)
	b := g.source(a)
	if b.overlaps(dst) {
		b = a
	}
	return combining(dst, a, b, g.Int64())
}

func combining(dst, a, b view, k int64) statement {
	return statement{
		call("combine", dst, a, b),
		func(w *world) braid.Op { return combineOp(w.of(dst).Range(), w.of(dst), w.of(a), w.of(b), k) },
		func(r *Result) { over(dst, 0, func(i int) { combine(i, r.slice(dst), r.slice(a), r.slice(b), k) }) },
	}.writing(dst)
}

func (g *generator) accumulate() statement {
	dst, src := g.aligned(1)
	by := g.scalar()
	return statement{
		call("accumulate", dst, src, by),
		func(w *world) braid.Op { return accumulateOp(w.of(dst).Range(), w.of(dst), w.of(src), w.of(by)) },
		func(r *Result) {
			over(dst, 0, func(i int) { accumulate(i, r.slice(dst), r.slice(src), r.pointer(by)) })
		},
	}.writing(dst)
}

func (g *generator) dawdle() statement {
	dst, src := g.aligned(1)
	rounds := min(3000, 30_000/max(dst.len(), 1)) >> g.loops
	return statement{
		call("dawdle", dst, src, rounds),
		func(w *world) braid.Op { return dawdleOp(w.of(dst).Range(), w.of(dst), w.of(src), rounds) },
		func(r *Result) { over(dst, 0, func(i int) { dawdle(i, r.slice(dst), r.slice(src), rounds) }) },
	}.writing(dst)
}

func (g *generator) blend() statement {
	return g.mix(g.aligned(2))
}

func blending(dst, src view, k int64) statement {
	return statement{
		call("blend", dst, src),
		func(w *world) braid.Op { return blendOp(w.of(dst).Range(), w.of(dst), w.of(src), k) },
		func(r *Result) { overGrid(dst, 0, func(i, j int) { blend(i, j, r.matrix(dst), r.matrix(src), k) }) },
	}.writing(dst)
}

func smoothing(dst, src view) statement { return pairwise("smooth", dst, src, 1, smooth, smoothOp) }

func (g *generator) relax(dst, src view) statement {
	result := g.result()
	return statement{
		call("relax", dst, src, result),
		func(w *world) braid.Op {
			return relaxOp(w.of(dst).Range().Inner(1), w.of(dst), w.of(src), w.of(result))
		},
		func(r *Result) {
			var greatest kernel.Max[int64]
			overGrid(dst, 1, func(i, j int) { relax(i, j, r.matrix(dst), r.matrix(src), &greatest) })
			*r.pointer(result) = greatest.Value()
		},
	}.writing(dst.inner(1), result)
}

// commit copies all or the interior of a view with a kernel.
func (g *generator) commit(dst, src view) statement {
	border := g.IntN(2)
	if dst.rank == 1 {
		return pairwise("commit", dst, src, border, commit, commitOp)
	}
	return statement{
		call("commitGrid", dst, src, border),
		func(w *world) braid.Op { return commitGridOp(w.of(dst).Range().Inner(border), w.of(dst), w.of(src)) },
		func(r *Result) {
			overGrid(dst, border, func(i, j int) { commitGrid(i, j, r.matrix(dst), r.matrix(src)) })
		},
	}.writing(dst.inner(border))
}

func (g *generator) dot() statement {
	a := g.source(g.shape(1))
	b, result := g.source(a), g.result()
	return statement{
		call("dot", a, b, result),
		func(w *world) braid.Op { return dotOp(w.of(a).Range(), w.of(a), w.of(b), w.of(result)) },
		func(r *Result) {
			var total kernel.Sum[int64]
			over(a, 0, func(i int) { dot(i, r.slice(a), r.slice(b), &total) })
			*r.pointer(result) = total.Value()
		},
	}.writing(result)
}

func (g *generator) least() statement {
	a, result := g.source(g.shape(2)), g.result()
	return statement{
		call("least", a, result),
		func(w *world) braid.Op { return leastOp(w.of(a).Range(), w.of(a), w.of(result)) },
		func(r *Result) { *r.pointer(result) = slices.Min(append(r.get(a), math.MaxInt64)) },
	}.writing(result)
}

func (g *generator) stir() statement {
	src, dst, k := g.scalar(), g.result(), g.Int64()|1
	return statement{
		call("stir", dst, src),
		func(w *world) braid.Op { return stirOp(w.of(dst), w.of(src), k) },
		func(r *Result) { stir(r.pointer(dst), r.pointer(src), k) },
	}.writing(dst)
}

func (g *generator) anyShape() view { return g.shape(g.IntN(len(g.extents))) }

func (g *generator) copy() statement {
	src := g.source(g.anyShape())
	return copying(g.target(src, nil), src)
}

func copying(dst, src view) statement {
	return statement{
		call("Copy", dst, src),
		func(w *world) braid.Op { return braid.Copy(w.of(dst), w.of(src)) },
		func(r *Result) { r.set(dst, r.get(src)) },
	}.writing(dst)
}

func (g *generator) fill() statement { return filling(g.target(g.anyShape(), nil), g.Int64()) }

func filling(dst view, v int64) statement {
	return statement{
		call("Fill", dst, v),
		func(w *world) braid.Op { return braid.Fill(w.of(dst), v) },
		func(r *Result) { r.each(dst, func(_ int, element *int64) { *element = v }) },
	}.writing(dst)
}

func (g *generator) hostStatement() statement {
	kinds := []func() statement{g.read, g.read, g.read, g.update, g.update, g.update, g.upload, g.download, g.relay, g.barrier, g.reinterpretedOnHost}
	return kinds[g.IntN(len(kinds))]()
}

// digest folds elements into a sum that depends on their order.
func digest(sum *int64, elements []int64) {
	for _, v := range elements {
		*sum = *sum*1_000_003 + v + 1
	}
}

func (g *generator) read() statement {
	src, out := g.source(g.anyShape()), g.newOutput(1)
	return statement{
		call("Read", src, out),
		func(w *world) braid.Op {
			return braid.Read(w.of(src), func(_ context.Context, elements []int64) error {
				digest(&w.outputs[out][0], elements)
				clear(elements) // which must not matter
				return nil
			})
		},
		func(r *Result) { digest(&r.Outputs[out][0], r.get(src)) },
	}
}

func (g *generator) update() statement {
	dst := g.target(g.anyShape(), nil)
	change := func(elements []int64) []int64 {
		for i, v := range elements {
			elements[i] = v*3 + int64(i) + 1
		}
		return elements
	}
	return statement{
		call("Update", dst),
		func(w *world) braid.Op {
			return braid.Update(w.of(dst), func(_ context.Context, elements []int64) error { change(elements); return nil })
		},
		func(r *Result) { r.set(dst, change(r.get(dst))) },
	}.writing(dst)
}

func (g *generator) upload() statement {
	dst := g.target(g.anyShape(), nil)
	values := g.values(dst.len())
	return statement{
		call("Upload", dst),
		func(w *world) braid.Op { return braid.Upload(w.of(dst), values) },
		func(r *Result) { r.set(dst, values) },
	}.writing(dst)
}

func (g *generator) download() statement {
	src := g.source(g.anyShape())
	return downloading(g.newOutput(src.len()), src)
}

func downloading(out int, src view) statement {
	return statement{
		call("Download", out, src),
		func(w *world) braid.Op { return braid.Download(w.outputs[out], w.of(src)) },
		func(r *Result) { copy(r.Outputs[out], r.get(src)) },
	}
}

// relay moves elements through a Go slice, which alone orders its two halves.
func (g *generator) relay() statement {
	src := g.source(g.anyShape())
	dst, out := g.target(src, nil), g.newOutput(src.len())
	return sequence(downloading(out, src), statement{
		call("Upload", dst, out),
		func(w *world) braid.Op { return braid.Upload(w.of(dst), w.outputs[out]) },
		func(r *Result) { r.set(dst, r.Outputs[out]) },
	}.writing(dst))
}

// barrier looks at what every other host task has written, before it or after.
func (g *generator) barrier() statement {
	out := g.newOutput(1)
	survey := func(outputs [][]int64) { digest(&outputs[out][0], slices.Concat(outputs...)) }
	return statement{
		call("Host", out),
		func(w *world) braid.Op {
			return braid.Host(func(context.Context) error { survey(w.outputs); return nil })
		},
		func(r *Result) { survey(r.Outputs) },
	}
}

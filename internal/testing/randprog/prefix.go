package randprog

// This file makes the statements that run over a prefix, and the loops that number their passes.

import (
	"fmt"
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// reduceCount gives a count some value from 0 to limit, and then adds an excess, which is 0 unless it is to be a fault.
//
//braid:kernel
func reduceCount(count, src *int64, limit, excess int64) {
	*count = int64(uint64(*src)%uint64(limit+1)) + excess
}

// retire lowers the very count that it runs by.
//
//braid:kernel
func retire(i kernel.Index, src []int64, count *int64) {
	if src[i]&3 == 0 {
		kernel.AtomicAdd(count, -1)
	}
}

// survive does so too, as a reduction.
//
//braid:kernel
func survive(i kernel.Index, src []int64, count *kernel.Sum[int64]) { count.Add(min(src[i]&7, 1)) }

// A prefix is the first indices of some dimensions of a vector's or a matrix's range.
type prefix struct {
	shape     view
	count     view
	dim, rank int  // it is of rank dimensions, from dim on
	narrow    bool // the device reads only the count's low 16 bits
}

func (g *generator) newPrefix(count view) prefix {
	p := prefix{shape: g.shape(1 + g.IntN(2)), count: count, rank: 1, narrow: g.oneIn(4)}
	if p.shape.rank == 2 && g.oneIn(3) {
		p.rank = 2
	} else {
		p.dim = g.IntN(p.shape.rank)
	}
	return p
}

func (p prefix) limit() int {
	if p.rank == 2 {
		return p.shape.len()
	}
	return p.shape.size[p.dim]
}

func (p prefix) String() string {
	return fmt.Sprintf("Prefix %v of dimensions %d:%d, narrow %t", p.count, p.dim, p.dim+p.rank, p.narrow)
}

// on returns the range for a device.
func (p prefix) on(w *world) braid.Range {
	first := func(r braid.Range) braid.Range {
		if p.narrow {
			return braid.Prefix(r, braid.Reinterpret[int16](w.of(p.count).Reshape(1)).View(braid.Span(0, 1)))
		}
		return braid.Prefix(r, w.of(p.count))
	}
	rows, cols := braid.Span(0, p.shape.size[0]), braid.Span(0, p.shape.size[1])
	switch {
	case p.shape.rank == 1:
		return first(rows)
	case p.rank == 2:
		return first(braid.Box(rows, cols))
	case p.dim == 0:
		return braid.Box(first(rows), cols)
	}
	return braid.Box(rows, first(cols))
}

// each visits the indices that the count allows at first. A vector has only column 0.
func (p prefix) each(r *Result, visit func(i, j int)) {
	count := int(*r.pointer(p.count))
	overGrid(p.shape, 0, func(i, j int) {
		place := [...]int{i, j}[p.dim]
		if p.rank == 2 {
			place = i*p.shape.size[1] + j
		}
		if place < count {
			visit(i, j)
		}
	})
}

// counted sets a count, which may be any scalar, and runs some kernels by it.
func (g *generator) counted() statement {
	src := g.scalar()
	p := g.newPrefix(g.result())
	list := []statement{g.settingCount(p, src)}
	for range 1 + g.IntN(3) {
		list = append(list, g.overPrefix(p))
	}
	return sequence(list...)
}

// draining is a loop whose kernels go by one count from pass to pass, among statements that leave that alone.
func (g *generator) draining(int) statement {
	p := g.newPrefix(g.whole(g.newArray(0, made)))
	start := g.settingCount(p, g.scalar())
	return sequence(start, g.repeating(func() statement {
		var list []statement
		for range 1 + g.IntN(4) {
			switch g.IntN(5) {
			case 0:
				list = append(list, g.deviceStatement())
			case 1:
				list = append(list, g.settingCount(p, g.scalar()))
			default:
				list = append(list, g.overPrefix(p))
			}
		}
		return sequence(list...)
	}))
}

// settingCount makes a count 0, its limit, or something between that depends on a scalar.
func (g *generator) settingCount(p prefix, src view) statement {
	limit := int64(p.limit())
	switch g.IntN(6) {
	case 0:
		return filling(p.count, 0)
	case 1:
		return filling(p.count, limit)
	case 2:
		return g.faultingCount(p, src)
	}
	return statement{
		call("reduceCount", p.count, src, limit),
		func(w *world) braid.Op { return reduceCountOp(w.of(p.count), w.of(src), limit, 0) },
		func(r *Result) { reduceCount(r.pointer(p.count), r.pointer(src), limit, 0) },
	}.writing(p.count)
}

// faultingCount sets a count that can be made too large or negative, and runs a kernel by it.
func (g *generator) faultingCount(p prefix, src view) statement {
	limit := int64(p.limit())
	number := g.faultPlaces
	g.faultPlaces++
	fatal := limit + 1
	if g.oneIn(2) {
		fatal = -fatal
	}
	setting := statement{
		call("reduceCount", p.count, src, limit, "or with", fatal),
		func(w *world) braid.Op {
			if w.faulty == number {
				return reduceCountOp(w.of(p.count), w.of(src), limit, fatal)
			}
			return reduceCountOp(w.of(p.count), w.of(src), limit, 0)
		},
		func(r *Result) {
			r.entered[number] = true
			reduceCount(r.pointer(p.count), r.pointer(src), limit, 0)
		},
	}
	return sequence(setting.writing(p.count), g.overPrefix(p))
}

// overPrefix launches a kernel over a prefix. It may lower the count.
func (g *generator) overPrefix(p prefix) statement {
	src := g.source(p.shape)
	target := func() view {
		return g.target(src, func(v view) bool { return v == src || !v.overlaps(src) })
	}
	if src.rank == 2 {
		return g.overGridPrefix(p, target, src)
	}
	switch g.IntN(7) {
	case 0:
		return p.retiring(src)
	case 1:
		return p.surviving(src)
	case 2, 3:
		dst := target()
		return statement{
			call("commit", dst, src, "over", p),
			func(w *world) braid.Op { return commitOp(p.on(w), w.of(dst), w.of(src)) },
			func(r *Result) { p.each(r, func(i, _ int) { commit(i, r.slice(dst), r.slice(src)) }) },
		}.writing(dst)
	}
	dst, by := target(), g.scalar()
	return statement{
		call("accumulate", dst, src, by, "over", p),
		func(w *world) braid.Op { return accumulateOp(p.on(w), w.of(dst), w.of(src), w.of(by)) },
		func(r *Result) {
			p.each(r, func(i, _ int) { accumulate(i, r.slice(dst), r.slice(src), r.pointer(by)) })
		},
	}.writing(dst)
}

func (g *generator) overGridPrefix(p prefix, target func() view, src view) statement {
	if g.oneIn(4) {
		result := g.target(g.shape(0), func(v view) bool { return !v.overlaps(p.count) })
		return statement{
			call("least", src, result, "over", p),
			func(w *world) braid.Op { return leastOp(p.on(w), w.of(src), w.of(result)) },
			func(r *Result) {
				lowest := int64(math.MaxInt64)
				p.each(r, func(i, j int) { lowest = min(lowest, r.matrix(src).At(i, j)) })
				*r.pointer(result) = lowest
			},
		}.writing(result)
	}
	dst, k := target(), g.Int64()|1
	return statement{
		call("blend", dst, src, "over", p),
		func(w *world) braid.Op { return blendOp(p.on(w), w.of(dst), w.of(src), k) },
		func(r *Result) { p.each(r, func(i, j int) { blend(i, j, r.matrix(dst), r.matrix(src), k) }) },
	}.writing(dst)
}

func (p prefix) retiring(src view) statement {
	return statement{
		call("retire", src, "over", p),
		func(w *world) braid.Op { return retireOp(p.on(w), w.of(src), w.of(p.count)) },
		func(r *Result) { p.each(r, func(i, _ int) { retire(i, r.slice(src), r.pointer(p.count)) }) },
	}.writing(p.count)
}

func (p prefix) surviving(src view) statement {
	return statement{
		call("survive", src, "over", p),
		func(w *world) braid.Op { return surviveOp(p.on(w), w.of(src), w.of(p.count)) },
		func(r *Result) {
			var left kernel.Sum[int64]
			p.each(r, func(i, _ int) { survive(i, r.slice(src), &left) })
			*r.pointer(p.count) = left.Value()
		},
	}.writing(p.count)
}

// numbering returns a For whose number is an ordinary scalar, which its body may read and write.
func (g *generator) numbering(limit int, makeBody func() statement) statement {
	i := g.result()
	if g.oneIn(10) {
		limit = 0
	}
	g.loops++
	body := makeBody()
	g.loops--
	return statement{
		fmt.Sprintf("For %v %d %s", i, limit, body.text),
		func(w *world) braid.Op { return braid.For(braid.Reinterpret[int](w.of(i)), limit, body.op(w)) },
		func(r *Result) {
			for pass := range limit {
				*r.pointer(i) = int64(pass)
				body.run(r)
			}
			*r.pointer(i) = int64(limit)
		},
	}.writing(i)
}

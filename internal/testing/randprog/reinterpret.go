package randprog

// This file makes the statements that see arrays as other types than int64, and those of four dimensions.

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/kernel"
)

// A narrowWord is an element of which several fit in an int64.
type narrowWord interface{ uint8 | uint16 | uint32 }

// A recast is a view as narrow words, without some words at each end of its rows. So it may split an int64.
type recast[W narrowWord] struct {
	view
	before, after int
}

func wordsPerElement[W narrowWord]() int { return 8 / int(unsafe.Sizeof(W(0))) }

// width returns how many words each row has before its ends are left out.
func (c recast[W]) width() int { return c.size[max(c.rank-1, 0)] * wordsPerElement[W]() }

func (c recast[W]) String() string {
	return fmt.Sprintf("%v.Reinterpret[%T][%d:-%d]", c.view, W(0), c.before, c.after)
}

func (c recast[W]) on(w *world) *braid.Array[W] {
	words := braid.Reinterpret[W](w.of(c.view))
	var spans []braid.Range
	for _, extent := range words.Shape() {
		spans = append(spans, braid.Span(0, extent))
	}
	spans[len(spans)-1] = braid.Span(c.before, c.width()-c.after)
	return words.View(braid.Box(spans...))
}

// words returns the address of each word, in row-major order.
func (c recast[W]) words(r *Result) (words []*W) {
	all := as[W](r.Arrays[c.array])
	perElement := wordsPerElement[W]()
	for n := range c.len() * perElement {
		if column := n % c.width(); c.before <= column && column < c.width()-c.after {
			words = append(words, &all[c.position(n/perElement)*perElement+n%perElement])
		}
	}
	return words
}

func (c recast[W]) get(r *Result) (values []W) {
	for _, word := range c.words(r) {
		values = append(values, *word)
	}
	return values
}

func (c recast[W]) set(r *Result, values []W) {
	for i, word := range c.words(r) {
		*word = values[i]
	}
}

// as returns the bytes of some elements as another type.
func as[T any](elements []int64) []T { return core.Elements[T](core.Bytes(elements)) }

// recastPair returns a source and a target of one shape, which may overlap.
func recastPair[W narrowWord](g *generator) (dst, src recast[W]) {
	src.view = g.source(g.anyShape())
	dst.view = g.target(src.view, nil)
	leftOut := g.IntN(min(src.width(), 2*wordsPerElement[W]()) + 1)
	for _, c := range []*recast[W]{&dst, &src} {
		c.before = g.IntN(leftOut + 1)
		c.after = leftOut - c.before
	}
	return dst, src
}

// reinterpreted returns a statement that stays on the device.
func (g *generator) reinterpreted() statement {
	kinds := []func(*generator) statement{
		fillWords[uint8], fillWords[uint32], copyWords[uint8], copyWords[uint16], copyWords[uint32],
		(*generator).stirWords, (*generator).retype, (*generator).retype,
	}
	return kinds[g.IntN(len(kinds))](g)
}

// reinterpretedOnHost returns a statement that involves the host.
func (g *generator) reinterpretedOnHost() statement {
	kinds := []func(*generator) statement{updateWords[uint8], updateWords[uint32], uploadWords[uint16]}
	return kinds[g.IntN(len(kinds))](g)
}

func fillWords[W narrowWord](g *generator) statement {
	dst := recast[W]{view: g.target(g.anyShape(), nil)}
	dst.before = g.IntN(min(dst.width(), 3) + 1)
	value := W(g.Uint64())
	return statement{
		call("Fill", dst, value),
		func(w *world) braid.Op { return braid.Fill(dst.on(w), value) },
		func(r *Result) { dst.set(r, slices.Repeat([]W{value}, len(dst.words(r)))) },
	}.writing(dst.view)
}

func copyWords[W narrowWord](g *generator) statement {
	dst, src := recastPair[W](g)
	return statement{
		call("Copy", dst, src),
		func(w *world) braid.Op { return braid.Copy(dst.on(w), src.on(w)) },
		func(r *Result) { dst.set(r, src.get(r)) },
	}.writing(dst.view)
}

func updateWords[W narrowWord](g *generator) statement {
	dst, _ := recastPair[W](g)
	change := func(words []W) []W {
		for i, word := range words {
			words[i] = word*3 + W(i) + 1
		}
		return words
	}
	return statement{
		call("Update", dst),
		func(w *world) braid.Op {
			return braid.Update(dst.on(w), func(_ context.Context, words []W) error { change(words); return nil })
		},
		func(r *Result) { dst.set(r, change(dst.get(r))) },
	}.writing(dst.view)
}

func uploadWords[W narrowWord](g *generator) statement {
	dst, _ := recastPair[W](g)
	values := as[W](g.values(dst.len()))
	return statement{
		call("Upload", dst),
		func(w *world) braid.Op {
			words := dst.on(w)
			return braid.Upload(words, values[:words.Len()])
		},
		func(r *Result) { dst.set(r, values) },
	}.writing(dst.view)
}

//braid:kernel
func stirWords(i kernel.Index, dst, src []uint32) { dst[i] = src[i]*7 + uint32(i) }

// stirWords runs a kernel on halves of elements. It may start within one, and so at an address that no vector access suits.
func (g *generator) stirWords() statement {
	to, from := g.aligned(1)
	before := g.IntN(min(2*to.len(), 2) + 1)
	dst, src := recast[uint32]{view: to, before: before}, recast[uint32]{view: from, before: before}
	return statement{
		call("stirWords", dst, src),
		func(w *world) braid.Op { return stirWordsOp(dst.on(w).Range(), dst.on(w), src.on(w)) },
		func(r *Result) {
			words := src.get(r)
			for i := range words {
				stirWords(i, words, words)
			}
			dst.set(r, words)
		},
	}.writing(to)
}

// Two structs of the size of an int64, whose fields lie across each other.
type (
	halves   struct{ low, high uint32 }
	quarters struct{ A, B, C, D uint16 }
)

//braid:kernel
func setHalves(i kernel.Index, x []halves, k uint32) { x[i] = halves{k + uint32(i), k ^ uint32(i)} }

//braid:kernel
func setQuarter(i kernel.Index, x []quarters, k uint32) { x[i].B = uint16(k) }

//braid:kernel
func mixQuarters(i kernel.Index, x []quarters, k uint32) { x[i].C += x[i].B * uint16(k|1) }

//braid:kernel
func mixBits(i kernel.Index, x []uint64, k uint32) { x[i] = x[i]>>7 ^ x[i]*uint64(k|1) }

// retype runs kernels over one range that see one view as different types, which the optimiser may fuse.
func (g *generator) retype() statement {
	x := g.target(g.shape(1), nil)
	var list []statement
	for range 2 + g.IntN(3) {
		k := g.Uint32()
		kinds := []statement{
			retyping("setHalves", x, k, setHalves, setHalvesOp),
			retyping("setQuarter", x, k, setQuarter, setQuarterOp),
			retyping("mixQuarters", x, k, mixQuarters, mixQuartersOp),
			retyping("mixBits", x, k, mixBits, mixBitsOp),
			combining(x, x, x, int64(k)),
		}
		list = append(list, kinds[g.IntN(len(kinds))])
	}
	return sequence(list...)
}

func retyping[T any](name string, x view, k uint32, f func(int, []T, uint32), op func(braid.Range, *braid.Array[T], uint32) braid.Op) statement {
	return statement{
		call(name, x),
		func(w *world) braid.Op { return op(w.of(x).Range(), braid.Reinterpret[T](w.of(x)), k) },
		func(r *Result) { over(x, 0, func(i int) { f(i, as[T](r.slice(x)), k) }) },
	}.writing(x)
}

//braid:kernel
func weigh(h, i, j, k kernel.Index, dst, src kernel.Vol4[int64]) {
	dst.Set(h, i, j, k, src.At(h, i, j, k)*3+int64(h+5*i+25*j+125*k))
}

func (g *generator) weigh() statement {
	dst, src := g.aligned(maxRank)
	return statement{
		call("weigh", dst, src),
		func(w *world) braid.Op { return weighOp(w.of(dst).Range(), w.of(dst), w.of(src)) },
		func(r *Result) {
			elements, size := r.get(src), src.size
			packed := kernel.NewVol4(elements, size[0], size[1], size[2], size[3], size[1]*size[2]*size[3], size[2]*size[3], size[3])
			for n := range elements {
				weigh(n/size[3]/size[2]/size[1], n/size[3]/size[2]%size[1], n/size[3]%size[2], n%size[3], packed, packed)
			}
			r.set(dst, elements)
		},
	}.writing(dst)
}

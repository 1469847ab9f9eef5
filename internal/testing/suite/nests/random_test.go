package nests

// This file compares random nests with the CPU. Unlike the programs of package randprog, they mix ranges that run
// in the first block, in several blocks and in batches, also on a real GPU, and some have enough stages to share code.

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var (
	nestCount = flag.Uint64("nests", 12, "how many random nests to run")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first")
)

func TestRandomNestsGiveTheResultsOfTheCPU(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *braid.Device) {
		seen := map[string]uint64{"persistent: the nest at": 0, "runs in one block": 0, "small stages of": 0, "rotated:": 0}
		for seed := *firstSeed; seed < *firstSeed+*nestCount; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				explanation := matchesCPU(t, dev, func(on *braid.Device) (braid.Op, []*braid.Array[int]) {
					return randomNest(t, on, sizesOn(dev), seed)
				})
				for text := range seen {
					if strings.Contains(explanation, text) {
						seen[text]++
					}
				}
			})
		}
		t.Logf("of %d programs: %v", *nestCount, seen)
		for text, programs := range seen {
			if programs == 0 && *nestCount >= 12 {
				t.Errorf("no program has %q", text)
			}
		}
	})
}

// A generator makes one random nest.
type generator struct {
	*rand.Rand
	t   *testing.T
	dev *braid.Device

	vectors [][]*braid.Array[int] // by size, in ascending order
	scalars []*braid.Array[int]
	results []*braid.Array[int]
}

func randomNest(t *testing.T, dev *braid.Device, s sizes, seed uint64) (braid.Op, []*braid.Array[int]) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, dev: dev}
	mixes := [][]int{{s.tiny, s.oneBlock}, {s.large}, {s.tiny, s.small, s.large}, {s.small, s.large}, {s.tiny, s.large, s.wide}}
	for _, n := range mixes[seed%uint64(len(mixes))] {
		g.vectors = append(g.vectors, []*braid.Array[int]{g.newVector(n), g.newVector(n), g.newVector(n)})
	}
	for range 3 {
		g.scalars = append(g.scalars, g.newScalar())
	}
	body := braid.Seq(g.statements(g.IntN(5), 1), g.control(1), g.statements(g.IntN(5), 1))
	return g.conditionalLoop(body), g.results
}

func (g *generator) newVector(n int) *braid.Array[int] {
	g.results = append(g.results, counting(g.t, g.dev, n))
	return g.results[len(g.results)-1]
}

func (g *generator) newScalar() *braid.Array[int] {
	g.results = append(g.results, Zeros[int](g.t, g.dev))
	return g.results[len(g.results)-1]
}

func (g *generator) scalar() *braid.Array[int] { return g.scalars[g.IntN(len(g.scalars))] }

// pair returns two different vectors, the first of which is no longer. Mostly they have one size.
func (g *generator) pair() (dst, src *braid.Array[int]) {
	size := g.IntN(len(g.vectors))
	larger := size
	if g.IntN(3) == 0 {
		larger += g.IntN(len(g.vectors) - size)
	}
	order := g.Perm(len(g.vectors[size]))
	return g.vectors[size][order[0]], g.vectors[larger][order[1]]
}

func (g *generator) statements(count, depth int) braid.Op {
	const maxDepth = 3
	var ops []braid.Op
	for range count {
		if depth < maxDepth && g.IntN(4) == 0 {
			ops = append(ops, g.control(depth))
		} else {
			ops = append(ops, g.launch())
		}
	}
	return braid.Seq(ops...)
}

func (g *generator) launch() braid.Op {
	dst, src := g.pair()
	all := dst.Range()
	switch g.IntN(12) {
	case 0:
		return accumulateOp(all, dst, src, g.scalar())
	case 1:
		return accumulateOp(all, src, dst, g.scalar())
	case 2:
		return sumOp(all, g.scalar(), dst)
	case 3:
		return countOddOp(all, g.scalar(), dst)
	case 4:
		return takeEndsOp(g.scalar(), src)
	case 5:
		return setLastOp(dst, g.scalar())
	case 6:
		return mixOp(g.scalar(), g.scalar())
	case 7:
		return braid.Copy(dst, src.View(all))
	case 8:
		return weighOp(all, dst, src, weights{of: [3]int16{1, int16(g.IntN(9)), -2}, bias: g.IntN(9)})
	case 9:
		length := g.newScalar()
		return braid.Seq(shortenOp(length, g.scalar(), dst.Len()), mirrorOp(braid.Prefix(all, length), dst, src))
	}
	return mirrorOp(all, dst, src)
}

func (g *generator) control(depth int) braid.Op {
	body := func() braid.Op { return g.statements(g.IntN(4), depth+1) }
	isSet := Zeros[bool](g.t, g.dev)
	switch g.IntN(8) {
	case 0:
		return braid.Seq(decideOp(isSet, g.scalar()), braid.If(isSet, body(), body()))
	case 1:
		return braid.Seq(braid.Fill(isSet, false), raiseOp(isSet, g.scalar()), braid.If(isSet, body(), braid.Seq()))
	case 2:
		index := Zeros[int8](g.t, g.dev)
		return braid.Seq(chooseOp(index, g.scalar()), braid.Switch(index, body(), body(), body()))
	case 3:
		return braid.Repeat(1+g.IntN(3), body())
	case 4:
		return braid.For(g.newScalar(), 1+g.IntN(3), body())
	case 5:
		return g.conditionalLoop(g.sweep())
	}
	return g.conditionalLoop(body())
}

// sweep returns a body whose buffers can rotate.
func (g *generator) sweep() braid.Op {
	x, next := g.pair()
	inner := x.Range().Inner(1)
	if next.Len() != x.Len() || g.IntN(2) == 0 {
		next = braid.Temp[int](x.Len())
	}
	return braid.Seq(smoothOp(inner, next, x), braid.Copy(x.View(inner), next.View(inner)), g.statements(g.IntN(2), 2))
}

// conditionalLoop returns a While or a DoWhile of a few passes. A While may have none.
func (g *generator) conditionalLoop(body braid.Op) braid.Op {
	passes, limit := g.newScalar(), 1+g.IntN(4)
	again := Zeros[bool](g.t, g.dev)
	ticking := tickOp(passes, limit, again)
	if g.IntN(4) == 0 {
		flags := Zeros[bool](g.t, g.dev, 2)
		again = flags.View(braid.Span(1, 2))
		ticking = tickInMemoryOp(passes, limit, flags)
	}
	loop := braid.DoWhile
	if g.IntN(2) == 0 {
		loop = braid.While
	}
	return braid.Seq(braid.Fill(passes, 0), mixOp(g.scalars[0], g.scalar()), decideOp(again, g.scalars[0]), loop(again, body, ticking))
}

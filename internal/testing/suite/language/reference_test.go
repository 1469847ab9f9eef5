package language

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// This file tests pointers and slices.

type octet [8]int32

func randomOctet(r *rand.Rand) (o octet) {
	for i := range o {
		o[i] = r.Int32N(50)
	}
	return o
}

func larger(p, q *int32) *int32 {
	if *q > *p {
		return q
	}
	return p
}

//braid:kernel
func pointers(i kernel.Index, in, out []octet) {
	local, single, mine := in[i], int32(25), &out[i]
	*mine = local
	best := &single
	for at := range local {
		best = larger(best, &local[at])
	}
	*best = -1
	either := larger(&mine[0], &local[1]) // an element or a local
	*either += 100

	var missing *int32
	if i%3 == 0 {
		missing = &mine[2]
	}
	if indirect := &missing; *indirect != nil {
		**indirect = 7
	}
	pair := struct{ from, to *int32 }{&local[3], &mine[3]}
	if i%2 == 0 {
		pair.from, pair.to = pair.to, pair.from
	}
	*pair.to += *pair.from
	mine[4], mine[5] = single, int32(count(best == &single)+2*count(either == &mine[0])+4*count(missing == &out[i][2]))
	for at, v := range &local {
		mine[7] += v * int32(at)
	}
}

func TestPointersToLocalsAndElements(t *testing.T) {
	agree(t, draws(64, randomOctet), pointers, pointersOp)
}

type sliced struct {
	local, element, cleared octet
	sizes                   [8]int
}

//braid:kernel
func slicing(i kernel.Index, in []octet, out []sliced) {
	from, to, o, local := i%8, i/8%8, &out[i], in[i]
	o.element, o.cleared = local, local
	o.sizes[0] = copy(local[to:], local[from:]) // overlapping, in both directions
	o.sizes[1] = copy(o.element[to:], o.element[from:])
	clear(o.cleared[min(from, to):max(from, to)])

	s := local[:]
	if i%3 == 0 {
		s = in[i][:]
	}
	s = s[from/2 : 4+to/2 : 8]
	o.sizes[2], o.sizes[3], o.sizes[4] = len(s), cap(s), int(s[:cap(s)][cap(s)-1])

	var none []int32
	clear(none)
	o.sizes[5] = len(none) + copy(none, s) + count(none == nil) + 2*count(s != nil)
	head, view := [2]int32(local[from/2:]), (*[3]int32)(local[to/2:])
	view[2] = head[0] - head[1]
	for at, v := range []int32{3, local[0], 5} {
		o.sizes[6] += at * int(v)
	}
	o.sizes[7], o.local = len(in[i:]), local
}

func TestSlicingCopyAndClear(t *testing.T) { agree(t, draws(64, randomOctet), slicing, slicingOp) }

//braid:kernel
func standardSlices(i kernel.Index, in, out []octet) {
	local := in[i]
	slices.Reverse(local[1:6])
	local[0], local[7] = slices.Max(local[:]), int32(slices.Index(local[:], slices.Min(local[2:])))
	out[i] = local
}

func TestHelpersOfPackageSlices(t *testing.T) {
	agree(t, draws(20, randomOctet), standardSlices, standardSlicesOp)
}

//braid:kernel
func move(dst, src []int16, moved *int) { *moved = copy(dst, src) }

func TestCopyBetweenOverlappingArguments(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, moved := Array(t, dev, []int16{1, 2, 3, 4, 5}), Zeros[int](t, dev)
		OK(t, Run(t, dev, moveOp(x.View(braid.Span(1, 5)), x, moved)))
		Holds(t, dev, x, 1, 1, 2, 3, 4)
		OK(t, Run(t, dev, moveOp(x, x.View(braid.Span(2, 5)), moved)))
		Holds(t, dev, x, 2, 3, 4, 3, 4)
		Holds(t, dev, moved, 3)
	})
}

//braid:kernel
func writeThenRead(i kernel.Index, a, b, seen []int) {
	before := b[i]
	a[i] = before + 10
	seen[i] = b[i] - before
}

func TestAliasedArgumentsSeeEachOther(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, y, seen := Zeros[int](t, dev, 3), Zeros[int](t, dev, 3), Zeros[int](t, dev, 3)
		OK(t, Run(t, dev, writeThenReadOp(x.Range(), x, y, seen)))
		Holds(t, dev, seen, 0, 0, 0)
		OK(t, Run(t, dev, writeThenReadOp(x.Range(), x, x, seen)))
		Holds(t, dev, seen, 10, 10, 10)
	})
}

package randprog

// This file chooses a program's arrays, and the views that its statements use.

import (
	"math/rand/v2"
	"slices"
)

type generator struct {
	*Program
	*rand.Rand

	extents  [4][]int // by rank; all arrays of one rank have the same
	readable [4][]int // the arrays of each rank that a statement may read
	writable [4][]int // those, and the group's temporaries that nothing writes yet
	hostless bool     // whether the current statements must stay on the device
	loops    int      // around the current statement
}

// Generate returns the program for a seed.
func Generate(seed uint64) *Program {
	g := &generator{Program: &Program{Seed: seed}, Rand: rand.New(rand.NewPCG(seed, 0))}
	side := 9
	if g.oneIn(25) { // several blocks of threads
		side = 70
	}
	g.extents = [4][]int{{}, {3 + g.IntN(side*side)}, {3 + g.IntN(side), 3 + g.IntN(side)}, {3, 2 + g.IntN(3), 4}}
	var lasting [4][]int
	for rank, count := range []int{2, 3, 2, 1} {
		for range count {
			lasting[rank] = append(lasting[rank], g.newArray(rank, home(g.IntN(int(temporary)))))
		}
	}
	for range 1 + g.IntN(8) {
		scratch := g.oneIn(3)
		for rank := range lasting {
			g.readable[rank], g.writable[rank] = slices.Clone(lasting[rank]), slices.Clone(lasting[rank])
			for n := 0; scratch && n < []int{1, 3, 1, 0}[rank]; n++ {
				g.writable[rank] = append(g.writable[rank], g.newArray(rank, temporary))
			}
		}
		g.hostless = g.oneIn(3)
		g.groups = append(g.groups, g.statements(1+g.IntN(6), 0))
	}
	return g.Program
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) values(n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = g.Int64()
	}
	return values
}

func (g *generator) newArray(rank int, h home) int {
	g.arrays = append(g.arrays, array{extents: g.extents[rank], home: h})
	number := len(g.arrays) - 1
	a := &g.arrays[number]
	if a.start = g.values(g.whole(number).len()); h == made || h == temporary {
		clear(a.start)
	}
	return number
}

func (g *generator) newFlag() int {
	g.flags++
	return g.flags - 1
}

func (g *generator) newOutput(n int) int {
	g.outputs = append(g.outputs, n)
	return len(g.outputs) - 1
}

func (g *generator) whole(array int) view {
	extents := g.arrays[array].extents
	v := view{array: array, rank: len(extents), extents: [3]int{1, 1, 1}}
	copy(v.extents[:], extents)
	v.size = v.extents
	return v
}

// shape returns a view to give others its rank and size. It is mostly a whole
// array, so that neighbouring kernels often have one range, and now and then empty.
func (g *generator) shape(rank int) view {
	v := g.whole(g.readable[rank][0])
	if g.oneIn(3) {
		for dim := range rank {
			v.size[dim] = 1 + g.IntN(1+g.IntN(v.size[dim]))
		}
	}
	if rank > 0 && g.oneIn(20) {
		v.size[g.IntN(rank)] = 0
	}
	return v
}

func (g *generator) place(arrays []int, shape view) view {
	shape.array = arrays[g.IntN(len(arrays))]
	for dim := range shape.rank {
		shape.lo[dim] = g.IntN(shape.extents[dim] - max(shape.size[dim], 1) + 1)
	}
	return shape
}

// source returns a view to read.
func (g *generator) source(shape view) view { return g.place(g.readable[shape.rank], shape) }

// target returns a view to write, of which ok approves.
func (g *generator) target(shape view, ok func(view) bool) view {
	for {
		if v := g.place(g.writable[shape.rank], shape); ok == nil || ok(v) {
			if !slices.Contains(g.readable[v.rank], v.array) {
				g.readable[v.rank] = append(g.readable[v.rank], v.array)
			}
			return v
		}
	}
}

// apart returns a source, and a target that does not overlap it.
func (g *generator) apart(rank int) (dst, src view) {
	src = g.source(g.shape(rank))
	return g.target(src, func(v view) bool { return !v.overlaps(src) }), src
}

// aligned returns a source, and a target that either is the same or does not overlap it.
func (g *generator) aligned(rank int) (dst, src view) {
	src = g.source(g.shape(rank))
	return g.target(src, func(v view) bool { return v == src || !v.overlaps(src) }), src
}

func (g *generator) scalar() view { return g.source(g.shape(0)) }
func (g *generator) result() view { return g.target(g.shape(0), nil) }

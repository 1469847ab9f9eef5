package randprog

// This file chooses a program's arrays, and the views that its statements use.

import (
	"math/rand/v2"
	"slices"
)

// arraysByRank lists the numbers of some arrays.
type arraysByRank [maxRank + 1][]int

type generator struct {
	*Program
	*rand.Rand

	extents  [maxRank + 1][]int // by rank; all arrays of one rank have the same
	lasting  arraysByRank       // the arrays of each rank that every group may use
	readable arraysByRank       // the arrays of each rank that a statement may read
	writable arraysByRank       // those, and the group's temporaries that nothing writes yet
	hostless bool               // whether the current statements must stay on the device
	loops    int                // around the current statement
}

// Generate returns the program for a seed. Each of its temporaries belongs to one group.
func Generate(seed uint64) *Program {
	g := newGenerator(seed)
	for range 1 + g.IntN(5) {
		var temporaries arraysByRank
		if g.oneIn(3) {
			temporaries = g.newTemporaries()
		}
		g.addGroup(temporaries, 6)
		if g.oneIn(7) {
			g.use(arraysByRank{})
			g.groups = append(g.groups, group{statements: g.fork(), forked: true})
		}
	}
	return g.Program
}

// GenerateSharingTemps returns a program whose groups all use the same temporaries.
// It is expected to find zeros in them in each group, unless Braid refuses it.
func GenerateSharingTemps(seed uint64) *Program {
	g := newGenerator(seed)
	temporaries := g.newTemporaries()
	for range 2 + g.IntN(2) {
		g.addGroup(temporaries, 4)
	}
	return g.Program
}

func newGenerator(seed uint64) *generator {
	g := &generator{Program: &Program{Seed: seed}, Rand: rand.New(rand.NewPCG(seed, 0))}
	side := 9
	if g.oneIn(25) { // several blocks of threads
		side = 70
	}
	// Five rows have room for two bands, with a border around and between them.
	length, rows, cols := 5+g.IntN(side*side), 5+g.IntN(side), 3+g.IntN(side)
	// An array of four dimensions has room for a vector or a matrix.
	g.extents = [...][]int{{}, {length}, {rows, cols}, {3, 2 + g.IntN(3), 4}, {2, 3, 2, 2 + max(length, rows*cols)/8}}
	for rank, count := range []int{2, 3, 2, 1, 2} {
		for range count {
			g.lasting[rank] = append(g.lasting[rank], g.newArray(rank, home(g.IntN(int(temporary)))))
		}
	}
	return g
}

func (g *generator) newTemporaries() (byRank arraysByRank) {
	for rank, count := range []int{1, 3, 1, 0} {
		for range count {
			byRank[rank] = append(byRank[rank], g.newArray(rank, temporary))
		}
	}
	return byRank
}

// use starts a group that has the lasting arrays and some temporaries.
func (g *generator) use(temporaries arraysByRank) {
	for rank, lasting := range g.lasting {
		g.readable[rank] = slices.Clone(lasting)
		g.writable[rank] = slices.Concat(lasting, temporaries[rank])
	}
}

func (g *generator) addGroup(temporaries arraysByRank, maxStatements int) {
	g.use(temporaries)
	g.hostless = g.oneIn(3)
	g.groups = append(g.groups, group{statements: g.statements(1+g.IntN(maxStatements), 0)})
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
	a.start = g.values(g.whole(number).len())
	if h == made || h == temporary {
		clear(a.start)
	}
	if h == bound && rank == 2 {
		a.gap = g.IntN(3)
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
	v := view{array: array, rank: len(extents), extents: [maxRank]int{1, 1, 1, 1}}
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

// place returns a view with the rank and size of another, in one of some arrays.
func (g *generator) place(arrays *arraysByRank, shape view) view {
	switch {
	case shape.reshaped && g.oneIn(2): // so that neighbouring kernels may fuse, and buffers rotate
		return g.alike(arrays, shape)
	case g.oneIn(4):
		if v, ok := g.reshape(arrays, shape); ok {
			return v
		}
	}
	candidates := arrays[shape.rank]
	v := g.whole(candidates[g.IntN(len(candidates))])
	v.size = shape.size
	for dim := range v.rank {
		v.lo[dim] = g.IntN(v.extents[dim] - max(v.size[dim], 1) + 1)
	}
	return v
}

// source returns a view to read.
func (g *generator) source(shape view) view { return g.place(&g.readable, shape) }

// target returns a view to write, of which ok approves.
func (g *generator) target(shape view, ok func(view) bool) view {
	for {
		if v := g.place(&g.writable, shape); ok == nil || ok(v) {
			g.noteWritten(v)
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

package main

// This file is the model of Vicsek and others: each bird turns to the mean heading of those within a distance of 1,
// give or take some noise, and flies on. The square in which they fly wraps around.
//
// Comparing all pairs would take n² steps. So each time step sorts the birds by the unit cell that they are in.
// Those of a cell then lie side by side, and a bird looks only at its own cell and the eight around it.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/algo"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/math32"
	"github.com/braid-gpu/braid/kernel/rand"
	"github.com/braid-gpu/braid/scan"
)

// A bird has a position, and a heading of length 1.
type bird struct{ x, y, u, v float32 }

// A world is the square and its laws.
type world struct {
	side  int     // in cells; at least 3
	speed float32 // in cells for each step; at most 1
	noise float32 // the width of the range of random turns, in radians
}

func (w world) cellOf(b bird) (row, col int) {
	return min(int(b.y), w.side-1), min(int(b.x), w.side-1) // rounding can leave a bird on the far edge
}

// areNear reports whether two birds are within a distance of 1, perhaps across an edge.
func (w world) areNear(a, b bird) bool {
	across := func(d float32) float32 { return min(math32.Abs(d), float32(w.side)-math32.Abs(d)) }
	dx, dy := across(a.x-b.x), across(a.y-b.y)
	return float32(dx*dx)+float32(dy*dy) < 1
}

// moved returns a bird after it has turned to the direction (u, v), and by a random angle, and has flown a step.
func (w world) moved(b bird, u, v, random float32) bird {
	b.v, b.u = math32.Sincos(math32.Atan2(v, u) + float32(w.noise*(random-0.5)))
	wrapped := func(at float32) float32 { return math32.Mod(at+float32(w.side), float32(w.side)) }
	b.x = wrapped(b.x + float32(w.speed*b.u))
	b.y = wrapped(b.y + float32(w.speed*b.v))
	return b
}

//braid:kernel
func bin(i kernel.Index, cells []int32, counts *kernel.Sums[int32], birds []bird, w world) {
	row, col := w.cellOf(birds[i])
	cells[i] = int32(row*w.side + col)
	counts.Add(row*w.side+col, 1)
}

//braid:kernel
func fly(i kernel.Index, next, birds []bird, starts, counts kernel.Mat[int32], w world, step *int) {
	me := birds[i]
	row, col := w.cellOf(me)
	var u, v float32
	for around := range 9 {
		r := (row + around/3 - 1 + w.side) % w.side
		c := (col + around%3 - 1 + w.side) % w.side
		for _, other := range birds[starts.At(r, c):][:counts.At(r, c)] {
			if w.areNear(me, other) {
				u += other.u
				v += other.v
			}
		}
	}
	source := rand.New(uint64(*step), uint64(i))
	next[i] = w.moved(me, u, v, source.Float32())
}

// simulate lets the birds fly for some steps, all on the device. It leaves them in the
// order of their cells, and the number in each cell in density.
func simulate(f *flow.Flow, w world, flock []bird, density []int32, steps int) {
	birds, next := flow.Bind(f, flock), flow.Make[bird](f, len(flock))
	counts, starts := flow.Bind(f, density, w.side, w.side), flow.Make[int32](f, w.side, w.side)
	cells, step := flow.Make[int32](f, len(flock)), flow.Make[int](f)
	sort := braid.Seq(
		binOp(birds.Range(), cells, counts.Reshape(-1), birds, w),
		algo.SortByKey(cells, birds),
	)
	f.Do(
		sort,
		braid.For(step, steps,
			scan.Exclusive(starts, counts),
			flyOp(birds.Range(), next, birds, starts, counts, w, step),
			braid.Copy(birds, next),
			sort,
		),
	)
}

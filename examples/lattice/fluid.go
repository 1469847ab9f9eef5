package main

// This file is the lattice Boltzmann method. A cell holds nine amounts of fluid: one at rest,
// and one on its way to each of the eight neighbours. f[q, y, x] is the amount in direction q:
//
//	6 2 5
//	3 0 1
//	7 4 8
//
// In a step, the amounts in each cell collide, and then each moves on to its neighbour.
// Lengths are in cells and times in steps. The grid wraps around at its edges.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/progress"
	"github.com/braid-gpu/braid/kernel"
)

const directions = 9

var (
	cx       = [directions]int{0, 1, 0, -1, 0, 1, -1, -1, 1}
	cy       = [directions]int{0, 0, 1, 0, -1, 1, 1, -1, -1}
	opposite = [directions]int{0, 3, 4, 1, 2, 7, 8, 5, 6}
	weight   = [directions]float32{4.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36}
)

// wind is the speed at which fans blow. The method needs it to be well below that of sound, 0.58.
const wind = 0.1

// A material is what a cell is made of.
type material uint8

const (
	open  material = iota
	solid          // sends fluid back the way it came
	fan            // blows to the right, whatever reaches it
)

// A state is what an observer would measure in a cell.
type state struct{ density, ux, uy float32 }

// equilibrium returns the amount in direction q that collisions tend to.
func (s state) equilibrium(q int) float32 {
	along := float32(cx[q])*s.ux + float32(cy[q])*s.uy
	return weight[q] * s.density * (1 + 3*along + 4.5*along*along - 1.5*(s.ux*s.ux+s.uy*s.uy))
}

// stateOf returns the state of a cell that holds some amounts.
func stateOf(amounts *[directions]float32) state {
	var density, momentumX, momentumY float32
	for q, amount := range amounts {
		density += amount
		momentumX += float32(cx[q]) * amount
		momentumY += float32(cy[q]) * amount
	}
	return state{density, momentumX / density, momentumY / density}
}

//braid:kernel
func start(y, x kernel.Index, f kernel.Vol[float32], states kernel.Mat[state]) {
	for q := range directions {
		f.Set(q, y, x, states.At(y, x).equilibrium(q))
	}
}

// collide moves each amount towards equilibrium, by the fraction omega of the way.
//
//braid:kernel
func collide(y, x kernel.Index, collided, f kernel.Vol[float32], materials kernel.Mat[material], omega float32) {
	var amounts [directions]float32
	for q := range directions {
		amounts[q] = f.At(q, y, x)
	}
	here, madeOf := stateOf(&amounts), materials.At(y, x)
	for q := range directions {
		amount := amounts[q]
		switch madeOf {
		case open:
			amount += omega * (here.equilibrium(q) - amount)
		case solid:
			amount = amounts[opposite[q]]
		case fan:
			amount = state{density: 1, ux: wind}.equilibrium(q)
		}
		collided.Set(q, y, x, amount)
	}
}

// stream fetches each amount from the neighbour that sent it this way.
//
//braid:kernel
func stream(y, x kernel.Index, f, collided kernel.Vol[float32]) {
	rows, cols := f.Rows(), f.Cols()
	for q := range directions {
		f.Set(q, y, x, collided.At(q, (y-cy[q]+rows)%rows, (x-cx[q]+cols)%cols))
	}
}

//braid:kernel
func measure(y, x kernel.Index, states kernel.Mat[state], f kernel.Vol[float32]) {
	var amounts [directions]float32
	for q := range directions {
		amounts[q] = f.At(q, y, x)
	}
	states.Set(y, x, stateOf(&amounts))
}

// advance returns an op that moves the states of a grid on by some steps.
// Its loop is made by repeat, which is [braid.Repeat] or one that also shows progress.
func advance(states *braid.Array[state], materials *braid.Array[material], viscosity float64, steps int, repeat progress.Repeater) braid.Op {
	rows, cols := states.Shape()[0], states.Shape()[1]
	f := braid.Temp[float32](directions, rows, cols)
	collided := braid.Temp[float32](directions, rows, cols)
	cells := states.Range()
	omega := float32(1 / (3*viscosity + 0.5))
	return braid.Seq(
		startOp(cells, f, states),
		repeat(steps,
			collideOp(cells, collided, f, materials, omega),
			streamOp(cells, f, collided),
		),
		measureOp(cells, states, f),
	)
}

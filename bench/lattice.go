package main

// This file is the lattice Boltzmann method, D2Q9, on a periodic grid with round obstacles.
// f[q, y, x] is the amount of fluid in a cell that moves in direction q.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const (
	directions = 9
	omega      = 1.5 // how far a collision goes towards equilibrium
)

var (
	cx       = [directions]int{0, 1, 0, -1, 0, 1, -1, -1, 1}
	cy       = [directions]int{0, 0, 1, 0, -1, 1, 1, -1, -1}
	opposite = [directions]int{0, 3, 4, 1, 2, 7, 8, 5, 6}
	weight   = [directions]float32{4.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36}
)

func equilibrium(q int, density, ux, uy float32) float32 {
	cu := float32(cx[q])*ux + float32(cy[q])*uy
	return weight[q] * density * (1 + 3*cu + 4.5*cu*cu - 1.5*(ux*ux+uy*uy))
}

// startFluid puts a disc in each square of 64 cells, and shears the fluid both ways.
//
//braid:kernel
func startFluid(y, x kernel.Index, f kernel.Vol[float32], solid kernel.Mat[bool]) {
	dy, dx := y%64-8, x%64-8
	solid.Set(y, x, dy*dy+dx*dx < 36)
	ux := 0.1 * float32(y) / float32(f.Rows())
	uy := 0.05 * float32(x) / float32(f.Cols())
	for q := range directions {
		f.Set(q, y, x, equilibrium(q, 1, ux, uy))
	}
}

//braid:kernel
func collide(y, x kernel.Index, collided, f kernel.Vol[float32], solid kernel.Mat[bool]) {
	if solid.At(y, x) {
		for q := range directions {
			collided.Set(q, y, x, f.At(opposite[q], y, x))
		}
		return
	}
	var density, ux, uy float32
	for q := range directions {
		v := f.At(q, y, x)
		density += v
		ux += float32(cx[q]) * v
		uy += float32(cy[q]) * v
	}
	ux /= density
	uy /= density
	for q := range directions {
		v := f.At(q, y, x)
		collided.Set(q, y, x, v+omega*(equilibrium(q, density, ux, uy)-v))
	}
}

//braid:kernel
func pull(y, x kernel.Index, f, collided kernel.Vol[float32]) {
	ny, nx := f.Rows(), f.Cols()
	for q := range directions {
		f.Set(q, y, x, collided.At(q, (y-cy[q]+ny)%ny, (x-cx[q]+nx)%nx))
	}
}

func lattice(s *session) error {
	gpu := []answer{{4096, 100, 0x050714d49b6641a7}, {128, 1000, 0x601c31d420e7a54e}}
	cpu := []answer{{512, 10, 0xc2b9ad678b2a7909}, {128, 100, 0x1de52627583a18d4}}
	return s.timeAnswers(pulledFluid, gpu, cpu)
}

func pulledFluid(s *session, n, steps int) simulation {
	f := braid.MakeOn[float32](s.Stream, directions, n, n)
	solid := braid.MakeOn[bool](s.Stream, n, n)
	collided := braid.Temp[float32](directions, n, n)
	cells := solid.Range()
	return simulation{loop{
		name: "lattice", size: n, steps: steps,
		op:    braid.Repeat(steps, collideOp(cells, collided, f, solid), pullOp(cells, f, collided)),
		reset: startFluidOp(cells, f, solid),
	}, words(f)}
}

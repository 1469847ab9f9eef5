package main

// This file has the patterns whose grids wrap around.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func startChemicals(i kernel.Index, u, v []float32) {
	u[i] = 1 - float32(uniform(2*i))/2
	v[i] = float32(uniform(2*i+1)) / 2
}

//braid:kernel
func react(i, j kernel.Index, nextU, nextV, u, v kernel.Mat[float32], feed, kill float32) {
	up, down, left, right := i-1, i+1, j-1, j+1
	if up < 0 {
		up = u.Rows() - 1
	}
	if down == u.Rows() {
		down = 0
	}
	if left < 0 {
		left = u.Cols() - 1
	}
	if right == u.Cols() {
		right = 0
	}
	a, b := u.At(i, j), v.At(i, j)
	laplacianU := u.At(up, j) + u.At(down, j) + u.At(i, left) + u.At(i, right) - 4*a
	laplacianV := v.At(up, j) + v.At(down, j) + v.At(i, left) + v.At(i, right) - 4*b
	nextU.Set(i, j, a+0.16*laplacianU-a*b*b+feed*(1-a))
	nextV.Set(i, j, b+0.08*laplacianV+a*b*b-(feed+kill)*b)
}

// grayScott is a reaction between two diffusing chemicals, which wraps by if.
func grayScott(s *session, n, steps int) simulation {
	u, v := braid.MakeOn[float32](s.Stream, n, n), braid.MakeOn[float32](s.Stream, n, n)
	nextU, nextV := braid.Temp[float32](n, n), braid.Temp[float32](n, n)
	return simulation{loop{
		op:    braid.Repeat(steps, reactOp(u.Range(), nextU, nextV, u, v, 0.035, 0.06), braid.Copy(u, nextU), braid.Copy(v, nextV)),
		reset: startChemicalsOp(braid.Span(0, n*n), u, v),
	}, words(u, v)}
}

//braid:kernel
func startCells(i kernel.Index, cells []uint8) { cells[i] = uint8(1.5 * uniform(i)) }

//braid:kernel
func generation(i, j kernel.Index, next, cells kernel.Mat[uint8]) {
	rows, cols := cells.Rows(), cells.Cols()
	var neighbours uint8
	for di := -1; di <= 1; di++ {
		for dj := -1; dj <= 1; dj++ {
			if di != 0 || dj != 0 {
				neighbours += cells.At((i+di+rows)%rows, (j+dj+cols)%cols)
			}
		}
	}
	if neighbours == 3 || neighbours == 2 && cells.At(i, j) == 1 {
		next.Set(i, j, 1)
	} else {
		next.Set(i, j, 0)
	}
}

// life is Conway's game, which wraps by %. Its side must be even, for the checksum.
func life(s *session, n, steps int) simulation {
	cells, next := braid.MakeOn[uint8](s.Stream, n, n), braid.MakeOn[uint8](s.Stream, n, n)
	return simulation{loop{
		op:    braid.Repeat(steps, generationOp(cells.Range(), next, cells), braid.Copy(cells, next)),
		reset: startCellsOp(braid.Span(0, n*n), cells),
	}, words(cells, next)}
}

//braid:kernel
func push(y, x kernel.Index, f, collided kernel.Vol[float32]) {
	ny, nx := f.Rows(), f.Cols()
	for q := range directions {
		f.Set(q, (y+cy[q]+ny)%ny, (x+cx[q]+nx)%nx, collided.At(q, y, x))
	}
}

// pushedFluid is the lattice workload, except that each cell writes to its neighbours.
func pushedFluid(s *session, n, steps int) simulation {
	f := braid.MakeOn[float32](s.Stream, directions, n, n)
	solid := braid.MakeOn[bool](s.Stream, n, n)
	collided := braid.Temp[float32](directions, n, n)
	cells := solid.Range()
	return simulation{loop{
		op:    braid.Repeat(steps, collideOp(cells, collided, f, solid), pushOp(cells, f, collided)),
		reset: startFluidOp(cells, f, solid),
	}, words(f)}
}

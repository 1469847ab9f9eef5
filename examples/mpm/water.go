package main

// This file is the material point method. Particles carry the water, and meet on a grid:
// each step they scatter their momentum to the nodes around them, and gather a new velocity.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// A vec is a position in the unit square, or a velocity.
type vec [2]float32

func (a vec) plus(b vec) vec      { return vec{a[0] + b[0], a[1] + b[1]} }
func (a vec) times(s float32) vec { return vec{a[0] * s, a[1] * s} }
func (a vec) dot(b vec) float32   { return a[0]*b[0] + a[1]*b[1] }

const (
	cells     = 64 // along each side of the grid
	wall      = 3  // cells
	timeStep  = 2e-4
	stiffness = 400 // pressure for each unit of compression, over density
)

var gravity = vec{0, -9.81}

// A particle has a mass of 1.
type particle struct {
	position, velocity vec
	gradient           [2]vec  // of each component of the velocity
	volume             float32 // relative to that at rest
}

// A node of the grid holds its momentum along x and y, and then its mass.
type node [3]float32

// A neighbour is one of the nine nodes around a particle.
type neighbour struct {
	row, column int
	offset      vec // from the particle
	weight      float32
}

// neighbours yields the nodes around the particle, with the weights of a quadratic spline.
func (p particle) neighbours(yield func(neighbour) bool) {
	at := p.position.times(cells)
	firstColumn, firstRow := int(at[0]-0.5), int(at[1]-0.5)
	x, y := at[0]-float32(firstColumn), at[1]-float32(firstRow)
	across, up := spline(x), spline(y)
	for i := range 3 {
		for j := range 3 {
			offset := vec{float32(j) - x, float32(i) - y}.times(1.0 / cells)
			if !yield(neighbour{firstRow + i, firstColumn + j, offset, up[i] * across[j]}) {
				return
			}
		}
	}
}

// spline returns the weights of the nodes at 0, 1 and 2 for a point between 0.5 and 1.5.
func spline(x float32) [3]float32 {
	return [3]float32{(1.5 - x) * (1.5 - x) / 2, 0.75 - (x-1)*(x-1), (x - 0.5) * (x - 0.5) / 2}
}

// inverseInertia turns the spline's weighted offsets into a gradient.
const inverseInertia = 4 * cells * cells

//braid:kernel
func scatter(i kernel.Index, grid kernel.Mat[node], particles []particle) {
	p := particles[i]
	push := timeStep * stiffness * (1 - p.volume) * inverseInertia
	for n := range p.neighbours {
		momentum := p.velocity.plus(vec{p.gradient[0].dot(n.offset), p.gradient[1].dot(n.offset)}).plus(n.offset.times(push))
		kernel.AtomicAdd(grid.Ptr(n.row, n.column), node{n.weight * momentum[0], n.weight * momentum[1], n.weight})
	}
}

// accelerate gives each node its new velocity, which may not lead into a wall.
//
//braid:kernel
func accelerate(row, column kernel.Index, velocities kernel.Mat[vec], grid kernel.Mat[node]) {
	var v vec
	if n := grid.At(row, column); n[2] > 0 {
		v = vec{n[0] / n[2], n[1] / n[2]}.plus(gravity.times(timeStep))
	}
	for axis, place := range [2]int{column, row} {
		if place < wall {
			v[axis] = max(v[axis], 0)
		}
		if place > cells-wall {
			v[axis] = min(v[axis], 0)
		}
	}
	velocities.Set(row, column, v)
}

//braid:kernel
func gather(i kernel.Index, particles []particle, velocities kernel.Mat[vec]) {
	old := particles[i]
	var p particle
	for n := range old.neighbours {
		v := velocities.At(n.row, n.column).times(n.weight)
		p.velocity = p.velocity.plus(v)
		for axis := range p.gradient {
			p.gradient[axis] = p.gradient[axis].plus(n.offset.times(v[axis] * inverseInertia))
		}
	}
	p.position = old.position.plus(p.velocity.times(timeStep))
	p.volume = old.volume * (1 + timeStep*(p.gradient[0][0]+p.gradient[1][1]))
	particles[i] = p
}

// advance returns the op that moves the particles on by so many steps.
func advance(particles *braid.Array[particle], steps int) braid.Op {
	grid := braid.Temp[node](cells+1, cells+1)
	velocities := braid.Temp[vec](cells+1, cells+1)
	return braid.Repeat(steps,
		braid.Fill(grid, node{}),
		scatterOp(particles.Range(), grid, particles),
		accelerateOp(grid.Range(), velocities, grid),
		gatherOp(particles.Range(), particles, velocities),
	)
}

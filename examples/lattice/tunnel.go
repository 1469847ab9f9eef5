package main

// This file sets up a wind tunnel on the host, runs it on a device, and draws the result.

import (
	"context"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/progress"
	"github.com/braid-gpu/braid/flow"
)

// A grid holds the cells of a fluid, row by row.
type grid struct {
	rows, cols int
	states     []state
	materials  []material
}

// newGrid returns open cells, whose states are still to be set.
func newGrid(rows, cols int) grid {
	return grid{rows, cols, make([]state, rows*cols), make([]material, rows*cols)}
}

// diameter returns the width of the cylinder in a tunnel of so many rows.
func diameter(rows int) float64 { return float64(rows) / 6 }

// tunnel returns a grid with fans at both ends and a cylinder near the left one.
// Behind the cylinder the fluid starts with a sideways push, without which vortices take long to form.
func tunnel(rows int) grid {
	g := newGrid(rows, 3*rows)
	centre, radius := float64(rows)/2, diameter(rows)/2
	for at := range g.states {
		y, x := at/g.cols, at%g.cols
		dy, dx := float64(y)-centre, float64(x)-centre
		switch {
		case x == 0 || x == g.cols-1:
			g.materials[at] = fan
		case math.Hypot(dx, dy) < radius:
			g.materials[at] = solid
		}
		fromWake := math.Hypot(dx-3*radius, dy) / (2 * radius)
		g.states[at] = state{density: 1, ux: wind, uy: float32(wind / 2 * math.Exp(-fromWake*fromWake))}
	}
	return g
}

// simulate moves the grid's states on by some steps.
func (g grid) simulate(ctx context.Context, dev *braid.Device, viscosity float64, steps int, repeat progress.Repeater) error {
	f := flow.New(dev)
	states := flow.Bind(f, g.states, g.rows, g.cols)
	materials := flow.Bind(f, g.materials, g.rows, g.cols)
	f.Do(advance(states, materials, viscosity, steps, repeat))
	return f.Finish(ctx)
}

// blewUp reports whether the simulation was unstable, which leaves densities that no fluid has.
func (g grid) blewUp() bool {
	return slices.ContainsFunc(g.states, func(s state) bool { return !(s.density > 0 && s.density < 10) })
}

// vorticity returns how fast the fluid spins around a cell. A solid is at rest.
func (g grid) vorticity(y, x int) float64 {
	at := func(y, x int) state {
		i := (y+g.rows)%g.rows*g.cols + (x+g.cols)%g.cols
		if g.materials[i] == solid {
			return state{}
		}
		return g.states[i]
	}
	return float64((at(y, x+1).uy-at(y, x-1).uy)-(at(y+1, x).ux-at(y-1, x).ux)) / 2
}

// shades is the number of colours on each side of white.
const shades = 48

// palette returns colours that run from blue through white to red, and then the grey of a solid.
func palette() color.Palette {
	var colours color.Palette
	for shade := -shades; shade <= shades; shade++ {
		strength := math.Abs(float64(shade)) / shades
		fade := func(to float64) uint8 { return uint8(255 + strength*(to-255)) }
		if shade < 0 {
			colours = append(colours, color.RGBA{fade(20), fade(80), fade(180), 255})
		} else {
			colours = append(colours, color.RGBA{fade(200), fade(30), fade(30), 255})
		}
	}
	return append(colours, color.Gray{60})
}

// draw returns a pixel for each cell: red where the fluid spins clockwise, and blue where it spins the other way.
func (g grid) draw() *image.Paletted {
	picture := image.NewPaletted(image.Rect(0, 0, g.cols, g.rows), palette())
	strongest := 3 * wind / diameter(g.rows)
	for at, madeOf := range g.materials {
		y, x := at/g.cols, at%g.cols
		clearOfFans := min(max(x, 3), g.cols-4) // the speed jumps at a fan, which would look like spin
		spin := min(max(g.vorticity(y, clearOfFans)/strongest, -1), 1)
		colour := shades + int(math.Round(shades*spin))
		if madeOf == solid {
			colour = len(picture.Palette) - 1
		}
		picture.SetColorIndex(x, y, uint8(colour))
	}
	return picture
}

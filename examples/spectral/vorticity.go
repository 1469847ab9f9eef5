package main

// This file solves the Navier–Stokes equations on a periodic square of side 2π, for the vorticity ω:
//
//	∂ω/∂t = −(u·∂ω/∂x + v·∂ω/∂y) + viscosity·∇²ω        u = ∂ψ/∂y    v = −∂ψ/∂x    ∇²ψ = −ω
//
// The state is the spectrum of ω, where a derivative is a product with i times a wavenumber.
// Only the advection is computed on the grid, so each evaluation of ∂ω/∂t transforms there and back.

import (
	"context"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/fft"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/kernel"
)

// These number the planes of the four fields that the advection needs.
const (
	velocityX = iota
	velocityY
	slopeX
	slopeY
	fieldCount
)

// wavenumbers returns those of an element of the spectrum of an n×n grid. The later rows have the negative ones.
func wavenumbers(row, col, n int) (kx, ky float64) {
	if row > n/2 {
		row -= n
	}
	return float64(col), float64(row)
}

// isResolved is the two-thirds rule: a product of two such waves is never mistaken for a third.
func isResolved(kx, ky float64, n int) bool { return 3*max(kx, ky, -ky) < float64(n) }

//braid:kernel
func dropUnresolved(row, col kernel.Index, spectrum kernel.Mat[complex128]) {
	if kx, ky := wavenumbers(row, col, spectrum.Rows()); !isResolved(kx, ky, spectrum.Rows()) {
		spectrum.Set(row, col, 0)
	}
}

//braid:kernel
func differentiate(row, col kernel.Index, fields kernel.Vol[complex128], omega kernel.Mat[complex128]) {
	kx, ky := wavenumbers(row, col, omega.Rows())
	w := omega.At(row, col)
	psi := w * complex(1/max(kx*kx+ky*ky, 1), 0) // the mean has no derivatives, so any value will do for it
	fields.Set(velocityX, row, col, complex(0, ky)*psi)
	fields.Set(velocityY, row, col, complex(0, -kx)*psi)
	fields.Set(slopeX, row, col, complex(0, kx)*w)
	fields.Set(slopeY, row, col, complex(0, ky)*w)
}

//braid:kernel
func advect(y, x kernel.Index, advection kernel.Mat[float64], f kernel.Vol[float64]) {
	advection.Set(y, x, f.At(velocityX, y, x)*f.At(slopeX, y, x)+f.At(velocityY, y, x)*f.At(slopeY, y, x))
}

// advance sets omega to start + dt·∂ω/∂t, where the rate is that of omega itself.
//
//braid:kernel
func advance(row, col kernel.Index, omega, start, advection kernel.Mat[complex128], viscosity, dt float64) {
	if kx, ky := wavenumbers(row, col, omega.Rows()); isResolved(kx, ky, omega.Rows()) {
		rate := -advection.At(row, col) - complex(viscosity*(kx*kx+ky*ky), 0)*omega.At(row, col)
		omega.Set(row, col, start.At(row, col)+complex(dt, 0)*rate)
	}
}

// A simulation takes some time steps on an n×n grid.
type simulation struct {
	n, steps      int
	dt, viscosity float64
}

// step returns the op for one time step of a spectrum, by a Runge–Kutta method of four stages that each start from the old state.
func (s simulation) step(f *flow.Flow, omega *braid.Array[complex128]) braid.Op {
	n, half := s.n, s.n/2+1
	start := flow.Make[complex128](f, n, half)
	fields, fieldSpectra := flow.Make[float64](f, fieldCount, n, n), flow.Make[complex128](f, fieldCount, n, half)
	advection, advectionSpectrum := flow.Make[float64](f, n, n), flow.Make[complex128](f, n, half)

	findAdvection := braid.Seq(
		differentiateOp(omega.Range(), fieldSpectra, omega),
		fft.InverseReal(fields, fieldSpectra, fft.Axes(1, 2)),
		advectOp(advection.Range(), advection, fields),
		fft.ForwardReal(advectionSpectrum, advection),
	)
	ops := []braid.Op{braid.Copy(start, omega)}
	for _, part := range []float64{1.0 / 4, 1.0 / 3, 1.0 / 2, 1} {
		ops = append(ops, findAdvection, advanceOp(omega.Range(), omega, start, advectionSpectrum, s.viscosity, part*s.dt))
	}
	return braid.Seq(ops...)
}

// submit gives a flow the whole simulation, which changes a grid of vorticities. Its loop stays on the device.
func (s simulation) submit(f *flow.Flow, vorticity []float64) {
	grid, omega := flow.Bind(f, vorticity, s.n, s.n), flow.Make[complex128](f, s.n, s.n/2+1)
	f.Do(
		fft.ForwardReal(omega, grid),
		dropUnresolvedOp(omega.Range(), omega),
		braid.Repeat(s.steps, s.step(f, omega)),
		fft.InverseReal(grid, omega),
	)
}

func (s simulation) run(ctx context.Context, dev *braid.Device, vorticity []float64) error {
	f := flow.New(dev)
	s.submit(f, vorticity)
	return f.Finish(ctx)
}

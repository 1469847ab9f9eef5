package main

import (
	"fmt"
	"slices"
)

const (
	timeStep        = 0.05
	coupling        = 5.0
	newtonTolerance = 1e-20
	cgReduction     = 1e-8
	mostNewtonSteps = 20
	mostCGSteps     = 200
)

func dot(x, y []float64) float64 {
	sum := 0.0
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// newtonStep corrects u, given its residual r, which it overwrites. It returns the steps that conjugate gradient took.
func newtonStep(u, r []float64) (steps int) {
	n := len(u)
	delta, p, q := make([]float64, n), slices.Clone(r), make([]float64, n)
	rr := dot(r, r)
	for goal := cgReduction * rr; rr > goal && steps < mostCGSteps; steps++ {
		for i := 1; i < n-1; i++ {
			q[i] = (1+2*coupling-timeStep*(1-3*u[i]*u[i]))*p[i] - coupling*(p[i-1]+p[i+1])
		}
		alpha := rr / dot(p, q)
		for i := range u {
			delta[i] += alpha * p[i]
			r[i] -= alpha * q[i]
		}
		next := dot(r, r)
		for i := range p {
			p[i] = r[i] + next/rr*p[i]
		}
		rr = next
	}
	for i := range u {
		u[i] += delta[i]
	}
	return steps
}

func implicit(n, steps int) {
	u, r := make([]float64, n), make([]float64, n)
	for i := range u {
		u[i] = uniform(i) - 0.5
	}
	newton, inner := 0, 0
	for range steps {
		old := slices.Clone(u)
		for range mostNewtonSteps {
			for i := 1; i < n-1; i++ {
				r[i] = old[i] - u[i] + coupling*(u[i-1]-2*u[i]+u[i+1]) + timeStep*(u[i]-u[i]*u[i]*u[i])
			}
			if dot(r, r) <= newtonTolerance {
				break
			}
			inner += newtonStep(u, r)
			newton++
		}
	}
	fmt.Printf("newton=%d inner=%d squares=%.12e\n", newton, inner, dot(u, u))
}

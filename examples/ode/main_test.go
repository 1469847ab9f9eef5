package main

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/ode/dopri"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

//braid:instantiate dopri.integrate[driven]

// driven is a spring that is pushed by the force t: x″ = t − ω²x.
type driven struct{ omega float64 }

func (d driven) Derivative(t float64, y [2]float64) [2]float64 {
	return [2]float64{y[1], t - d.omega*d.omega*y[0]}
}

func TestDrivenSpringFollowsItsKnownSolution(t *testing.T) {
	const omega, until = 2.0, 3.0
	Each(t, func(t *testing.T, dev *braid.Device) {
		starts := Sequence(5, func(i int) [2]float64 { return [2]float64{float64(i), 0} })
		states, steps := Array(t, dev, starts), Zeros[int](t, dev)
		OK(t, Run(t, dev, dopri.Solve(driven{omega}, states, dopri.Options{To: until, Tolerance: 1e-8, MaxSteps: 1000}, steps)))
		sin, cos := math.Sincos(omega * until)
		for i, got := range Get(t, dev, states) {
			want := starts[i][0]*cos + (until-sin/omega)/(omega*omega)
			if !(math.Abs(got[0]-want) < 1e-6) {
				t.Errorf("spring %d ends at %v, want %v", i, got[0], want)
			}
		}
		if most := Get(t, dev, steps)[0]; most > 100 {
			t.Errorf("it took %d steps, which is too many for a method of fifth order", most)
		}
	})
}

// rungeKutta solves the Lorenz equations in plain Go, by the classical method with many equal steps.
func rungeKutta(y [3]float64, until float64) [3]float64 {
	const steps = 10_000
	h := until / steps
	plus := func(y [3]float64, by float64, slope [3]float64) [3]float64 {
		return [3]float64{y[0] + by*slope[0], y[1] + by*slope[1], y[2] + by*slope[2]}
	}
	for range steps {
		a := chaotic.Derivative(0, y)
		b := chaotic.Derivative(0, plus(y, h/2, a))
		c := chaotic.Derivative(0, plus(y, h/2, b))
		d := chaotic.Derivative(0, plus(y, h, c))
		y = plus(plus(plus(plus(y, h/6, a), h/3, b), h/3, c), h/6, d)
	}
	return y
}

func TestLorenzAgreesWithPlainGo(t *testing.T) {
	starts := [][3]float64{{1, 1, 1}, {-5, 2, 20}, {0, 0, 0}}
	Each(t, func(t *testing.T, dev *braid.Device) {
		states := slices.Clone(starts)
		_, err := solve(Context(t), dev, states, 1)
		OK(t, err)
		for i, got := range states {
			want := rungeKutta(starts[i], 1)
			if miss := math.Abs(got[0]-want[0]) + math.Abs(got[1]-want[1]) + math.Abs(got[2]-want[2]); !(miss < 1e-6) {
				t.Errorf("from %v it reaches %v, want %v", starts[i], got, want)
			}
		}
	})
}

func TestTooManyStepsAreAFault(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		states := Array(t, dev, [][2]float64{{math.NaN(), 0}})
		err := Run(t, dev, dopri.Solve(driven{1}, states, dopri.Options{To: 1, Tolerance: 1e-8, MaxSteps: 20}, Zeros[int](t, dev)))
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.File != "dopri.go" || !strings.Contains(fault.Reason, "MaxSteps") {
			t.Errorf("got error %v", err)
		}
	})
}

func TestFlags(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		var out strings.Builder
		OK(t, run(Context(t), dev, 4, 1, &out))
		if want := "x from -9.3786 to -9.3786"; !strings.Contains(out.String(), want) {
			t.Errorf("got %q, want %q", &out, want)
		}
		for flag, err := range map[string]error{"-n": run(Context(t), dev, 0, 1, io.Discard), "-until": run(Context(t), dev, 1, math.NaN(), io.Discard)} {
			if err == nil || !strings.HasPrefix(err.Error(), flag+" must") {
				t.Errorf("a bad %s gives %v", flag, err)
			}
		}
	})
}

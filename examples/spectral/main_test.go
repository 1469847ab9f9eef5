package main

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// becomes checks that a simulation takes one vorticity to another.
func becomes(t *testing.T, dev *braid.Device, s simulation, from, to func(x, y float64) float64, tolerance float64) {
	t.Helper()
	got := sample(s.n, from)
	OK(t, s.run(Context(t), dev, got))
	if want := sample(s.n, to); !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%+v is off by %.2g", s, floats.Distance(got, want, math.Inf(1)))
	}
}

// Taylor and Green's vortices are an exact solution: they keep their shape, and decay at a known rate.
func TestTaylorGreenVorticesDecay(t *testing.T) {
	vortices := func(x, y float64) float64 { return math.Sin(x) * math.Sin(2*y) }
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{16, 15} {
			s := simulation{n: n, steps: 20, dt: 0.05, viscosity: 0.1}
			decay := math.Exp(-(1*1 + 2*2) * s.viscosity * s.dt * float64(s.steps))
			becomes(t, dev, s, vortices, func(x, y float64) float64 { return decay * vortices(x, y) }, 1e-8)
		}
	})
}

// Two waves of different lengths advect each other, at first at the rate 1.5·sin x·sin 2y.
func TestAdvectionStartsAtItsRate(t *testing.T) {
	s := simulation{n: 8, steps: 1, dt: 1e-5}
	waves := func(x, y float64) float64 { return math.Cos(x) + math.Cos(2*y) }
	later := func(x, y float64) float64 { return waves(x, y) + s.dt*1.5*math.Sin(x)*math.Sin(2*y) }
	Each(t, func(t *testing.T, dev *braid.Device) { becomes(t, dev, s, waves, later, 1e-9) })
}

func TestFileHoldsTheVorticity(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		o := options{n: 24, time: 1, viscosity: 0.01, path: filepath.Join(t.TempDir(), "field.npy")}
		OK(t, run(Context(t), dev, o, io.Discard))
		file, err := os.Open(o.path)
		OK(t, err)
		defer file.Close()
		var saved mat.Dense
		OK(t, npyio.Read(file, &saved))

		s, err := o.simulation()
		OK(t, err)
		want := sample(o.n, shearLayers)
		OK(t, s.run(Context(t), dev, want))
		if !mat.Equal(&saved, mat.NewDense(o.n, o.n, want)) {
			t.Error("the file has another shape or other values than the result")
		}
	})
}

func TestBadOptions(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		folder := t.TempDir()
		path := filepath.Join(folder, "field.npy")
		for want, o := range map[string]options{
			"-n must be from 8 to 8192, and is 7":       {7, 1, 0, path},
			"at most 1000, and is 0":                    {8, 0, 0, path},
			"at most 1000, and is NaN":                  {8, math.NaN(), 0, path},
			"-viscosity must be from 0 to 1, and is -1": {8, 1, -1, path},
			"-out must name a file":                     {8, 1, 0, ""},
			"missing":                                   {8, 1, 0, filepath.Join(folder, "missing", "field.npy")},
		} {
			if err := run(Context(t), dev, o, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v gives %v, want an error that says %q", o, err, want)
			}
		}
	})
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) { simulation{n: 8, steps: 2, dt: 0.1}.submit(f, sample(8, shearLayers)) })
}

package main

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Layers that slide past each other in a sine wave slow down by exp(−viscosity·k²·t).
func TestShearWaveDecaysAtItsRate(t *testing.T) {
	const rows, cols, steps, viscosity, speed = 32, 3, 100, 1.0 / 6, 0.05
	const k = 2 * math.Pi / rows
	wave := func(at int) float64 { return speed * math.Sin(k*float64(at/cols)) }
	Each(t, func(t *testing.T, dev *braid.Device) {
		g := newGrid(rows, cols)
		for at := range g.states {
			g.states[at] = state{density: 1, ux: float32(wave(at))}
		}
		OK(t, g.simulate(Context(t), dev, viscosity, steps, braid.Repeat))
		for at, s := range g.states {
			want := wave(at) * math.Exp(-viscosity*k*k*steps)
			if !(math.Abs(float64(s.ux)-want) < speed/1000) {
				t.Fatalf("cell %d has speed %v, want %v", at, s.ux, want)
			}
		}
	})
}

func TestObstacleTakesMomentumButNoMass(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g := tunnel(18)
		for at, madeOf := range g.materials {
			if madeOf == fan {
				g.materials[at] = open
			}
		}
		OK(t, g.simulate(Context(t), dev, 0.05, 300, braid.Repeat))
		var density, momentum float64 // the means over the cells
		for _, s := range g.states {
			density += float64(s.density) / float64(len(g.states))
			momentum += float64(s.density*s.ux) / float64(len(g.states))
		}
		if !(math.Abs(density-1) < 1e-4 && momentum > 0.5*wind && momentum < 0.95*wind) {
			t.Errorf("the density went from 1 to %v, and the momentum from %v to %v", density, wind, momentum)
		}
	})
}

func TestPictureShowsTheCylinderBetweenOppositeSpins(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		o := options{rows: 36, steps: 200, reynolds: 20, path: filepath.Join(t.TempDir(), "flow.png")}
		OK(t, run(Context(t), dev, o))
		data, err := os.ReadFile(o.path)
		OK(t, err)
		decoded, err := png.Decode(bytes.NewReader(data))
		OK(t, err)
		picture := decoded.(*image.Paletted)
		above, centre, below := picture.ColorIndexAt(18, 14), picture.ColorIndexAt(18, 18), picture.ColorIndexAt(18, 22)
		if picture.Bounds() != image.Rect(0, 0, 108, 36) || above <= shades || centre != 2*shades+1 || below >= shades {
			t.Errorf("a picture of %v has the colours %d, %d and %d across the cylinder", picture.Bounds(), above, centre, below)
		}
	})
}

func TestInterruptSavesNothing(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		ctx, cancel := context.WithTimeout(Context(t), 50*time.Millisecond)
		defer cancel()
		o := options{rows: 24, steps: math.MaxInt32, reynolds: 10, path: filepath.Join(t.TempDir(), "flow.png")}
		if err := run(ctx, dev, o); !errors.Is(err, errInterrupted) {
			t.Errorf("got error %v", err)
		}
		if _, err := os.Stat(o.path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("looking for the picture gives error %v", err)
		}
	})
}

func TestBadOptions(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		folder := t.TempDir()
		path := filepath.Join(folder, "flow.png")
		for want, o := range map[string]options{
			"it is 11":   {11, 1, 10, path},
			"it is 4097": {4097, 1, 10, path},
			"it is 0":    {12, 0, 10, path},
			"it is NaN":  {12, 1, math.NaN(), path},
			"it is +Inf": {12, 1, math.Inf(1), path},
			"missing":    {12, 1, 10, filepath.Join(folder, "missing", "flow.png")},
			"blew up":    {12, 1000, 1e6, path},
		} {
			if err := run(Context(t), dev, o); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v gives %v, want an error that says %q", o, err, want)
			}
		}
	})
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) {
		g := tunnel(12)
		f.Do(advance(flow.Bind(f, g.states, g.rows, g.cols), flow.Bind(f, g.materials, g.rows, g.cols), 0.1, 2, braid.Repeat))
	})
}

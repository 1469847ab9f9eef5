package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Two unit masses on a circle of radius 1 swap places in half a period.
func TestCircularOrbit(t *testing.T) {
	const steps = 200
	distance := math.Sqrt(4 + softening)
	speed := math.Sqrt(2 / (distance * distance * distance))
	Each(t, func(t *testing.T, dev *braid.Device) {
		pair := []body{{vec{x: 1}, vec{y: float32(speed)}, 1}, {vec{x: -1}, vec{y: -float32(speed)}, 1}}
		start := pair[1].position
		before, after, err := simulate(Context(t), dev, pair, steps, float32(math.Pi/speed/steps))
		OK(t, err)
		if miss := pair[0].position.plus(-1, start).square(); !(miss < 1e-6) {
			t.Errorf("the first body ends at %v, want %v", pair[0].position, start)
		}
		if want := speed*speed - 1/distance; !(math.Abs(before-want) < 1e-6 && math.Abs(after-want) < 1e-5) {
			t.Errorf("the energy goes from %v to %v, want %v", before, after, want)
		}
	})
}

func TestCloudKeepsItsEnergy(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		var out strings.Builder
		var before, after float64
		OK(t, run(Context(t), dev, 300, 40, 0.005, &out))
		_, err := fmt.Sscanf(out.String(), "bodies=300 steps=40 energy before=%f after=%f\n", &before, &after)
		if err != nil || before >= 0 || !(math.Abs(after-before) < 1e-3) {
			t.Errorf("got %q and error %v", out.String(), err)
		}
	})
}

func TestBadFlags(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, c := range []struct {
			n, steps int
			dt       float64
			flag     string
		}{{0, 1, 0.1, "-n"}, {1 << 40, 1, 0.1, "-n"}, {2, -1, 0.1, "-steps"}, {2, 1, 0, "-dt"}, {2, 1, math.NaN(), "-dt"}} {
			if err := run(Context(t), dev, c.n, c.steps, c.dt, io.Discard); err == nil || !strings.HasPrefix(err.Error(), c.flag+" must") {
				t.Errorf("%+v gives %v", c, err)
			}
		}
	})
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) { submit(f, make([]body, 4), 2, 0.1, make([]float64, 2)) })
}

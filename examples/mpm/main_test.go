package main

import (
	"bytes"
	"image/gif"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Until it meets a wall, every particle falls as a stone does.
func TestWaterFallsFreely(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		steps := 500
		if dev.Info().Name == Interpreter {
			steps = 2
		}
		start := block(40)
		particles := slices.Clone(start)
		_, err := film(Context(t), dev, particles, 1, steps)
		OK(t, err)
		speed := 9.81 * timeStep * float64(steps)
		drop := speed * timeStep * float64(steps+1) / 2
		for i, p := range particles {
			fell := float64(start[i].position[1] - p.position[1])
			if math.Abs(fell-drop) > 1e-5 || math.Abs(float64(p.velocity[1])+speed) > 1e-3*speed {
				t.Fatalf("particle %d fell %v and has the velocity %v, want %v and %v", i, fell, p.velocity, drop, -speed)
			}
		}
	})
}

func TestWaterSpreadsWithinTheBox(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		particles := block(500)
		_, err := film(Context(t), dev, particles, 1, 3000)
		OK(t, err)
		var rightmost float32
		for _, p := range particles {
			x, y := p.position[0], p.position[1]
			if isInside := min(x, y) > 1.0/cells && max(x, y) < 1-1.0/cells; !isInside {
				t.Fatalf("a particle is at %v", p.position)
			}
			rightmost = max(rightmost, x)
		}
		if rightmost < 0.9 {
			t.Errorf("the water has reached only %v", rightmost)
		}
	})
}

func TestTheAnimationIsSaved(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		path := filepath.Join(t.TempDir(), "water.gif")
		OK(t, run(Context(t), dev, 100, 3, path))
		data, err := os.ReadFile(path)
		OK(t, err)
		movie, err := gif.DecodeAll(bytes.NewReader(data))
		OK(t, err)
		if len(movie.Image) != 3 || bytes.Equal(movie.Image[0].Pix, movie.Image[2].Pix) {
			t.Errorf("the animation has %d frames, or they do not move", len(movie.Image))
		}
		if err := run(Context(t), dev, 0, 3, path); err == nil || !strings.Contains(err.Error(), "they are 0 and 3") {
			t.Errorf("no particles give %v", err)
		}
	})
}

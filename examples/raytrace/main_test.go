package main

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/raytrace/tracer"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Black spheres show exactly where some sphere is, which a search through all of them also finds.
func TestTheTreeFindsEverySphere(t *testing.T) {
	const width, height = 24, 16
	eye := tracer.Vec{Z: 20}
	scene := tracer.NewScene(Sequence(11, func(i int) tracer.Sphere {
		return tracer.Sphere{Centre: tracer.Vec{X: float32(i - 5), Y: float32(i*7%5 - 2), Z: float32(i % 3)}, Radius: 1}
	}))
	camera := tracer.NewCamera(eye, width, height)
	// gap returns how far the ray through the middle of a pixel passes from the nearest sphere. It is negative for a hit.
	gap := func(y, x int) float64 {
		dx := float64(camera.Corner.X + (float32(x)+0.5)*camera.Right.X)
		dy := float64(camera.Corner.Y + (float32(y)+0.5)*camera.Down.Y)
		least := math.Inf(1)
		for _, s := range scene.Spheres {
			depth := float64(eye.Z - s.Centre.Z)
			least = min(least, math.Hypot(dx*depth-float64(s.Centre.X), dy*depth-float64(s.Centre.Y))-1)
		}
		return least
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		const margin = 0.4 // more than from the middle of a pixel to its corner
		sums := Zeros[tracer.Vec](t, dev, height, width)
		OK(t, Run(t, dev, tracer.AddSamples(sums, Array(t, dev, scene.Spheres), Array(t, dev, scene.Nodes), camera, 1, 1)))
		black := 0
		for at, sum := range Get(t, dev, sums) {
			distance := gap(at/width, at%width)
			if distance < -margin && sum.Z != 0 || distance > margin && sum.Z != 1 {
				t.Fatalf("pixel %d is %v, at %v from a sphere", at, sum, distance)
			}
			if distance < -margin {
				black++
			}
		}
		if black < 30 {
			t.Errorf("only %d pixels are within a sphere", black)
		}
	})
}

func TestEachBatchIsReported(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		var reports []int
		f := flow.New(dev)
		submit(f, make([]tracer.Vec, 6), options{width: 3, height: 2, samples: 20}, func(samples int) { reports = append(reports, samples) })
		OK(t, f.Finish(Context(t)))
		if want := []int{8, 16, 20}; !slices.Equal(reports, want) {
			t.Errorf("the reports are %v, want %v", reports, want)
		}
	})
}

func TestItSavesAPicture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		o := options{width: 48, height: 27, samples: 20, path: filepath.Join(t.TempDir(), "out.png")}
		OK(t, run(Context(t), dev, o))
		encoded, err := os.ReadFile(o.path)
		OK(t, err)
		picture, err := png.Decode(bytes.NewReader(encoded))
		OK(t, err)
		_, _, sky, _ := picture.At(0, 0).RGBA()
		_, _, ground, _ := picture.At(0, o.height-1).RGBA()
		if size := picture.Bounds().Size(); size.X != o.width || size.Y != o.height || sky != 0xffff || ground == 0 || ground > 0xd000 {
			t.Errorf("the size is %v, and the blue is %#x in the sky and %#x on the ground", size, sky, ground)
		}
	})
}

func TestAnInterruptSavesNothing(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		o := options{width: 8, height: 8, samples: 8, path: filepath.Join(t.TempDir(), "out.png")}
		ctx, cancel := context.WithCancel(Context(t))
		cancel()
		if err := run(ctx, dev, o); !errors.Is(err, errInterrupted) {
			t.Errorf("got error %v", err)
		}
		if _, err := os.Stat(o.path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("looking for the file gives %v", err)
		}
	})
}

func TestBadFlagsAreNamed(t *testing.T) {
	for want, o := range map[string]options{
		"-width must":   {0, 1, 1, "out.png"},
		"-height must":  {1, 1 << 40, 1, "out.png"},
		"-samples must": {1, 1, -1, "out.png"},
		"missing":       {1, 1, 1, filepath.Join(t.TempDir(), "missing", "out.png")},
	} {
		if err := o.check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v", o, err)
		}
	}
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) {
		submit(f, make([]tracer.Vec, 6), options{width: 3, height: 2, samples: 20}, func(int) {})
	})
}

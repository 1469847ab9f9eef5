// Command raytrace draws spheres of clay, metal and glass by following random paths of light,
// and saves a PNG. It shows its progress. Ctrl-C stops it, and then it saves nothing.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/progress"
	"github.com/braid-gpu/braid/examples/raytrace/tracer"
	"github.com/braid-gpu/braid/flow"
)

type options struct {
	width, height, samples int
	path                   string
}

var errInterrupted = errors.New("interrupted")

func (o options) check() error {
	const mostPixels, mostSamples = 8192, 1 << 16
	switch {
	case o.width < 1 || o.width > mostPixels:
		return fmt.Errorf("-width must be from 1 to %d; it is %d", mostPixels, o.width)
	case o.height < 1 || o.height > mostPixels:
		return fmt.Errorf("-height must be from 1 to %d; it is %d", mostPixels, o.height)
	case o.samples < 1 || o.samples > mostSamples:
		return fmt.Errorf("-samples must be from 1 to %d; it is %d", mostSamples, o.samples)
	}
	// A mistyped folder should not come to light only after the picture is drawn.
	_, err := os.Stat(filepath.Dir(o.path))
	return err
}

// submit adds the colours of some samples to each pixel's sum. It does so in
// batches, and reports the samples so far when the device has finished each.
func submit(f *flow.Flow, sums []tracer.Vec, o options, report func(samples int)) {
	const batchSamples = 8
	scene := tracer.Marbles(22)
	camera := tracer.NewCamera(tracer.Vec{X: 13, Y: 2, Z: 3}, o.width, o.height)
	spheres, nodes := flow.Bind(f, scene.Spheres), flow.Bind(f, scene.Nodes)
	pixels := flow.Bind(f, sums, o.height, o.width)
	corner := pixels.View(braid.Box(braid.Span(0, 1), braid.Span(0, 1)))
	for first := 0; first < o.samples; first += batchSamples {
		end := min(first+batchSamples, o.samples)
		f.Do(tracer.AddSamples(pixels, spheres, nodes, camera, uint64(first), end-first))
		// Reading one pixel makes the report wait for the batch.
		f.Do(braid.Read(corner, func(context.Context, []tracer.Vec) error {
			report(end)
			return nil
		}))
	}
}

// develop turns the sums into a picture.
func develop(sums []tracer.Vec, o options) *image.RGBA {
	// A screen's brightness grows about as the square of a byte.
	level := func(sum float32) uint8 { return uint8(255 * math.Sqrt(min(float64(sum)/float64(o.samples), 1))) }
	picture := image.NewRGBA(image.Rect(0, 0, o.width, o.height))
	for at, sum := range sums {
		picture.SetRGBA(at%o.width, at/o.width, color.RGBA{level(sum.X), level(sum.Y), level(sum.Z), 255})
	}
	return picture
}

func run(ctx context.Context, dev *braid.Device, o options) error {
	if err := o.check(); err != nil {
		return err
	}
	sums := make([]tracer.Vec, o.height*o.width)
	f := flow.New(dev)
	line := progress.Count(o.samples, "samples")
	submit(f, sums, o, line.Set)
	err := f.Finish(ctx)
	line.Erase()
	switch {
	case err != nil && ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return err
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, develop(sums, o)); err != nil {
		return err
	}
	return os.WriteFile(o.path, encoded.Bytes(), 0o666)
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("raytrace: ")
	var o options
	flag.IntVar(&o.width, "width", 480, "the picture's width in pixels")
	flag.IntVar(&o.height, "height", 270, "its height")
	flag.IntVar(&o.samples, "samples", 32, "paths for each pixel; more make less noise")
	flag.StringVar(&o.path, "out", "raytrace.png", "the file to save")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -width, -height, -samples and -out", flag.Arg(0))
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err = run(ctx, dev, o)
	stop()
	if err := errors.Join(err, dev.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\nsaved the picture to %s\n", o.path)
}

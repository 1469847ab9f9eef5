// Command mpm drops a block of water into a box, and saves the splash as an animated GIF.
package main

//go:generate go tool braid gen

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"log"
	"math/rand/v2"
	"os"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/progress"
	"github.com/braid-gpu/braid/flow"
)

// block returns particles at rest in a square near the top left corner.
func block(n int) []particle {
	random := rand.New(rand.NewPCG(1, 2))
	particles := make([]particle, n)
	for i := range particles {
		particles[i] = particle{position: vec{0.1 + 0.4*random.Float32(), 0.4 + 0.4*random.Float32()}, volume: 1}
	}
	return particles
}

// draw returns a picture with a dot for each particle.
func draw(particles []particle) *image.Paletted {
	const side = 256
	picture := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{color.White, color.RGBA{20, 90, 200, 255}})
	for _, p := range particles {
		picture.SetColorIndex(int(side*p.position[0]), int(side*(1-p.position[1])), 1)
	}
	return picture
}

// film moves the particles on, and returns a picture after every few steps.
func film(ctx context.Context, dev *braid.Device, particles []particle, frames, steps int) (*gif.GIF, error) {
	const hundredthsOfSecond = 3
	line := progress.Count(frames, "frames")
	defer line.Erase()
	movie := new(gif.GIF)
	addFrame := func(_ context.Context, now []particle) error {
		movie.Image = append(movie.Image, draw(now))
		movie.Delay = append(movie.Delay, hundredthsOfSecond)
		line.Set(len(movie.Image))
		return nil
	}
	f := flow.New(dev)
	water := flow.Bind(f, particles)
	for range frames {
		f.Do(advance(water, steps), braid.Read(water, addFrame))
	}
	return movie, f.Finish(ctx)
}

func run(ctx context.Context, dev *braid.Device, n, frames int, path string) error {
	const stepsPerFrame, most = 100, 1 << 24
	if n < 1 || n > most || frames < 1 {
		return fmt.Errorf("-n must be from 1 to %d, and -frames at least 1; they are %d and %d", most, n, frames)
	}
	movie, err := film(ctx, dev, block(n), frames, stepsPerFrame)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := gif.EncodeAll(&encoded, movie); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("mpm: ")
	n := flag.Int("n", 4096, "particles")
	frames := flag.Int("frames", 75, "pictures in the animation")
	path := flag.String("out", "mpm.gif", "the file to save")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -n, -frames and -out", flag.Arg(0))
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), dev, *n, *frames, *path), dev.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("saved %d frames of %d particles to %s\n", *frames, *n, *path)
}

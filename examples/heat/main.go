// Command heat simulates hot spots that spread through a plate, and saves PNG
// frames. Its time steps are implicit, so one device loop runs inside another.
// Ctrl-C stops it, leaving only whole frames.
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
	"image/png"
	"io"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/braid-gpu/braid"
)

// plate returns a cold grid with three hot discs.
func plate(n int) []float64 {
	grid := make([]float64, n*n)
	for at := range grid {
		y, x := float64(at/n)/float64(n), float64(at%n)/float64(n)
		if math.Hypot(x-0.35, y-0.4) < 0.15 || math.Hypot(x-0.7, y-0.35) < 0.08 || math.Hypot(x-0.6, y-0.7) < 0.11 {
			grid[at] = 1
		}
	}
	return grid
}

// save writes a picture that runs from black through red and yellow to white.
func save(path string, grid []float64, n int) error {
	picture := image.NewRGBA(image.Rect(0, 0, n, n))
	for at, v := range grid {
		level := func(from float64) uint8 { return uint8(255 * min(max(3*v-from, 0), 1)) }
		picture.SetRGBA(at%n, at/n, color.RGBA{level(0), level(1), level(2), 255})
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}

type options struct {
	n, frames, steps int
	folder           string
}

var errInterrupted = errors.New("interrupted")

func run(ctx context.Context, dev *braid.Device, o options, progress io.Writer) error {
	const largest = 1 << 14
	if o.n < 3 || o.n > largest || o.frames < 1 || o.steps < 1 {
		return fmt.Errorf("-n must be from 3 to %d, and -frames and -steps at least 1; they are %d, %d and %d", largest, o.n, o.frames, o.steps)
	}
	if err := os.MkdirAll(o.folder, 0o777); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err := simulate(ctx, dev, plate(o.n), o.n, o.frames, o.steps, func(frame int, grid []float64) error {
		path := filepath.Join(o.folder, fmt.Sprintf("frame%04d.png", frame))
		if err := save(path, grid, o.n); err != nil {
			return err
		}
		_, err := fmt.Fprintf(progress, "frame %d of %d: %s\n", frame, o.frames, path)
		return err
	})
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("heat: ")
	var o options
	flag.IntVar(&o.n, "n", 256, "rows and columns of the grid")
	flag.IntVar(&o.frames, "frames", 20, "pictures to save")
	flag.IntVar(&o.steps, "steps", 10, "time steps from one picture to the next")
	flag.StringVar(&o.folder, "out", "frames", "the folder for the pictures")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -n, -frames, -steps and -out", flag.Arg(0))
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	err = run(context.Background(), dev, o, os.Stdout)
	err = errors.Join(err, dev.Close()) // Close waits for a frame that is being saved
	if err != nil {
		log.Fatal(err)
	}
}

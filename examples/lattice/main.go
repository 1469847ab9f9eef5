// Command lattice blows a fluid past a cylinder, by the lattice Boltzmann method,
// and saves a PNG of the street of vortices that forms behind it.
// Ctrl-C stops it, and then it saves nothing.
package main

//go:generate go tool braid gen

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"image/png"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/progress"
)

type options struct {
	rows, steps int
	reynolds    float64
	path        string
}

var errInterrupted = errors.New("interrupted")

func (o options) check() error {
	const fewestRows, mostRows = 12, 4096
	switch {
	case o.rows < fewestRows || o.rows > mostRows:
		return fmt.Errorf("-rows must be from %d to %d; it is %d", fewestRows, mostRows, o.rows)
	case o.steps < 1:
		return fmt.Errorf("-steps must be at least 1; it is %d", o.steps)
	case !(o.reynolds >= 1) || math.IsInf(o.reynolds, 0):
		return fmt.Errorf("-reynolds must be a number from 1 up; it is %v", o.reynolds)
	}
	// A mistyped folder should not come to light only after the simulation.
	_, err := os.Stat(filepath.Dir(o.path))
	return err
}

func run(ctx context.Context, dev *braid.Device, o options) error {
	if err := o.check(); err != nil {
		return err
	}
	g := tunnel(o.rows)
	viscosity := wind * diameter(o.rows) / o.reynolds
	line, repeat := progress.CountPasses(dev, o.steps, "steps")
	err := g.simulate(ctx, dev, viscosity, o.steps, repeat)
	line.Erase()
	switch {
	case err != nil && ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return err
	case g.blewUp():
		return fmt.Errorf("%d rows are too few for a Reynolds number of %v, and the simulation blew up; raise -rows or lower -reynolds", o.rows, o.reynolds)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, g.draw()); err != nil {
		return err
	}
	return os.WriteFile(o.path, encoded.Bytes(), 0o666)
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("lattice: ")
	var o options
	flag.IntVar(&o.rows, "rows", 96, "rows of the grid, which has three times as many columns")
	flag.IntVar(&o.steps, "steps", 3500, "time steps; the wind crosses the grid in 30 for each row")
	flag.Float64Var(&o.reynolds, "reynolds", 120, "the Reynolds number; vortices form from about 50")
	flag.StringVar(&o.path, "out", "lattice.png", "the file to save")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -rows, -steps, -reynolds and -out", flag.Arg(0))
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
	fmt.Printf("saved the flow after %d steps to %s\n", o.steps, o.path)
}

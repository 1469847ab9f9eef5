// Command neighbours simulates a flock, whose birds find each other by being sorted into cells.
// It saves the birds and their density as .npy files:
//
//	x, y, u, v = numpy.load("flock/birds.npy").T
//	matplotlib.pyplot.imshow(numpy.load("flock/density.npy"))
package main

//go:generate go tool braid gen

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/progress"
	"github.com/braid-gpu/braid/flow"
)

type options struct {
	birds, side, steps int
	noise              float64
	folder             string
}

func (o options) check() error {
	const mostBirds, longestSide = 1 << 28, 1 << 13 // so that counts fit an int32, and positions a float32
	switch {
	case o.birds < 1 || o.birds > mostBirds:
		return fmt.Errorf("-birds must be from 1 to %d, and is %d", mostBirds, o.birds)
	case o.side < 3 || o.side > longestSide:
		return fmt.Errorf("-side must be from 3 to %d, and is %d", longestSide, o.side)
	case o.steps < 0:
		return fmt.Errorf("-steps must not be negative, and is %d", o.steps)
	case !(o.noise >= 0 && o.noise <= 2*math.Pi):
		return fmt.Errorf("-noise must be from 0 to 2π, and is %v", o.noise)
	}
	return nil
}

// scatter returns birds with random places and headings.
func scatter(n, side int) []bird {
	r := rand.New(rand.NewPCG(1, 2))
	flock := make([]bird, n)
	for i := range flock {
		v, u := math.Sincos(2 * math.Pi * r.Float64())
		flock[i] = bird{r.Float32() * float32(side), r.Float32() * float32(side), float32(u), float32(v)}
	}
	return flock
}

// alignment returns the length of the mean heading: 1 if all birds fly one way, and near 0 if they are at random.
func alignment(flock []bird) float64 {
	var u, v float64
	for _, b := range flock {
		u += float64(b.u)
		v += float64(b.v)
	}
	return math.Hypot(u, v) / float64(len(flock))
}

func save(path string, m *mat.Dense) error {
	var encoded bytes.Buffer
	if err := npy.Write(&encoded, m); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}

func saveFields(folder string, flock []bird, density []int32, side int) error {
	birds, cells := mat.NewDense(len(flock), 4, nil), mat.NewDense(side, side, nil)
	for i, b := range flock {
		birds.SetRow(i, []float64{float64(b.x), float64(b.y), float64(b.u), float64(b.v)})
	}
	for i, n := range density {
		cells.Set(i/side, i%side, float64(n))
	}
	return errors.Join(save(filepath.Join(folder, "birds.npy"), birds), save(filepath.Join(folder, "density.npy"), cells))
}

// run returns the flock's alignment at the end.
func run(ctx context.Context, dev *braid.Device, o options) (float64, error) {
	if err := o.check(); err != nil {
		return 0, err
	}
	if err := os.MkdirAll(o.folder, 0o777); err != nil {
		return 0, err
	}
	flock, density := scatter(o.birds, o.side), make([]int32, o.side*o.side)
	f := flow.New(dev)
	simulate(f, world{side: o.side, speed: 0.5, noise: float32(o.noise)}, flock, density, o.steps)
	if err := f.Finish(ctx); err != nil {
		return 0, err
	}
	return alignment(flock), saveFields(o.folder, flock, density, o.side)
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("neighbours: ")
	var o options
	flag.IntVar(&o.birds, "birds", 10_000, "the size of the flock")
	flag.IntVar(&o.side, "side", 64, "of the square, in distances that a bird can see")
	flag.IntVar(&o.steps, "steps", 500, "time steps")
	flag.Float64Var(&o.noise, "noise", 1, "the width of the range of random turns, in radians")
	flag.StringVar(&o.folder, "out", "flock", "the folder for birds.npy and density.npy")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -birds, -side, -steps, -noise and -out", flag.Arg(0))
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	line := progress.Show(fmt.Sprint(o.steps, " steps"))
	aligned, err := run(context.Background(), dev, o)
	line.Erase()
	if err := errors.Join(err, dev.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("alignment %.4f after %d steps; the birds and their density are in %s\n", aligned, o.steps, o.folder)
}

// Command spectral simulates two shear layers that roll up into vortices, with Fourier
// transforms in a device loop. It saves the vorticity as a file that numpy.load reads.
package main

//go:generate go tool braid gen

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"codeberg.org/sbinet/npyio"
	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
)

// sample returns a function's values on an n×n grid over the square, with a row for each y.
func sample(n int, f func(x, y float64) float64) []float64 {
	grid := make([]float64, n*n)
	spacing := 2 * math.Pi / float64(n)
	for at := range grid {
		grid[at] = f(spacing*float64(at%n), spacing*float64(at/n))
	}
	return grid
}

// shearLayers is the vorticity of a band that moves right at speed 1, in fluid that moves left, with a slight wave across both.
func shearLayers(x, y float64) float64 {
	const thickness, wave = math.Pi / 15, 0.05
	layerAt := func(centre float64) float64 { return math.Pow(math.Cosh((y-centre)/thickness), -2) / thickness }
	return wave*math.Cos(x) - layerAt(math.Pi/2) + layerAt(3*math.Pi/2)
}

// enstrophy returns half the mean square of the vorticity, which only viscosity changes.
func enstrophy(vorticity []float64) float64 {
	sum := 0.0
	for _, w := range vorticity {
		sum += w * w
	}
	return sum / float64(2*len(vorticity))
}

func save(path string, grid []float64, n int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(npyio.Write(buffered, mat.NewDense(n, n, grid)), buffered.Flush(), file.Close())
}

type options struct {
	n               int
	time, viscosity float64
	path            string
}

// simulation checks the options, and chooses a time step that is stable for the shear layers.
func (o options) simulation() (simulation, error) {
	const smallest, largest, latest = 8, 1 << 13, 1000
	switch {
	case o.n < smallest || o.n > largest:
		return simulation{}, fmt.Errorf("-n must be from %d to %d, and is %d", smallest, largest, o.n)
	case !(o.time > 0 && o.time <= latest):
		return simulation{}, fmt.Errorf("-time must be above 0 and at most %d, and is %v", latest, o.time)
	case !(o.viscosity >= 0 && o.viscosity <= 1):
		return simulation{}, fmt.Errorf("-viscosity must be from 0 to 1, and is %v", o.viscosity)
	case o.path == "":
		return simulation{}, errors.New("-out must name a file")
	}
	// The method is stable while dt times the fastest rate of any wave is below about 2.6.
	const topSpeed, margin = 2.5, 2.0
	k := float64(o.n) / 3
	fastestRate := topSpeed*k + o.viscosity*2*k*k
	steps := math.Ceil(o.time * fastestRate / margin)
	return simulation{n: o.n, steps: int(steps), dt: o.time / steps, viscosity: o.viscosity}, nil
}

func run(ctx context.Context, dev *braid.Device, o options, out io.Writer) error {
	s, err := o.simulation()
	if err != nil {
		return err
	}
	vorticity := sample(o.n, shearLayers)
	before := enstrophy(vorticity)
	if err := s.run(ctx, dev, vorticity); err != nil {
		return err
	}
	after := enstrophy(vorticity)
	if math.IsNaN(after) || math.IsInf(after, 0) {
		return errors.New("the simulation has become unstable; raise -viscosity")
	}
	if err := save(o.path, vorticity, o.n); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d steps took the enstrophy from %.4f to %.4f; the vorticity is in %s\n", s.steps, before, after, o.path)
	return err
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("spectral: ")
	var o options
	flag.IntVar(&o.n, "n", 128, "rows and columns of the grid")
	flag.Float64Var(&o.time, "time", 6, "how long to simulate")
	flag.Float64Var(&o.viscosity, "viscosity", 1e-3, "the kinematic viscosity")
	flag.StringVar(&o.path, "out", "vorticity.npy", "the file for the final vorticity")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -n, -time, -viscosity and -out", flag.Arg(0))
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), dev, o, os.Stdout), dev.Close()); err != nil {
		log.Fatal(err)
	}
}

// Command ode follows a cloud of nearly equal starts through the Lorenz equations, and prints how far
// they have spread. The solver and its kernel are in package dopri, which knows nothing of the equations.
package main

//go:generate go tool braid gen

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/ode/dopri"
	"github.com/braid-gpu/braid/flow"
)

//braid:instantiate dopri.integrate[lorenz]

type lorenz struct{ sigma, rho, beta float64 }

func (l lorenz) Derivative(_ float64, v [3]float64) [3]float64 {
	x, y, z := v[0], v[1], v[2]
	return [3]float64{l.sigma * (y - x), x*(l.rho-z) - y, x*y - l.beta*z}
}

var chaotic = lorenz{sigma: 10, rho: 28, beta: 8.0 / 3}

// solve replaces each state by the one at a later time, and returns the most steps that one took.
func solve(ctx context.Context, dev *braid.Device, states [][3]float64, until float64) (int, error) {
	f, steps := flow.New(dev), make([]int, 1)
	opts := dopri.Options{To: until, Tolerance: 1e-9, MaxSteps: 1_000_000}
	f.Do(dopri.Solve(chaotic, flow.Bind(f, states), opts, flow.Bind(f, steps)))
	err := f.Finish(ctx)
	return steps[0], err
}

func run(ctx context.Context, dev *braid.Device, n int, until float64, out io.Writer) error {
	const most = 1 << 24
	switch {
	case n < 1 || n > most:
		return fmt.Errorf("-n must be from 1 to %d, not %d", most, n)
	case !(until > 0 && until <= 1000):
		return fmt.Errorf("-until must be above 0 and at most 1000, not %v", until)
	}
	states := make([][3]float64, n)
	for i := range states {
		states[i] = [3]float64{1 + 1e-6*float64(i)/float64(n), 1, 1}
	}
	steps, err := solve(ctx, dev, states, until)
	if err != nil {
		return err
	}
	least, greatest := states[0][0], states[0][0]
	for _, state := range states {
		least, greatest = min(least, state[0]), max(greatest, state[0])
	}
	_, err = fmt.Fprintf(out, "systems=%d steps=%d x from %.4f to %.4f\n", n, steps, least, greatest)
	return err
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("ode: ")
	n := flag.Int("n", 1024, "systems, whose x starts within a millionth of 1")
	until := flag.Float64("until", 40, "the time to solve to")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -n and -until", flag.Arg(0))
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), dev, *n, *until, os.Stdout), dev.Close()); err != nil {
		log.Fatal(err)
	}
}

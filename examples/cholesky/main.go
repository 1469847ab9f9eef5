// Command cholesky factors a matrix in tiles that are views of one array. The
// tasks, in package tiled, are written in order; the flow finds those that can overlap.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/cholesky/tiled"
	"github.com/braid-gpu/braid/examples/internal/picture"
	"github.com/braid-gpu/braid/examples/internal/progress"
	"github.com/braid-gpu/braid/flow"
)

// factor replaces the upper triangle of an n×n matrix with its Cholesky factor.
func factor(ctx context.Context, dev *braid.Device, a []float64, n, tile int) error {
	f := flow.New(dev)
	tiled.Factor(flow.Bind(f, a, n, n).Named("A"), tile, f.Do)
	return f.Finish(ctx)
}

func draw(path string, dev *braid.Device, a []float64, n, tile int) error {
	g, err := flow.Record(dev, func(f *flow.Flow) { tiled.Factor(flow.Bind(f, a, n, n).Named("A"), tile, f.Do) })
	if err != nil {
		return err
	}
	return picture.Save(path, g)
}

// covariance returns the matrix of an exponential Gaussian process on n points
// of a line. Its determinant is (1 − ρ²)ⁿ⁻¹.
func covariance(n int, rho float64) []float64 {
	a := make([]float64, n*n)
	for at := range a {
		a[at] = math.Pow(rho, math.Abs(float64(at/n-at%n)))
	}
	return a
}

func run(n, tile int, dot string) error {
	const rho, largest = 0.99, 1 << 14
	if n < 1 || n > largest || tile < 1 {
		return fmt.Errorf("-n must be from 1 to %d, and -tile at least 1; they are %d and %d", largest, n, tile)
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Println("device:", dev)

	a := covariance(n, rho)
	if dot != "" {
		if err := draw(dot, dev, a, n, min(tile, n)); err != nil {
			return fmt.Errorf("-dot: %w", err)
		}
	}
	began := time.Now()
	line := progress.Show("factoring")
	err = factor(context.Background(), dev, a, n, min(tile, n))
	line.Erase()
	if err != nil {
		return err
	}
	fmt.Println("time:", time.Since(began).Round(10*time.Microsecond))
	logDet := 0.0
	for i := range n {
		logDet += 2 * math.Log(a[i*n+i])
	}
	fmt.Printf("logdet=%.6f exact=%.6f\n", logDet, float64(n-1)*math.Log(1-rho*rho))
	return nil
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("cholesky: ")
	n := flag.Int("n", 2048, "rows of the matrix")
	tile := flag.Int("tile", 128, "rows of a tile")
	dot := flag.String("dot", "", "also write the graph to this `file`, for Graphviz")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -n, -tile and -dot", flag.Arg(0))
	}
	if err := run(*n, *tile, *dot); err != nil {
		log.Fatal(err)
	}
}

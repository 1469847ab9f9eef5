// Command jacobi relaxes a grid until no cell changes by as much as a
// tolerance. The whole loop runs on the device.
package main

//go:generate go tool braid gen

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math"
	"os"
	"os/signal"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/picture"
	"github.com/braid-gpu/braid/examples/internal/progress"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func start(i, j kernel.Index, a kernel.Mat[float64]) {
	if i == j {
		a.Set(i, j, 1)
	} else {
		a.Set(i, j, -1)
	}
}

//braid:kernel
func relax(i, j kernel.Index, a, next kernel.Mat[float64], tol float64, moving *kernel.Any) {
	v := 0.25 * (a.At(i-1, j) + a.At(i+1, j) + a.At(i, j-1) + a.At(i, j+1))
	next.Set(i, j, v)
	moving.Add(math.Abs(a.At(i, j)-v) >= tol)
}

//braid:kernel
func commit(i, j kernel.Index, a, next kernel.Mat[float64]) { a.Set(i, j, next.At(i, j)) }

//braid:kernel
func count(sweeps *int) { *sweeps++ }

// submit counts the sweeps in a slice of one element, and writes the final grid to out.
func submit(f *flow.Flow, rows, cols int, tol float64, sweeps []int, out io.Writer) {
	a, next := flow.Make[float64](f, rows, cols), flow.Make[float64](f, rows, cols)
	moving := flow.Make[bool](f)
	inner := a.Range().Inner(1)
	f.Do(
		startOp(a.Range(), a),
		braid.DoWhile(moving,
			relaxOp(inner, a, next, tol, moving),
			commitOp(inner, a, next),
			countOp(flow.Bind(f, sweeps)),
		),
		braid.Read(a, func(_ context.Context, grid []float64) error {
			return binary.Write(out, binary.LittleEndian, grid)
		}),
	)
}

// solve returns the number of sweeps and the CRC-32 of the final grid.
func solve(ctx context.Context, dev *braid.Device, rows, cols int, tol float64) (int, uint32, error) {
	f, sweeps, crc := flow.New(dev), []int{0}, crc32.NewIEEE()
	submit(f, rows, cols, tol, sweeps, crc)
	if err := f.Finish(ctx); err != nil {
		return 0, 0, err
	}
	return sweeps[0], crc.Sum32(), nil
}

func draw(path string, dev *braid.Device, rows, cols int, tol float64) error {
	g, err := flow.Record(dev, func(f *flow.Flow) { submit(f, rows, cols, tol, []int{0}, io.Discard) })
	if err != nil {
		return err
	}
	return picture.Save(path, g)
}

func validate(rows, cols int, tol float64) error {
	switch {
	case rows < 1:
		return fmt.Errorf("-rows must be at least 1, not %d", rows)
	case cols < 1:
		return fmt.Errorf("-cols must be at least 1, not %d", cols)
	case !(tol > 0) || math.IsInf(tol, 0):
		return fmt.Errorf("-tol must be a finite number above 0, not %v", tol)
	}
	return nil
}

func run(rows, cols int, tol float64, dot string) error {
	if err := validate(rows, cols, tol); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Println("device:", dev)
	if dot != "" {
		if err := draw(dot, dev, rows, cols, tol); err != nil {
			return fmt.Errorf("-dot: %w", err)
		}
	}

	began := time.Now()
	line := progress.Show("relaxing")
	sweeps, crc, err := solve(ctx, dev, rows, cols, tol)
	line.Erase()
	if err != nil {
		return err
	}
	fmt.Println("time:", time.Since(began).Round(10*time.Microsecond))
	fmt.Printf("sweeps=%d crc32=%08x\n", sweeps, crc)
	return nil
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("jacobi: ")
	rows := flag.Int("rows", 4096, "rows of the grid")
	cols := flag.Int("cols", 4096, "columns of the grid")
	tol := flag.Float64("tol", 0.1, "stop after a sweep in which no cell changes by this much")
	dot := flag.String("dot", "", "also write the graph to this `file`, for Graphviz")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; use -rows, -cols, -tol and -dot", flag.Arg(0))
	}
	if err := run(*rows, *cols, *tol, *dot); err != nil {
		log.Fatal(err)
	}
}

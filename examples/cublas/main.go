// Command cublas puts a cuBLAS matrix product between two Go kernels, in the body
// of a loop in one graph, without cgo. It needs an NVIDIA GPU and the cuBLAS library.
package main

//go:generate go tool braid gen

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/kernel"
)

// The program is a recurrent layer, h ← tanh((h + input)·w), on a batch of rows.
type layer struct{ batch, width, steps int }

func input(i, j int) float64  { return float64((3*i+7*j)%11-5) / 8 }
func weight(i, j int) float64 { return float64((5*i+j*j)%13-6) / 256 }

//braid:kernel
func feed(i, j kernel.Index, h, x kernel.Mat[float64]) { x.Set(i, j, h.At(i, j)+input(i, j)) }

//braid:kernel
func activate(i, j kernel.Index, h kernel.Mat[float64]) { h.Set(i, j, math.Tanh(h.At(i, j))) }

// record returns the graph that takes state through all the steps.
func (l layer) record(dev *braid.Device, lib *blas, state []float64) (*braid.Graph, error) {
	weights := make([]float64, l.width*l.width)
	for at := range weights {
		weights[at] = weight(at/l.width, at%l.width)
	}
	return flow.Record(dev, func(f *flow.Flow) {
		h, w := flow.Bind(f, state, l.batch, l.width).Named("h"), flow.Bind(f, weights, l.width, l.width).Named("w")
		x := flow.Make[float64](f, l.batch, l.width).Named("x")
		f.Do(braid.Repeat(l.steps,
			feedOp(h.Range(), h, x),
			lib.product(h, x, w),
			activateOp(h.Range(), h),
		))
	})
}

func (l layer) onDevice(ctx context.Context, dev *braid.Device) ([]float64, error) {
	lib, err := openBLAS(dev)
	if err != nil {
		return nil, err
	}
	defer lib.Close()
	state := make([]float64, l.batch*l.width)
	g, err := l.record(dev, lib, state)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	s := dev.NewStream()
	g.Submit(s)
	return state, s.Sync(ctx)
}

func (l layer) onHost() []float64 {
	h, x := make([]float64, l.batch*l.width), make([]float64, l.width)
	for i := range l.batch {
		row := h[i*l.width:][:l.width]
		for range l.steps {
			for j := range x {
				x[j] = row[j] + input(i, j)
			}
			for j := range row {
				sum := 0.0
				for k := range x {
					sum += x[k] * weight(k, j)
				}
				row[j] = math.Tanh(sum)
			}
		}
	}
	return h
}

// compare returns the largest difference between the device and the host.
func (l layer) compare(ctx context.Context, dev *braid.Device) (worst float64, err error) {
	got, err := l.onDevice(ctx, dev)
	if err != nil {
		return 0, err
	}
	for i, want := range l.onHost() {
		worst = max(worst, math.Abs(got[i]-want))
		if !(worst <= 1e-10) {
			return 0, fmt.Errorf("element %d is %v on the device and %v on the host", i, got[i], want)
		}
	}
	return worst, nil
}

func run() error {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Println("device:", dev)

	worst, err := layer{batch: 192, width: 256, steps: 5}.compare(context.Background(), dev)
	if err == nil {
		fmt.Printf("matches the host to within %.1e\n", worst)
	}
	return err
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("cublas: ")
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

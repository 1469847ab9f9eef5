// Command capture records a stream's work into a graph, launches the graph, and
// times the launch with events.
package main

//go:generate go tool braid gen

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func increment(i kernel.Index, x []float32) { x[i]++ }

// replay increments n zeros by one launch of a captured graph. It returns them
// and the time that the launch took on the device.
func replay(ctx context.Context, dev *braid.Device, n int) ([]float32, time.Duration, error) {
	s := dev.NewStream()
	defer s.Close()
	x := braid.MakeOn[float32](s, n) // zeroed, and taken from the pool in stream order
	defer x.Close()

	g := braid.NewGraph(dev)
	if err := s.BeginCapture(g, braid.Global); err != nil {
		return nil, 0, err
	}
	s.Do(incrementOp(x.Range(), x)) // recorded, not run
	if _, err := s.EndCapture(); err != nil {
		return nil, 0, err
	}
	if err := g.Check(); err != nil {
		return nil, 0, err
	}
	exec, err := g.Instantiate()
	if err != nil {
		return nil, 0, err
	}
	defer exec.Close()

	start, stop := dev.NewEvent(), dev.NewEvent()
	s.Do(braid.Record(start))
	exec.Launch(s)
	s.Do(braid.Record(stop))
	values, err := braid.Get(ctx, s, x)
	if err != nil {
		return nil, 0, err
	}
	elapsed, err := braid.Elapsed(ctx, start, stop)
	return values, elapsed, err
}

func run() error {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Println("device:", dev)
	if capability := dev.Info().Capability; capability != (braid.Version{}) {
		fmt.Println("compute capability:", capability)
	}

	values, elapsed, err := replay(context.Background(), dev, 1<<20)
	if err != nil {
		return err
	}
	fmt.Println("launch:", elapsed)
	fmt.Printf("first=%.1f last=%.1f\n", values[0], values[len(values)-1])
	return nil
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("capture: ")
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

package startup

import (
	"context"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/kernel"
)

// These come before squares, so Go initialises that first only if it sees through the kernel's definition that they need it.
var earlyResult, earlyError = runEarly()

var squares = [2]float32{square(2), square(3)}

func square(n int) float32 {
	total := 0
	for range n {
		total += n
	}
	return float32(total)
}

//braid:kernel
func addSquares(i kernel.Index, x []float32) { x[i] += squares[i] }

func runEarly() ([]float32, error) {
	dev, err := braid.Open("cpu")
	if err != nil {
		return nil, err
	}
	defer dev.Close()

	result := make([]float32, 2)
	f := flow.New(dev)
	x := flow.Bind(f, []float32{1, 2})
	y := flow.Bind(f, result)
	f.Do(Used(x, y))
	f.Do(addSquaresOp(y.Range(), y))
	err = f.Finish(context.Background())
	return result, err
}

func TestTheInitialiserOfAVariableMayRunKernels(t *testing.T) {
	if want := []float32{8 + 4, 18 + 9}; earlyError != nil || !slices.Equal(earlyResult, want) {
		t.Errorf("got %v and error %v, want %v", earlyResult, earlyError, want)
	}
}

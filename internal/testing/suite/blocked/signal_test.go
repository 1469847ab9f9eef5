package blocked

// These tests have sources that play a signal, which has a sample for each pass of a For.

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func play(a kernel.Mat[int], signal []int, step *int, ahead int) {
	a.Set(5, 7, a.At(5, 7)+signal[*step+ahead])
}

//braid:kernel
func playRow(j kernel.Index, a, signals kernel.Mat[int], step []int) {
	a.Set(3, j, a.At(3, j)+signals.At(step[0], j))
}

//braid:kernel
func playWithin(i, j kernel.Index, a kernel.Mat[int], signal []int, step *int) {
	if i == 9 && j == 20 {
		a.Set(i, j, a.At(i, j)+signal[*step/2])
	}
}

//braid:kernel
func playWhileItLasts(a kernel.Mat[int], signal []int, step *int) {
	if *step >= 0 && *step < len(signal) {
		a.Set(5, 7, a.At(5, 7)+signal[*step])
	}
}

//braid:kernel
func skipAhead(step *int) { *step += 3 }

// The grids and the loops of these tests.
const (
	signalRows, signalCols = 30, 40
	signalPasses           = 21
)

// playing returns a For of sweeps, each followed by what source makes of the grid and the number of the pass.
func playing(a *Arrays, step *braid.Array[int], source func(grid *braid.Array[int]) braid.Op) braid.Op {
	grid, next := mixed[int](a, signalRows, signalCols), mixed[int](a, signalRows, signalCols)
	return braid.For(step, signalPasses, sweeps(grid, next), source(grid))
}

func TestASignalThatIsLongEnoughIsBlocked(t *testing.T) {
	sources := map[string]func(a *Arrays, grid, step *braid.Array[int]) braid.Op{
		"a point": func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
			return playOp(grid, mixed[int](a, signalPasses), step, 0)
		},
		"a later sample": func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
			return playOp(grid, mixed[int](a, signalPasses+2), step, 2)
		},
		"a row": func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
			return playRowOp(braid.Span(0, signalCols), grid, mixed[int](a, signalPasses, signalCols), step)
		},
		"a branch of a sweep": func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
			return playWithinOp(grid.Range(), grid, mixed[int](a, signalPasses/2+1), step)
		},
	}
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		for name, source := range sources {
			t.Run(name, func(t *testing.T) {
				agrees(t, dev, func(a *Arrays) braid.Op {
					step := mixed[int](a, 1)
					return playing(a, step, func(grid *braid.Array[int]) braid.Op { return source(a, grid, step) })
				})
			})
		}
	})
}

func TestTheNumberOfThePassMayBeATemp(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		agrees(t, dev, func(a *Arrays) braid.Op {
			step, signal := braid.Temp[int](), mixed[int](a, signalPasses)
			return playing(a, step, func(grid *braid.Array[int]) braid.Op { return playOp(grid, signal, step, 0) })
		})
	})
}

func TestASignalThatIsSetTooShortFaults(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		a := &Arrays{T: t, Device: dev}
		step := scalar(a, 0)
		loop := func(samples int) braid.Op {
			return playing(a, step, func(grid *braid.Array[int]) braid.Op { return playOp(grid, mixed[int](a, samples), step, 0) })
		}
		g := braid.NewGraph(dev)
		node := g.Add(loop(signalPasses))
		exec := Instantiate(t, g)
		OK(t, Launch(t, dev, exec, 1))
		OK(t, exec.Set(node, loop(signalPasses-1)))
		if fault, _ := errors.AsType[*braid.Fault](Launch(t, dev, exec, 1)); fault == nil || fault.Kernel != "play" {
			t.Errorf("the fault is %v", fault)
		}
	})
}

func TestASignalThatIsGuardedIsBlockedWithAnyCounter(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		agrees(t, dev, func(a *Arrays) braid.Op {
			grid, next := mixed[int](a, signalRows, signalCols), mixed[int](a, signalRows, signalCols)
			step := scalar(a, -7)
			return braid.Repeat(signalPasses, sweeps(grid, next), playWhileItLastsOp(grid, mixed[int](a, 30), step), skipAheadOp(step))
		})
	})
}

func TestASignalThatIsTooShortStillFaults(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		a := &Arrays{T: t, Device: dev}
		step, other, signal := scalar(a, 0), scalar(a, signalPasses), mixed[int](a, signalPasses)
		for name, source := range map[string]func(grid *braid.Array[int]) braid.Op{
			"past the end":     func(grid *braid.Array[int]) braid.Op { return playOp(grid, signal, step, 1) },
			"before the start": func(grid *braid.Array[int]) braid.Op { return playOp(grid, signal, step, -1) },
			"another number":   func(grid *braid.Array[int]) braid.Op { return playOp(grid, signal, other, 0) },
			"a changed number": func(grid *braid.Array[int]) braid.Op {
				return braid.Seq(skipAheadOp(step), playOp(grid, signal, step, 0))
			},
		} {
			err := Launch(t, dev, Instantiate(t, GraphOf(dev, playing(a, step, source))), 1)
			if fault, _ := errors.AsType[*braid.Fault](err); fault == nil || fault.Kernel != "play" {
				t.Errorf("%s: the error is %v", name, err)
			}
		}
	})
}

package rows

// This file tests checks that a vector loop would leave to the scalar one, which starts those indices again.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func echo(i kernel.Index, y, x []float32, lag *int) {
	if d := *lag; i < d {
		y[i] *= 2
	} else {
		y[i] += x[i-d]
	}
}

func TestAStoreBesideACheckIsMadeOnce(t *testing.T) {
	leaves(t, "[2 2 2 11 11 11 11 11 11 11 11 11]", func(s *scene) braid.Op {
		y := filled[float32](s, 1, 12)
		return echoOp(y.Range(), y, filled[float32](s, 10, 12), listing(s, 3))
	})
}

//braid:kernel
func countSkipped(i kernel.Index, skipped *kernel.Sum[int32], y, x []float32, lag *int) {
	d := *lag
	if i < d {
		skipped.Add(1)
		return
	}
	y[i] = x[i-d] * x[i-d]
}

func TestIndicesThatReturnBeforeACheckAreCountedOnce(t *testing.T) {
	leaves(t, "[3]", func(s *scene) braid.Op {
		return countSkippedOp(braid.Span(0, 16), listing[int32](s, 0), noise[float32](s, 16), noise[float32](s, 16), listing(s, 3))
	})
}

//braid:kernel
func mirrorOrShrink(t kernel.Thread, y, x []float32) {
	i := t.Global().X
	if y[i] < 0 {
		y[i] = y[i]*y[i]*0.5 - 7
	} else {
		y[i] = y[i]*y[i]*3 + x[len(x)-1-i]*y[i] + 1
	}
}

// The threads for which x is too short never read it.
func TestAThreadBesideACheckRunsOnce(t *testing.T) {
	leaves(t, "[5 5 5 5 5 -6.5 -6.5 -6.5]", func(s *scene) braid.Op {
		y := listing[float32](s, 1, 1, 1, 1, 1, -1, -1, -1)
		return mirrorOrShrinkOp(braid.Blocks(1).Threads(8), y, filled[float32](s, 1, 5))
	})
}

//braid:kernel
func lookUp(i kernel.Index, y, x []float32, at *int) {
	if y[i] > 0 {
		y[i] -= 5
	} else {
		y[i] = x[*at]
	}
}

func TestAFaultNamesAnIndexThatTookItsBranch(t *testing.T) {
	faultsWith(t, "for index [5]", func(s *scene) braid.Op {
		y := listing[float32](s, 1, 1, 1, 1, 1, -1, 1, 1)
		return lookUpOp(y.Range(), y, noise[float32](s, 8), listing(s, 99))
	})
}

//braid:kernel
func sampleThird(i kernel.Index, y, x []float32, passes *int) {
	for pass := range *passes {
		if v := x[i+pass]; pass == 2 && v > 0 {
			y[i] += v*v + v
			return
		}
	}
}

// Only the last index stores. It has returned by the fourth pass, for which x would be too short.
func TestAStoreBeforeTheCheckOfALaterPassIsMadeOnce(t *testing.T) {
	const indices = 1 << 16 // so that each chunk has whole vectors
	leaves(t, "["+strings.Repeat("0 ", indices-1)+"2]", func(s *scene) braid.Op {
		y := filled[float32](s, 0, indices)
		x := listing(s, append(make([]float32, indices+1), 1)...)
		return sampleThirdOp(y.Range(), y, x, listing(s, 4))
	})
}

//braid:kernel
func doubleValid(i kernel.Index, y, x []float32, lag *int) {
	if v := x[i+*lag]; v > 3 {
		y[i] = 2*y[i] + v*v
	}
}

func TestACheckBeforeEveryStoreLeavesAKernelItsVectors(t *testing.T) {
	program := func(lag int) func(*scene) braid.Op {
		return func(s *scene) braid.Op {
			y := noise[float32](s, 40)
			return doubleValidOp(y.Range(), y, noise[float32](s, 45), listing(s, lag))
		}
	}
	runsAs(t, program(5), "runs as a vector loop")
	faultsWith(t, "index out of range [45]", program(11), "runs as a vector loop")
}

//braid:kernel
func squareSome(t kernel.Thread, y, x []float32) {
	i := t.Global().X
	v := x[i]
	if i >= len(y) {
		return
	}
	y[i] = v * v
}

func TestThreadsThatReturnAfterACheckStillMakeIt(t *testing.T) {
	faultsWith(t, "index out of range [64] with length 64", func(s *scene) braid.Op {
		return squareSomeOp(braid.Blocks(2).Threads(64), noise[float32](s, 64), noise[float32](s, 64))
	})
}

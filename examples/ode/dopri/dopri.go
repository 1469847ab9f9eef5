// Package dopri solves ensembles of ordinary differential equations by the method of Dormand and
// Prince, which is of fifth order and chooses its own steps. Each index of the kernel solves one system.
//
// The kernel calls its user's equations, so it is compiled in the user's package. For equations of
// the type lorenz with three unknowns, that needs the line
//
//	//braid:instantiate dopri.integrate[lorenz]
package dopri

//go:generate go tool braid gen

import (
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// A State is the unknowns of a system.
type State interface {
	~[1]float64 | ~[2]float64 | ~[3]float64 | ~[4]float64 | ~[5]float64 | ~[6]float64
}

// A System is the equations y′ = f(t, y). Its fields, which must be plain data, are their parameters.
type System[Y State] interface {
	Derivative(t float64, y Y) Y
}

// Options says how far and how well to solve.
type Options struct {
	From, To  float64 // the times, of which the first must be the earlier
	Tolerance float64 // bounds the error of each step, relative to 1 + |y|
	MaxSteps  int     // for each system; one that needs more is a fault
}

// Solve returns an op that takes each of some states from one time to
// another, and sets steps to the most steps that any of them has tried.
func Solve[S System[Y], Y State](system S, states *braid.Array[Y], opts Options, steps *braid.Array[int]) braid.Op {
	return integrateOp(states.Range(), system, states, opts, steps)
}

// A step evaluates the equations at seven stages. The last is at the
// solution of fifth order, so its slope is also the first of the next step.
const stages = 7

var (
	// stageTimes gives the time of each stage as a fraction of the step.
	stageTimes = [stages]float64{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1}

	// stageWeights gives the state of each stage from the slopes of those before it.
	stageWeights = [stages][stages]float64{
		{},
		{1.0 / 5},
		{3.0 / 40, 9.0 / 40},
		{44.0 / 45, -56.0 / 15, 32.0 / 9},
		{19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
		{9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
		{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
	}

	// errorWeights gives the difference between the solutions of fifth and fourth order.
	errorWeights = [stages]float64{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}
)

//braid:kernel
func integrate[S System[Y], Y State](i kernel.Index, system S, states []Y, opts Options, most *kernel.Max[int]) {
	t, y := opts.From, states[i]
	var slopes [stages]Y
	slopes[0] = system.Derivative(t, y)
	h := (opts.To - t) / 100
	steps := 0
	for ; t < opts.To; steps++ {
		if steps == opts.MaxSteps {
			panic("the system needs more than MaxSteps steps")
		}
		h = min(h, opts.To-t)
		var next Y
		for s := 1; s < stages; s++ {
			next = advance(y, h, stageWeights[s], &slopes)
			slopes[s] = system.Derivative(t+stageTimes[s]*h, next)
		}
		var zero Y
		excess := relativeSize(advance(zero, h, errorWeights, &slopes), y) / opts.Tolerance
		if excess <= 1 {
			t, y = t+h, next
			slopes[0] = slopes[stages-1]
		}
		h *= growth(excess)
	}
	states[i] = y
	most.Add(steps)
}

// advance returns y plus h times a weighted sum of the slopes.
func advance[Y State](y Y, h float64, weights [stages]float64, slopes *[stages]Y) Y {
	for s, weight := range weights {
		if weight == 0 { // its slope may be left from an earlier try, and infinite
			continue
		}
		for d := range len(y) {
			y[d] += h * weight * slopes[s][d]
		}
	}
	return y
}

// relativeSize returns the largest component of an error, each over 1 + |y|.
func relativeSize[Y State](err, y Y) (size float64) {
	for d := range len(y) {
		size = max(size, math.Abs(err[d])/(1+math.Abs(y[d])))
	}
	return size
}

// growth returns the factor for the next step, given this one's error over the tolerance.
// The usual fifth root is a fourth one here, since square roots have the same bits on every device.
func growth(excess float64) float64 {
	const least, most, safety = 0.2, 5, 0.9
	if math.IsNaN(excess) {
		return least
	}
	return min(max(safety/math.Sqrt(math.Sqrt(excess)), least), most)
}

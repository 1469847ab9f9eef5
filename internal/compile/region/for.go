package region

import (
	"math/big"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A For is a loop that steps a counter by a constant until it gets to a limit.
//
// Its body is that of the plain loop, with the test and the addition in it, so code that has
// no use for the counter can treat it as one. The fields say what those instructions do: in
// pass p, counting from 0, Counter is Start + p×Step, and Test leaves the loop unless
// Counter + Offset stands in the relation While to Limit. That holds
// until one of those sums wraps; TripCount says whether one does. Go's loops come in three shapes:
//
//	                            Start   Offset   While   TestsLast
//	for i := a; i < n; i++      a       0        Below   false
//	for i := range n            0       1        Below   true        inside "if 0 < n"
//	for i := range slice        −1      1        Below   false       i is Counter + 1
type For struct {
	Loop

	// Counter is one of the parameters of Head, and an integer.
	Counter *ir.Value
	Start   *ir.Value
	Step    int64 // not zero
	// Type is that in which the counter wraps: its own, or a narrower one in which it is stepped or tested.
	Type ir.Type

	// Test is in the loop's body and in no inner loop. Every pass that leads to another runs it.
	Test   *If
	Offset int64
	While  Relation
	// Limit is the same in every pass, but may be computed in the loop, before Test.
	// Its type has all the values of Type.
	Limit *ir.Value

	// TestsLast is set if the test ends a pass and compares the next pass's counter, so that the work runs at least once.
	// Otherwise the work is what comes after the test, and what comes before runs once more.
	TestsLast bool
	// ExitsEarly is set if something other than the test or a fault may leave the loop.
	ExitsEarly bool
}

// A Relation says when a For goes on. It suits the sign of the step.
type Relation uint8

// The relations of a counter to its limit.
const (
	Below Relation = iota
	AtMost
	Above
	AtLeast
	Unequal
)

func (r Relation) String() string {
	return [...]string{Below: "<", AtMost: "<=", Above: ">", AtLeast: ">=", Unequal: "!="}[r]
}

// TripCount returns how often the loop does its work unless it exits early or faults,
// given the values of Start and Limit in canonical form.
//
// It reports false if Counter, or Counter + Offset, would not fit in Type before the test ends the loop.
// Such a loop may never end: "i <= n" does not if n is the greatest value of its type.
func (f *For) TripCount(start, limit uint64) (trips uint64, ok bool) {
	firstCounter := exactValue(f.Counter.Type, start)
	firstTested := new(big.Int).Add(firstCounter, big.NewInt(f.Offset))
	count, ends := f.successes(firstTested, exactValue(f.Limit.Type, limit))
	if !ends {
		return 0, false
	}

	travel := new(big.Int).Mul(count, big.NewInt(f.Step))
	lastCounter := new(big.Int).Add(firstCounter, travel)
	lastTested := new(big.Int).Add(firstTested, travel)
	if f.TestsLast {
		count.Add(count, big.NewInt(1))
	}
	for _, x := range []*big.Int{firstCounter, firstTested, lastCounter, lastTested} {
		if !fits(f.Type, x) {
			return 0, false
		}
	}
	return count.Uint64(), count.IsUint64()
}

// successes returns how often the test lets the loop go on if integers never wrap,
// given the first value that it compares. It reports false if that is for ever.
func (f *For) successes(first, limit *big.Int) (count *big.Int, ends bool) {
	stride := new(big.Int).Abs(big.NewInt(f.Step))
	distance := new(big.Int).Sub(limit, first)
	if f.Step < 0 {
		distance.Neg(distance)
	}
	if f.While == AtMost || f.While == AtLeast {
		distance.Add(distance, big.NewInt(1))
	}
	count, rest := new(big.Int).QuoRem(distance, stride, new(big.Int))
	switch {
	case f.While == Unequal:
		return count, distance.Sign() >= 0 && rest.Sign() == 0
	case distance.Sign() < 0:
		return new(big.Int), true
	case rest.Sign() > 0:
		return count.Add(count, big.NewInt(1)), true
	}
	return count, true
}

package row

// This file finds how far a loop can go before something that it has worked out beforehand stops being true.
//
// Each function takes the loop's first index j, its end, and a number x that grows by one with each index.
// It returns an end that is no later, and that leaves the loop at least one index.

import "math"

// Before ends the loop before x gets to a number, unless it is there already.
// It also does so before x changes its sign, so that x stays on one side of that number, signed or not.
func Before(j, end, x, number int) int {
	nextSignChange := math.MinInt &^ x
	// These count the indices after the first. Subtracting one makes a distance of 0 the greatest.
	return j + 1 + int(min(uint(end-j-1), uint(number-x-1), uint(nextSignChange-x-1)))
}

// WithinPeriod ends the loop before x/n changes, given x%n.
func WithinPeriod(j, end, x, n, remainder int) int {
	switch {
	case n == 0: // the division is in a branch that is not taken, or behind a check that fails
		return end
	case n < 0:
		return j + 1
	case x < 0:
		return j + 1 + min(end-j-1, -remainder)
	}
	return j + 1 + min(end-j-1, n-remainder-1, math.MaxInt-x)
}

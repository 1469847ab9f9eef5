package dispatch

// This file holds what differs for a launch over a prefix, whose number of indices only the device knows.

import (
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
)

// Both packages have the same number for a count, which the words of an argument pass from one to the other.
var _ [0]struct{} = [plan.CountParam - schedule.CountParam]struct{}{}

// prefixOf returns what a program must know of a launch's prefix, if it has one.
func prefixOf(l *plan.Launch) schedule.Prefix {
	if l.Prefix == nil {
		return schedule.Prefix{}
	}
	return schedule.Prefix{Count: l.Prefix.Type, Dim: l.Prefix.Dim}
}

// prefixAllows reports whether a launch's prefix, if it has one, can run in some batch.
func prefixAllows(l *plan.Launch, batch schedule.Batch) bool {
	return l.Prefix == nil || l.Range.Rank == 1 && l.Range.Lo[0]%batch.Vector == 0
}

// fitToPrefix changes the geometry that a launch's whole range would have. The threads
// of a prefix always loop, forwards, and start at its first index.
func (g *geometry) fitToPrefix() {
	g.loops = true
	g.reverses = false
	g.skip = 0
}

// Package keyed holds the inside of kernel.Sums, Mins and Maxes, so that package abi can make them.
package keyed

// Totals has a word for each key. That is the bits of a float64 if the values are floats,
// and otherwise an integer that has been extended to 64 bits.
type Totals struct{ words []uint64 }

// Over returns totals that live in some words.
func Over(words []uint64) Totals { return Totals{words} }

// Words returns the memory of the totals.
func (t Totals) Words() []uint64 { return t.words }

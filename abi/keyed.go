package abi

// This file gives the Go loop of a chunk its reductions by key.

import (
	"github.com/braid-gpu/braid/internal/backend/cpu/keyed"
	"github.com/braid-gpu/braid/kernel"
)

// Sums returns a parameter that sums by key.
func Sums[T kernel.Number](c *Chunk, param int) *kernel.Sums[T] {
	return (*kernel.Sums[T])(totalsOf(c, param))
}

// Mins returns a parameter that keeps a minimum for each key.
func Mins[T kernel.Number](c *Chunk, param int) *kernel.Mins[T] {
	return (*kernel.Mins[T])(totalsOf(c, param))
}

// Maxes returns a parameter that keeps a maximum for each key.
func Maxes[T kernel.Number](c *Chunk, param int) *kernel.Maxes[T] {
	return (*kernel.Maxes[T])(totalsOf(c, param))
}

func totalsOf(c *Chunk, param int) *keyed.Totals { return new(keyed.Over(Slice[uint64](c, param))) }

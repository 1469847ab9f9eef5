package api_test

// The record spells a constraint by its name, so it cannot tell that a new one is wider than the last.
// This file compiles only while generic code with the narrower constraints can still use these features.

import "github.com/braid-gpu/braid/kernel"

func _[T kernel.AtomicNumber](p *T, v T) [3]T {
	return [3]T{kernel.AtomicLoad(p), kernel.AtomicSwap(p, v), kernel.AtomicAdd(p, v)}
}

func _[T kernel.AtomicInteger](p *T, v T) ([5]T, bool) {
	olds := [5]T{kernel.AtomicMin(p, v), kernel.AtomicMax(p, v), kernel.AtomicAnd(p, v), kernel.AtomicOr(p, v), kernel.AtomicXor(p, v)}
	return olds, kernel.AtomicCompareAndSwap(p, v, v)
}

func _[T kernel.Number](t kernel.Thread, sum *kernel.Sum[T], v T) {
	sum.Add(kernel.Shuffle(t, v, 1) + kernel.ShuffleUp(t, v, 1) + kernel.ShuffleDown(t, v, 1) + kernel.ShuffleXor(t, v, 1))
}

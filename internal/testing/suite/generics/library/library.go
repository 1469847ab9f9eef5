// Package library owns kernels that call its users' code, and exports none of them.
package library

//go:generate go tool braid gen

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// A Map is a function of numbers.
type Map[T any] interface{ Of(x T) T }

//braid:kernel
func apply[M Map[T], T kernel.Number](i kernel.Index, m M, x []T) {
	x[i] = m.Of(x[i]) // the line of library faults
}

// Apply replaces each element by what m makes of it.
func Apply[M Map[T], T kernel.Number](m M, r braid.Range, x *braid.Array[T]) braid.Op {
	return applyOp(r, m, x)
}

//braid:kernel fma
func applyFused[M Map[float64]](i kernel.Index, m M, x []float64) { x[i] = m.Of(x[i]) }

// ApplyFused is Apply with multiplications and additions fused.
func ApplyFused[M Map[float64]](m M, x *braid.Array[float64]) braid.Op {
	return applyFusedOp(x.Range(), m, x)
}

// A Stepper is a pointer to a state that changes itself.
type Stepper[S any] interface {
	*S
	Step()
}

//braid:kernel
func step[S any, P Stepper[S]](i kernel.Index, states []S) { P(&states[i]).Step() }

// Step advances each state.
func Step[S any, P Stepper[S]](states *braid.Array[S]) braid.Op {
	return stepOp[S, P](states.Range(), states)
}

type input[C any] struct {
	values []C
	first  int
}

//braid:kernel
func combine[C kernel.Combiner[C]](t kernel.Thread, in input[C], staged *kernel.Shared[[8]C], total *kernel.Reduce[C]) {
	staged.Data[t.Rank()] = in.values[in.first+t.Global().X]
	t.Barrier()
	total.Add(staged.Data[7-t.Rank()])
}

// Combine reduces all values but the first, of which there must be a multiple of eight.
func Combine[C kernel.Combiner[C]](total, values *braid.Array[C]) braid.Op {
	return combineOp(braid.Blocks(values.Len()/8).Threads(8), inputArrays[C]{values, 1}, total)
}

// Twice is for users' kernels to call.
//
//braid:helper
func Twice[M Map[T], T any](m M, x T) T { return m.Of(m.Of(x)) }

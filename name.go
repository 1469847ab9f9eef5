package braid

import "github.com/braid-gpu/braid/internal/run/core"

// Named returns an op that does the same, and whose errors carry a name. The
// names of nested ops are joined, as in "solve/dot".
func (op Op) Named(name string) Op { return Op(core.Op(op).Named(name)) }

// String gives the op's name and says what it does, as in `op "step": kernel axpy over [0:100]`.
func (op Op) String() string { return core.Op(op).Describe() }

// Named gives the array, and all views of the same memory, a name for errors to
// use. It returns a.
func (a *Array[T]) Named(name string) *Array[T] {
	if v := a.inside().Shape(); v != nil {
		v.Buffer.SetName(name)
	}
	return a
}

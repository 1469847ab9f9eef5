package abi

// This file lets a generated file define its kernels without any work as the program starts.

import "sync"

// A Lazy is a value that is made when it is first needed:
//
//	var _axpyKernel = abi.Lazy[*abi.Kernel]{New: func() *abi.Kernel {
//		return abi.Define(…)
//	}}
//
// Go's compiler lays such a literal out as data. So the package runs nothing to initialise it, and the
// linker drops it, with all that only New names, unless the program reaches a use of the variable.
// A call in its place, even one of [sync.OnceValue], would run at start-up and so keep everything.
//
// Go still sees which package variables New names, and initialises those before any that uses the Lazy.
type Lazy[T any] struct {
	// New makes the value. It is called at most once.
	New func() T

	once  sync.Once
	value T
}

// Get returns the value. Once that has been made, Get takes no lock and allocates nothing.
func (l *Lazy[T]) Get() T {
	l.once.Do(func() { l.value = l.New() })
	return l.value
}

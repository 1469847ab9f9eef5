package abi

// This file keeps the CPU and a GPU from disagreeing about a package-level variable.
//
// A kernel's IR has the variable's value as a constant, while its Go function reads the variable.
// So making an op fails if the variable has changed. An op that was made before the
// change keeps the compiled value on every device, because the CPU then interprets the IR.

import (
	"fmt"
	"math"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/cpu/emulate"
	"github.com/braid-gpu/braid/internal/compile/source"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A Variable is a package-level variable whose value is compiled into a kernel.
type Variable struct {
	name     string
	pointer  reflect.Value // invalid if a helper's package has not handed it over
	hash     uint64        // of the compiled value
	optional bool          // an invalid pointer is no reason to fail

	verified atomic.Pointer[source.Snapshot] // the latest that had that hash, or nil
}

// Compiled takes the name of a variable, a pointer to it, and the hash of its compiled value.
func Compiled(name string, pointer any, hash uint64) *Variable {
	return &Variable{name: name, pointer: reflect.ValueOf(pointer), hash: hash}
}

// IfCarried is for a variable of another module, which that may not have handed over. The
// check of its source then has to do. It returns v.
func (v *Variable) IfCarried() *Variable {
	v.optional = true
	return v
}

// Initial is [Compiled] for a variable whose hash only a running program can know, as
// that of one which holds functions. It must keep the value that it has now.
func Initial(name string, pointer any) *Variable {
	v := Compiled(name, pointer, 0)
	if v.pointer.IsValid() {
		v.hash = source.TakeSnapshot(v.pointer).Hash
	}
	return v
}

// Rounded is [Compiled] for a variable whose initialiser multiplies and adds floats. Where Go's
// compiler fuses those, the CPU's value is up to that, as the results of a kernel are.
func Rounded(name string, pointer any, hash uint64) *Variable {
	const x = 1 + 1.0/(1<<30) // its square has 61 bits
	if multiplyAdd(x, x, -1) == math.FMA(x, x, -1) {
		return Initial(name, pointer)
	}
	return Compiled(name, pointer, hash)
}

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }

// Reading gives a kernel that has just been defined the variables that it reads, and returns it.
func (k *Kernel) Reading(variables ...*Variable) *Kernel {
	k.definition.variables = variables
	return k
}

// isUnchanged reports whether the variable has its compiled value.
func (v *Variable) isUnchanged() bool {
	if latest := v.verified.Load(); latest != nil && latest.IsCurrent() {
		return true
	}
	if !v.pointer.IsValid() {
		return v.optional
	}
	now := source.TakeSnapshot(v.pointer) // other bytes may be the same value
	if now.Hash != v.hash {
		return false
	}
	v.verified.Store(now)
	return true
}

// changedVariable returns the first of a kernel's variables that lacks its compiled value, or nil.
func (d *definition) changedVariable() *Variable {
	for _, v := range d.variables {
		if !v.isUnchanged() {
			return v
		}
	}
	return nil
}

func (v *Variable) changeError(kernel string) error {
	return fmt.Errorf("kernel %s: %w: package variable %s no longer has the value that was compiled; "+
		"pass it as a parameter if the program changes it, or else run go generate", kernel, errs.ErrStale, v.name)
}

// watchVariables makes the CPU interpret a kernel for as long as one of its variables is changed.
func (d *definition) watchVariables(code *plan.Code) {
	if len(d.variables) == 0 {
		return
	}
	interpreted := sync.OnceValue(func() *plan.Code { return emulate.Code(code.IR.Clone()) })
	code.Substitute = func() *plan.Code {
		if d.changedVariable() == nil {
			return nil
		}
		return interpreted()
	}
}

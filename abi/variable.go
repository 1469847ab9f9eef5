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
	"slices"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/cpu/emulate"
	"github.com/braid-gpu/braid/internal/compile/source"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A Variable is a package-level variable whose value is compiled into a kernel.
type Variable struct {
	name      string
	pointer   reflect.Value // invalid if a helper's package has not handed it over
	hash      uint64        // of the compiled value
	functions []uintptr     // the code of those that the compiled value holds
	optional  bool          // an invalid pointer is no reason to fail

	// These are set if Go's compiler may have fused operations of its initialiser in this program.
	leeways     string // the text of its [source.Leeways]
	initialHash uint64 // of the value that it had as the generated file was initialised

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

// Holding gives a variable the functions that its compiled value holds, in the order of its fields and elements. It returns v.
func (v *Variable) Holding(functions ...any) *Variable {
	for _, f := range functions {
		v.functions = append(v.functions, reflect.ValueOf(f).Pointer())
	}
	return v
}

// Rounded is for a variable whose initialiser adds products of floats. Where Go's compiler fuses
// those, the CPU's value differs in its last bits, as the results of a kernel do. The text
// says which floats may then differ, and by how much. From now on they must keep their bits,
// so a generated file calls this as the program starts, and not from a [Lazy]. It returns v.
func (v *Variable) Rounded(leeways string) *Variable {
	const x = 1 + 1.0/(1<<30) // its square has 61 bits
	fuses := multiplyAdd(x, x, -1) == math.FMA(x, x, -1)
	if fuses && v.pointer.IsValid() {
		v.leeways = leeways
		v.initialHash = source.TakeSnapshot(v.pointer, nil).Hash
	}
	return v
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
	if v.leeways != "" && source.TakeSnapshot(v.pointer, nil).Hash != v.initialHash {
		return false
	}
	leeways, err := source.ParseLeeways(v.leeways)
	if err != nil { // the generated file is damaged, and generating it again is the remedy
		return false
	}
	now := source.TakeSnapshot(v.pointer, leeways) // other bytes may be the same value
	if now.Hash != v.hash || !slices.Equal(now.Functions, v.functions) {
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
	advice := "pass it as a parameter if the program changes it, or else run go generate"
	if v.leeways != "" {
		advice += "; if neither applies, its initialiser depends on whether Go fuses x*y + z, as it does here, so write float64(x*y) + z"
	}
	return fmt.Errorf("kernel %s: %w: package variable %s no longer has the value that was compiled; %s", kernel, errs.ErrStale, v.name, advice)
}

// watchVariables makes the CPU interpret a kernel for as long as one of its variables is changed.
func (d *definition) watchVariables(code *plan.Code) {
	if len(d.variables) == 0 {
		return
	}
	interpreted := sync.OnceValue(func() *plan.Code {
		substitute := emulate.Code(code.IR.Clone())
		substitute.Rows = code.Rows
		return substitute
	})
	code.Substitute = func() *plan.Code {
		if d.changedVariable() == nil {
			return nil
		}
		return interpreted()
	}
}

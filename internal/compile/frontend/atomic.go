package frontend

// This file lowers atomic operations.

import (
	"go/types"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// compareAndSwap is the IR's name for kernel.AtomicCompareAndSwap.
const compareAndSwap = "cas"

// atomic lowers kernel.AtomicAdd, for an operation of "Add", and so on. The number that r points to has type t.
func (f *frame) atomic(operation string, r *ref, t types.Type, operands []*ir.Value) value {
	name := strings.ToLower(operation)
	if operation == "CompareAndSwap" {
		name = compareAndSwap
	}
	old := f.dispatch(f.nonNil(r), t, func(p *place) value {
		if isSharedByThreads(f.paramOf(p)) {
			return scalar(f.access(ir.Value{Op: ir.Atomic, Type: scalarType(t), Text: name, Args: operands}, p, r))
		}
		// No other thread can reach a local variable, so a load and a store will do.
		old := f.loadScalar(p, r, scalarType(t))
		f.storeScalar(p, r, f.afterAtomic(name, old, operands))
		return scalar(old)
	})
	if name == compareAndSwap { // the instruction gives the old value, and the function whether it swapped
		return scalar(f.equals(old.word, operands[0]))
	}
	return old
}

// afterAtomic returns what an atomic operation leaves in a variable that held old.
func (f *frame) afterAtomic(name string, old *ir.Value, operands []*ir.Value) *ir.Value {
	switch name {
	case "load":
		return old
	case "swap":
		return operands[0]
	case compareAndSwap:
		expected, replacement := operands[0], operands[1]
		return f.choose(f.equals(old, expected), replacement, old)
	}
	return f.Op(ir.AtomicOps[name], old.Type, old, operands[0])
}

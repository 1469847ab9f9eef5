package frontend

// This file lowers atomic operations: those of package kernel, which are relaxed,
// and those of sync/atomic, which are sequential.

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

const syncAtomicPackage = "sync/atomic"

// An atomicOperation is what a function of either package does, in the IR's terms.
type atomicOperation struct {
	name  string // the Text of an [ir.Atomic]
	order ir.Order
}

// compareAndSwap is the IR's name for a compare-and-swap.
const compareAndSwap = "cas"

// atomicNames gives the IR's name for each verb of the two packages. A store is a swap whose result is dropped.
var atomicNames = map[string]string{
	"Load": "load", "Store": "swap", "Swap": "swap", "CompareAndSwap": compareAndSwap,
	"Add": "add", "Min": "min", "Max": "max", "And": "and", "Or": "or", "Xor": "xor",
}

// syncAtomicTypes lists the types of sync/atomic that kernels can use, and what each has at its start.
// Their names also end those of the package's functions.
var syncAtomicTypes = map[string]types.BasicKind{
	"Int32": types.Int32, "Int64": types.Int64, "Uint32": types.Uint32, "Uint64": types.Uint64,
	"Uintptr": types.Uintptr, "Bool": types.Uint32,
}

// noPointerAtomics is the advice for the other types and functions of sync/atomic.
const noPointerAtomics = "memory on a device holds no pointers or interfaces; keep an index in an atomic.Int32 or atomic.Int64"

// holdsPointerAtomic reports whether a t is or contains an atomic.Pointer or an atomic.Value. It skips the structs that it has seen.
func holdsPointerAtomic(t types.Type, seen map[types.Type]bool) bool {
	if named, isNamed := types.Unalias(t).(*types.Named); isNamed && gotype.PackageOf(named.Obj()) == syncAtomicPackage {
		return !gotype.IsPlain(t)
	}
	if array, isArray := t.Underlying().(*types.Array); isArray {
		return holdsPointerAtomic(array.Elem(), seen)
	}
	if seen[t] {
		return false
	}
	seen[t] = true
	parts, _ := gotype.Parts(t)
	return slices.ContainsFunc(parts, func(part types.Type) bool { return holdsPointerAtomic(part, seen) })
}

// isAtomicIntrinsic reports whether [frame.atomicIntrinsic] lowers an object. Its Go source is then not needed.
func isAtomicIntrinsic(obj types.Object) bool {
	fn, isFunction := obj.(*types.Func)
	if !isFunction {
		return false
	}
	_, isRelaxed := kernelAtomicVerb(fn)
	_, _, isSequential := splitSyncAtomic(fn)
	return isRelaxed || isSequential || isGosched(fn)
}

// kernelAtomicVerb returns "Add" for kernel.AtomicAdd, and so on.
func kernelAtomicVerb(fn *types.Func) (verb string, ok bool) {
	verb, hasPrefix := strings.CutPrefix(fn.Name(), "Atomic")
	return verb, hasPrefix && gotype.PackageOf(fn) == gotype.KernelPackage
}

// splitSyncAtomic returns "Add" and "Int32" for both atomic.AddInt32 and the method Add of an atomic.Int32, and so on.
func splitSyncAtomic(fn *types.Func) (verb, typ string, ok bool) {
	if gotype.PackageOf(fn) != syncAtomicPackage {
		return "", "", false
	}
	name := fn.Name()
	if receiver := fn.Signature().Recv(); receiver != nil {
		name += gotype.Elem(receiver.Type()).(*types.Named).Obj().Name()
	}
	for typ := range syncAtomicTypes {
		if verb, hasType := strings.CutSuffix(name, typ); hasType {
			return verb, typ, atomicNames[verb] != ""
		}
	}
	return "", "", false
}

// isGosched reports whether fn is runtime.Gosched, which Go's spin loops call. A GPU switches between threads by itself.
func isGosched(fn *types.Func) bool {
	return gotype.PackageOf(fn) == "runtime" && fn.Name() == "Gosched"
}

// atomicIntrinsic lowers a call of an instance of a function of which [isAtomicIntrinsic] holds.
func (f *frame) atomicIntrinsic(instance *ssa.Function, fn *types.Func, args []value) value {
	if isGosched(fn) {
		return value{}
	}
	target := f.nonNil(args[0].ref)
	if verb, isRelaxed := kernelAtomicVerb(fn); isRelaxed {
		t := gotype.Elem(instance.Signature.Params().At(0).Type())
		return f.relaxedAtomic(atomicOperation{name: atomicNames[verb]}, target, t, args[1:])
	}
	verb, typ, _ := splitSyncAtomic(fn)
	return f.sequentialAtomic(verb, typ, target, composite(args[1:]).words())
}

// relaxedAtomic lowers a function of package kernel, on the t that r points to. It takes an array or a complex number part by part.
func (f *frame) relaxedAtomic(op atomicOperation, r *ref, t types.Type, args []value) value {
	if gotype.IsScalar(t) {
		return scalar(f.atomic(op, r, t, composite(args).words()))
	}
	var olds []value
	for i, part := range f.requireParts(t) {
		olds = append(olds, f.relaxedAtomic(op, f.pointerToPart(r, t, i), part, args[0].parts[i:i+1]))
	}
	return composite(olds)
}

// sequentialAtomic lowers a function or method of sync/atomic, given the two halves of its name.
func (f *frame) sequentialAtomic(verb, typ string, r *ref, operands []*ir.Value) value {
	if typ == "Bool" {
		for i, x := range operands {
			operands[i] = f.choose(x, f.Const(ir.U32, 1), f.Const(ir.U32, 0))
		}
	}
	op := atomicOperation{name: atomicNames[verb], order: ir.Sequential}
	result := f.atomic(op, r, types.Typ[syncAtomicTypes[typ]], operands)
	switch {
	case verb == "Store":
		return value{}
	case verb == "Add": // it gives the new value
		return scalar(f.Op(ir.Add, result.Type, result, operands[0]))
	case typ == "Bool" && op.name != compareAndSwap:
		return scalar(f.Op(ir.Ne, ir.Bool, result, f.Const(ir.U32, 0)))
	}
	return scalar(result)
}

// atomic applies an operation to the number of type t that r points to.
// It returns the old value, or for a compare-and-swap whether it swapped.
func (f *frame) atomic(op atomicOperation, r *ref, t types.Type, operands []*ir.Value) *ir.Value {
	old := f.dispatch(r, t, func(p *place) value {
		if f.paramOf(p).Role.IsContended() {
			v := ir.Value{Op: ir.Atomic, Type: gotype.Scalar(t), Memory: ir.Memory{Order: op.order}, Text: op.name, Args: operands}
			return scalar(f.access(v, p, r))
		}
		// No other thread can change this memory, so a load and a store will do.
		old := f.loadScalar(p, r, gotype.Scalar(t))
		if op.name != "load" {
			f.storeScalar(p, r, ir.AfterAtomic(f, op.name, old, operands...))
		}
		return scalar(old)
	})
	if op.name == compareAndSwap {
		return ir.Matches(f, old.word, operands[0])
	}
	return old.word
}

package frontend

// This file lowers the intrinsics of package kernel. Their Go source is for the CPU,
// and the IR has its own way to do the same. The rest of that package is built on
// them, and is inlined like any helper.

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// intrinsic lowers a call of a function that is not compiled from its Go source.
// It reports false for any other function, which the caller must inline.
func (f *frame) intrinsic(fn *ssa.Function, args []value) (result value, ok bool) {
	obj, isNamed := fn.Object().(*types.Func)
	if !isNamed || isWrapper(fn) {
		return value{}, false
	}
	if packageOf(obj) == kernelPackage {
		return f.kernelIntrinsic(fn, obj.Name(), args)
	}
	words := composite(args).words()
	if lower := primitives[obj.FullName()]; lower != nil {
		return lower(f, words), true
	}
	if inLibrary(obj) && !f.library {
		return f.libraryCall(obj.Name(), words), true
	}
	return value{}, false
}

// isWrapper reports whether go/ssa made fn to adapt the receiver of a method.
func isWrapper(fn *ssa.Function) bool { return fn.Syntax() == nil && fn.Blocks != nil }

// kernelIntrinsic is [frame.intrinsic] for a function of package kernel.
func (f *frame) kernelIntrinsic(fn *ssa.Function, name string, args []value) (result value, ok bool) {
	if name == "NewMat" || name == "NewVol" || name == "RunBlock" {
		f.refuse("kernel.%s is for tests and cannot be called in a kernel", name)
	}
	if len(fn.Params) == 0 {
		return value{}, false
	}
	first := fn.Params[0].Type() // the receiver, if it is a method
	switch kind, elem := kernelType(first); kind {
	case "Mat":
		return f.matMethod(name, elem, args[0].ref, args[1:]), true
	case "Vol":
		return f.volMethod(name, elem, args[0].ref, args[1:]), true
	case "Thread":
		return f.threadIntrinsic(name, args[0].ref, args[1:])
	}
	if operation, isAtomic := strings.CutPrefix(name, "Atomic"); isAtomic {
		return f.atomic(operation, args[0].ref, elemOf(first), composite(args[1:]).words()), true
	}
	if name == "Add" {
		if f.isReductionParameter(args[0].ref) {
			f.reduce(args[0].ref, args[1])
			return value{}, true
		}
		// Any other reduction is an ordinary variable, for which the Go source is right.
		f.noteAdd(args[0].ref, elemOf(first))
	}
	return value{}, false
}

// matMethod lowers a method of a Mat whose elements have type elem.
func (f *frame) matMethod(name string, elem types.Type, mat *ref, args []value) value {
	switch name {
	case "Rows":
		return scalar(mat.rows)
	case "Cols":
		return scalar(mat.columns)
	}

	row := mat.withLength(mat.columns)
	row.row = f.checkedIndex(args[0].word, mat.rows)
	if name == "Row" {
		return reference(row)
	}

	column := f.checkedIndex(args[1].word, mat.columns)
	element := f.pointerToElement(row, elem, column)
	if name == "At" {
		return f.load(element, elem)
	}
	f.store(element, elem, args[2]) // Set is the only method left
	return value{}
}

// volMethod lowers a method of a Vol whose elements have type elem.
func (f *frame) volMethod(name string, elem types.Type, vol *ref, args []value) value {
	switch name {
	case "Planes":
		return scalar(vol.planes)
	case "Rows", "Cols":
		return f.matMethod(name, elem, vol, args)
	}

	mat := vol.clone()
	mat.plane = f.checkedIndex(args[0].word, vol.planes)
	if name == "Plane" {
		return reference(mat)
	}
	return f.matMethod(name, elem, mat, args[1:]) // At or Set
}

// isReductionParameter reports whether r can only lead to reductions that are parameters of the kernel.
func (f *frame) isReductionParameter(r *ref) bool {
	return !slices.ContainsFunc(r.targets, func(p *place) bool { return f.paramOf(p).Role != ir.Reduction })
}

// reduce lowers r.Add(v) for a reduction that is a parameter of the kernel.
func (f *frame) reduce(r *ref, v value) {
	f.dispatchEffect(f.nonNil(r), func(p *place) {
		f.Emit(ir.Value{Op: ir.Reduce, Param: p.param, Args: v.words()})
	})
}

// threadPlaces lists the methods of Thread that return an X, a Y and a Z, with the quantity that each reads.
var threadPlaces = map[string]uint64{
	"Local":     ir.PlaceThread,
	"Block":     ir.PlaceBlock,
	"BlockSize": ir.PlaceBlockSize,
	"GridSize":  ir.PlaceGridSize,
}

// threadIntrinsic is [frame.intrinsic] for a function whose first parameter is a Thread.
func (f *frame) threadIntrinsic(name string, thread *ref, args []value) (result value, ok bool) {
	if !f.threaded {
		f.refuse("only a kernel whose first parameter is a kernel.Thread can use one")
	}
	f.nonNil(thread)
	if quantity, isPlace := threadPlaces[name]; isPlace {
		var xyz []value
		for _, axis := range []int{ir.AxisX, ir.AxisY, ir.AxisZ} {
			xyz = append(xyz, scalar(f.Emit(ir.Value{Op: ir.Place, Type: ir.I64, Imm: ir.PlaceAlong(quantity, axis)})))
		}
		return composite(xyz), true
	}
	switch name {
	case "Barrier":
		f.Op(ir.Barrier, ir.Void)
		return value{}, true
	case "Ballot":
		return scalar(f.Op(ir.Ballot, ir.U32, args[0].word)), true
	case "Shuffle":
		offered, lane := args[0].word, args[1].word
		return scalar(f.Op(ir.Shuffle, offered.Type, offered, lane)), true
	}
	return value{}, false
}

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

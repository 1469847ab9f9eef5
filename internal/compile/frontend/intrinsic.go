package frontend

// This file lowers the functions that are not compiled from their Go source.

import (
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// intrinsic lowers a call of fn, if that is one.
func (f *frame) intrinsic(fn *ssa.Function, args []value) (value, bool) {
	obj, _ := fn.Object().(*types.Func)
	if obj == nil || isWrapper(fn) {
		return value{}, false
	}
	words := value{parts: args}.words()
	switch pkg := packageOf(obj); {
	case pkg == kernelPackage:
		return f.kernelIntrinsic(fn, obj.Name(), args)
	case primitives[obj.FullName()] != nil:
		return primitives[obj.FullName()](f, words), true
	case inLibrary(obj) && !f.library:
		return f.libraryCall(obj.Name(), words), true
	}
	return value{}, false
}

// isWrapper reports whether go/ssa made fn to adapt the receiver of a method.
func isWrapper(fn *ssa.Function) bool { return fn.Syntax() == nil && fn.Blocks != nil }

func inLibrary(fn *types.Func) bool {
	return slices.Contains([]string{"math", "math/bits", libraryPackage}, packageOf(fn)) && ir.Library(fn.Name()) != nil
}

func (f *frame) libraryCall(name string, args []*ir.Value) (results value) {
	_, out := ir.Library(name).Signature()
	for i, t := range out {
		results.parts = append(results.parts, scalar(f.Emit(ir.Value{Op: ir.Call, Type: t, Imm: uint64(i), Text: name, Args: slices.Clone(args)})))
	}
	if len(out) == 1 {
		return results.parts[0]
	}
	return results
}

type primitive func(f *frame, args []*ir.Value) value

func instruction(op ir.Op, t ir.Type) primitive {
	return func(f *frame, args []*ir.Value) value { return scalar(f.Op(op, t, args...)) }
}

// counting is for a function that returns an int.
func counting(op ir.Op) primitive {
	return func(f *frame, x []*ir.Value) value { return scalar(f.convert(ir.I64, f.Op(op, x[0].Type, x[0]))) }
}

func approximation(name string) primitive {
	return func(f *frame, x []*ir.Value) value {
		return scalar(f.Emit(ir.Value{Op: ir.Approx, Type: ir.F32, Text: name, Args: x}))
	}
}

var primitives = map[string]primitive{
	"math.Abs":             instruction(ir.Abs, ir.F64),
	"math.Sqrt":            instruction(ir.Sqrt, ir.F64),
	"math.Floor":           instruction(ir.Floor, ir.F64),
	"math.Ceil":            instruction(ir.Ceil, ir.F64),
	"math.Trunc":           instruction(ir.Trunc, ir.F64),
	"math.RoundToEven":     instruction(ir.RoundEven, ir.F64),
	"math.FMA":             instruction(ir.FMA, ir.F64),
	"math.Float32bits":     instruction(ir.Bitcast, ir.U32),
	"math.Float32frombits": instruction(ir.Bitcast, ir.F32),
	"math.Float64bits":     instruction(ir.Bitcast, ir.U64),
	"math.Float64frombits": instruction(ir.Bitcast, ir.F64),
	"math.NaN":             func(f *frame, _ []*ir.Value) value { return scalar(f.float(math.NaN())) },
	"math.IsNaN":           func(f *frame, x []*ir.Value) value { return scalar(f.Op(ir.Ne, ir.Bool, x[0], x[0])) },
	"math.Inf": func(f *frame, sign []*ir.Value) value {
		negative := f.Op(ir.Lt, ir.Bool, sign[0], f.integer(0))
		return scalar(f.Op(ir.Select, ir.F64, negative, f.float(math.Inf(-1)), f.float(math.Inf(1))))
	},

	"math/bits.LeadingZeros32": counting(ir.LeadingZeros),
	"math/bits.LeadingZeros64": counting(ir.LeadingZeros),
	"math/bits.OnesCount32":    counting(ir.OnesCount),
	"math/bits.OnesCount64":    counting(ir.OnesCount),
	"math/bits.Reverse32":      instruction(ir.Reverse, ir.U32),
	"math/bits.Reverse64":      instruction(ir.Reverse, ir.U64),
	"math/bits.Mul64": func(f *frame, x []*ir.Value) value {
		return value{parts: []value{scalar(f.Op(ir.MulHigh, ir.U64, x[0], x[1])), scalar(f.Op(ir.Mul, ir.U64, x[0], x[1]))}}
	},

	fastPackage + ".Sqrt":  approximation("sqrt"),
	fastPackage + ".Rsqrt": approximation("rsqrt"),
	fastPackage + ".Rcp":   approximation("rcp"),
	fastPackage + ".Exp2":  approximation("exp2"),
	fastPackage + ".Log2":  approximation("log2"),
	fastPackage + ".Sin":   approximation("sin"),
	fastPackage + ".Cos":   approximation("cos"),
}

func (f *frame) float(x float64) *ir.Value { return f.Const(ir.F64, ir.F64.FromFloat(x)) }

var places = map[string]uint64{"Local": ir.PlaceThread, "Block": ir.PlaceBlock, "BlockSize": ir.PlaceBlockSize, "GridSize": ir.PlaceGridSize}

// kernelIntrinsic lowers those functions of package kernel that the rest are built on.
func (f *frame) kernelIntrinsic(fn *ssa.Function, name string, args []value) (value, bool) {
	var first string
	var elem types.Type
	if len(fn.Params) > 0 {
		first, elem = kernelType(fn.Params[0].Type())
	}
	switch {
	case first == "Vol" && (name == "At" || name == "Set"):
		return f.gridMethod(name, elem, append([]value{f.gridMethod("Plane", elem, args)}, args[2:]...)), true
	case first == "Mat", first == "Vol":
		return f.gridMethod(name, elem, args), true
	case first == "Thread":
		return f.threadIntrinsic(name, args)
	case strings.HasPrefix(name, "Atomic"):
		return f.atomic(strings.ToLower(strings.TrimPrefix(name, "Atomic")), args[0].ref, args[1:], elemOf(fn.Params[0].Type())), true
	case name == "Add":
		if f.reduce(args[0].ref, args[1]) {
			return value{}, true
		}
		f.noteAdd(args[0].ref, elemOf(fn.Params[0].Type()))
	case name == "NewMat", name == "NewVol", name == "RunBlock":
		f.refuse("kernel.%s is for tests and cannot be called in a kernel", name)
	}
	return value{}, false
}

// reduce lowers Add, unless its receiver is an ordinary variable.
func (f *frame) reduce(r *ref, v value) bool {
	passed := func(p *place) bool { return f.Params()[p.param].Role == ir.Reduction }
	if slices.ContainsFunc(r.targets, func(p *place) bool { return !passed(p) }) {
		return false
	}
	f.follow(f.nonNil(r), nothing, func(p *place) value {
		f.Emit(ir.Value{Op: ir.Reduce, Param: p.param, Args: v.words()})
		return value{}
	})
	return true
}

func (f *frame) threadIntrinsic(name string, args []value) (result value, ok bool) {
	if !f.threaded {
		f.refuse("only a kernel whose first parameter is a kernel.Thread can use one")
	}
	f.nonNil(args[0].ref)
	switch first, isPlace := places[name]; {
	case isPlace:
		for axis := range uint64(3) {
			result.parts = append(result.parts, scalar(f.Emit(ir.Value{Op: ir.Place, Type: ir.I64, Imm: first + axis})))
		}
	case name == "Barrier":
		f.Op(ir.Barrier, ir.Void)
	case name == "Ballot":
		result.word = f.Op(ir.Ballot, ir.U32, args[1].word)
	case name == "Shuffle":
		result.word = f.Op(ir.Shuffle, args[1].word.Type, args[1].word, args[2].word)
	default:
		return result, false
	}
	return result, true
}

func (f *frame) atomic(name string, r *ref, operands []value, t types.Type) value {
	x, compares := value{parts: operands}.words(), name == "compareandswap"
	if compares {
		name = "cas"
	}
	old := f.follow(f.nonNil(r), t, func(p *place) value {
		if role := f.Params()[p.param].Role; role == ir.Array || role == ir.Shared {
			return scalar(f.access(ir.Value{Op: ir.Atomic, Type: scalarType(t), Text: name, Args: x}, p, r))
		}
		// No other thread can reach a local variable.
		old := f.access(ir.Value{Op: ir.Load, Type: scalarType(t)}, p, r)
		updated := old
		switch op, computes := ir.AtomicOps[name]; {
		case computes:
			updated = f.Op(op, old.Type, old, x[0])
		case compares:
			updated = f.Op(ir.Select, old.Type, f.binary(token.EQL, old, x[0]), x[1], old)
		case name == "swap":
			updated = x[0]
		}
		f.access(ir.Value{Op: ir.Store, Args: []*ir.Value{updated}}, p, r)
		return scalar(old)
	})
	if compares {
		return scalar(f.binary(token.EQL, old.word, x[0]))
	}
	return old
}

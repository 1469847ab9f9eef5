package frontend

// This file lowers the primitives: those functions of math, math/bits and the packages below
// kernel that become a few instructions. Most others become calls; see library.go.

import (
	"go/types"
	"math"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A primitive lowers a call of one function, given the scalars of its arguments.
type primitive func(f *frame, args []*ir.Value) value

// primitives has each under the full name of its function.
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
	"math.NaN":             lowerNaN,
	"math.IsNaN":           lowerIsNaN,
	"math.Inf":             lowerInf,

	"math/bits.LeadingZeros32": bitCount(ir.LeadingZeros),
	"math/bits.LeadingZeros64": bitCount(ir.LeadingZeros),
	"math/bits.OnesCount32":    bitCount(ir.OnesCount),
	"math/bits.OnesCount64":    bitCount(ir.OnesCount),
	"math/bits.Reverse32":      instruction(ir.Reverse, ir.U32),
	"math/bits.Reverse64":      instruction(ir.Reverse, ir.U64),
	"math/bits.Mul64":          lowerMul64,
	"math/bits.Div":            lowerDiv,
	"math/bits.Div32":          lowerDiv,
	"math/bits.Div64":          lowerDiv,
	"math/bits.Rem":            lowerRem,
	"math/bits.Rem32":          lowerRem,
	"math/bits.Rem64":          lowerRem,

	fastPackage + ".Sqrt":  approximation("sqrt"),
	fastPackage + ".Rsqrt": approximation("rsqrt"),
	fastPackage + ".Rcp":   approximation("rcp"),
	fastPackage + ".Exp2":  approximation("exp2"),
	fastPackage + ".Log2":  approximation("log2"),
	fastPackage + ".Sin":   approximation("sin"),
	fastPackage + ".Cos":   approximation("cos"),

	math32Package + ".FMA": instruction(ir.FMA, ir.F32),
	math32Package + ".fma": instruction(ir.FMA, ir.F32),

	halfPackage + ".roundToFloat16":  instruction(ir.ToFloat16, ir.U16),
	halfPackage + ".widenFloat16":    instruction(ir.FromFloat16, ir.F32),
	halfPackage + ".roundToBFloat16": instruction(ir.ToBFloat16, ir.U16),
}

// instruction returns the primitive for a function that is one instruction, with a result of type t.
func instruction(op ir.Op, t ir.Type) primitive {
	return func(f *frame, args []*ir.Value) value { return scalar(f.Op(op, t, args...)) }
}

// bitCount returns the primitive for a function that counts bits. The instruction's
// result has the type of its argument, where Go's is an int.
func bitCount(op ir.Op) primitive {
	return func(f *frame, args []*ir.Value) value {
		count := f.Op(op, args[0].Type, args[0])
		return scalar(f.convert(ir.I64, count))
	}
}

// approximation returns the primitive for a function of package kernel/fast.
func approximation(name string) primitive {
	return func(f *frame, args []*ir.Value) value {
		return scalar(f.Emit(ir.Value{Op: ir.Approx, Type: ir.F32, Text: name, Args: args}))
	}
}

func (f *frame) float(x float64) *ir.Value { return f.Const(ir.F64, ir.F64.FromFloat(x)) }

func lowerNaN(f *frame, _ []*ir.Value) value { return scalar(f.float(math.NaN())) }

func lowerIsNaN(f *frame, args []*ir.Value) value {
	return scalar(f.Op(ir.Ne, ir.Bool, args[0], args[0]))
}

func lowerInf(f *frame, args []*ir.Value) value {
	isNegative := f.less(args[0], f.integer(0))
	return scalar(f.choose(isNegative, f.float(math.Inf(-1)), f.float(math.Inf(1))))
}

func lowerMul64(f *frame, args []*ir.Value) value {
	high := f.Op(ir.MulHigh, ir.U64, args[0], args[1])
	low := f.Op(ir.Mul, ir.U64, args[0], args[1])
	return composite([]value{scalar(high), scalar(low)})
}

// isMathFunction reports whether fn is a primitive or is in the IR's library. Such a
// function needs no Go source, and writes to no memory.
func isMathFunction(fn *types.Func) bool { return primitives[fn.FullName()] != nil || inLibrary(fn) }

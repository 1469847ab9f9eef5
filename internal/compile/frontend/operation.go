package frontend

// This file has the calls and the arithmetic of an initialiser.
//
// An operation on numbers is lowered to a small kernel of its own, which package interp
// then runs. So the meaning of each operator and built-in is written only once.

import (
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An operation is an instruction that has been lowered by itself.
type operation struct {
	machine *interp.Machine
	args    []ir.ArgFacts // the machine's
	inputs  [][]ir.Field  // the scalars of each operand
	outputs [][]ir.Field  // those of each result
}

// An operationKey identifies an operation. A call of a function value has one for each function.
type operationKey struct {
	instr  ssa.Value
	callee *ssa.Function
}

func isNumberOrBool(t types.Type) bool { return isScalar(t) || halfOf(t) != nil }

// arithmetic runs an instruction whose operands and result are numbers or bools.
func (a *activation) arithmetic(instr ssa.Value, operands ...ssa.Value) datum {
	return a.apply(operationKey{instr: instr}, operands)
}

func (a *activation) apply(key operationKey, operands []ssa.Value) datum {
	op := a.operations[key]
	if op == nil {
		op = a.lowerOperation(key, operands)
		a.operations[key] = op
	}
	next := 0
	for i, operand := range operands {
		for _, s := range op.inputs[i] {
			op.args[next].Bits = s.Type.Decode(a.operand(operand).bytes[s.Offset:])
			next++
		}
	}
	a.require(op.machine.Run([ir.MaxRank]int{}) == nil)

	words := op.machine.Results()
	results := make([]datum, len(op.outputs))
	for i, scalars := range op.outputs {
		results[i].bytes = make([]byte, len(scalars)*scalars[0].Type.Size())
		for _, s := range scalars {
			s.Type.Encode(results[i].bytes[s.Offset:], words[0])
			words = words[1:]
		}
	}
	return datumOfResults(results)
}

// datumOfResults is [resultOf] for an evaluator.
func datumOfResults(results []datum) datum {
	if len(results) == 1 {
		return results[0]
	}
	return datum{tuple: results}
}

func (e *evaluator) lowerOperation(key operationKey, operands []ssa.Value) *operation {
	op := new(operation)
	f := e.newLowering(ir.Kernel{}, options{}).newFrame(nil, key.instr.Parent())
	f.top = f
	f.values = map[ssa.Value]value{}
	var args []value
	for _, operand := range operands {
		scalars := scalarsOf(operand.Type(), 0)
		var parts []value
		for _, s := range scalars {
			param := f.Declare(ir.Param{Type: s.Type})
			parts = append(parts, scalar(f.Emit(ir.Value{Op: ir.Arg, Type: s.Type, Param: param})))
		}
		f.values[operand] = resultOf(parts)
		args = append(args, resultOf(parts))
		op.inputs = append(op.inputs, scalars)
	}

	var result value
	if key.callee != nil {
		result, _ = f.intrinsic(key.callee, args)
	} else {
		result = f.expr(key.instr)
	}
	f.Op(ir.Return, ir.Void, result.words()...)

	resultTypes := []types.Type{key.instr.Type()}
	if tuple, ok := key.instr.Type().(*types.Tuple); ok {
		resultTypes, _ = partsOf(tuple)
	}
	for _, t := range resultTypes {
		op.outputs = append(op.outputs, scalarsOf(t, 0))
	}
	op.args = make([]ir.ArgFacts, len(f.Params()))
	op.machine = interp.New(f.Finish(), op.args, nil)
	return op
}

// noteRounding notes the operations that Go may fuse on some processors.
func (e *evaluator) noteRounding(v *ssa.BinOp) {
	isComplex := halfOf(v.Type()) != nil
	if !isComplex && !scalarType(v.Type()).IsFloat() {
		return
	}
	e.multiplies = e.multiplies || v.Op == token.MUL || isComplex
	e.adds = e.adds || v.Op == token.ADD || v.Op == token.SUB || isComplex
}

// exactMath lists the functions of package math that give the same bits on every processor, as long as Go fuses nothing.
var exactMath = []string{
	"Abs", "Ceil", "Copysign", "Dim", "FMA", "Float32bits", "Float32frombits", "Float64bits", "Float64frombits",
	"Floor", "Frexp", "Hypot", "Ilogb", "Inf", "IsInf", "IsNaN", "Ldexp", "Logb", "Max", "Min", "Mod", "Modf", "NaN",
	"Nextafter", "Remainder", "Round", "RoundToEven", "Signbit", "Sqrt", "Trunc",
}

func (a *activation) call(v *ssa.Call) datum {
	call := v.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return a.builtin(v, builtin.Name())
	}
	if call.IsInvoke() {
		a.failUnsupported()
	}
	callee := a.objectAt(a.nonNil(a.operand(call.Value).address()))
	a.requireBody(callee.fn)
	switch {
	case callee.fn.Blocks != nil:
		return datumOfResults(a.run(callee.fn, callee.captured, a.operands(call.Args)))
	case isErrorsNew(callee.fn):
		return a.newError(a.operand(call.Args[0]))
	case callee.fn.String() == "math.Hypot":
		return a.hypot(a.operand(call.Args[0]), a.operand(call.Args[1]))
	}
	return a.apply(operationKey{v, callee.fn}, call.Args)
}

// hypot gives the bits that math.Hypot does on amd64, where the IR's library rounds in another
// way. Vector libraries find lengths with it, so it is in the initialiser of many a unit vector.
func (e *evaluator) hypot(x, y datum) datum {
	e.multiplies = true
	e.adds = true
	p, q := math.Abs(ir.F64.Float(x.word(0))), math.Abs(ir.F64.Float(y.word(0)))
	longer, shorter := max(p, q), min(p, q)
	length := longer
	switch {
	case math.IsInf(p, 1) || math.IsInf(q, 1):
		length = math.Inf(1)
	case longer > 0:
		ratio := shorter / longer
		length *= math.Sqrt(1 + float64(ratio*ratio))
	}
	return scalarDatum(ir.F64, math.Float64bits(length))
}

// requireBody fails unless a function has Go source, or an exact form in the IR.
func (e *evaluator) requireBody(fn *ssa.Function) {
	if fn.Blocks != nil || isErrorsNew(fn) {
		return
	}
	obj, isNamed := fn.Object().(*types.Func)
	if !isNamed || !isMathFunction(obj) {
		e.fail("calls %s, which braid gen cannot run", fn)
	}
	if packageOf(obj) == "math" && !slices.Contains(exactMath, obj.Name()) {
		e.fail("calls %s, whose last bits differ between processors, unlike those of package kernel/math32", fn)
	}
}

// requireBodies looks ahead in a block, so that the failure for fmt.Sprint(x) names
// that function, and not the interface that x is converted to first.
func (e *evaluator) requireBodies(b *ssa.BasicBlock) {
	for _, instr := range b.Instrs {
		if call, ok := instr.(*ssa.Call); ok && call.Call.StaticCallee() != nil {
			e.requireBody(call.Call.StaticCallee())
		}
	}
}

func (a *activation) builtin(v *ssa.Call, name string) datum {
	args := v.Call.Args
	switch name {
	case "len", "cap":
		return wordsDatum(uint64(a.lenOrCap(name, args[0])))
	case "min", "max", "complex", "real", "imag":
		if isNumberOrBool(v.Type()) {
			return a.arithmetic(v, args...)
		}
	case "append":
		return a.append(args[0], args[1])
	case "copy":
		dst, elem := a.asSlice(args[0])
		src, _ := a.asSlice(args[1])
		n := min(dst.length(), src.length())
		a.write(dst.address(), a.memory(src.address(), n*a.sizeOf(elem)))
		return wordsDatum(uint64(n))
	case "clear":
		s, elem := a.asSlice(args[0])
		a.write(s.address(), make([]byte, s.length()*a.sizeOf(elem)))
		return datum{}
	case "print", "println":
		return datum{}
	case "ssa:wrapnilchk":
		return a.nonNil(a.operand(args[0]).address()).datum()
	}
	a.fail("calls %s, which braid gen cannot run", name)
	return datum{}
}

func (a *activation) lenOrCap(name string, v ssa.Value) int {
	if array, ok := pointee(v.Type().Underlying()).Underlying().(*types.Array); ok {
		return int(array.Len())
	}
	s, _ := a.asSlice(v)
	if name == "len" {
		return s.length()
	}
	a.requireKnownCapacity(s)
	return s.capacity()
}

// append returns append(slice, more...).
func (a *activation) append(slice, more ssa.Value) datum {
	s, elem := a.asSlice(slice)
	extra, _ := a.asSlice(more)
	size := a.sizeOf(elem)
	length := s.length() + extra.length()
	added := a.memory(extra.address(), extra.length()*size)
	if length <= s.capacity() {
		a.write(s.address()+address(s.length()*size), added)
		return sliceDatum(s.address(), length, s.capacity())
	}

	old := a.objectAt(s.address())
	isCutShort := old != nil && s.address().offset()+s.capacity()*size < len(old.bytes) // as by s[:n:n]
	if old == nil || !old.hasUnknownCapacity || isCutShort {
		return a.newSlice(elem, length, slices.Concat(a.memory(s.address(), s.length()*size), added))
	}
	if old.table != nil || old.isSuperseded {
		a.requireKnownCapacity(s)
	}
	old.isSuperseded = true
	return a.newSlice(elem, length, append(old.bytes[s.address().offset():][:s.length()*size], added...))
}

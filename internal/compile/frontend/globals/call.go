package globals

// This file runs the calls of an initialiser, those of built-in functions included.

import (
	"fmt"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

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
	case callee.fn.Blocks != nil && !a.isMath32(callee.fn):
		return datumOfResults(a.run(callee.fn, callee.captured, a.operands(call.Args)))
	case gossa.IsErrorsNew(callee.fn):
		return a.newError(a.operand(call.Args[0]))
	case callee.fn.String() == "math.Hypot":
		return a.hypot(a.operand(call.Args[0]), a.operand(call.Args[1]))
	}
	if obj := callee.fn.Object().(*types.Func); gossa.IsByteSearch(obj) {
		return a.byteSearch(obj.Name(), a.operands(call.Args))
	}
	return a.apply(operationKey{v, callee.fn}, call.Args)
}

// isMath32 reports whether a function of kernel/math32 can be run as one operation.
// Its source works on a float's bits, which would lose the float's slack.
func (e *evaluator) isMath32(fn *ssa.Function) bool {
	obj, isNamed := fn.Object().(*types.Func)
	return isNamed && gotype.PackageOf(obj) == gotype.KernelPackage+"/math32" && e.compiler.IsMathFunction(obj)
}

// byteSearch runs a function of which [gossa.IsByteSearch] holds.
func (e *evaluator) byteSearch(name string, args []datum) datum {
	s := e.text(args[0])
	switch name {
	case "IndexByte":
		return wordsDatum(uint64(strings.IndexByte(s, args[1].bytes[0])))
	case "Compare":
		return wordsDatum(uint64(strings.Compare(s, e.text(args[1]))))
	case "HasPrefix":
		return boolDatum(strings.HasPrefix(s, e.text(args[1])))
	case "HasSuffix":
		return boolDatum(strings.HasSuffix(s, e.text(args[1])))
	}
	return boolDatum(s == e.text(args[1]))
}

// hypot gives the bits that math.Hypot does on amd64, where the IR's library rounds in another
// way. Vector libraries find lengths with it, so it is in the initialiser of many a unit vector.
func (e *evaluator) hypot(x, y datum) datum {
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
	result := scalarDatum(ir.F64, math.Float64bits(length))
	result.slacks.set(0, e.slackOfHypot(x, y, length))
	return result
}

// requireBody fails unless a function has Go source, or an exact form in the IR.
func (e *evaluator) requireBody(fn *ssa.Function) {
	if fn.Blocks != nil || gossa.IsErrorsNew(fn) {
		return
	}
	obj, isNamed := fn.Object().(*types.Func)
	if !isNamed || !e.compiler.IsMathFunction(obj) && !gossa.IsByteSearch(obj) {
		e.fail("calls %s, which braid gen cannot run", fn)
	}
	if gotype.PackageOf(obj) == "math" && !slices.Contains(exactMath, obj.Name()) {
		e.failWithAdvice(fmt.Sprintf("calls %s, whose last bits differ between processors", fn), "compute it with package kernel/math32, "+writeLiteral)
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
		a.write(s.address(), datum{bytes: make([]byte, s.length()*a.sizeOf(elem))})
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
	if array, ok := gotype.Pointee(v.Type().Underlying()).Underlying().(*types.Array); ok {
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
		return a.newSlice(elem, length, a.memory(s.address(), s.length()*size).clone().joined(added))
	}
	if old.table != nil || old.isSuperseded {
		a.requireKnownCapacity(s)
	}
	old.isSuperseded = true
	return a.newSlice(elem, length, old.contents().part(s.address().offset(), s.length()*size).joined(added))
}

// newError is errors.New for an initialiser. Like Go's, the error points to its string.
func (e *evaluator) newError(text datum) datum {
	at := e.allocate(types.Typ[types.String], 1)
	e.write(at, text)
	e.objectAt(at).isError = true
	return wordsDatum(uint64(at), 0)
}

package gotext

// This file prints the operations that are calls in Go. They call the very functions that the user's source does.

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/rows"
)

// mathFunctions names the function of package math for each operation on floats.
var mathFunctions = map[ir.Op]string{
	ir.Abs: "Abs", ir.Sqrt: "Sqrt", ir.Floor: "Floor", ir.Ceil: "Ceil", ir.Trunc: "Trunc", ir.RoundEven: "RoundToEven",
}

// bitFunctions names that of math/bits for each operation on words, without the size.
var bitFunctions = map[ir.Op]string{ir.OnesCount: "OnesCount", ir.LeadingZeros: "LeadingZeros", ir.Reverse: "Reverse"}

func (p *printer) call(v *ir.Value) expr {
	args := p.list(v.Args)
	bits := 8 * v.Type.Size()
	switch {
	case v.Op == ir.Call:
		return p.libraryCall(v)
	case v.Op == ir.Approx:
		return primaryf("%s.%s(%s)", p.Import(module+"kernel/fast"), capitalised(v.Text), args)
	case v.Op == ir.Bitcast:
		return p.bitcast(v)
	case v.Op == ir.FMA && v.Type == ir.F32:
		return primaryf("%s.FMA(%s)", p.Import(module+"kernel/math32"), args)
	case v.Op == ir.FMA:
		return primaryf("%s.FMA(%s)", p.Import("math"), args)
	case mathFunctions[v.Op] != "" && (v.Type == ir.F32 || p.IsGeneric):
		return converted(v.Type, primaryf("%s.%s(float64(%v))", p.Import("math"), mathFunctions[v.Op], p.typed(v.Args[0])))
	case mathFunctions[v.Op] != "":
		return primaryf("%s.%s(%s)", p.Import("math"), mathFunctions[v.Op], args)
	case bitFunctions[v.Op] != "":
		result := primaryf("%s.%s%d(%s)", p.Import("math/bits"), bitFunctions[v.Op], bits, args)
		if givesInt := v.Op != ir.Reverse; givesInt && v.Type != ir.I64 {
			return converted(v.Type, result)
		}
		return result
	case v.Op == ir.MulHigh:
		return primaryf("%s.MulHigh%d(%s)", p.row(), bits, args)
	case v.Op == ir.ToFloat16:
		return primaryf("%s.NewFloat16(%s).Bits", p.Import(module+"kernel/half"), args)
	case v.Op == ir.ToBFloat16:
		return primaryf("%s.NewBFloat16(%s).Bits", p.Import(module+"kernel/half"), args)
	case v.Op == ir.FromFloat16:
		return primaryf("(%s.Float16{Bits: %s}).Float32()", p.Import(module+"kernel/half"), args)
	}
	panic(fmt.Sprint("gotext: cannot print ", v))
}

func (p *printer) bitcast(v *ir.Value) expr {
	x := v.Args[0]
	bits := 8 * v.Type.Size()
	if v.Type.IsFloat() {
		unsigned := p.value(x)
		if x.Type.IsSigned() {
			unsigned = converted(x.Type.Unsigned(), p.typed(x))
		}
		return primaryf("%s.Float%dfrombits(%v)", p.Import("math"), bits, unsigned)
	}
	unsigned := primaryf("%s.Float%dbits(%v)", p.Import("math"), bits, p.value(x))
	if v.Type.IsSigned() {
		return converted(v.Type, unsigned)
	}
	return unsigned
}

// resultsOf returns how many results the Go expression for an instruction has.
func resultsOf(v *ir.Value) int {
	if v.Op != ir.Call {
		return 1
	}
	_, results := v.Callee().Signature()
	return len(results)
}

// libraryCall returns the call of the function that one of the IR's library stands for.
func (p *printer) libraryCall(v *ir.Value) expr {
	path, name := "math", v.Text
	switch short, isMath32 := strings.CutPrefix(name, "math32."); {
	case v.Param == ir.OfMathlib:
		path = module + "abi/row"
	case isMath32:
		path, name = module+"kernel/math32", short
	case name == "ComplexDiv":
		path = module + "abi/row"
	case rows.IsCheapCall(v) && !unicode.IsDigit(rune(name[len(name)-1])):
		path, name = "math/bits", name+"64" // a uint has 64 bits wherever Braid runs
	case rows.IsCheapCall(v):
		path = "math/bits"
	}
	return primaryf("%s.%s(%s)", p.Import(path), name, p.list(v.Args))
}

// atomic returns the call for a Modify, which gives the old value.
func (p *printer) atomic(v *ir.Value) expr {
	args := fmt.Sprintf("%s.At[%s](%v)", p.row(), typeName(v.Type), p.value(v.Args[0]))
	if len(v.Args) > 1 {
		args += ", " + p.list(v.Args[1:])
	}
	if v.Text == "cas" {
		return primaryf("%s.CompareAndSwap(%s)", p.row(), args)
	}
	return primaryf("%s.Atomic%s(%s)", p.Import(module+"kernel"), capitalised(v.Text), args)
}

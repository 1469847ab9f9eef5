package floats

// This file looks at the code that the functions become.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// evaluateIR returns the IR that the generated file has for evaluate, which calls every float32 function.
func evaluateIR(t *testing.T) *ir.Kernel {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer func() { OK(t, dev.Close()) }()
	in := Zeros[pair](t, dev, 1)
	task, err := core.Op(evaluateOp(in.Range(), 0, in, Zeros[uint32](t, dev, 1))).Task()
	OK(t, err)
	return task.(*plan.Launch).Code.IR
}

func TestNoFloat64(t *testing.T) {
	for v := range passes.InlineCalls(evaluateIR(t)).Instrs() {
		if v.Type == ir.F64 {
			t.Fatalf("there is a %v of float64 at %v", v.Op, v.Pos)
		}
	}
}

// Users' generated files have these names, so the library must keep them.
const calledByName = `Exp Exp2 Expm1 Log Log2 Log10 Log1p Sin Cos Sincos Tan Asin Acos Atan Atan2 Sinh Cosh Tanh
	Asinh Acosh Atanh Erf Erfc Cbrt Pow Hypot Mod Remainder Modf Frexp Ldexp`

func TestGeneratedFilesCallTheLongFunctionsByName(t *testing.T) {
	text := evaluateIR(t).String()
	for name := range strings.FieldsSeq(calledByName) {
		if !strings.Contains(text, `"math32.`+name+`"`) {
			t.Errorf("there is no call of %s", name)
		}
	}
}

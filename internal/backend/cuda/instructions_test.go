package cuda

// These tests look in the PTX for the code that keeps a GPU to Go's results and Braid's rules.
// They need no GPU; the suites of numbers and faults run that code on one.

import (
	"regexp"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// wantInPTX checks that a pattern matches the least and the most specialised variants of a kernel.
func wantInPTX(t *testing.T, code *plan.Code, pattern string) {
	t.Helper()
	for _, text := range Extremes(code.IR) {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %s in:\n%s", pattern, text)
		}
	}
}

// storeOf returns a kernel that sets its one argument to a constant.
func storeOf(value uint64) *plan.Code {
	return codeOf(0, []ir.Param{pointerParam}, func(b *ir.Builder, _ func(int) *ir.Value) {
		b.Emit(ir.Value{Op: ir.Store, Args: []*ir.Value{b.Const(ir.I64, value)}})
	})
}

func TestAStoreGoesElsewhereAfterAFault(t *testing.T) {
	// The kernel loads the state of its stream, tests it, and so chooses the address of the store.
	wantInPTX(t, storeOf(42), `(?s)ld\.global\.u32 .*setp\.eq\.u32 .*selp\.u64 [^;]*;\s*st\.global`)
}

func TestAnAtomicAddOfFloat32CanGoByCompareAndSwap(t *testing.T) {
	params := []ir.Param{{Role: ir.Array, Type: ir.F32}, {Role: ir.Scalar, Type: ir.F32}, {Role: ir.Array, Type: ir.F32}}
	for instruction, keepsOld := range map[string]bool{"atom": true, "red": false} {
		add := codeOf(0, params, func(b *ir.Builder, _ func(int) *ir.Value) {
			addend := b.Emit(ir.Value{Op: ir.Arg, Type: ir.F32, Param: 1})
			old := b.Emit(ir.Value{Op: ir.Atomic, Type: ir.F32, Text: "add", Args: []*ir.Value{addend}})
			if keepsOld {
				b.Emit(ir.Value{Op: ir.Store, Param: 2, Args: []*ir.Value{old}})
			}
		})
		wantInPTX(t, add, instruction+`\.global\.add\.f32`)
		wantInPTX(t, add, `atom\.global\.cas\.b32`) // for subnormals, which the former takes for zero
	}
}

func TestAFloatThatDoesNotFitBecomesTheLeastInteger(t *testing.T) {
	params := []ir.Param{{Role: ir.Array, Type: ir.I32}, {Role: ir.Scalar, Type: ir.F32}}
	convert := codeOf(0, params, func(b *ir.Builder, _ func(int) *ir.Value) {
		v := b.Emit(ir.Value{Op: ir.Arg, Type: ir.F32, Param: 1})
		b.Emit(ir.Value{Op: ir.Store, Args: []*ir.Value{b.Op(ir.Convert, ir.I32, v)}})
	})
	// The conversion alone would give the greatest for a large value, and 0 for NaN.
	wantInPTX(t, convert, `cvt\.rzi\.s32\.f32 [^;]*;\s*selp\.s32 [^;]*-2147483648`)
}

package ptx

// These tests print the instructions whose text depends on their operands, or on the GPU.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func TestOnlyNewerGPUsGetTheMinimumThatKeepsNaN(t *testing.T) {
	k := sample(t).Clone()
	one := &ir.Value{Op: ir.Const, Type: ir.F32, Imm: ir.F32.FromFloat(1)}
	k.Blocks[0].Instrs = append([]*ir.Value{one, {Op: ir.Min, Type: ir.F32, Args: []*ir.Value{one, one}}}, k.Blocks[0].Instrs...)
	k.Number()
	for gpu, wanted := range map[Generation][]string{Volta: {"sm_70", "setp.nan.f32", "min.f32"}, Ampere: {"sm_80", "min.NaN.f32"}} {
		text, _ := PrintFor(gpu, k, sampleSupplied)
		for _, want := range wanted {
			if !strings.Contains(text, want) {
				t.Errorf("generation %d has no %s in\n%s", gpu, want, text)
			}
		}
	}
}

func TestAFloat64IsClampedByOneComparison(t *testing.T) {
	wantInstructions(t, func(b *ir.Builder) {
		x := word(b, ir.F64)
		b.Op(ir.Max, ir.F64, b.Const(ir.F64, ir.F64.FromFloat(1)), x)
	}, "ld.param.f64 %fd1, [args+0]", "setp.lt.f64 %p1, %fd1, 0d3FF0000000000000", "selp.f64 %fd2, 0d3FF0000000000000, %fd1, %p1")
}

func TestOneOverAFloatIsAReciprocal(t *testing.T) {
	wantInstructions(t, func(b *ir.Builder) {
		b.Op(ir.Div, ir.F32, b.Const(ir.F32, ir.F32.FromFloat(1)), word(b, ir.F32))
	}, "ld.param.f32 %f1, [args+0]", "rcp.rn.f32 %f2, %f1")
}

func TestArithmeticNeedsNoCanonicalNaN(t *testing.T) {
	wantInstructions(t, func(b *ir.Builder) {
		x := word(b, ir.F32)
		isNaN := b.Op(ir.Ne, ir.Bool, x, x)
		for _, bits := range []uint64{0x7fffffff, 0} {
			replaced := b.Op(ir.Select, ir.F32, isNaN, b.Op(ir.Bitcast, ir.F32, b.Const(ir.U32, bits)), x)
			b.Op(ir.Add, ir.F32, replaced, x)
		}
	},
		"ld.param.f32 %f1, [args+0]", "setp.neu.f32 %p1, %f1, %f1",
		"mov.b32 %r1, 2147483647", "mov.b32 %f2, %r1", "selp.b32 %f3, %f2, %f1, %p1", "add.rn.f32 %f4, %f1, %f1",
		"mov.b32 %r2, 0", "mov.b32 %f5, %r2", "selp.b32 %f6, %f5, %f1, %p1", "add.rn.f32 %f7, %f6, %f1")
}

func TestAProductOfTwoUint32sIsWide(t *testing.T) {
	wantInstructions(t, func(b *ir.Builder) {
		x := b.Op(ir.Convert, ir.U64, word(b, ir.U32))
		b.Op(ir.Mul, ir.U64, x, b.Const(ir.U64, 1<<32-1))
		b.Op(ir.Mul, ir.U64, x, b.Const(ir.U64, 1<<32))
	},
		"ld.param.u32 %r1, [args+0]", "cvt.u64.u32 %rd1, %r1",
		"mul.wide.u32 %rd2, %r1, 4294967295", "xor.b64 %rd3, %rd2, 0",
		"mul.lo.u64 %rd4, %rd1, 4294967296", "xor.b64 %rd5, %rd4, 0")
}

func TestLen32FindsTheHighestBit(t *testing.T) {
	wantInstructions(t, func(b *ir.Builder) {
		zeros := b.Op(ir.Convert, ir.I64, b.Op(ir.LeadingZeros, ir.U32, word(b, ir.U32)))
		b.Op(ir.Sub, ir.I64, b.Const(ir.I64, 32), zeros)
	},
		"ld.param.u32 %r1, [args+0]", "clz.b32 %r2, %r1", "cvt.u64.u32 %rd1, %r2",
		"bfind.u32 %r3, %r1", "cvt.s64.s32 %rd2, %r3", "add.s64 %rd3, %rd2, 1")
}

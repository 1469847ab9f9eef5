package ptx

// This file converts between F32 and the 16-bit floats, whose bits the IR keeps in a U16.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// roundToHalf returns a U16 with the bits of x in a format, which is f16 or bf16.
func (p *printer) roundToHalf(format, x string) string {
	bits := p.newRegisterOf(bits16)
	p.line("cvt.rn."+format+".f32", bits, x)
	return p.define(ir.U16, "cvt.u32.u16", bits)
}

// widenFloat16 returns the F32 for the bits in a U16.
func (p *printer) widenFloat16(x string) string {
	bits := p.newRegisterOf(bits16)
	p.line("cvt.u16.u32", bits, x)
	return p.define(ir.F32, "cvt.f32.f16", bits)
}

// roundsToBFloat16 reports whether a kernel, or a function that it invokes, needs compute capability 8.0.
func roundsToBFloat16(k *ir.Kernel) bool {
	return k.Count(ir.ToBFloat16) > 0 || slices.ContainsFunc(k.Entry.Functions, roundsToBFloat16)
}

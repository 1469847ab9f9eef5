package ptx

// This file keeps NVIDIA's assembler from running out of predicates in a kernel that tests many bits of one number.
//
// A thread has seven predicates, and the assembler sets them all with one instruction, R2P, if it finds
//
//	x&1 != 0, x&2 != 0, x&4 != 0, … x&64 != 0
//
// or the same for a higher byte of x. From sm_90 on, it also gives a vote or shuffle a second path, for lanes that
// may have parted. If that path needs a predicate while the seven are in use, the assembler refuses the kernel:
// "(C7600) Register allocation failed with register count of '7'". A ballot on each bit of a digit is enough for that.
//
// The assembler looks only for the comparisons eq and ne. So the test of bit 6 of a byte is printed as an ordering, which
// leaves one predicate free and costs two instructions:
//
//	and.b32 %r2, %r1, 64;                and.b32 %r2, %r1, 64;
//	setp.ne.u32 %p1, %r2, 0;      ▶      setp.lo.u32 %p1, 0, %r2;
//
// Writing the and as a lop3 would save one of those, but makes the assembler crash on some kernels.

import (
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// seventhBits has bit 6 of each byte.
const seventhBits = 0x4040404040404040

// testOfSeventhBit prints an Eq or Ne that may test bit 6 of a byte, if the kernel's threads wait for each other.
// For any other instruction it prints nothing, and reports false.
func (p *printer) testOfSeventhBit(v *ir.Value) (predicate string, ok bool) {
	if !p.synchronises || v.Op != ir.Eq && v.Op != ir.Ne {
		return "", false
	}
	masked, zero := v.Args[0], v.Args[1]
	if isZero(masked) {
		masked, zero = zero, masked
	}
	if !isZero(zero) || !p.mayIsolateSeventhBit(masked) {
		return "", false
	}
	unsigned := ir.U32
	if masked.Type.Size() == 8 {
		unsigned = ir.U64
	}
	if v.Op == ir.Eq {
		return p.compare(ir.Le, unsigned, p.operand(masked), "0"), true
	}
	return p.compare(ir.Lt, unsigned, "0", p.operand(masked)), true
}

func isZero(v *ir.Value) bool { return v.Op == ir.Const && v.Imm == 0 }

// mayIsolateSeventhBit reports whether the assembler may find that a value is x&64, or the same in a higher byte.
func (p *printer) mayIsolateSeventhBit(v *ir.Value) bool {
	if !v.Type.IsInt() {
		return false
	}
	switch v.Op {
	case ir.Convert:
		return p.mayIsolateSeventhBit(v.Args[0])
	case ir.And:
		return slices.ContainsFunc(v.Args, p.mayBeSeventhBit)
	}
	return false
}

// mayBeSeventhBit reports whether a mask is bit 6 of some byte, or may turn out to be.
func (p *printer) mayBeSeventhBit(mask *ir.Value) bool {
	if mask.Op == ir.Const {
		return mask.Imm&seventhBits != 0 && bits.OnesCount64(mask.Imm) == 1
	}
	return p.knownIfUnrolled[mask.ID]
}

// knownIfUnrolled reports, by ID, which values the assembler may turn into constants by unrolling
// loops, as it does the mask in x&(1<<bit). They are computed from nothing but constants and what loops carry.
func knownIfUnrolled(k *ir.Kernel) []bool {
	isKnown := make([]bool, k.Values)
	for _, block := range k.Blocks {
		for _, target := range block.Terminator().Targets {
			if startsLoop := target.ID <= block.ID; !startsLoop {
				continue
			}
			for _, carried := range target.Params {
				isKnown[carried.ID] = true
			}
		}
	}
	isUnknown := func(v *ir.Value) bool { return !isKnown[v.ID] }
	for v := range k.Instrs() {
		if v.Op == ir.Const || v.Op.IsArithmetic() {
			isKnown[v.ID] = !slices.ContainsFunc(v.Args, isUnknown)
		}
	}
	return isKnown
}

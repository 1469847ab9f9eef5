package passes

// Far from the edges of its range, a kernel's clamps and wraps change nothing, and its guards all pass. The
// passes here fit a kernel to those inner indices. Its neighbours then show their offsets, and can share loads:
//
//	a = x[max(i-1, 0)]                               a = x[i-1]
//	b = x[max(max(i-1, 0)-1, 0)]        becomes      b = x[i-2]
//	if lo <= i-1 { c = x[i-1] }                      c = a
//
// [DemandGuards] makes it a fault to fail a guard. A zone of that kernel in which nothing can
// fault (see analysis.Zones) is then one where all guards pass, and [FitToZone] fits it to that zone.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// DemandGuards returns a kernel like k, specialised for any launch, that panics where k would fail a guard.
func DemandGuards(k *ir.Kernel) *ir.Kernel {
	k = k.Clone()
	isBound := func(v *ir.Value) bool { return v.Op == ir.Arg && k.Params[v.Param].Name == BoundParam().Name }
	for _, b := range k.Blocks {
		if end := b.Terminator(); end.Op == ir.Branch && slices.ContainsFunc(end.Args[0].Args, isBound) {
			end.Targets[1].Instrs = []*ir.Value{{Op: ir.Panic, Text: "outside a guard", Pos: end.Pos}}
		}
	}
	pruneInPlace(k)
	return Specialise(k, "", false)
}

// A Shift says that, in some zone, an operand of the access with some ID is an index of the kernel plus a constant.
type Shift struct {
	Access, Operand int
	Dim, Offset     int
}

// maxShift bounds the offset of a Shift. A larger one would depend on a size, as the code must not.
const maxShift = 64

// ShiftsIn returns the shifts in a zone of a kernel that has no loops.
func ShiftsIn(k *ir.Kernel, zone *analysis.Zone) (shifts []Shift) {
	for _, access := range zone.Accesses {
		for operand, a := range access.Operands[:k.Params[access.Instr.Param].Rank] {
			for dim := range k.Rank {
				var unit [ir.MaxRank]int
				unit[dim] = 1
				if a.Scale == unit && a.Min == a.Max && -maxShift <= a.Min && a.Min <= maxShift {
					shifts = append(shifts, Shift{Access: access.Instr.ID, Operand: operand, Dim: dim, Offset: a.Min})
				}
			}
		}
	}
	return shifts
}

// FitToZone returns a kernel that does what k does in a zone where it has some shifts, and cannot fault.
func FitToZone(k *ir.Kernel, shifts []Shift) *ir.Kernel {
	shiftsOf := map[int][]Shift{}
	for _, s := range shifts {
		shiftsOf[s.Access] = append(shiftsOf[s.Access], s)
	}
	c := newCopier(ir.NewBuilder(k), k)
	c.replace = func(original *ir.Value, v ir.Value) *ir.Value {
		if v.Op.IsCheck() {
			return nil
		}
		for _, s := range shiftsOf[original.ID] {
			index := c.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(s.Dim)})
			v.Args[s.Operand] = addOffset(c.Builder, index, s.Offset)
		}
		return c.Emit(v)
	}
	c.copyBlocks()
	fitted := c.Finish()
	simplifyInPlace(fitted)
	avoidPanics(fitted)
	simplifyInPlace(fitted)
	return fitted
}

// avoidPanics turns each branch that has a panic on one side into a jump to the other, in place.
func avoidPanics(k *ir.Kernel) {
	panics := func(b *ir.Block) bool { return b.Terminator().Op == ir.Panic }
	for _, b := range k.Blocks {
		end := b.Terminator()
		if side := slices.IndexFunc(end.Targets, panics); end.Op == ir.Branch && side >= 0 {
			end.Op = ir.Jump
			end.Args = nil
			end.Targets = []*ir.Block{end.Targets[1-side]}
		}
	}
}

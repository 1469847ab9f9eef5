package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// Jam returns a kernel that does the work of several indices at once: those at
// the given offsets from its own. The copies are interleaved instruction by
// instruction, so all their loads are in flight before the first store, and
// loads that neighbours have in common are made once. That is legal because
// indices run in no particular order. The Imm of a check numbers its offset.
//
// It needs CanJam.
func Jam(k *ir.Kernel, offsets [][ir.MaxRank]int) *ir.Kernel {
	b := ir.NewBuilder(k)
	copies := make([][]*ir.Value, k.Values)
	body := k.Blocks[0].Instrs
	for _, v := range body[:len(body)-1] {
		for lane, offset := range offsets {
			w := *v
			w.Args = nil
			for _, a := range v.Args {
				w.Args = append(w.Args, copies[a.ID][lane])
			}
			if v.Op.IsCheck() {
				w.Imm = uint64(lane)
			}
			var result *ir.Value
			switch {
			case v.Op == ir.Index:
				result = b.Op(ir.Add, ir.I64, b.Emit(w), b.Const(ir.I64, uint64(offset[v.Imm])))
			case v.Op == ir.Convert && v.Args[0].Op == ir.Index && v.Type == ir.I32: // keeps the offset in sight
				result = b.Op(ir.Add, ir.I32, b.Op(ir.Convert, ir.I32, b.Emit(*v.Args[0])), b.Const(ir.I32, uint64(offset[v.Args[0].Imm])))
			default:
				result = b.Emit(w)
			}
			copies[v.ID] = append(copies[v.ID], result)
		}
	}
	b.Op(ir.Return, ir.Void)
	return simplified(b.Finish())
}

// CanJam reports whether the kernel has indices, a single block that returns, and no local memory.
func CanJam(k *ir.Kernel) bool {
	return k.Rank > 0 && len(k.Blocks) == 1 && k.Blocks[0].Terminator().Op == ir.Return && len(k.Passed()) == len(k.Params)
}

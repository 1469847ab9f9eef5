package ir

// Jam returns a kernel that does the work of several indices at once: those at
// the given offsets from its own. The copies are interleaved instruction by
// instruction, so all their loads are in flight before the first store, and
// loads that neighbours have in common are made once. That is legal because
// indices run in no particular order. The Imm of a check numbers its offset.
//
// It needs CanJam.
func (k *Kernel) Jam(offsets [][MaxRank]int) *Kernel {
	b := NewBuilder(k)
	copies := make([][]*Value, k.Values)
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
			var result *Value
			switch {
			case v.Op == Index:
				result = b.Op(Add, I64, b.Emit(w), b.Const(I64, uint64(offset[v.Imm])))
			case v.Op == Convert && v.Args[0].Op == Index && v.Type == I32: // keeps the offset in sight
				result = b.Op(Add, I32, b.Op(Convert, I32, b.Emit(*v.Args[0])), b.Const(I32, uint64(offset[v.Args[0].Imm])))
			default:
				result = b.Emit(w)
			}
			copies[v.ID] = append(copies[v.ID], result)
		}
	}
	b.Op(Return, Void)
	return b.finish()
}

// CanJam reports whether the kernel has indices, a single block that returns, and no local memory.
func (k *Kernel) CanJam() bool {
	return k.Rank > 0 && len(k.Blocks) == 1 && k.Blocks[0].Terminator().Op == Return && len(k.Passed()) == len(k.Params)
}

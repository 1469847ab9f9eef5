package passes

// A thread that works on one index at a time waits for each load in turn. Jamming makes a kernel
// do the work of a batch of indices, interleaved instruction by instruction. All the batch's
// loads are then in flight before its first store, and once the result is simplified, loads that
// neighbours have in common are made once. With the offsets 0 and 1:
//
//	before                      after
//	array "dst" f32 1           array "dst" f32 1
//	array "src" f32 1           array "src" f32 1
//	b0:                         b0:
//	  v0 = index i64 0            v0 = index i64 0
//	  v1 = load f32 p1 v0         v1 = const i64 1
//	  store p0 v0 v1              v2 = add i64 v0 v1
//	  return                      v3 = load f32 p1 v0
//	                              v4 = load f32 p1 v2
//	                              store p0 v0 v3
//	                              store p0 v2 v4
//	                              return
//
// That is legal because indices run in no particular order. The kernel must be one block, so that
// every index runs the same instructions, and have no local memory, which the indices would share.

import "github.com/braid-gpu/braid/internal/compile/ir"

// CanJam reports whether the kernel has indices, a single block that returns, and no local memory.
func CanJam(k *ir.Kernel) bool {
	isStraight := len(k.Blocks) == 1 && k.Blocks[0].Terminator().Op == ir.Return
	return k.Rank > 0 && isStraight && !k.HasLocals()
}

// interleave returns a kernel that does the work of the indices at some offsets from its own.
// The Imm of each of its checks says which of the offsets that check is for.
func interleave(k *ir.Kernel, offsets [][ir.MaxRank]int) *ir.Kernel {
	b := ir.NewBuilder(k)
	copies := make([][]*ir.Value, k.Values) // by the original's ID, and then by place in the batch
	for _, original := range k.Blocks[0].Body() {
		for member, offset := range offsets {
			v := *original
			v.Args = make([]*ir.Value, len(original.Args))
			for i, arg := range original.Args {
				v.Args[i] = copies[arg.ID][member]
			}

			var result *ir.Value
			switch {
			case v.Op == ir.Index:
				result = addOffset(b, b.Emit(v), offset[v.Imm])
			case isNarrowedIndex(original):
				// int32(i) + 1 shows its distance from its neighbours, which int32(i + 1) would hide.
				index := b.Emit(*original.Args[0])
				result = addOffset(b, b.Op(ir.Convert, ir.I32, index), offset[index.Imm])
			case v.Op.IsCheck():
				v.Imm = uint64(member)
				result = b.Emit(v)
			default:
				result = b.Emit(v)
			}
			copies[original.ID] = append(copies[original.ID], result)
		}
	}
	b.Op(ir.Return, ir.Void)
	return b.Finish()
}

// isNarrowedIndex reports whether v is one of the kernel's indices as an I32.
func isNarrowedIndex(v *ir.Value) bool {
	return v.Op == ir.Convert && v.Type == ir.I32 && v.Args[0].Op == ir.Index
}

func addOffset(b *ir.Builder, index *ir.Value, offset int) *ir.Value {
	return b.Op(ir.Add, index.Type, index, b.Const(index.Type, uint64(offset)))
}

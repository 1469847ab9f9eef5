package passes

// Older GPUs have no instruction that rounds to a BFloat16. This pass gives them
// the code that the CPU runs, which is in the library:
//
//	before                      after
//	v1 = tobfloat16 u16 v0      v1 = bitcast u32 v0
//	                            …
//	                            v9 = select u16 v4 v7 v8
//
// It is legal on any kernel, scheduled or not, since both give the same bits.

import "github.com/braid-gpu/braid/internal/compile/ir"

// ExpandBFloat16 returns k without any ToBFloat16, in it or in the functions that it invokes.
func ExpandBFloat16(k *ir.Kernel) *ir.Kernel {
	k = k.Clone()
	for v := range k.Instrs() {
		if v.Op == ir.ToBFloat16 {
			v.Op = ir.Call
			v.Text = "half.roundToBFloat16"
		}
	}
	functions := k.Entry.Functions
	k.Entry.Functions = nil
	for _, fn := range functions {
		k.Entry.Functions = append(k.Entry.Functions, ExpandBFloat16(fn))
	}
	return InlineCalls(k)
}

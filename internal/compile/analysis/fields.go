package analysis

import "github.com/braid-gpu/braid/internal/compile/ir"

// A FieldTouch is a load or store of some bytes of an aggregate element.
type FieldTouch struct {
	Param         int
	Offset, Bytes int
	Op            ir.Op
}

// OwnFields returns the fields that every index certainly loads or stores in its own element of an array.
func OwnFields(k *ir.Kernel) (fields []FieldTouch) {
	unavoidable := unavoidableBlocks(k)
	for _, b := range k.Blocks {
		for _, v := range b.Instrs {
			if unavoidable[b.ID] && accessesOwnField(k, v) {
				offset := v.Args[k.Rank]
				fields = append(fields, FieldTouch{Param: v.Param, Offset: int(offset.Imm), Bytes: v.Accessed().Size(), Op: v.Op})
			}
		}
	}
	return fields
}

func accessesOwnField(k *ir.Kernel, v *ir.Value) bool {
	if !accessesArray(k, v) || v.Op == ir.Atomic {
		return false
	}
	p := k.Params[v.Param]
	return p.Type == ir.Void && p.Rank == k.Rank && atOwnIndex(k, v) && v.Args[k.Rank].Op == ir.Const
}

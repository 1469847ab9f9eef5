package analysis

import "github.com/braid-gpu/braid/internal/compile/ir"

// A FieldTouch is a load or store of some bytes of an aggregate element.
type FieldTouch struct {
	Param         int
	Offset, Bytes int
	Op            ir.Op // Load or Store
}

// OwnFields returns the fields that every index certainly loads or stores in its own element of
// an array, such as the X and the V of p[i].X += p[i].V. It has a touch for each such instruction.
func OwnFields(k *ir.Kernel) (fields []FieldTouch) {
	unavoidable := unavoidableBlocks(k)
	for _, b := range k.Blocks {
		if !unavoidable[b.ID] {
			continue
		}
		for _, v := range b.Instrs {
			if accessesOwnField(k, v) {
				offset := v.Args[k.Rank]
				fields = append(fields, FieldTouch{Param: v.Param, Offset: int(offset.Imm), Bytes: v.Accessed().Size(), Op: v.Op})
			}
		}
	}
	return fields
}

// accessesOwnField reports whether v loads or stores at a constant offset in the element at the kernel's indices.
func accessesOwnField(k *ir.Kernel, v *ir.Value) bool {
	if !accessesArray(k, v) || v.Op == ir.Atomic {
		return false
	}
	p := k.Params[v.Param]
	if !p.IsAggregate() || p.Rank != k.Rank {
		return false
	}
	offset := v.Args[k.Rank]
	return startsWithOwnIndices(k, v) && offset.Op == ir.Const
}

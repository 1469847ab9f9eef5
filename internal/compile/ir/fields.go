package ir

// A FieldTouch is a load or store of some bytes of an aggregate element.
type FieldTouch struct {
	Param         int
	Offset, Bytes int
	Op            Op
}

// OwnFields returns the fields that every index certainly loads or stores in its own element of an array.
func (k *Kernel) OwnFields() (fields []FieldTouch) {
	unavoidable := k.unavoidableBlocks()
	for _, b := range k.Blocks {
		for _, v := range b.Instrs {
			if unavoidable[b.ID] && k.accessesOwnField(v) {
				offset := v.Args[k.Rank]
				fields = append(fields, FieldTouch{Param: v.Param, Offset: int(offset.Imm), Bytes: v.Accessed().Size(), Op: v.Op})
			}
		}
	}
	return fields
}

func (k *Kernel) accessesOwnField(v *Value) bool {
	if !k.accessesArray(v) || v.Op == Atomic {
		return false
	}
	p := k.Params[v.Param]
	return p.Type == Void && p.Rank == k.Rank && k.atOwnIndex(v) && v.Args[k.Rank].Op == Const
}

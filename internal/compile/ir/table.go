package ir

// At returns the scalar of type t at some byte offset of a Table. The offset must be in range.
func (p *Param) At(t Type, offset int) uint64 {
	var bits uint64
	for i := range t.Size() {
		bits |= uint64(p.Data[offset+i]) << (8 * i)
	}
	return t.Canon(bits)
}

package ir

// This file describes the parameters whose role is Reduction.

// A Field is a scalar of a reduction.
type Field struct {
	Offset   int // in bytes
	Type     Type
	Identity uint64 // its value when nothing has been added
}

// Parts returns the fields of a reduction. That of a scalar has one.
func (p Param) Parts() []Field {
	if p.IsAggregate() {
		return p.Fields
	}
	return []Field{{Type: p.Type, Identity: p.scalarIdentity()}}
}

// Accumulator returns the type in which the values of a scalar reduction are combined.
// It is wider for a sum of F32, whose error would otherwise grow with the number of values.
func (p Param) Accumulator() Type {
	if p.Type == F32 && p.Combine == Add {
		return F64
	}
	return p.Type
}

// SetIdentity writes what a reduction holds when nothing has been added.
func (p Param) SetIdentity(memory []byte) {
	if !p.IsAggregate() {
		p.Type.Encode(memory, p.scalarIdentity())
		return
	}
	for _, f := range p.Fields {
		f.Type.Encode(memory[f.Offset:], f.Identity)
	}
}

// scalarIdentity returns the value that leaves any other as it is when the two are combined.
func (p Param) scalarIdentity() uint64 {
	switch p.Combine {
	case Min:
		_, greatest := p.Type.Limits()
		return greatest
	case Max:
		least, _ := p.Type.Limits()
		return least
	case And:
		return 1
	}
	return 0
}

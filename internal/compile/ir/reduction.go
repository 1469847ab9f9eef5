package ir

// This file describes the parameters that combine values.

import "slices"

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

// Totals returns the parts with the types in which their values are combined. Those
// are wider for a sum of F32, whose error would otherwise grow with the number of values.
func (p Param) Totals() []Field {
	totals := slices.Clone(p.Parts())
	for i, f := range totals {
		totals[i].Type = p.TotalType(f.Type) // the identity is 0 in both
	}
	return totals
}

// TotalType returns the type in which a part of type t is combined.
func (p Param) TotalType(t Type) Type {
	if t == F32 && p.Combine == Add {
		return F64
	}
	return t
}

// KeyedTotal returns the total of one key of a Keyed, which has 64 bits whatever the type of the values.
func (p Param) KeyedTotal() Field {
	wide := U64
	switch {
	case p.Type.IsFloat():
		wide = F64
	case p.Type.IsSigned():
		wide = I64
	}
	return Field{Type: wide, Identity: Converted(wide, p.Type, p.scalarIdentity())}
}

// HasOperation reports whether the parameter combines its values by Combine, and not by a Combiner.
func (p Param) HasOperation() bool { return p.Combine != Phi }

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

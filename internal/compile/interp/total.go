package interp

// This file combines the values of a reduction.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A Total is what has been added to a reduction so far.
type Total struct {
	param  *ir.Param
	parts  []ir.Field // the fields of a value
	totals []ir.Field // the same fields with the types that they are combined in
	values []uint64   // of the totals
}

// NewTotal returns an empty total for a parameter that is a reduction.
func NewTotal(p *ir.Param) *Total {
	t := &Total{param: p, parts: p.Parts(), totals: p.Totals()}
	for _, f := range t.totals {
		t.values = append(t.values, f.Identity)
	}
	return t
}

// Add takes a value by its fields. It returns nil unless the reduction's combiner faults.
func (t *Total) Add(fields []uint64) *Fault {
	if t.param.Combiner != nil {
		combined, fault := Try(t.param.Combiner, append(t.values, fields...))
		copy(t.values, combined)
		return fault
	}
	for i, total := range t.totals {
		widened := ir.Converted(total.Type, t.parts[i].Type, fields[i])
		t.values[i] = ir.Apply(t.param.Combine, total.Type, t.values[i], widened)
	}
	return nil
}

// AddEncoded is Add for a value in memory.
func (t *Total) AddEncoded(memory []byte) *Fault {
	fields := make([]uint64, len(t.parts))
	for i, f := range t.parts {
		fields[i] = f.Type.Decode(memory[f.Offset:])
	}
	return t.Add(fields)
}

// Encode writes the total as a value of the reduction's type.
func (t *Total) Encode(memory []byte) {
	for i, f := range t.parts {
		f.Type.Encode(memory[f.Offset:], ir.Converted(f.Type, t.totals[i].Type, t.values[i]))
	}
}

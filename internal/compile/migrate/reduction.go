package migrate

// This file migrates a kernel.Reduce of an aggregate that holds sums. The IR has that
// as a list of scalar fields and a function that combines two such lists.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// widenReduction moves the fields of p to their wide offsets, and makes words of those that are sums.
func widenReduction(p *ir.Param, l *layout) (err error) {
	p.Fields = slices.Clone(p.Fields)
	for i, f := range p.Fields {
		wide, sum := l.locate(f.Offset)
		p.Fields[i].Offset = wide
		if sum != ir.Void {
			p.Fields[i].Type = ir.U64
			p.Fields[i].Identity = constantWord(f.Type, f.Identity)
		}
	}
	p.Combiner, err = widenCombiner(p.Combiner, p.Fields)
	return err
}

// widenCombiner returns a combiner that takes the given fields twice, and returns them.
func widenCombiner(combiner *ir.Kernel, fields []ir.Field) (*ir.Kernel, error) {
	params := slices.Clone(combiner.Params)
	for i := range params {
		params[i].Type = fields[i%len(fields)].Type
	}
	words := sumWords{}
	return passes.Translate(combiner, params, func(b *ir.Builder, v ir.Value) *ir.Value {
		w := writer{b, words}
		switch {
		case v.Op == ir.Arg && v.Type != params[v.Param].Type:
			return w.totalOf(w.Emit(ir.Value{Op: ir.Arg, Type: ir.U64, Param: v.Param}), v.Type)
		case v.Op == ir.Return:
			w.widenFields(v.Args, fields)
		}
		return w.keep(v)
	})
}

// widenFields takes a value for each field, and replaces the totals of sums by their words.
func (w writer) widenFields(values []*ir.Value, fields []ir.Field) {
	for i, f := range fields {
		if values[i].Type != f.Type {
			values[i] = w.wordOf(values[i])
		}
	}
}

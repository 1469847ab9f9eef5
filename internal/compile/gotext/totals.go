package gotext

// This file prints reductions. A loop keeps each total in a variable, and stores it when it ends.
//
// A vector loop keeps a total for each lane, and combines those at its end. That would change a sum
// of floats, so there it adds one lane after another, in the order of their indices.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A total is that of one field of a reduction.
type total struct {
	ir.Field // with the type in which it is combined
	param    int
	combine  ir.Op
	memory   expr
	name     string

	// A vector loop keeps its totals in a vector, which it saves in memory when it ends.
	perLane, saved string
}

func isFloatSum(combine ir.Op, t ir.Type) bool { return combine == ir.Add && t.IsFloat() }

func (p *printer) startTotals() {
	for _, param := range slices.Sorted(maps.Keys(p.Totals)) {
		reduction := p.Tree.Kernel.Params[param]
		if p.uses[p.Totals[param]] == 0 {
			continue
		}
		for i, field := range reduction.Totals() {
			address := p.value(p.Totals[param])
			if i > 0 {
				address = binary(address, operators[ir.Add], p.constant(ir.I64, uint64(8*i)))
			}
			t := &total{Field: field, param: param, combine: reduction.Combine, memory: p.memoryAt(address, field.Type), name: p.fresh("total")}
			p.totals = append(p.totals, t)
			p.printf("%s := %v\n", t.name, t.memory)
			if p.lanes != nil {
				t.perLane = p.fresh("totals")
			}
			if p.lanes != nil && t.Type != ir.Bool {
				t.saved = p.fresh("saved")
				p.printf("var %s %s.Words\n", t.saved, p.vector())
			}
		}
	}
}

func (p *printer) startLaneTotals() {
	for _, t := range p.totals {
		if isFloatSum(t.combine, t.Type) {
			p.printf("%s := %v\n", t.perLane, p.splat(t.Type, primaryf("%s", t.name)))
		} else {
			p.printf("%s := %v\n", t.perLane, p.vectorOf(t.identity()))
		}
	}
}

func (t *total) identity() *ir.Value { return &ir.Value{Op: ir.Const, Type: t.Type, Imm: t.Identity} }

func (p *printer) reduce(v *ir.Value) {
	first := slices.IndexFunc(p.totals, func(t *total) bool { return t.param == v.Param })
	for i, arg := range v.Args {
		t := p.totals[first+i]
		switch {
		case p.lanes != nil && isFloatSum(t.combine, t.Type):
			p.sumLanes(t, arg, v.Pos)
		case p.lanes != nil:
			added := p.vectorOf(arg)
			if !p.lanes.isFull {
				added = p.vectorCall("If", p.activeLanes(), added, p.vectorOf(t.identity()))
			}
			p.statement(v.Pos, "%s = %v", t.perLane, p.vectorOperation(t.combine, t.Type, primaryf("%s", t.perLane), added))
		case p.IsGeneric && t.combine == ir.Add: // some instances have a wider total
			p.add(t, primaryf("%s.Convert[%s](%v)", p.row(), typeName(t.Type), p.typed(arg)), v.Pos)
		case arg.Type != t.Type:
			p.add(t, converted(t.Type, p.typed(arg)), v.Pos)
		default:
			p.add(t, p.value(arg), v.Pos)
		}
	}
}

func (p *printer) add(t *total, x expr, at ir.Pos) {
	p.statement(at, "%s = %v", t.name, p.combination(t.combine, t.Type, primaryf("%s", t.name), x))
}

// sumLanes adds the floats of a vector in order. A lane that is not active adds +0, which changes no sum that has started from +0.
func (p *printer) sumLanes(t *total, v *ir.Value, at ir.Pos) {
	added := p.vectorOf(v)
	if !p.lanes.isFull {
		added = p.vectorCall("And", p.activeLanes(), added)
	}
	addInOrder := func(float64s expr) {
		p.statement(at, "%s = %v", t.perLane, p.vectorCall("SumInOrder", primaryf("%s", t.perLane), float64s))
	}
	switch {
	case v.Type == ir.F64:
		addInOrder(added)
	case p.lanes.isSpread(v.Type):
		addInOrder(p.vectorCall("F64FromF32", added))
	default:
		terms := primaryf("%s", p.fresh("terms"))
		p.statement(at, "%v := %v", terms, added)
		addInOrder(p.vectorCall("LowerF32s", terms))
		addInOrder(p.vectorCall("UpperF32s", terms))
	}
}

func (p *printer) saveLaneTotals() {
	for _, t := range p.totals {
		switch perLane := primaryf("%s", t.perLane); t.combine {
		case ir.Or:
			p.add(t, p.vectorCall("Any", perLane), ir.Pos{})
		case ir.And:
			p.add(t, expr{"!" + p.vectorCall("Any", p.vectorCall("Not", perLane)).text, unary}, ir.Pos{})
		default:
			p.printf("%s.Save(&%s, %v)\n", p.vector(), t.saved, perLane)
		}
	}
}

func (p *printer) finishTotals() {
	for _, t := range p.totals {
		switch {
		case t.saved == "":
		case isFloatSum(t.combine, t.Type):
			p.printf("%s = %s.Lane[float64](&%s, 0, 4)\n", t.name, p.vector(), t.saved)
		default:
			lane := p.fresh("lane")
			p.printf("for %s := range %d {\n", lane, p.lanes.count)
			p.add(t, primaryf("%s.Lane[%s](&%s, %s, %d)", p.vector(), typeName(t.Type), t.saved, lane, p.lanes.count), ir.Pos{})
			p.printf("}\n")
		}
		p.printf("%v = %s\n", t.memory, t.name)
	}
}

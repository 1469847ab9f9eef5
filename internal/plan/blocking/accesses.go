package blocking

// This file finds where in its buffer each access of a launch can go, and from which indices.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// An access is an instruction of a launch, in one of its zones.
type access struct {
	*analysis.Access
	indices plan.Box // of the zone
	view    *plan.View
	param   *ir.Param
}

// accesses yields those of a task's launch, if it has one, from the largest zone to the smallest.
func (t *task) accesses(yield func(access) bool) {
	for z := range t.zones {
		zone := &t.zones[z]
		for i := range zone.Accesses {
			param := zone.Accesses[i].Instr.Param
			a := access{
				Access: &zone.Accesses[i], indices: indicesOf(zone, t.launch.Range.Rank),
				view: t.launch.Args[param].View, param: &t.launch.Code.IR.Params[param],
			}
			if !yield(a) {
				return
			}
		}
	}
}

// operandBytes returns how many bytes one of the access's operands counts for.
func (a access) operandBytes(operand int) int {
	if operand == a.param.Rank {
		return 1
	}
	return a.view.Strides[operand]
}

// scale returns how many bytes further the access goes for each step of an index.
func (a access) scale(dim int) (bytes int) {
	for i, operand := range a.Operands[:a.param.Operands()] {
		bytes += operand.Scale[dim] * a.operandBytes(i)
	}
	return bytes
}

// A route is one place that an access may go to, which moves with the index.
type route struct {
	indices plan.Box // holds all those from which the access can go there
	offset  int      // in the buffer, from the first of the indices; it may lie outside the view
}

// routes returns those that the access can take from some of its zone's indices. It has several if the place
// depends on data. If they would be more than some number, areFew is false.
func (a access) routes(indices plan.Box, most int) (routes []route, areFew bool) {
	choices := []operands{a.Operands}
	for i, operand := range a.Operands[:a.param.Operands()] {
		step := 1
		if i == a.param.Rank { // an offset in an aggregate is aligned
			step = a.Instr.Accessed().Size()
		}
		spread := operand.Max - operand.Min
		if spread < 0 || spread/step >= most || len(choices)*(spread/step+1) > most {
			return nil, false
		}
		var more []operands
		for constant := operand.Min; constant <= operand.Max; constant++ {
			operand := analysis.Affine{Scale: operand.Scale, Min: constant, Max: constant}
			for _, choice := range choices {
				choice[i] = operand
				if valueAt(operand, indices.Lo)%step == 0 {
					more = append(more, choice)
				}
			}
		}
		choices = more
	}
	for _, choice := range choices {
		trimmed, isTaken := a.trim(indices, choice)
		if !isTaken {
			continue
		}
		r := route{indices: trimmed, offset: a.view.Offset}
		for i, operand := range choice[:a.param.Operands()] {
			r.offset += valueAt(operand, r.indices.Lo) * a.operandBytes(i)
		}
		routes = append(routes, r)
	}
	return routes, true
}

// operands is those of an access: the array's indices, and then for an aggregate the offset in it.
type operands = [ir.MaxRank + 1]analysis.Affine

// valueAt returns the least value of an operand at some index.
func valueAt(operand analysis.Affine, index [ir.MaxRank]int) int {
	value := operand.Min
	for dim, scale := range operand.Scale {
		value += scale * index[dim]
	}
	return value
}

// valuesOver returns the least and the greatest value of an operand at some indices.
func valuesOver(operand analysis.Affine, indices plan.Box) (least, greatest int) {
	return operand.Over(&analysis.Zone{Lo: indices.Lo, Hi: indices.Hi})
}

// trim cuts from a box the slices at its ends in which some operand is always outside the view. The kernel
// cannot fault, so a branch keeps it from going there. In this one, the load has no route from the row 0:
//
//	if k := i*n + j; k >= n { sum += a[k-n] }
func (a access) trim(indices plan.Box, choice operands) (rest plan.Box, isAnyLeft bool) {
	for i, operand := range choice[:a.param.Operands()] {
		last := a.view.Elem - a.Instr.Accessed().Size()
		if i < a.param.Rank {
			last = a.view.Extents[i] - 1
		}
		for dim, scale := range operand.Scale[:indices.Rank] {
			least, greatest := valuesOver(operand, indices)
			if greatest < 0 || least > last {
				return indices, false
			}
			if scale > 0 {
				lo, hi := indices.Lo[dim], indices.Hi[dim]
				indices.Lo[dim] = max(lo, hi-1-greatest/scale)
				indices.Hi[dim] = min(hi, lo+1+(last-least)/scale)
			}
			if indices.Lo[dim] >= indices.Hi[dim] {
				return indices, false
			}
		}
	}
	return indices, true
}

// fixedOffset returns where in its buffer the access goes, if that is one place for the whole zone.
func (a access) fixedOffset() (offset int, isFixed bool) {
	moves := slices.ContainsFunc(thickDims(a.indices), func(dim int) bool { return a.scale(dim) != 0 })
	routes, _ := a.routes(a.indices, 1)
	if moves || len(routes) != 1 {
		return 0, false
	}
	return routes[0].offset, true
}

// where names the line of an instruction, as " at file:line". Braid's own kernels have none, and get "".
func where(v *ir.Value) string {
	if v.Pos.File == "" {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", v.Pos.File, v.Pos.Line)
}

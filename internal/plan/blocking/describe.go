package blocking

// This file writes what the analysis has found as a stencil.Sweep. Sizes go into a table of numbers,
// and the sweep only names them, so that loops which differ in nothing else can share a program.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
)

// standInAlignment keeps each cell of a stand-in at the same place in a cache line as in the user's own buffer.
const standInAlignment = 256

// A describer makes the sweep of a loop.
type describer struct {
	*Loop
	// spans holds the numbers of each span of cells in some dimension, so that equal boxes get equal names.
	spans map[span][2]stencil.Number
}

type span struct{ dim, lo, hi int }

// describe sets the loop's sweep. It has an error only so as to be a stage of [analyse].
func (l *Loop) describe() error {
	d := describer{Loop: l, spans: map[span][2]stencil.Number{}}
	sweep := &stencil.Sweep{Rank: l.rank, Domain: d.box(l.domain), Wraps: l.wraps, Cond: stencil.NoCond}
	if l.cond != nil {
		sweep.Cond = l.cond.number
		sweep.TestsFirst = l.original.TestFirst
	} else {
		sweep.Count = l.newNumber(l.original.Count)
	}
	for _, f := range l.fields {
		f.from = min(f.from, f.to) / standInAlignment * standInAlignment
		described := stencil.Field{CellBytes: f.cellBytes(), HasTwoStandIns: f.hasTwoStandIns}
		for dim, stride := range f.strides[:l.rank] {
			described.Strides[dim] = l.newNumber(stride)
		}
		sweep.Fields = append(sweep.Fields, described)
	}
	for _, p := range l.planes {
		sweep.Planes = append(sweep.Planes, d.plane(p))
	}
	for _, s := range l.scalars {
		sweep.Scalars = append(sweep.Scalars, stencil.Scalar{Type: s.typ, Written: s.isWritten})
	}
	for _, s := range l.steps {
		sweep.Steps = append(sweep.Steps, d.step(s))
	}
	l.sweep = sweep
	return nil
}

func (l *Loop) newNumber(value int) stencil.Number {
	l.numbers = append(l.numbers, value)
	return stencil.Number(len(l.numbers) - 1)
}

func (d describer) box(cells plan.Box) (box stencil.Box) {
	for dim := range cells.Rank {
		s := span{dim, cells.Lo[dim], cells.Hi[dim]}
		if _, isKnown := d.spans[s]; !isKnown {
			d.spans[s] = [2]stencil.Number{d.newNumber(s.lo), d.newNumber(s.hi)}
		}
		box.Lo[dim] = d.spans[s][0]
		box.Hi[dim] = d.spans[s][1]
	}
	return box
}

func (d describer) plane(p *plane) stencil.Plane {
	described := stencil.Plane{
		Type: p.typ, Field: p.field.number, Start: d.newNumber(p.offsetOf(stencil.Vector{}) - p.field.from),
		Hull: d.box(p.hull), Life: p.life, Tracked: len(p.doubtful) > 0, Result: stencil.NoResult,
	}
	for _, box := range p.written {
		described.Written = append(described.Written, d.box(box))
	}
	if p.result != nil {
		described.Result = p.result.number
	}
	return described
}

func (d describer) step(s *step) stencil.Step {
	k := s.launch.Code.IR
	described := stencil.Step{
		Kernel: k, OnScalars: s.onScalars,
		Choices: d.choices(s), ScalarOf: map[int]int{}, Unreached: map[int]bool{}, Logs: map[int]bool{}, Targets: map[int][]int{},
	}
	isReached := map[*ir.Value]bool{}
	for a := range s.accesses {
		isReached[a.Instr] = d.fieldOf(a.view.Buffer) == nil || len(described.Choices[a.Instr.ID]) > 0
	}
	for v := range k.Instrs() {
		if used := s.scalarOf[v]; used != nil {
			described.ScalarOf[v.ID] = used.number
		}
		if !v.Op.HasLocation() {
			continue
		}
		if param := &k.Params[v.Param]; param.Role == ir.Array && !isReached[v] || isOutsideAggregate(v, param) {
			described.Unreached[v.ID] = true
		}
	}
	for _, store := range s.logStores {
		described.Logs[store.Instr.ID] = true
	}
	for param, targets := range s.targets {
		for _, target := range targets {
			described.Targets[param] = append(described.Targets[param], target.number)
		}
	}
	if s.onScalars {
		return described
	}

	cells := d.cellsOf(s)
	described.Cells = d.box(cells)
	for dim := range d.rank {
		described.Thin[dim] = cells.Extent(dim) == 1
	}
	for dim, along := range s.anchor.dims[:k.Rank] {
		shift := s.launch.Range.Lo[dim]
		if along != stencil.Fixed {
			shift -= s.anchor.first[along]
		}
		described.Indices[dim] = stencil.Index{Dim: along, Shift: d.newNumber(shift)}
	}
	return described
}

// isOutsideAggregate reports whether an access is at a constant offset that its parameter does not have.
// The kernel cannot fault, so a branch keeps it from going there. With a table w of 3, and n = 3, unrolling leaves two such loads in
//
//	for k := range 5 { if k < n { sum += w[k] } }
func isOutsideAggregate(access *ir.Value, param *ir.Param) bool {
	if !param.IsAggregate() {
		return false
	}
	offset := access.Args[param.Rank]
	if offset.Op != ir.Const {
		return false
	}
	first := int64(offset.Imm)
	return first < 0 || first > int64(param.Size()-access.Accessed().Size())
}

// choices returns those of each of a step's accesses to a field. The first is the one that most cells make.
func (d describer) choices(s *step) map[int][]stencil.Choice {
	choices := map[int][]stencil.Choice{}
	for _, u := range s.uses {
		tap := stencil.Tap{Plane: u.plane.number, Offset: u.offset}
		isKnown := func(c stencil.Choice) bool { return c.Tap == tap && d.numbers[c.Distance] == u.distance }
		if !u.isAmbiguous && slices.ContainsFunc(choices[u.instr.ID], isKnown) {
			continue
		}
		choice := stencil.Choice{Tap: tap, Distance: d.newNumber(u.distance)}
		if u.isAmbiguous {
			for dim := range u.indices.Rank {
				choice.Indices = append(choice.Indices, stencil.Span{Lo: d.newNumber(u.indices.Lo[dim]), Hi: d.newNumber(u.indices.Hi[dim])})
			}
		}
		choices[u.instr.ID] = append(choices[u.instr.ID], choice)
	}
	return choices
}

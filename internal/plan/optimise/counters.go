package optimise

// This file holds the bookkeeping of a persistent loop: its count of passes, its phase, and its condition.

import (
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// loopCounters is the variables of a persistent loop. They share one temporary, which must start zeroed.
type loopCounters struct {
	buffer *plan.Buffer

	passes    *plan.View // an int64: how many passes have ended
	phase     *plan.View // an int64: the phase of the next pass
	more      *plan.View // a bool: whether there is another pass, for a loop that has no condition in a scalar
	firstCond *plan.View // a bool: the value that the condition had when the loop started
}

func (o *optimiser) newLoopCounters(site errs.Site) loopCounters {
	const wordBytes, boolBytes = 8, 1
	buffer := o.newTemp(site, "progress", wordBytes, 4).Buffer
	variable := func(word, bytes int) *plan.View {
		return &plan.View{Buffer: buffer, Offset: word * wordBytes, Elem: bytes}
	}
	return loopCounters{
		buffer:    buffer,
		passes:    variable(0, wordBytes),
		phase:     variable(1, wordBytes),
		more:      variable(2, boolBytes),
		firstCond: variable(3, boolBytes),
	}
}

// countPass returns the launch that ends each pass of a loop with some number of phases and passes.
func (c loopCounters) countPass(phases, count int) *plan.Launch {
	return &plan.Launch{
		Code: countPassCode(),
		Args: []plan.Arg{{View: c.passes}, {View: c.phase}, {View: c.more}, {Bits: uint64(phases)}, {Bits: uint64(count)}},
	}
}

// countPassCode returns this kernel:
//
//	func(passes, phase *int64, more *bool, phases, count int64) {
//		*passes++
//		*phase = (*phase + 1) % phases
//		*more = *passes < count
//	}
var countPassCode = sync.OnceValue(func() *plan.Code {
	const (
		passesParam = iota
		phaseParam
		moreParam
		phasesParam
		countParam
	)
	b := ir.NewBuilder(&ir.Kernel{Name: "count passes", Params: []ir.Param{
		passesParam: {Name: "passes", Role: ir.Array, Type: ir.I64},
		phaseParam:  {Name: "phase", Role: ir.Array, Type: ir.I64},
		moreParam:   {Name: "more", Role: ir.Array, Type: ir.Bool},
		phasesParam: {Type: ir.I64},
		countParam:  {Type: ir.I64},
	}})
	loadPlusOne := func(param int) *ir.Value {
		old := b.Emit(ir.Value{Op: ir.Load, Type: ir.I64, Param: param})
		return b.Op(ir.Add, ir.I64, old, b.Const(ir.I64, 1))
	}
	isBelow := func(v *ir.Value, param int) *ir.Value {
		return b.Op(ir.Lt, ir.Bool, v, b.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: param}))
	}
	store := func(param int, v *ir.Value) {
		b.Emit(ir.Value{Op: ir.Store, Param: param, Args: []*ir.Value{v}})
	}
	ended := loadPlusOne(passesParam)
	phase := loadPlusOne(phaseParam)
	phase = b.Op(ir.Select, ir.I64, isBelow(phase, phasesParam), phase, b.Const(ir.I64, 0))
	more := isBelow(ended, countParam)
	store(passesParam, ended)
	store(phaseParam, phase)
	store(moreParam, more)
	b.Op(ir.Return, ir.Void)
	return plan.NewCode(plan.Must(passes.Tidy(b.Finish())), nil)
})

// makeConditionScalar sets p.Cond, which must be a scalar, so that all blocks agree on the next pass.
// It returns the tasks that must run before the loop for that.
func makeConditionScalar(p *plan.Persistent, cond *plan.View, counters loopCounters, site errs.Site) (before plan.Seq) {
	loopWritesCond := slices.ContainsFunc(p.Written(), cond.Overlaps)
	switch {
	case !loopWritesCond:
		// Only other work can end the loop. Blocks that saw it do so at different times would wait for
		// each other for ever. So they all go by the first value, and the test between kernels sees the latest.
		p.Cond = len(p.Scalars)
		p.Scalars = append(p.Scalars, counters.firstCond)
		return plan.Seq{&plan.Copy{Dst: counters.firstCond, Src: cond}}
	case p.Scalar(cond) < 0:
		// The condition stays in memory, so a last stage has every block read it into a scalar.
		fetch := plan.Kernels(nil, &plan.Copy{Dst: counters.more, Src: cond})[0]
		for phase := range p.Phases {
			p.Phases[phase] = append(p.Phases[phase], plan.Stage{Launch: fetch, Site: site})
		}
		p.Cond = p.Scalar(counters.more)
	default:
		p.Cond = p.Scalar(cond)
	}
	return nil
}

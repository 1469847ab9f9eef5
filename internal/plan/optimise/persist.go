package optimise

// This file turns a loop's body into one kernel that runs pass after pass. A
// barrier across the grid costs a fraction of a launch, and most are saved: each
// block keeps its own copy of the loop's scalars and does their arithmetic itself.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A phasedLoop is a loop that keeps count of its phase.
type phasedLoop struct {
	start plan.Task // comes before the loop
	loop  *plan.Loop
	phase *plan.View
}

// mayPersist reports whether a body has only tasks that can be stages.
func mayPersist(body *plan.Graph) bool { return obstacle(body) < 0 }

func obstacle(body *plan.Graph) int {
	return slices.IndexFunc(body.Nodes, func(n plan.Node) bool {
		switch t := n.Task.(type) {
		case *plan.Launch:
			return t.Code.IR.Threaded || t.Code.Prints
		case nil, *plan.Copy, *plan.Fill:
			return false
		}
		return true
	})
}

// persistent takes a fused body for each phase, and returns nil if the loop is better left alone.
func (o *optimiser) persistent(l *plan.Loop, bodies []*plan.Graph, site errs.Site) *phasedLoop {
	if !o.PersistentLoops {
		return nil
	}
	temps := len(o.temps)
	p, err := o.persist(l, bodies, site)
	if err != nil {
		o.temps = o.temps[:temps]
		o.note(Declined, "the loop at %v launches its kernels one by one: %v", site, err)
	}
	return p
}

func (o *optimiser) persist(l *plan.Loop, bodies []*plan.Graph, site errs.Site) (*phasedLoop, error) {
	if i := obstacle(bodies[0]); i >= 0 {
		return nil, fmt.Errorf("it holds %v", title(bodies[0].Nodes[i]))
	}
	progress := o.newTemp(site, "progress", 8, 4)
	passes, phase, more := element(progress, 0, 8), element(progress, 1, 8), element(progress, 2, 1)
	last := []plan.Stage{{Site: site, Launch: &plan.Launch{Code: advance(), Args: []plan.Arg{
		{View: passes}, {View: phase}, {View: more}, {Bits: uint64(len(bodies))}, {Bits: uint64(l.Count)},
	}}}}
	p, loop := new(plan.Persistent), &plan.Loop{Cond: cmp.Or(l.Cond, more), TestFirst: l.TestFirst}
	for _, body := range bodies {
		p.Phases = append(p.Phases, append(stagesOf(body), last...))
	}
	if err := o.suits(p.Phases, bodies[0]); err != nil {
		return nil, err
	}
	start := plan.Seq{plan.Zero(progress.Buffer)}
	p.Scalars = o.scalars(p.Phases, loop.Cond)
	p.Cond = p.Scalar(loop.Cond)
	switch {
	case !slices.ContainsFunc(p.Written(), loop.Cond.Overlaps):
		// Only other work can end the loop. Blocks that saw it do so at different times would wait for
		// each other for ever. So they all go by the first value, and the test between kernels sees the latest.
		first := element(progress, 3, 1)
		start = append(start, &plan.Copy{Dst: first, Src: loop.Cond})
		p.Cond = len(p.Scalars)
		p.Scalars = append(p.Scalars, first)
	case p.Cond < 0: // it stays in memory, so all the blocks read it for themselves
		fetch := plan.Stage{Launch: plan.Kernels(nil, &plan.Copy{Dst: more, Src: loop.Cond})[0], Site: site}
		for i := range p.Phases {
			p.Phases[i] = append(p.Phases[i], fetch)
		}
		p.Cond = p.Scalar(more)
	}
	if len(p.Scalars) > o.Persistence.MaxScalars {
		return nil, errors.New("they have too many scalars")
	}
	p.Passes, p.Phase = p.Scalar(passes), p.Scalar(phase)
	barriers, err := schedule(p)
	if err != nil {
		return nil, err
	}
	if !o.affords(keyOf("persistent", p.Phases[0])) {
		return nil, errors.New("the plan has too many new kernels")
	}
	o.note(Persisted, "the loop at %v is one kernel; barriers in a pass: %d", site, barriers)
	loop.Body = single(p, site)
	return &phasedLoop{start: start, loop: loop, phase: phase}, nil
}

// element returns the first bytes of one of a vector's elements.
func element(v *plan.View, i, bytes int) *plan.View {
	return &plan.View{Buffer: v.Buffer, Offset: i * v.Elem, Elem: bytes}
}

// advance returns the kernel that counts a pass:
//
//	advance(passes, phase *int64, more *bool, phases, count int64)
var advance = sync.OnceValue(func() *plan.Code {
	b := ir.NewBuilder(&ir.Kernel{Name: "count passes", Params: []ir.Param{
		{Name: "passes", Role: ir.Array, Type: ir.I64}, {Name: "phase", Role: ir.Array, Type: ir.I64},
		{Name: "more", Role: ir.Array, Type: ir.Bool}, {Type: ir.I64}, {Type: ir.I64},
	}})
	next := func(param int) *ir.Value {
		return b.Op(ir.Add, ir.I64, b.Emit(ir.Value{Op: ir.Load, Type: ir.I64, Param: param}), b.Const(ir.I64, 1))
	}
	below := func(v *ir.Value, param int) *ir.Value {
		return b.Op(ir.Lt, ir.Bool, v, b.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: param}))
	}
	count, phase := next(0), next(1)
	for param, v := range []*ir.Value{count, b.Op(ir.Select, ir.I64, below(phase, 3), phase, b.Const(ir.I64, 0)), below(count, 4)} {
		b.Emit(ir.Value{Op: ir.Store, Param: param, Args: []*ir.Value{v}})
	}
	b.Op(ir.Return, ir.Void)
	return plan.NewCode(plan.Must(passes.Tidy(b.Finish())), nil)
})

func stagesOf(body *plan.Graph) (stages []plan.Stage) {
	for _, n := range body.Nodes {
		for _, l := range plan.Kernels(nil, n.Task) {
			stages = append(stages, plan.Stage{Launch: l, Site: n.Site})
		}
	}
	return stages
}

// suits returns why stages would not fit in one kernel, or would be slower there.
func (o *optimiser) suits(phases [][]plan.Stage, body *plan.Graph) error {
	stages := phases[0]
	sum, largest := bulkOf(stages...), 0
	sum.words += len(phases) * sum.params
	if len(stages) > o.Persistence.MaxStages || sum.weight > o.Persistence.MaxWeight || sum.fields > o.Persistence.MaxFields || !sum.fitsLaunch(o.Target) {
		return errors.New("they are too many for one kernel")
	}
	for _, other := range phases[1:] {
		if !slices.EqualFunc(stages, other, func(a, b plan.Stage) bool { return a.Code == b.Code && a.Range == b.Range }) {
			return errors.New("they are fused differently from pass to pass")
		}
	}
	for _, s := range stages {
		largest = max(largest, s.Range.Size())
	}
	if !o.GridBarriers && largest > o.Shapes.MaxPersistentThreads {
		return fmt.Errorf("they have more than the %d indices of one block, and this device cannot make blocks wait for each other in a loop", o.Shapes.MaxPersistentThreads)
	}
	if _, pair := o.standingApart(body); pair != nil {
		return fmt.Errorf("%v and %v may take long, and can run side by side", title(pair[0]), title(pair[1]))
	}
	for _, s := range stages {
		n := stageTitle(s)
		if largest > o.Persistence.FullBlocksAboveIndices && (s.Code.Weight > o.Persistence.MaxFullBlockWeight || len(s.Code.IR.Params) > len(s.Args)) {
			return fmt.Errorf("%v is too large to share full blocks", n)
		}
		if size := s.Range.Size(); o.slow(s.Launch) && size > 1 && size < largest/4 && largest > o.Optimiser.SlowBelowIndices {
			return fmt.Errorf("%v may take long, and needs smaller blocks than the others", n)
		}
	}
	return nil
}

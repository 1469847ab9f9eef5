package optimise

// This file holds a loop on its way through the loop passes, and those passes that only connect others.

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A loopDraft is a loop that is being optimised.
type loopDraft struct {
	original *plan.Loop
	site     errs.Site
	// long is set if the loop has a condition, or enough passes to repay compiling and setting up.
	long bool
	// isInner is set if the loop lies within another.
	isInner bool
	// at is the place of the original body.
	at place

	// whyNoNest is nil unless the loop has been tried as a nest in vain.
	whyNoNest error

	// bodies holds the body for each phase. A loop that does not rotate has one.
	bodies []*plan.Graph
	// rotation is nil unless arrays trade buffers, and beforeRotation is what to go back to if they should not.
	rotation       *rotation
	beforeRotation checkpoint
	// persistent is nil unless the bodies have become one task: a persistent kernel, or a banded round.
	persistent *phasedLoop
	// result is the graph that takes the loop's place. The last pass sets it.
	result *plan.Graph
}

// A phasedLoop is a loop that keeps count of its phase.
type phasedLoop struct {
	start plan.Task // sets the count, before the loop
	loop  *plan.Loop
	phase *plan.View // the phase of the next pass
}

// newLoopDraft takes a loop of a graph that lies at some place.
func (o *optimiser) newLoopDraft(l *plan.Loop, site errs.Site, outer place) *loopDraft {
	long := o.isLong(l)
	deviceSteers := o.target.Conditionals && !o.options.HostSteers && !plan.NeedsHost(l)
	return &loopDraft{
		original: l,
		site:     site,
		long:     long,
		at:       place{repeated: outer.repeated || long, isDeviceLoopBody: deviceSteers, isInLoop: true, nest: outer.nest, forms: outer.forms},
		isInner:  outer.isInLoop,
		bodies:   []*plan.Graph{l.Body},
	}
}

// isLong reports whether a loop has a condition, or enough passes to repay compiling and setting up.
func (o *optimiser) isLong(l *plan.Loop) bool {
	return l.Cond != nil || l.Count >= o.target.Optimiser.ManyPasses
}

// fuseBodies is the pass that optimises the body of each phase, but neither bands nor folds it.
func (o *optimiser) fuseBodies(loop *loopDraft) {
	at := loop.at
	at.forms *= len(loop.bodies)
	o.rewriteBodies(loop, func(body *plan.Graph) *plan.Graph { return o.optimiseThroughFusion(body, at) })
}

// foldBodies is the pass that folds the body of each phase, unless the loop is persistent.
func (o *optimiser) foldBodies(loop *loopDraft) {
	if loop.persistent != nil {
		return
	}
	at := loop.at
	if loop.rotation != nil {
		// Each body will be a case of a branch, so none of its kernels can decide on the next pass.
		at = place{repeated: true}
	}
	o.rewriteBodies(loop, func(body *plan.Graph) *plan.Graph { return o.fold(body, at) })
}

// rewriteBodies replaces the body of each phase, and reports on the first alone. The others
// would say the same again, but of arrays that have each other's buffers and so names.
func (o *optimiser) rewriteBodies(loop *loopDraft, rewrite func(*plan.Graph) *plan.Graph) {
	report := o.report
	for phase, body := range loop.bodies {
		loop.bodies[phase] = rewrite(body)
		o.report = nil
	}
	o.report = report
}

// assemble is the pass that makes the graph which takes the loop's place.
func (o *optimiser) assemble(loop *loopDraft) {
	switch {
	case loop.rotation != nil:
		phased := loop.persistent
		if phased == nil {
			phased = o.branchingOnPhase(loop)
		}
		loop.rotation.explain(o.report)
		loop.result = loop.rotation.around(phased)
	case loop.persistent != nil:
		loop.result = plan.Infer(plan.Seq{loop.persistent.start, loop.persistent.loop}, loop.site)
	default:
		better := *loop.original
		better.Body = loop.bodies[0]
		loop.result = graphOfOne(&better, loop.site)
	}
}

// branchingOnPhase returns a loop that picks the body for its phase in each pass:
//
//	phase = 0
//	repeat { switch phase { case 0: body₀; phase = 1
//	                        case 1: body₁; phase = 0 } }
func (o *optimiser) branchingOnPhase(loop *loopDraft) *phasedLoop {
	phase := o.newTemp(loop.site, "phase", 1)
	for i, body := range loop.bodies {
		next := (i + 1) % len(loop.bodies)
		advance := &plan.Fill{Dst: phase, Value: []byte{byte(next)}}
		body.Nodes = append(body.Nodes, plan.Node{Task: advance, Site: loop.site})
	}
	branching := *loop.original
	branching.Body = graphOfOne(&plan.Branch{Selector: phase, Cases: loop.bodies}, loop.site)
	if loop.at.nest != nil {
		loop.at.nest.phaseBodies[branching.Body] = loop.bodies
	}
	return &phasedLoop{start: plan.Zero(phase.Buffer), loop: &branching, phase: phase}
}

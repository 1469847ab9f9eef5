package core

// This file is what happens to ops as they are submitted, or when they cannot be.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/stream"
)

// Submit queues the ops of one Do to run strictly in order. They share their temporaries.
func Submit(s *stream.Stream, site errs.Site, ops ...Op) {
	if err := checkTemps(site, ops...); err != nil {
		s.Submit(Seq(ops...).task, true, err, site) // which fails the events that they would record
		return
	}
	// A temporary lasts for one item of a stream, so ops that may share one become a single item.
	if len(ops) > 1 && slices.ContainsFunc(ops, Op.UsesTemps) {
		valid := validPrefix(ops)
		whole := inOrder(valid)
		s.Submit(whole.task, true, whole.err, site)
		ops = ops[len(valid):]
	}
	for _, op := range ops {
		s.Submit(op.task, op.usesTemps, op.err, site)
	}
}

// validPrefix returns the ops before the first that has an error.
func validPrefix(ops []Op) []Op {
	for i, op := range ops {
		if op.err != nil {
			return ops[:i]
		}
	}
	return ops
}

// inOrder returns a graph in which each op follows the one before it. Unlike a Seq, it lets none overlap.
func inOrder(ops []Op) Op {
	g := &plan.Graph{Nodes: make([]plan.Node, len(ops))}
	for i, op := range ops {
		g.Nodes[i].Task = op.task
		if i > 0 {
			g.Nodes[i].Deps = []int{i - 1}
		}
	}
	return NewOp(g, ops...)
}

// checkTemps notes that ops are being submitted as one Do that is not captured. It
// returns an error if they count on a value that an earlier Do left in a temporary.
func checkTemps(site errs.Site, ops ...Op) error {
	if !slices.ContainsFunc(ops, Op.UsesTemps) {
		return nil
	}
	whole := Seq(ops...)
	if whole.err != nil {
		return nil // the Do fails anyway, and may be too large to walk
	}
	return site.Wrap(plan.TempUsesOf(whole.task).Submit())
}

// CheckedTemps notes that the op is being submitted as all of one Do. It returns the op, or one
// that fails if the op counts on a value that an earlier Do left in a temporary.
func (op Op) CheckedTemps(site errs.Site) Op {
	if err := checkTemps(site, op); err != nil {
		op.err = err
	}
	return op
}

// OwnSite returns the line that made op, if no error could need the line that submits
// it, and otherwise 0. That is so for a single task whose arrays are all usable.
//
// Finding a caller takes a good part of the time that a small task costs the host, and
// making the op has paid that once. With this, submitting it seldom pays again.
func (op Op) OwnSite(usable func(*plan.Buffer) bool) errs.Site {
	if op.err != nil || op.usesTemps || op.hasSignals || op.hasChoices || plan.Bodies(op.task) != nil {
		return 0
	}
	if plan.UsesAny(op.task, func(b *plan.Buffer) bool { return !usable(b) }) {
		return 0
	}
	return plan.SiteOf(op.task, 0)
}

// Refuse passes err to whatever waits for the op's events, when the op has no stream or flow to go to.
func (op Op) Refuse(site errs.Site, err error) {
	if op.hasSignals {
		event.Refuse(op.task, site.Wrap(err))
	}
}

// Lose is Refuse for an op that was given to a nil stream or flow. No wait can
// report that, so the device that the op is for does when it is closed.
func (op Op) Lose(site errs.Site, err error) {
	err = site.Wrap(err)
	op.Refuse(site, err)
	engine.LoseTask(op.task, err)
}

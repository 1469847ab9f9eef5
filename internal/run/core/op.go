package core

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// Op is the inside of braid.Op. One that has an error keeps its valid parts,
// so that the events it would have recorded can pass the error on.
type Op struct {
	_       [0]func() // so that == does not become part of the API
	task    plan.Task
	err     error
	measure measure
	temps   bool // whether the task uses any
	signals bool // whether it has any
}

// NewOp returns the op for a task that is built from the tasks of parts.
func NewOp(t plan.Task, parts ...Op) Op {
	op := Op{task: t}
	_, op.signals = t.(*plan.Signal)
	op.temps = plan.UsesAny(t, (*plan.Buffer).IsTemp)
	for _, p := range parts {
		op.temps, op.signals = op.temps || p.temps, op.signals || p.signals
		op.err, op.measure = cmp.Or(op.err, p.err), op.measure.with(p.measure)
	}
	op.measure = op.measure.around(t)
	return op.limited()
}

// limited fails an op that is past a limit, and keeps nothing of it but its records of events.
func (op Op) limited() Op {
	err := op.measure.check()
	if err == nil {
		return op
	}
	refused := Op{err: cmp.Or(op.err, err), measure: op.measure}
	if op.signals {
		refused.task = recordsIn(op.task)
		refused.signals = refused.task != nil
	}
	return refused
}

// OpOf returns the op for a task whose parts have no ops of their own.
func OpOf(t plan.Task) Op {
	op := Op{task: t, measure: measureOf(t), signals: plan.Contains[*plan.Signal](t)}
	plan.Uses(t, func(u plan.Use) { op.temps = op.temps || u.View.Buffer.Storage == nil })
	return op.limited()
}

// Failed returns an op that fails with err.
func Failed(site errs.Site, err error) Op { return Op{err: site.Wrap(err)} }

// Task returns the op's task, which must not run if there is an error.
func (op Op) Task() (plan.Task, error) { return op.task, op.err }

// UsesTemps reports whether the op uses a temporary.
func (op Op) UsesTemps() bool { return op.temps }

// HasSignals reports whether the op records or waits for an event.
func (op Op) HasSignals() bool { return op.signals }

// Seq returns the op that runs ops as if in order.
func Seq(ops ...Op) Op {
	if len(ops) == 1 {
		return ops[0]
	}
	seq := make(plan.Seq, len(ops))
	for i, op := range ops {
		seq[i] = op.task
	}
	return NewOp(seq, ops...)
}

// Named returns the op with a name for its errors.
func (op Op) Named(name string) Op {
	if name == "" || op.measure.check() != nil {
		return op
	}
	op.err, op.measure = errs.Within(name, op.err), measure{}.with(op.measure).around((*plan.Named)(nil))
	if op.task != nil {
		op.task = named(name, op.task, op.signals)
	}
	return op.limited()
}

// named leaves the records and waits of a sequence where SplitAtSignals finds them.
func named(name string, t plan.Task, signals bool) plan.Task {
	if !signals {
		return &plan.Named{Name: name, Task: t}
	}
	var seq plan.Seq
	plan.WalkSeq(t, name, func(step plan.Task, name string) {
		if _, ok := step.(*plan.Signal); !ok {
			step = &plan.Named{Name: name, Task: step}
		}
		seq = append(seq, step)
	})
	return seq
}

// Skipped returns an op that does nothing, but still counts as writing the temporaries that op writes.
func (op Op) Skipped() Op {
	var mentions []Op
	if op.temps {
		seen := map[*plan.Buffer]bool{}
		plan.Uses(op.task, func(u plan.Use) {
			if b := u.View.Buffer; b.Storage == nil && u.Access&ir.Writes != 0 && !seen[b] {
				seen[b], mentions = true, append(mentions, NewOp(plan.Touch(b)))
			}
		})
	}
	if mentions == nil {
		return Op{}
	}
	return Seq(mentions...)
}

// Refuse passes err to whatever waits for the op's events, when it has no stream or flow to go to.
func (op Op) Refuse(site errs.Site, err error) {
	if op.signals {
		engine.Refuse(op.task, site.Wrap(err))
	}
}

// Orphan is Refuse for an op that was given to a nil stream or flow. No wait can
// report that, so the device that the op is for does when it is closed.
func (op Op) Orphan(site errs.Site, err error) {
	err = site.Wrap(err)
	op.Refuse(site, err)
	if d := engine.DeviceOf(op.task); d != nil {
		d.Lost(err)
	}
}

// Body returns the op's task as the body of a branch or loop.
func (op Op) Body() *plan.Graph { return plan.GraphOf(op.task) }

// Submit queues ops to run strictly in order. They share their temporaries.
func Submit(s *engine.Stream, site errs.Site, ops ...Op) {
	if err := CheckTemps(site, ops...); err != nil {
		s.Submit(Seq(ops...).task, true, err, site) // which fails the events that they would record
		return
	}
	if len(ops) > 1 && slices.ContainsFunc(ops, func(op Op) bool { return op.temps }) {
		valid := slices.IndexFunc(ops, func(op Op) bool { return op.err != nil })
		if valid < 0 {
			valid = len(ops)
		}
		chain := &plan.Graph{Nodes: make([]plan.Node, valid)}
		for i, op := range ops[:valid] {
			if chain.Nodes[i].Task = op.task; i > 0 {
				chain.Nodes[i].Deps = []int{i - 1}
			}
		}
		whole := NewOp(chain, ops[:valid]...)
		s.Submit(whole.task, true, whole.err, site)
		ops = ops[valid:]
	}
	for _, op := range ops {
		s.Submit(op.task, op.temps, op.err, site)
	}
}

// SplitAtSignals returns parts of op that, run in order, do the same, and in which
// each record or wait of a sequence stands alone.
func (op Op) SplitAtSignals() []Op {
	if _, ok := op.task.(plan.Seq); !ok || !op.signals || op.err != nil {
		return []Op{op}
	}
	var parts, run []Op
	endRun := func() {
		if len(run) > 0 {
			parts, run = append(parts, Seq(run...)), nil
		}
	}
	var split func(plan.Task)
	split = func(t plan.Task) {
		if _, ok := t.(plan.Seq); ok {
			eachPart(t, split)
		} else if part := OpOf(t); part.signals {
			endRun()
			parts = append(parts, part)
		} else if t != nil {
			run = append(run, part)
		}
	}
	split(op.task)
	endRun()
	return parts
}

package flow

// This file cuts the ops of one Do into pieces for the engine. Device work stays
// together, so that it is planned as a whole. What involves the host stands
// alone, so that it holds up only what depends on it, unless a temporary lives across it.

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A step is a task that is not a sequence.
type step struct {
	task plan.Task
	name string
}

func (s step) named() plan.Task {
	if s.name == "" {
		return s.task
	}
	return &plan.Named{Name: s.name, Task: s.task}
}

// submit needs the flow to be locked.
func (f *Flow) submit(site errs.Site, op core.Op) {
	if f.tape == nil {
		op = op.CheckedTemps(site)
	}
	task, err := op.Task()
	steps := f.steps[:0]
	plan.WalkSeq(task, "", func(t plan.Task, name string) { steps = append(steps, step{t, name}) })
	if err == nil {
		err = f.noteBound(site, steps)
	}
	switch {
	case f.tape != nil:
		f.record(site, steps, err)
	case err != nil:
		f.engine.Submit(task, false, err, site)
	default:
		f.cut(site, steps, op.UsesTemps())
	}
	clear(steps)
	f.steps = steps
}

func (f *Flow) cut(site errs.Site, steps []step, usesTemps bool) {
	var inScratch []bool
	if usesTemps {
		inScratch = scratchLives(steps)
	}
	from := 0
	for i, s := range steps {
		switch s.task.(type) {
		case *plan.Host, *plan.Transfer, *plan.Signal, *plan.Graph:
			if !usesTemps || !inScratch[i] {
				f.run(site, steps[from:i], usesTemps)
				if !f.visit(site, s) {
					f.run(site, steps[i:i+1], false)
				}
				from = i + 1
			}
		}
	}
	f.run(site, steps[from:], usesTemps)
}

// scratchLives reports, for each step, whether it lies from the first to the last use of a temporary.
func scratchLives(steps []step) []bool {
	temps := func(i int, visit func(*plan.Buffer)) {
		plan.Uses(steps[i].task, func(u plan.Use) {
			if u.View.Buffer.Storage == nil {
				visit(u.View.Buffer)
			}
		})
	}
	last := map[*plan.Buffer]int{}
	for i := range steps {
		temps(i, func(b *plan.Buffer) { last[b] = i })
	}
	within, until := make([]bool, len(steps)), -1
	for i := range steps {
		temps(i, func(b *plan.Buffer) { until = max(until, last[b]) })
		within[i] = i <= until
	}
	return within
}

// run submits steps that use the device's copies of arrays, after bringing those up to date.
func (f *Flow) run(site errs.Site, steps []step, usesTemps bool) {
	for _, s := range steps {
		f.prepare(site, s.task)
	}
	switch len(steps) {
	case 0:
	case 1:
		f.engine.Submit(steps[0].named(), usesTemps, nil, site)
	default:
		seq := make(plan.Seq, len(steps))
		for i, s := range steps {
			seq[i] = s.named()
		}
		f.engine.Submit(seq, usesTemps, nil, site)
	}
}

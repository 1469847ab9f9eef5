package flow

// This file cuts the ops of one Do into pieces for the engine. Device work stays together, so that
// it is planned as a whole. What involves the host stands alone, so that it holds up only what
// depends on it, unless a temporary lives across it:
//
//	f.Do(a, b, Read(x, fn), c)  is submitted as  Seq(a, b), Read(x, fn), c
//
// The methods of Flow here need f.mu.

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A step is a task that is not a sequence, with the name that the ops around it give it.
type step struct {
	task plan.Task
	name string
}

// named returns the task with its name.
func (s step) named() plan.Task {
	if s.name == "" {
		return s.task
	}
	return &plan.Named{Name: s.name, Task: s.task}
}

// standsAlone reports whether the step involves the host or has edges of its own.
func (s step) standsAlone() bool {
	switch s.task.(type) {
	case *plan.Host, *plan.Transfer, *plan.Signal, *plan.Graph:
		return true
	}
	return false
}

// seqOf returns the sequence of some steps, with their names.
func seqOf(steps []step) plan.Seq {
	seq := make(plan.Seq, len(steps))
	for i, s := range steps {
		seq[i] = s.named()
	}
	return seq
}

// submit takes all the ops of one Do.
func (f *Flow) submit(site errs.Site, op core.Op) {
	if f.isLive() {
		op = op.CheckedTemps(site)
	}
	task, err := op.Task()
	steps := f.steps[:0]
	plan.WalkSeq(task, "", func(t plan.Task, name string) {
		steps = append(steps, step{t, name})
	})
	if err == nil {
		err = f.noteBoundUses(site, steps)
	}
	switch {
	case !f.isLive():
		f.record(site, steps, err)
	case err != nil:
		f.engine.Submit(task, false, err, site)
	default:
		f.submitInPieces(site, steps, op.UsesTemps())
	}
	clear(steps)
	f.steps = steps
}

func (f *Flow) submitInPieces(site errs.Site, steps []step, usesTemps bool) {
	var tempLives []bool
	if usesTemps {
		tempLives = whereTempsLive(steps)
	}
	start := 0 // of the steps that have not been submitted
	for i, s := range steps {
		if !s.standsAlone() || usesTemps && tempLives[i] {
			continue
		}
		f.submitTogether(site, steps[start:i], usesTemps)
		if a := f.hostFuncArray(s.task); a != nil {
			f.submitHostFunc(site, a, s)
		} else {
			f.submitTogether(site, steps[i:i+1], false)
		}
		start = i + 1
	}
	f.submitTogether(site, steps[start:], usesTemps)
}

// whereTempsLive reports, for each step, whether it lies from the first to the last use of a temporary.
func whereTempsLive(steps []step) []bool {
	lastUse := map[*plan.Buffer]int{}
	for i, s := range steps {
		eachTemp(s.task, func(b *plan.Buffer) { lastUse[b] = i })
	}
	lives := make([]bool, len(steps))
	liveUntil := -1
	for i, s := range steps {
		eachTemp(s.task, func(b *plan.Buffer) { liveUntil = max(liveUntil, lastUse[b]) })
		lives[i] = i <= liveUntil
	}
	return lives
}

// eachTemp visits the buffer of each use of a temporary within a task.
func eachTemp(t plan.Task, visit func(*plan.Buffer)) {
	plan.Uses(t, func(u plan.Use) {
		if u.View.Buffer.Storage == nil {
			visit(u.View.Buffer)
		}
	})
}

// submitTogether submits steps that use the device's copies of arrays, after bringing those up to date.
func (f *Flow) submitTogether(site errs.Site, steps []step, usesTemps bool) {
	for _, s := range steps {
		f.prepare(site, s.task)
	}
	if len(steps) == 1 {
		f.engine.Submit(steps[0].named(), usesTemps, nil, site)
	} else if len(steps) > 1 {
		f.engine.Submit(seqOf(steps), usesTemps, nil, site)
	}
}

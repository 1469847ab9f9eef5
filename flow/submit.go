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

// A namedTask is one of the tasks of a Do, none of which is a sequence, with the name that the ops around it give it.
type namedTask struct {
	task plan.Task
	name string
}

// withName returns the task inside a [plan.Named], if it has a name.
func (t namedTask) withName() plan.Task {
	if t.name == "" {
		return t.task
	}
	return &plan.Named{Name: t.name, Task: t.task}
}

// standsAlone reports whether the task involves the host or has edges of its own.
func (t namedTask) standsAlone() bool {
	switch t.task.(type) {
	case *plan.Host, *plan.Transfer, *plan.Signal, *plan.Graph:
		return true
	}
	return false
}

// seqOf returns the sequence of some tasks, with their names.
func seqOf(tasks []namedTask) plan.Seq {
	seq := make(plan.Seq, len(tasks))
	for i, t := range tasks {
		seq[i] = t.withName()
	}
	return seq
}

// submit takes all the ops of one Do.
func (f *Flow) submit(site errs.Site, op core.Op) {
	if f.isLive() {
		op = op.CheckedTemps(site)
	}
	whole, err := op.Task()
	tasks := f.tasks[:0]
	plan.WalkSeq(whole, "", func(t plan.Task, name string) {
		tasks = append(tasks, namedTask{t, name})
	})
	if err == nil {
		err = f.noteBoundUses(site, tasks)
	}
	switch {
	case !f.isLive():
		f.record(site, tasks, err)
	case err != nil:
		f.engine.Submit(whole, false, err, site)
	default:
		f.submitInPieces(site, tasks, op.UsesTemps())
	}
	clear(tasks)
	f.tasks = tasks
}

func (f *Flow) submitInPieces(site errs.Site, tasks []namedTask, usesTemps bool) {
	var tempLives []bool
	if usesTemps {
		tempLives = whereTempsLive(tasks)
	}
	start := 0 // of the tasks that have not been submitted
	for i, t := range tasks {
		if !t.standsAlone() || usesTemps && tempLives[i] {
			continue
		}
		f.submitTogether(site, tasks[start:i], usesTemps)
		if a := f.hostFuncArray(t.task); a != nil {
			f.submitHostFunc(site, a, t)
		} else {
			f.submitTogether(site, tasks[i:i+1], false)
		}
		start = i + 1
	}
	f.submitTogether(site, tasks[start:], usesTemps)
}

// whereTempsLive reports, for each task, whether it lies from the first to the last use of a temporary.
func whereTempsLive(tasks []namedTask) []bool {
	lastUse := map[*plan.Buffer]int{}
	for i, t := range tasks {
		eachTemp(t.task, func(b *plan.Buffer) { lastUse[b] = i })
	}
	lives := make([]bool, len(tasks))
	liveUntil := -1
	for i, t := range tasks {
		eachTemp(t.task, func(b *plan.Buffer) { liveUntil = max(liveUntil, lastUse[b]) })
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

// submitTogether submits tasks that use the device's copies of arrays, after bringing those up to date.
func (f *Flow) submitTogether(site errs.Site, tasks []namedTask, usesTemps bool) {
	for _, t := range tasks {
		f.prepare(site, t.task)
	}
	if len(tasks) == 1 {
		f.engine.Submit(tasks[0].withName(), usesTemps, nil, site)
	} else if len(tasks) > 1 {
		f.engine.Submit(seqOf(tasks), usesTemps, nil, site)
	}
}

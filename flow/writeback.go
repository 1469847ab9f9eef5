package flow

// This file brings the bound slices up to date at the end of a flow.

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/bound"
	"github.com/braid-gpu/braid/internal/run/dataflow"
)

// writeBack submits one errand that follows all the ops, so that it is skipped if any fails.
// The errand looks at ctx once more, and from then on writes all the slices whatever happens to that.
func (f *Flow) writeBack(ctx context.Context, site errs.Site) {
	changed := slices.DeleteFunc(f.inOrder(), func(a *array) bool { return len(a.changed) == 0 })
	if len(changed) == 0 {
		return
	}
	if err := checkDisjoint(changed); err != nil {
		f.engine.Submit(nil, false, err, site)
		return
	}
	var (
		uses   []plan.Use
		areas  []bound.Area
		copies []func(*dataflow.Worker) error
	)
	for _, a := range changed {
		uses = append(uses, plan.Use{View: a.view, Access: ir.Reads})
		for _, box := range a.changed {
			areas = append(areas, a.memory.Area(box))
			copies = append(copies, f.restore(site, a, box))
		}
	}
	check := func() error {
		for _, a := range changed {
			if err := a.checkCurrent(a.changed...); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	f.engine.SubmitHostTask(&dataflow.HostTask{Uses: uses, Barrier: true, Run: func(p *dataflow.Worker) error {
		return p.Commit(func() error {
			return bound.WriteBack(areas, check, func() error { return runAll(p, copies) })
		})
	}}, site)
}

func runAll(p *dataflow.Worker, copies []func(*dataflow.Worker) error) error {
	for i, run := range copies {
		copies[i] = nil // which releases any snapshot that only it needs
		if err := run(p); err != nil {
			return err
		}
	}
	return nil
}

// restore returns a function that copies the final values of a box to the slice.
func (f *Flow) restore(site errs.Site, a *array, box plan.Box) func(*dataflow.Worker) error {
	source, v := a.onHost(box), a.part(box)
	if source == nil {
		if f.toDevice(site, a, box); v.Contiguous() {
			return func(p *dataflow.Worker) error { return p.Download(a.window(v), v) }
		}
		source = &snapshot{box: box, from: v}
	}
	return func(p *dataflow.Worker) error { return source.copyTo(p, a.original(), box, v.Elem) }
}

// checkDisjoint returns an error if writing back one array could undo the changes to another.
func checkDisjoint(changed []*array) error {
	start := func(a *array) uintptr { return uintptr(unsafe.Pointer(&a.slice[0])) }
	changed = slices.SortedStableFunc(slices.Values(changed), func(a, b *array) int { return cmp.Compare(start(a), start(b)) })
	for i := 1; i < len(changed); i++ {
		if a, b := changed[i-1], changed[i]; start(b)-start(a) < uintptr(len(a.slice)) {
			return errs.Invalid("%v and %v are bound to the same memory and both are written; bind it once and use views", a.view.Buffer, b.view.Buffer)
		}
	}
	return nil
}

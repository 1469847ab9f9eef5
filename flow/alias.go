package flow

// This file refuses ops that reach one piece of Go memory by two ways.
//
// Each binding is an array of its own, and its slice keeps its first values until Finish.
// So here the sum would miss the additions, and the download would be undone:
//
//	a, b := Bind(f, data), Bind(f, data[2:])
//	f.Do(addOp(a.Range(), a, 10))
//	f.Do(sumOp(b.Range(), b, total)) // reads memory that was changed through a
//	f.Do(Download(data, other))      // writes a slice that is bound
//
// Reading through one binding is fine for as long as no earlier op has written the same
// memory through another. That lets one op blur a slice into itself.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/bound"
)

// A binding is the part of an array that concerns its slice.
type binding struct {
	memory        *bound.Slice // nil unless the array is bound
	aliased       bool         // the flow has bound some of the same memory again
	used, written plan.BoxSet  // by the ops so far
}

// register lists a bound array, and notes which others of the flow share its memory.
func (f *Flow) register(a *array) {
	for _, other := range f.boundTo(a.slice) {
		a.aliased, other.aliased, f.aliased = true, true, true
	}
	a.memory = bound.Register(a.slice, a.view)
	f.binds = true
}

// boundTo returns the flow's arrays that are bound to any of some memory.
func (f *Flow) boundTo(memory []byte) (arrays []*array) {
	for _, s := range bound.Overlapping(memory) {
		if a := f.arrayOf(s.View.Buffer); a != nil {
			arrays = append(arrays, a)
		}
	}
	return arrays
}

// noteBound adds what some steps do to the bound arrays, or returns why they cannot run.
func (f *Flow) noteBound(site errs.Site, steps []step) (err error) {
	for i := 0; f.binds && i < len(steps) && err == nil; i++ {
		task := steps[i].task
		if f.aliased || plan.Contains[*plan.Transfer](task) {
			err = f.checkAliases(site, task, pendingWrites{})
		}
		f.eachUse(task, func(a *array, u plan.Use, _ bool) {
			if a.bound() && err == nil {
				err = site.Wrap(f.noteUse(a, u))
			}
		})
	}
	return err
}

func (f *Flow) noteUse(a *array, u plan.Use) error {
	box := u.View.Bounds()
	if !a.used.HasInOneBox(box) {
		a.used = a.used.With(box).AtMost(maxBoxes)
		if f.engine != nil {
			a.memory.SetUsed(a.used)
		}
	}
	if u.Access&ir.Writes != 0 && !a.written.HasInOneBox(box) {
		a.written = a.written.With(box).AtMost(maxBoxes)
		f.arrays[a.view.Buffer] = a
	}
	return a.checkCurrent(box)
}

// checkCurrent returns an error if the slice has changed under the flow, either in
// elements that its ops have used or in any of some boxes.
func (a *array) checkCurrent(boxes ...plan.Box) error {
	if a.memory.Overwritten(boxes) {
		return errs.Invalid("another flow or a download has written the slice of %v while this flow was using it; finish one before starting the other, or give them separate parts of the slice", a.view.Buffer)
	}
	return nil
}

// pendingWrites holds what the earlier parts of one step may write.
type pendingWrites map[*array]plan.BoxSet

// checkAliases goes through a task in the order that it runs, and adds its writes to pending.
func (f *Flow) checkAliases(site errs.Site, t plan.Task, pending pendingWrites) error {
	if err := f.checkOwnAliases(t, pending); err != nil {
		return plan.SiteOf(t, site).Wrap(err)
	}
	var parts []plan.Task
	switch t := t.(type) {
	case plan.Seq:
		parts = t
	case *plan.Named:
		parts = []plan.Task{t.Task}
	case *plan.Graph:
		for _, n := range t.Nodes {
			parts = append(parts, n.Task)
		}
	case *plan.Loop:
		return f.checkLoopAliases(site, t, pending)
	case *plan.Branch:
		return f.checkBranchAliases(site, t, pending)
	}
	for _, part := range parts {
		if err := f.checkAliases(site, part, pending); err != nil {
			return err
		}
	}
	return nil
}

// checkLoopAliases lets a second pass see all that the first may write.
func (f *Flow) checkLoopAliases(site errs.Site, loop *plan.Loop, pending pendingWrites) error {
	if loop.Cond != nil || loop.Count > 1 {
		plan.Uses(loop.Body, func(u plan.Use) { f.addPending(u, pending) })
	}
	if err := f.checkAliases(site, loop.Body, pending); err != nil {
		return err
	}
	return plan.SiteOf(loop, site).Wrap(f.checkOwnAliases(loop, pending))
}

// checkBranchAliases keeps the cases from seeing each other's writes.
func (f *Flow) checkBranchAliases(site errs.Site, branch *plan.Branch, pending pendingWrites) error {
	for _, c := range branch.Cases {
		if err := f.checkAliases(site, c, maps.Clone(pending)); err != nil {
			return err
		}
	}
	plan.Uses(branch, func(u plan.Use) { f.addPending(u, pending) })
	return nil
}

func (f *Flow) addPending(u plan.Use, pending pendingWrites) {
	a := f.arrayOf(u.View.Buffer)
	if a != nil && a.bound() && u.Access&ir.Writes != 0 && u.View.Len() > 0 {
		pending[a] = slices.Clone(pending[a]).With(u.View.Bounds()).AtMost(maxBoxes)
	}
}

// checkOwnAliases is checkAliases without the tasks within t.
func (f *Flow) checkOwnAliases(t plan.Task, pending pendingWrites) (err error) {
	if transfer, ok := t.(*plan.Transfer); ok {
		err = f.checkTransfer(transfer, pending)
	}
	plan.OwnUses(t, func(u plan.Use) {
		a := f.arrayOf(u.View.Buffer)
		reads := u.Access&ir.Reads != 0 && !u.WritesAll && u.View.Len() > 0
		if err != nil || a == nil || !a.aliased || !reads {
			return
		}
		area := a.memory.Area(u.View.Bounds())
		for _, other := range f.boundTo(a.slice) {
			if other != a && other.hasWritten(area, pending) {
				err = errs.Invalid("%v is bound to memory that an earlier op has changed through %v; bind it once and use views", a.view.Buffer, other.view.Buffer)
			}
		}
	})
	plan.OwnUses(t, func(u plan.Use) { f.addPending(u, pending) })
	return err
}

func (f *Flow) checkTransfer(t *plan.Transfer, pending pendingWrites) error {
	for _, a := range f.boundTo(t.Slice) {
		_, closed := a.View()
		switch {
		case t.Download && closed == nil:
			return errs.Invalid("Download writes the slice of %v, which only Finish may do; Copy to that array instead", a.view.Buffer)
		case a.hasWritten(bound.Whole(t.Slice), pending):
			return errs.Invalid("%s uses the slice of %v, which lacks an earlier op's changes until Finish; Copy that array instead", plan.Title(t), a.view.Buffer)
		}
	}
	return nil
}

func (a *array) hasWritten(area bound.Area, pending pendingWrites) bool {
	return a.memory.Overlaps(a.written, area) || a.memory.Overlaps(pending[a], area)
}

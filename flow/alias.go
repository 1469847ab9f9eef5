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
//
// The methods of Flow here need f.mu.

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/bound"
)

// A binding is the part of an array that concerns its slice.
type binding struct {
	registered *bound.Slice // nil unless the array is bound
	aliased    bool         // the flow has bound some of the same memory again
	written    bound.Set    // the elements that the ops so far may write
}

// register lists a bound array, and notes which others of the flow share its memory.
func (f *Flow) register(a *array) {
	for _, other := range f.boundTo(bound.AreaOf(a.slice, a.view)) {
		a.aliased = true
		other.aliased = true
		f.hasAliases = true
	}
	a.registered = bound.Register(a.slice, a.view)
	a.written = a.registered.NewSet()
	f.hasBindings = true
}

// boundTo returns the flow's arrays that are bound to any of some memory.
func (f *Flow) boundTo(memory bound.Area) []*array {
	var arrays []*array
	for _, s := range bound.Overlapping(memory) {
		if a := f.arrayOf(s.Buffer); a != nil {
			arrays = append(arrays, a)
		}
	}
	return arrays
}

// noteBoundUses adds what some tasks do to the bound arrays, or returns why they cannot run.
func (f *Flow) noteBoundUses(site errs.Site, tasks []namedTask) error {
	if !f.hasBindings {
		return nil
	}
	for _, t := range tasks {
		var err error
		if f.hasAliases || plan.Contains[*plan.Transfer](t.task) {
			err = aliasCheck{flow: f, site: site, pending: pendingWrites{}}.task(t.task)
		}
		f.eachUse(t.task, func(a *array, u plan.Use) {
			if err == nil && a.isBound() {
				err = site.Wrap(f.noteBoundUse(a, u))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Flow) noteBoundUse(a *array, u plan.Use) error {
	if f.isLive() {
		a.registered.Use(u.View)
	}
	if u.Writes() && !a.written.SurelyHas(u.View) {
		a.written.Add(u.View)
		f.kept[a.view.Buffer] = a // to be written back, even if the user drops it
	}
	return a.checkCurrent(u.View)
}

// checkCurrent returns an error if the slice has changed under the flow, either in
// elements that its ops have used or in any of some views.
func (a *array) checkCurrent(views ...*plan.View) error {
	if a.registered.Overwritten(views) {
		return errs.Invalid("another flow or a download has written the slice of %v while this flow was using it; finish one before starting the other, or give them separate parts of the slice", a.view.Buffer)
	}
	return nil
}

// pendingWrites holds what the earlier parts of one task may write.
type pendingWrites map[*array]plan.ViewSet

// An aliasCheck goes through one task in the order that it runs.
type aliasCheck struct {
	flow    *Flow
	site    errs.Site // of the Do
	pending pendingWrites
}

// task checks a task and all within it, and adds their writes to those that are pending.
func (c aliasCheck) task(t plan.Task) error {
	if err := c.ownUses(t); err != nil {
		return err
	}
	switch t := t.(type) {
	case plan.Seq:
		for _, part := range t {
			if err := c.task(part); err != nil {
				return err
			}
		}
	case *plan.Graph:
		for _, n := range t.Nodes {
			if err := c.task(n.Task); err != nil {
				return err
			}
		}
	case *plan.Named:
		return c.task(t.Task)
	case *plan.Loop:
		return c.loop(t)
	case *plan.Branch:
		return c.branch(t)
	}
	return nil
}

// loop lets a second pass see all that the first may write, and the condition all that the body may.
func (c aliasCheck) loop(loop *plan.Loop) error {
	mayRepeat := loop.Cond != nil || loop.Count > 1
	if mayRepeat {
		plan.Uses(loop.Body, c.addPending)
	}
	if err := c.task(loop.Body); err != nil {
		return err
	}
	return c.ownUses(loop)
}

// branch keeps the cases from seeing each other's writes.
func (c aliasCheck) branch(branch *plan.Branch) error {
	for _, body := range branch.Cases {
		alone := c
		alone.pending = maps.Clone(c.pending)
		if err := alone.task(body); err != nil {
			return err
		}
	}
	plan.Uses(branch, c.addPending)
	return nil
}

func (c aliasCheck) addPending(u plan.Use) {
	a := c.flow.arrayOf(u.View.Buffer)
	if a != nil && a.isBound() && u.Writes() && u.View.Len() > 0 {
		pending := c.pending[a].Clone() // which another case of a branch may share
		c.pending[a] = pending.With(u.View).AtMost(maxBoxes)
	}
}

// ownUses is task without the tasks within t. All its reads come before any of its writes.
func (c aliasCheck) ownUses(t plan.Task) error {
	var err error
	if transfer, ok := t.(*plan.Transfer); ok {
		err = c.transfer(transfer)
	}
	plan.OwnUses(t, func(u plan.Use) {
		if err == nil {
			err = c.read(u)
		}
	})
	if err != nil {
		return plan.SiteOf(t, c.site).Wrap(err)
	}
	plan.OwnUses(t, c.addPending)
	return nil
}

// read returns an error if a use reads memory that has been written through another binding.
func (c aliasCheck) read(u plan.Use) error {
	a := c.flow.arrayOf(u.View.Buffer)
	reads := u.Reads() && !u.WritesAll && u.View.Len() > 0
	if a == nil || !a.aliased || !reads {
		return nil
	}
	area := a.registered.Area(u.View)
	for _, other := range slices.Backward(c.flow.boundTo(a.registered.Whole)) {
		if other != a && c.hasWritten(other, area) {
			return errs.Invalid("%v is bound to memory that an earlier op has changed through %v; bind it once and use views", a.view.Buffer, other.view.Buffer)
		}
	}
	return nil
}

// transfer returns an error if the user's own transfer writes a bound slice, or reads one that is out of date.
func (c aliasCheck) transfer(t *plan.Transfer) error {
	for _, a := range c.flow.boundTo(bound.Whole(t.Slice)) {
		if t.Download && a.Err() == nil {
			return errs.Invalid("Download writes the slice of %v, which only Finish may do; Copy to that array instead", a.view.Buffer)
		}
		if c.hasWritten(a, bound.Whole(t.Slice)) {
			return errs.Invalid("%s uses the slice of %v, which lacks an earlier op's changes until Finish; Copy that array instead", plan.Title(t), a.view.Buffer)
		}
	}
	return nil
}

// hasWritten reports whether an earlier op, or an earlier part of this task, may write some memory through an array.
func (c aliasCheck) hasWritten(a *array, area bound.Area) bool {
	return a.written.Overlaps(area) || a.registered.Overlaps(c.pending[a], area)
}

package flow

// This file decides when elements move between the host and the device. An element's current
// value can be in the bound slice, on the device, and in host copies that Read and Update leave
// behind. What the flow knows of that changes as ops are submitted, so it describes the moment
// after the latest op, however far the engine has got:
//
//	x := Bind(f, data)    // only the slice has x
//	f.Do(scale(x))        // uploads x first; then only the device has it
//	f.Do(Read(x, fn))     // downloads x; then a host copy has it too
//	f.Do(Update(x, edit)) // starts from that copy; then only a new copy has x
//	f.Finish(ctx)         // copies that to the slice, with no transfer at all
//
// The slice is not written before Finish, so that a failed flow leaves it alone.
//
// Where elements are is known by boxes of the array's own indices. A view of another shape or type may
// have no exact boxes. The device then gets all of its bounds, but only the view is written back.
//
// The methods of Flow here need f.mu.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/dataflow"
)

// Beyond these bounds, moving a little too much is cheaper than keeping count.
const (
	maxUploads = 32 // of parts of one array; the next takes all that is left
	maxBoxes   = 64 // in a set
	maxCopies  = 8  // host copies of one array

	// maxSharedBoxes takes the place of maxBoxes for the missing elements of a slice that another flow may be writing.
	maxSharedBoxes = 2048
)

// A coherence says where the current values of an array's elements are. The device has all that it does not mention.
type coherence struct {
	missing plan.BoxSet  // only the slice has these
	changed plan.ViewSet // the slice may be out of date for these
	copies  []*hostCopy  // all current, oldest first
	uploads int          // how many times a part of the slice has been uploaded
}

// deviceLacks reports whether the device lacks the current value of any element of a box.
func (c *coherence) deviceLacks(box plan.Box) bool {
	hasUnsent := func(h *hostCopy) bool { return h.unsent && h.box.Overlaps(box) }
	return c.missing.Overlaps(box) || slices.ContainsFunc(c.copies, hasUnsent)
}

// onHost returns a host copy that has the current values of a box, or nil.
func (a *array) onHost(box plan.Box) *hostCopy {
	if a.isBound() && !a.changed.MayOverlap(box) {
		return a.sliceAsCopy()
	}
	for _, h := range a.copies {
		if h.box.Contains(box) {
			return h
		}
	}
	return nil
}

// needsOldValues reports whether the values before a task can matter to one of its uses. They can
// unless the use overwrites them, and is sure to: one within a branch, a loop or a graph may not happen.
func needsOldValues(t plan.Task, u plan.Use) bool {
	switch t.(type) {
	case *plan.Branch, *plan.Loop, *plan.Graph:
		return true
	}
	return !u.Overwrites()
}

// prepare brings the device up to date for a task, and notes what the task changes.
func (f *Flow) prepare(site errs.Site, t plan.Task) {
	if f.made == 0 {
		return
	}
	type write struct {
		array *array
		view  *plan.View
	}
	written := make([]write, 0, 4) // noted last, since another use may need what they replace
	f.eachUse(t, func(a *array, u plan.Use) {
		for box, exact := range u.View.Boxes {
			if a.deviceLacks(box) && (!exact || needsOldValues(t, u)) {
				f.toDevice(site, a, box)
			}
		}
		if u.Writes() {
			written = append(written, write{a, u.View})
		}
	})
	for _, w := range written {
		f.noteNewValues(site, w.array, w.view, nil)
	}
}

// toDevice uploads whatever the device lacks of a box.
func (f *Flow) toDevice(site errs.Site, a *array, box plan.Box) {
	f.uploadCopies(site, a, box)
	f.uploadMissing(site, a, box)
}

// uploadCopies uploads the elements of a box that only host copies have.
func (f *Flow) uploadCopies(site errs.Site, a *array, box plan.Box) {
	for _, h := range a.copies {
		if h.box.Overlaps(box) {
			f.uploadCopy(site, a, h)
		}
	}
}

// uploadMissing uploads the elements of a box that only the slice has.
func (f *Flow) uploadMissing(site errs.Site, a *array, box plan.Box) {
	if !a.missing.Overlaps(box) {
		return
	}
	a.uploads++
	if a.uploads > maxUploads && !a.registered.IsShared() { // or another flow may be writing the rest
		box = a.view.Box()
	}
	a.registered.ReadAhead(box)
	for _, missing := range a.missing {
		if missing.Overlaps(box) {
			v := a.view.Buffer.Part(missing.Intersect(box))
			f.submitUpload(site, v, a.slice.Bytes, func(w *dataflow.Worker) error { return a.uploadSlice(w, v) })
		}
	}
	a.missing = a.missing.CompactWithout(box)
}

// uploadCopy uploads a host copy unless the device has its elements.
func (f *Flow) uploadCopy(site errs.Site, a *array, h *hostCopy) {
	if !h.unsent {
		return
	}
	h.unsent = false
	v := a.view.Buffer.Part(h.box)
	f.submitUpload(site, v, nil, func(w *dataflow.Worker) error { return w.Upload(v, h.elements) })
}

// submitUpload submits a host task that writes a view, and may read a slice of the user's.
func (f *Flow) submitUpload(site errs.Site, v *plan.View, slice []byte, upload func(*dataflow.Worker) error) {
	task := &dataflow.HostTask{
		Uses:   []plan.Use{{View: v, Access: ir.Writes}},
		Reads:  slice,
		Unseen: true,
		Run:    upload,
	}
	f.engine.SubmitHostTask(task, site)
}

// noteNewValues notes that a view is about to get new values, which will be in a host copy, or
// on the device if that is nil. If the view has no exact boxes, the device must have all its bounds.
func (f *Flow) noteNewValues(site errs.Site, a *array, v *plan.View, in *hostCopy) {
	for box := range v.Boxes {
		f.forgetCopies(site, a, box)
		a.missing = a.missing.CompactWithout(box)
	}
	if in != nil {
		f.keepCopy(site, a, in)
	}
	if !a.isBound() {
		return
	}

	if a.missesTooManyBoxes() {
		f.uploadMissing(site, a, a.view.Box())
	}
	a.changed = a.changed.With(v).AtMost(maxBoxes)
}

func (a *array) missesTooManyBoxes() bool {
	return len(a.missing) > maxSharedBoxes || len(a.missing) > maxBoxes && !a.registered.IsShared()
}

// forgetCopies forgets the host copies that have any of a box. A copy is forgotten as
// a whole, so the device must get any part of it that stays current.
func (f *Flow) forgetCopies(site errs.Site, a *array, box plan.Box) {
	for _, h := range a.copies {
		if h.box.Overlaps(box) && !box.Contains(h.box) {
			f.uploadCopy(site, a, h)
		}
	}
	a.copies = slices.DeleteFunc(a.copies, func(h *hostCopy) bool { return h.box.Overlaps(box) })
}

// keepCopy adds a host copy to an array's, in place of the oldest if there are too many.
func (f *Flow) keepCopy(site errs.Site, a *array, h *hostCopy) {
	if len(a.copies) == maxCopies {
		f.uploadCopy(site, a, a.copies[0])
		a.copies = slices.Delete(a.copies, 0, 1)
	}
	a.copies = append(a.copies, h)
}

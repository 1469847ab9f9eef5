package flow

// This file decides when elements move between the host and the device. An
// element's current value can be in the bound slice, on the device, and in
// snapshots that Read and Update leave behind. The record of where it is changes
// as ops are submitted, so it describes the moment after the latest op.
//
// The slice is not written before Finish, so that a failed flow leaves it alone.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/dataflow"
)

// Beyond these bounds, moving a little too much is cheaper than keeping count.
const (
	maxUploads   = 32 // of parts of one array; the next takes all that is left
	maxBoxes     = 64 // in a set
	maxSnapshots = 8  // of one array
)

type coherence struct {
	missing   plan.BoxSet // only the slice has these
	changed   plan.BoxSet // the slice may be out of date for these
	uploads   int
	snapshots []*snapshot // all current, oldest first
}

// prepare brings the device up to date for a task, and notes what the task changes.
func (f *Flow) prepare(site errs.Site, t plan.Task) {
	if f.made == 0 {
		return
	}
	type write struct {
		array *array
		box   plan.Box
	}
	writes := make([]write, 0, 4) // noted last, since another use may need what they replace
	f.eachUse(t, func(a *array, u plan.Use, certain bool) {
		box := u.View.Bounds()
		if a.staleOnDevice(box) && (!certain || !u.Overwrites()) {
			f.toDevice(site, a, box)
		}
		if u.Access&ir.Writes != 0 {
			writes = append(writes, write{a, box})
		}
	})
	for _, w := range writes {
		f.overwrite(site, w.array, w.box, nil)
	}
}

// eachUse visits a step's accesses to the elements of the flow's arrays. They are
// certain to happen unless they are within a branch, a loop or a graph.
func (f *Flow) eachUse(t plan.Task, visit func(a *array, u plan.Use, certain bool)) {
	plan.Walk(t, func(part plan.Task) {
		plan.OwnUses(part, func(u plan.Use) {
			if a := f.arrayOf(u.View.Buffer); a != nil && u.Access != 0 && u.View.Len() > 0 {
				visit(a, u, isLeaf(t))
			}
		})
	})
}

func isLeaf(t plan.Task) bool {
	switch t.(type) {
	case *plan.Branch, *plan.Loop, *plan.Graph:
		return false
	}
	return true
}

func (c *coherence) staleOnDevice(box plan.Box) bool {
	return c.missing.Overlaps(box) || slices.ContainsFunc(c.snapshots, func(s *snapshot) bool { return s.unsent && s.box.Overlaps(box) })
}

// toDevice uploads whatever the device lacks of a box.
func (f *Flow) toDevice(site errs.Site, a *array, box plan.Box) {
	for _, s := range a.snapshots {
		if s.box.Overlaps(box) {
			f.send(site, a, s)
		}
	}
	f.upload(site, a, box)
}

// upload is toDevice for the elements that only the slice has.
func (f *Flow) upload(site errs.Site, a *array, box plan.Box) {
	if !a.missing.Overlaps(box) {
		return
	}
	a.uploads++
	if a.uploads > maxUploads && !a.memory.IsShared() { // or another flow may be writing the rest
		box = a.view.Box()
	}
	if !a.used.HasInOneBox(box) {
		a.memory.ReadAhead(box)
	}
	for _, b := range a.missing {
		if b.Overlaps(box) {
			v := a.part(b.Intersect(box))
			f.move(site, v, a.slice, func(p *dataflow.Worker) error { return a.uploadSlice(p, v) })
		}
	}
	a.missing = a.missing.CompactWithout(box)
}

// send uploads a snapshot unless the device has its elements.
func (f *Flow) send(site errs.Site, a *array, s *snapshot) {
	if s.unsent {
		s.unsent = false
		v := a.part(s.box)
		f.move(site, v, nil, func(p *dataflow.Worker) error { return p.Upload(v, s.elements) })
	}
}

// move sends an errand that writes a view, and may read a slice of the user's.
func (f *Flow) move(site errs.Site, v *plan.View, slice []byte, upload func(*dataflow.Worker) error) {
	f.engine.SubmitHostTask(&dataflow.HostTask{Uses: []plan.Use{{View: v, Access: ir.Writes}}, Reads: slice, Unseen: true, Run: upload}, site)
}

// overwrite notes that a box is about to get new values, which will be in a
// snapshot, or on the device if that is nil.
func (f *Flow) overwrite(site errs.Site, a *array, box plan.Box, in *snapshot) {
	a.snapshots = slices.DeleteFunc(a.snapshots, func(s *snapshot) bool {
		if s.box.Overlaps(box) && !box.Contains(s.box) {
			f.send(site, a, s)
		}
		return s.box.Overlaps(box)
	})
	if in != nil {
		f.keep(site, a, in)
	}
	if !a.bound() {
		return
	}
	if a.missing = a.missing.CompactWithout(box); len(a.missing) > maxBoxes {
		f.upload(site, a, a.view.Box())
	}
	if a.changed = a.changed.With(box); len(a.changed) > maxBoxes {
		a.changed = plan.BoxSet{a.changed.Hull()}
		f.upload(site, a, a.changed[0])
	}
}

func (f *Flow) keep(site errs.Site, a *array, s *snapshot) {
	if len(a.snapshots) == maxSnapshots {
		f.send(site, a, a.snapshots[0])
		a.snapshots = slices.Delete(a.snapshots, 0, 1)
	}
	a.snapshots = append(a.snapshots, s)
}

// onHost returns a copy on the host that has the current values of a box, or nil.
func (a *array) onHost(box plan.Box) *snapshot {
	if a.bound() && !a.changed.Overlaps(box) {
		return a.original()
	}
	if i := slices.IndexFunc(a.snapshots, func(s *snapshot) bool { return s.box.Contains(box) }); i >= 0 {
		return a.snapshots[i]
	}
	return nil
}

// visit submits a step, and reports true, if it is a Read or an Update of one of the flow's arrays.
func (f *Flow) visit(site errs.Site, s step) bool {
	t, ok := s.task.(*plan.Host)
	if !ok || t.View == nil || t.View.Len() == 0 || f.arrayOf(t.View.Buffer) == nil {
		return false
	}
	a, box := f.arrayOf(t.View.Buffer), t.View.Bounds()
	source := a.onHost(box)
	if source == nil {
		f.toDevice(site, a, box)
		if source = (&snapshot{box: box, from: t.View}); !t.Update {
			f.keep(site, a, source)
		}
	}
	// Whichever errand first needs a snapshot downloads all of it.
	uses := []plan.Use{{View: t.View, Access: ir.Reads}}
	if source.from != nil {
		uses[0].View = source.from
	}
	var result *snapshot
	if t.Update {
		result, uses = &snapshot{box: box, unsent: true}, append(uses, plan.Use{View: t.View, Access: ir.Writes})
		f.overwrite(site, a, box, result)
	}
	errand := &dataflow.HostTask{Name: s.name, For: t, Uses: uses, Reads: source.userSlice()}
	errand.Run = func(p *dataflow.Worker) error {
		return p.CallHost(t, func(transfer *plan.Transfer, _ errs.Site) error {
			if transfer.Download {
				return source.extractTo(p, transfer.Slice, box, t.View.Elem)
			}
			result.elements = plan.HostBytes(len(transfer.Slice)) // as the function may keep its own
			copy(result.elements, transfer.Slice)
			return nil
		})
	}
	f.engine.SubmitHostTask(errand, plan.SiteOf(t, site))
	return true
}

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

// A writeBack is the one host task that writes all of a flow's slices. It follows all the ops, so it
// is skipped if any fails. It looks at its context once more, and from then on writes all the slices
// whatever happens to that.
type writeBack struct {
	ctx     context.Context
	changed []*array
	areas   []bound.Area                   // the memory of each changed part
	stores  []func(*dataflow.Worker) error // each copies the final values of one such part to its slice
}

// writeBack submits the task, if the ops have changed any bound array. It needs f.mu.
func (f *Flow) writeBack(ctx context.Context, site errs.Site) {
	changed := slices.DeleteFunc(f.keptArrays(), func(a *array) bool { return a.written.IsEmpty() })
	if len(changed) == 0 {
		return
	}
	if err := checkDisjoint(changed); err != nil {
		f.engine.Submit(nil, false, err, site)
		return
	}
	wb := &writeBack{ctx: ctx, changed: changed}
	var uses []plan.Use
	for _, a := range changed {
		uses = append(uses, plan.Use{View: a.view, Access: ir.Reads})
		for _, part := range a.written.Parts() {
			wb.areas = append(wb.areas, part.Area)
			wb.stores = append(wb.stores, f.prepareStore(site, a, part))
		}
	}
	f.engine.SubmitHostTask(&dataflow.HostTask{Uses: uses, Barrier: true, Run: wb.run}, site)
}

// prepareStore returns a function that copies the final values of a part to the slice. If no
// host copy has them all, it first brings the device up to date.
func (f *Flow) prepareStore(site errs.Site, a *array, part bound.Part) func(*dataflow.Worker) error {
	box := part.View.Bounds()
	if source := a.onHost(box); source != nil && part.View.FillsBounds() && !part.Area.IsSparse() {
		return func(w *dataflow.Worker) error { return source.copyTo(w, a.sliceAsCopy(), box, a.view.Elem) }
	}
	f.uploadCopies(site, a, box) // no element that an op has written is only in the slice
	return func(w *dataflow.Worker) error { return a.downloadToSlice(w, part) }
}

// downloadToSlice copies a part from the device to its place in the bound slice.
func (a *array) downloadToSlice(w *dataflow.Worker, part bound.Part) error {
	v := part.View
	if elements, hasNoGaps := a.slice.Span(v); hasNoGaps && !part.Area.IsSparse() {
		return w.Download(elements, v)
	}
	packed := plan.HostBytes(v.Len() * v.Elem)
	if err := w.Download(packed, v); err != nil {
		return err
	}
	for _, run := range a.slice.Runs(v) {
		if err := storeRun(w, run, packed[:len(run)], part.Area); err != nil {
			return err
		}
		packed = packed[len(run):]
	}
	return nil
}

// storeRun copies values to a run of the slice, but only to those of its bytes that an area has.
func storeRun(w *dataflow.Worker, run, values []byte, area bound.Area) error {
	if !area.IsSparse() {
		return copyInPieces(w, run, values)
	}
	for offset, stretch := range area.Within(run) {
		if err := copyInPieces(w, stretch, values[offset:][:len(stretch)]); err != nil {
			return err
		}
	}
	return nil
}

func (wb *writeBack) run(w *dataflow.Worker) error {
	store := func() error { return wb.storeAll(w) }
	return w.Commit(func() error { return bound.WriteBack(wb.areas, wb.check, store) })
}

// check returns the last reason not to write: that a slice has changed under the flow, or that the context has ended.
func (wb *writeBack) check() error {
	for _, a := range wb.changed {
		if err := a.checkCurrent(); err != nil {
			return err
		}
	}
	return wb.ctx.Err()
}

func (wb *writeBack) storeAll(w *dataflow.Worker) error {
	for i, store := range wb.stores {
		wb.stores[i] = nil // which releases any host copy that only it needs
		if err := store(w); err != nil {
			return err
		}
	}
	return nil
}

// checkDisjoint returns an error if writing back one array could undo the changes to another.
func checkDisjoint(changed []*array) error {
	byAddress := slices.Clone(changed)
	slices.SortStableFunc(byAddress, func(a, b *array) int { return cmp.Compare(a.address(), b.address()) })
	for i, lower := range byAddress {
		for _, higher := range byAddress[i+1:] {
			if higher.address()-lower.address() >= uintptr(len(lower.slice.Bytes)) {
				break
			}
			if lower.registered.Whole.Overlaps(higher.registered.Whole) { // it may lie in the gaps
				return errs.Invalid("%v and %v are bound to the same memory and both are written; bind it once and use views", lower.view.Buffer, higher.view.Buffer)
			}
		}
	}
	return nil
}

// address returns where the slice of a bound array starts.
func (a *array) address() uintptr { return uintptr(unsafe.Pointer(&a.slice.Bytes[0])) }

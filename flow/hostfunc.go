package flow

// This file gives a Read or an Update of one of the flow's arrays its elements from a host
// copy, and keeps what an Update leaves in another. So host functions in a row move nothing
// over the bus.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/dataflow"
)

// A hostFunc is a Read or an Update that works on host copies.
type hostFunc struct {
	task   *plan.Host
	box    plan.Box  // of the array's own elements
	elem   int       // the size of those, which the function may see as another type
	source *hostCopy // has the elements that the function gets, and perhaps more
	result *hostCopy // takes the elements that an Update leaves; nil for a Read
}

// hostFuncArray returns the flow's array that a task reads or updates on the host, or nil if it does no
// such thing. A host copy is one box, so a view that is none goes by way of the device, and counts as nil too.
func (f *Flow) hostFuncArray(t plan.Task) *array {
	host, ok := t.(*plan.Host)
	if !ok || host.View == nil || !host.View.FillsBounds() {
		return nil
	}
	return f.arrayOf(host.View.Buffer)
}

// submitHostFunc submits a task for which hostFuncArray has returned an array. It needs f.mu.
func (f *Flow) submitHostFunc(site errs.Site, a *array, named namedTask) {
	t := named.task.(*plan.Host)
	h := &hostFunc{task: t, box: t.View.Bounds(), elem: a.view.Elem}
	h.source = a.onHost(h.box)
	if h.source == nil {
		f.toDevice(site, a, h.box)
		h.source = &hostCopy{box: h.box, from: t.View}
		if !t.Update {
			f.keepCopy(site, a, h.source)
		}
	}

	read := t.View
	if h.source.from != nil {
		read = h.source.from // whichever task first needs a copy downloads all of it
	}
	uses := []plan.Use{{View: read, Access: ir.Reads}}
	if t.Update {
		uses = append(uses, plan.Use{View: t.View, Access: ir.Writes})
		h.result = &hostCopy{box: h.box, unsent: true}
		f.noteNewValues(site, a, t.View, h.result)
	}

	task := &dataflow.HostTask{Name: named.name, For: t, Uses: uses, Reads: h.source.userSlice(), Run: h.run}
	f.engine.SubmitHostTask(task, plan.SiteOf(t, site))
}

func (h *hostFunc) run(w *dataflow.Worker) error {
	return w.CallHost(h.task, func(t *plan.Transfer, _ errs.Site) error {
		if t.Download {
			return h.source.pack(w, t.Slice, h.box, h.elem)
		}
		h.result.elements = plan.HostBytes(len(t.Slice)) // as the function may keep its own
		copy(h.result.elements, t.Slice)
		return nil
	})
}

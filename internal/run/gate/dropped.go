package gate

// Closing a device drops its unfinished work. This file picks out the dropped work that
// the user may be counting on, so that Close reports it.

import (
	"errors"
	"fmt"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// ErrDeviceClosed is the cause with which closing a device shuts its gates.
var ErrDeviceClosed = errs.Closed("the device")

var errResultDropped = fmt.Errorf("%w before this op gave its result, and nothing was waiting for it; call Sync or Finish first", ErrDeviceClosed)

// stoppedByClose reports whether closing the device is what shut the gate. A host function
// may also return the error of another device that is closed.
func (g *Gate) stoppedByClose() bool {
	return g.group.deviceClosed() && errors.Is(g.Err(), ErrDeviceClosed)
}

// NoteDropped takes a task that the gate may have kept from finishing. If closing the device
// did that, and the user may be counting on a result from the task, Close reports it.
func (g *Gate) NoteDropped(t plan.Task, started bool, site errs.Site) {
	if !g.stoppedByClose() {
		return
	}
	plan.Walk(t, func(part plan.Task) {
		if givesResult(part, started) {
			g.group.list(g, plan.SiteOf(part, site).Wrap(errResultDropped))
		}
	})
}

// NoteDroppedError takes the error, which may be nil, that an op would have failed with
// had its turn come. If closing the device is why the turn never came, Close reports it.
func (g *Gate) NoteDroppedError(err error, site errs.Site) {
	if err != nil && g.stoppedByClose() {
		g.group.list(g, site.Wrap(err))
	}
}

// givesResult reports whether a task is a download or a Read. A Read that may have
// started is left out, as its function is told of the cancellation.
func givesResult(t plan.Task, started bool) bool {
	switch t := t.(type) {
	case *plan.Transfer:
		return t.Download
	case *plan.Host:
		isRead := t.View != nil && !t.Update
		return isRead && !started
	}
	return false
}

package gate

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/braid-gpu/braid/internal/backend"
)

// A Group is the gates of one device, with the errors that may still have to be reported.
type Group struct {
	deviceClosed func() bool
	owners       atomic.Int64 // streams and flows that have been made
	stopping     atomic.Int64 // gates that are shut and not yet quiet

	mu        sync.Mutex
	failed    map[*Gate]*failure
	abandoned errorList // of owners that were collected; for the next Device.Sync, or else for Close
	lost      errorList // that no wait can get; for Close
}

// A failure is what a group knows of a gate that has failed.
type failure struct {
	detail      error           // to report in place of the gate's own error; may be nil
	ownerClosed bool            // the stream or flow is closed, so Device.Sync leaves the error out
	ownerIsGone func() bool     // nil until the stream or flow has ended its work
	cleanup     runtime.Cleanup // runs when the stream or flow is collected
	syncs       int             // calls of Device.Sync that have returned the error
}

// NewGroup takes a function that reports whether the device has begun to close.
func NewGroup(deviceClosed func() bool) *Group {
	return &Group{deviceClosed: deviceClosed, failed: map[*Gate]*failure{}}
}

// New returns the first gate of a new owner, whose kind is "stream" or "flow".
func (gr *Group) New(kind string) *Gate {
	number := int(gr.owners.Add(1))
	return gr.gateFor(backend.Owner{Kind: kind, Number: number})
}

func (gr *Group) gateFor(owner backend.Owner) *Gate {
	g := &Gate{backend: backend.NewGate(), group: gr, quiet: make(chan struct{})}
	g.backend.Owner = owner
	return g
}

// AnyStopping reports whether some gate is shut and not yet quiet.
func (gr *Group) AnyStopping() bool { return gr.stopping.Load() > 0 }

// list notes that a gate has failed, unless its owner has dismissed it. The first detail is kept.
func (gr *Group) list(g *Gate, detail error) {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	if g.dismissed {
		return
	}
	entry := gr.failed[g]
	if entry == nil {
		entry = new(failure)
		gr.failed[g] = entry
	}
	entry.detail = cmp.Or(entry.detail, detail)
}

// Dismiss says that the gate's own stream or flow has returned its error, or never will
// need to. The device reports nothing of the gate from then on.
func (g *Gate) Dismiss() {
	g.reported.Store(true)
	gr := g.group
	gr.mu.Lock()
	defer gr.mu.Unlock()
	g.dismissed = true
	if entry := gr.failed[g]; entry != nil {
		entry.cleanup.Stop()
		delete(gr.failed, g)
	}
}

// WatchOwner takes a stream or flow that is idle and whose gate is shut. From then on the
// device notices if the owner is collected. Device.Sync leaves out the error of one that is closed.
func WatchOwner[T any](owner *T, g *Gate, ownerClosed bool) {
	gr := g.group
	gr.mu.Lock()
	defer gr.mu.Unlock()
	entry := gr.failed[g]
	if entry == nil {
		return
	}
	entry.ownerClosed = ownerClosed
	if entry.ownerIsGone == nil {
		pointer := weak.Make(owner)
		entry.ownerIsGone = func() bool { return pointer.Value() == nil }
		entry.cleanup = runtime.AddCleanup(owner, ownerCollected, g)
	}
}

func ownerCollected(g *Gate) {
	g.group.mu.Lock()
	defer g.group.mu.Unlock()
	g.group.abandon(g)
}

// abandon forgets a gate whose owner is gone, and keeps only its error. It needs gr.mu.
func (gr *Group) abandon(g *Gate) {
	entry := gr.failed[g]
	delete(gr.failed, g)
	if entry != nil && !g.Reported() {
		if entry.ownerClosed {
			gr.lost.keep(cmp.Or(entry.detail, g.Err()))
		} else {
			gr.abandoned.keep(g.Err())
		}
	}
	g.reported.Store(true) // the lists have taken the error over
}

// Lose keeps an error that has no wait to go to, for Close to return.
func (gr *Group) Lose(err error) {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	gr.lost.keep(err)
}

// NoteReported says that a call has returned err, which may be nil, to the user. The error
// may have come from any gate, through any number of events.
func (gr *Group) NoteReported(err error) {
	if err == nil {
		return
	}
	gr.mu.Lock()
	defer gr.mu.Unlock()
	for g := range gr.failed {
		if !g.Reported() && g.Err() != nil && errors.Is(err, g.Err()) {
			g.reported.Store(true)
		}
	}
	gr.abandoned.removePartsOf(err)
	gr.lost.removePartsOf(err)
}

// shutGates returns the listed gates that are shut, in the order that their owners were made. It needs gr.mu.
func (gr *Group) shutGates() []*Gate {
	var gates []*Gate
	for g := range gr.failed {
		if g.Err() != nil {
			gates = append(gates, g)
		}
	}
	slices.SortFunc(gates, func(a, b *Gate) int { return a.Owner().Number - b.Owner().Number })
	return gates
}

// ErrorsForSync returns what Device.Sync reports, given the errors of the work that it waited for.
func (gr *Group) ErrorsForSync(awaited []error) error {
	if gr.isAboutToRepeat() {
		runtime.GC()
	}
	gr.mu.Lock()
	defer gr.mu.Unlock()
	var list errorList
	for _, g := range gr.shutGates() {
		entry := gr.failed[g]
		switch {
		case entry.ownerIsGone != nil && entry.ownerIsGone():
			gr.abandon(g)
		case !entry.ownerClosed:
			entry.syncs++
			g.reported.Store(true)
			list.add(g.Err())
		}
	}
	for _, err := range awaited {
		if !list.has(err) {
			list.add(err)
		}
	}
	list.takeAll(&gr.abandoned)
	return list.err()
}

// isAboutToRepeat reports whether Device.Sync is about to return an error for the second
// time. It should not if the owner is unreachable, and only a collection can tell.
func (gr *Group) isAboutToRepeat() bool {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	for _, entry := range gr.failed {
		if entry.syncs == 1 && !entry.ownerClosed {
			return true
		}
	}
	return false
}

// ErrorsForClose returns the errors that no wait has reported, and forgets them all.
func (gr *Group) ErrorsForClose() error {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	var list errorList
	for _, g := range gr.shutGates() {
		entry := gr.failed[g]
		entry.cleanup.Stop()
		onlyClosed := entry.detail == nil && g.stoppedByClose() // which the caller of Close knows
		if !g.Reported() && !onlyClosed {
			list.add(cmp.Or(entry.detail, g.Err()))
		}
	}
	clear(gr.failed)
	list.takeAll(&gr.abandoned)
	list.takeAll(&gr.lost)
	return list.err()
}

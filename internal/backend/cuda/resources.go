package cuda

// This file keeps track of what a device must give back to the driver: memory, streams,
// events, modules and graphs. Closing the device releases whatever is left.

import (
	"maps"
	"slices"
	"sync"
)

// A resourceTable knows how to release each resource that a device holds.
// A resource is known by its ticket, a number that is never 0 and is never used again.
type resourceTable struct {
	mu         sync.Mutex
	lastTicket int
	releases   map[int]func() error // by ticket
	graphs     map[int]bool         // the tickets of graphs
	firstErr   error                // for closing the device to report
}

// add takes the function that releases a new resource, and returns its ticket.
func (t *resourceTable) add(release func() error) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.releases == nil {
		t.releases = map[int]func() error{}
	}
	t.lastTicket++
	t.releases[t.lastTicket] = release
	return t.lastTicket
}

// addGraph is add for a graph. A graph uses modules that may be newer than it is, so it must go before them.
func (t *resourceTable) addGraph(release func() error) int {
	ticket := t.add(release)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.graphs == nil {
		t.graphs = map[int]bool{}
	}
	t.graphs[ticket] = true
	return ticket
}

// release releases a resource, unless that has been done or the ticket is 0.
func (t *resourceTable) release(ticket int) {
	t.mu.Lock()
	release := t.releases[ticket]
	delete(t.releases, ticket)
	delete(t.graphs, ticket)
	t.mu.Unlock()
	if release != nil {
		t.keepError(release())
	}
}

// keepError takes an error that no caller can be given. Closing the device reports the first.
func (t *resourceTable) keepError(err error) {
	if err == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.firstErr == nil {
		t.firstErr = err
	}
}

// releaseAll takes the graphs first, and then goes from the newest resource to the oldest.
// Nothing else may be using the table.
func (t *resourceTable) releaseAll() error {
	for ticket := range t.graphs {
		t.release(ticket)
	}
	tickets := slices.Sorted(maps.Keys(t.releases))
	for _, ticket := range slices.Backward(tickets) {
		t.release(ticket)
	}
	return t.firstErr
}

// A resourceGroup is the resources of a table that one owner, such as a queue, releases together.
type resourceGroup struct {
	table *resourceTable

	mu      sync.Mutex
	tickets []int
}

// add adds a new resource to the table and to the group.
func (g *resourceGroup) add(release func() error) { g.adopt(g.table.add(release)) }

// adopt adds a resource that is in the table already.
func (g *resourceGroup) adopt(ticket int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tickets = append(g.tickets, ticket)
}

// releaseAll goes from the newest resource to the oldest. Nothing else may be using the group.
func (g *resourceGroup) releaseAll() {
	for _, ticket := range slices.Backward(g.tickets) {
		g.table.release(ticket)
	}
	g.tickets = nil
}

// maxDeferredReleases is how many releases may wait for a pause.
const maxDeferredReleases = 64

// deferredReleases collects the releases that need loops to be paused, so that many share one pause.
type deferredReleases struct {
	mu      sync.Mutex
	tickets []int
}

// releaseLater is for a resource that can be released only while loops are paused, and is in no hurry.
func (d *Device) releaseLater(ticket int) {
	d.deferred.mu.Lock()
	d.deferred.tickets = append(d.deferred.tickets, ticket)
	isFull := len(d.deferred.tickets) >= maxDeferredReleases
	d.deferred.mu.Unlock()
	if isFull {
		d.releaseDeferred()
	}
}

// releaseDeferred releases all that releaseLater has been given.
func (d *Device) releaseDeferred() {
	d.deferred.mu.Lock()
	tickets := d.deferred.tickets
	d.deferred.tickets = nil
	d.deferred.mu.Unlock()
	if len(tickets) > 0 {
		d.releasePaused(tickets...)
	}
}

// releasePaused pauses loops and releases some resources.
func (d *Device) releasePaused(tickets ...int) {
	_ = d.card.loops.pause(func() error { // the table keeps any error for Close
		for _, ticket := range tickets {
			d.resources.release(ticket)
		}
		return nil
	})
}

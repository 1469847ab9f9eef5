// Package capture turns the calls of streams into a graph.
//
// Capture happens in Go, so it follows the same rules on every device and is not tied to a thread.
// A [Stream] stands in front of one of the engine's streams. It passes its ops on to that, unless
// it is a member of a capture; then each op becomes a node.
//
// A capture begins on one stream, its origin. For each member it keeps the nodes that the member's
// next op will follow. Recording an event notes those nodes in the event, and waiting for the event
// adds them to the waiter's, so records and waits become edges. A stream that waits for such an
// event becomes a member itself:
//
//	s.BeginCapture(g)
//	s.Do(a, Record(fork))                   a ─▶ b ─▶ d
//	t.Do(Wait(fork), c, Record(join))       └──▶ c ───┘
//	s.Do(b, Wait(join), d)
//	s.EndCapture()
//
// A call that a capture cannot express invalidates it. It then adds no more nodes, and ending it
// returns the first such error and removes those that it did add.
//
// Any goroutine may call anything, and the package starts none. One mutex guards every capture,
// since an event can bring any two together. It is taken before the locks of package graph, and is
// never held while ops are submitted to the engine. A stream that is not capturing takes it only
// for ops that record or wait for an event.
package capture

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/graph"
)

var (
	mu     sync.Mutex // guards every capture, and the two counts
	lastID uint64     // of the latest capture to begin
	lastDo int        // numbers the calls of Do that may be captured
)

// A capture lasts from BeginCapture to EndCapture. All its methods need mu.
type capture struct {
	id     uint64
	origin *Stream
	nodes  *graph.Transaction
	allow  func() // ends what a global capture forbids; nil for any other

	deps     map[*Stream][]*graph.Node   // for each member, what its next op follows, perhaps with repeats
	dropped  []*graph.Node               // that SetDeps took out of deps, and so need not be joined
	launches map[*graph.Exec]*graph.Node // the latest launch of each executable
	joins    map[*graph.Node]bool        // the empty nodes that records of events have added

	err   error // the first reason why it is invalid
	ended bool
}

// invalidate makes the capture fail with err, unless err is nil or the capture has failed already.
func (c *capture) invalidate(err error) {
	if c.err == nil {
		c.err = err
	}
}

// follow makes s a member whose next op also follows some nodes.
func (c *capture) follow(s *Stream, nodes ...*graph.Node) {
	s.capture.Store(c)
	c.deps[s] = append(c.deps[s], nodes...)
}

// add takes one op of a member's Do, which has a number.
func (c *capture) add(s *Stream, op core.Op, site errs.Site, do int) {
	task, err := op.Task()
	if signal, isSignal := task.(*plan.Signal); isSignal {
		c.invalidate(site.Wrap(c.addSignal(s, signal, site)))
		return
	}
	c.invalidate(err)
	if task != nil && c.err == nil {
		c.addNode(s, op, plan.SiteOf(task, site), do)
	}
}

// addNode adds a node for a valid op, which the member's next op will follow.
func (c *capture) addNode(s *Stream, op core.Op, site errs.Site, do int) *graph.Node {
	n := c.nodes.Add(site, op, c.deps[s], do)
	c.deps[s] = append(c.deps[s][:0], n)
	return n
}

// addLaunch adds a node for a launch of an executable, which runs op. Like real launches, those
// of one executable follow each other, whichever members they are on.
func (c *capture) addLaunch(s *Stream, e *graph.Exec, op core.Op, site errs.Site) {
	op = op.AsLaunch(c.id)
	c.invalidate(site.Wrap(op.Err()))
	if c.err != nil {
		return
	}
	if earlier := c.launches[e]; earlier != nil {
		c.follow(s, earlier)
	}
	c.launches[e] = c.addNode(s, op, site, 0)
}

// end ends the capture in every member. It returns a node that follows all that was
// captured, or nil if it fails and sets c.err.
func (c *capture) end(site errs.Site) *graph.Node {
	var tail *graph.Node
	if c.err == nil {
		last := graph.SortUnique(c.deps[c.origin])
		c.deps[c.origin] = last
		node, err := c.nodes.Commit(site, last, c.checkJoined)
		tail = node
		c.invalidate(site.Wrap(err))
	}
	if c.err != nil {
		c.nodes.Rollback()
	}
	for s := range c.deps {
		s.capture.Store(nil)
	}
	if c.allow != nil {
		c.allow()
	}
	// Events that were recorded in the capture keep c alive, and must not keep its graph.
	*c = capture{origin: c.origin, err: c.err, ended: true}
	return tail
}

// checkJoined returns an error if another member has captured work that the origin has not
// waited for. It goes back along the edges from the origin's last nodes, and crosses off
// the last nodes of the others.
func (c *capture) checkJoined(depsOf graph.DepsFunc) error {
	unjoined := c.lastWorkOfOthers(depsOf)
	seen := map[*graph.Node]bool{}
	pending := slices.Concat(c.deps[c.origin], c.dropped)
	for len(pending) > 0 && len(unjoined) > 0 {
		n := pending[0]
		pending = pending[1:]
		if !seen[n] {
			seen[n] = true
			delete(unjoined, n)
			pending = append(pending, depsOf(n)...)
		}
	}
	if len(unjoined) == 0 {
		return nil
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(unjoined)), graph.Compare)
	return fmt.Errorf("%w: %v is on a forked stream that was not joined; record an event after it and wait for that", errs.ErrCapture, first)
}

// lastWorkOfOthers returns the last nodes of the members other than the origin. In place of a join
// that the capture made itself, which nothing need wait for, it has the nodes that the join follows.
func (c *capture) lastWorkOfOthers(depsOf graph.DepsFunc) map[*graph.Node]bool {
	var pending []*graph.Node
	for s, deps := range c.deps {
		if s != c.origin {
			pending = append(pending, deps...)
		}
	}
	work := map[*graph.Node]bool{}
	seenJoins := map[*graph.Node]bool{}
	for len(pending) > 0 {
		n := pending[0]
		pending = pending[1:]
		switch {
		case !c.joins[n]:
			work[n] = true
		case !seenJoins[n]:
			seenJoins[n] = true
			pending = append(pending, depsOf(n)...)
		}
	}
	return work
}

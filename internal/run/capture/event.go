package capture

// This file turns the records and waits of a capture's members into edges.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/graph"
)

// A point is what an event stands for once it has been recorded in a capture.
type point struct {
	capture *capture
	nodes   []*graph.Node // that a wait for the event follows
}

// IsPoint implements [event.Point].
func (*point) IsPoint() {}

// pointOf returns nil unless a record, which may be nil, was made in a capture.
func pointOf(r *event.Record) *point {
	p, _ := r.Point().(*point)
	return p
}

// maxPointNodes is the most nodes that an event stands for. More get an empty node after them,
// or else joining many streams and forking many would take an edge for each pair.
const maxPointNodes = 16

// currentPoint returns the point that a member has reached.
func (c *capture) currentPoint(s *Stream, site errs.Site) *point {
	c.deps[s] = graph.SortUnique(c.deps[s])
	if len(c.deps[s]) > maxPointNodes {
		join := c.nodes.Add(site, core.Op{}, c.deps[s], 0)
		c.joins[join] = true
		c.deps[s] = []*graph.Node{join}
	}
	return &point{capture: c, nodes: slices.Clone(c.deps[s])}
}

// addSignal takes a member's record or wait, and returns an error if the capture cannot express it.
func (c *capture) addSignal(s *Stream, signal *plan.Signal, site errs.Site) error {
	if err := s.engine.CheckSignal(signal); err != nil {
		return err
	}
	e := event.Of(signal)
	if !signal.Wait {
		e.RecordInCapture(c.currentPoint(s, site))
		return nil
	}

	latest := e.Latest()
	if latest == nil {
		return nil // an event that was never recorded counts as done
	}
	p := pointOf(latest)
	if p == nil {
		return fmt.Errorf("%w: Wait for work outside the capture; to wait at each launch, add the Wait to the graph by hand", errs.ErrCapture)
	}
	if p.capture != c {
		err := fmt.Errorf("%w: Wait for an event that was recorded in another capture", errs.ErrCapture)
		p.capture.invalidate(site.Wrap(err))
		return err
	}
	c.follow(s, p.nodes...)
	return nil
}

// join makes a stream that is not capturing a member of the capture in which an awaited event
// was recorded, and reports whether it could. It needs mu.
func (s *Stream) join(wait *plan.Signal) bool {
	e := event.Of(wait)
	p := pointOf(e.Latest())
	if p == nil || p.capture.ended || p.capture.origin.device != s.device {
		return false
	}
	if s.closed.Load() || e.Err() != nil {
		return false
	}
	p.capture.follow(s, p.nodes...)
	return true
}

// RecordForHost returns the latest record of an event, for a call that waits for it on the host.
// If that was made in a capture, the call is an error, and invalidates the capture.
func RecordForHost(e *event.Event, call string, site errs.Site) (*event.Record, error) {
	if err := e.Err(); err != nil {
		return nil, err
	}
	latest := e.Latest()
	p := pointOf(latest)
	if p == nil {
		return latest, nil
	}
	err := site.Wrap(fmt.Errorf("%w: %s of an event that was recorded in a capture", errs.ErrCapture, call))
	mu.Lock()
	defer mu.Unlock()
	p.capture.invalidate(err)
	return nil, err
}

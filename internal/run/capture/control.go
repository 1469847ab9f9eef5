package capture

// This file begins and ends a stream's capture, and lets the user look at it and steer it.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/graph"
)

// A Mode says what else may happen on the device during a capture. Its values are those of braid.CaptureMode.
type Mode int

const (
	// Relaxed allows everything that does not involve the capturing streams.
	Relaxed Mode = iota
	// Global forbids the calls that would act on the device at once.
	Global
)

// Begin makes the stream the origin of a capture into a graph, whose first op will follow deps.
func (s *Stream) Begin(g *graph.Graph, mode Mode, deps []*graph.Node) error {
	if err := s.Err(); err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	if err := s.checkBegin(g, mode); err != nil {
		return err
	}
	nodes, err := g.Begin(deps)
	if err != nil {
		return err
	}

	lastID++
	c := &capture{
		id:       lastID,
		origin:   s,
		nodes:    nodes,
		deps:     map[*Stream][]*graph.Node{},
		launches: map[*graph.Exec]*graph.Node{},
		joins:    map[*graph.Node]bool{},
	}
	if mode == Global {
		c.allow = s.device.Forbid(func(violation error) {
			mu.Lock()
			defer mu.Unlock()
			c.invalidate(violation)
		})
	}
	c.follow(s, deps...)
	return nil
}

// checkBegin needs mu.
func (s *Stream) checkBegin(g *graph.Graph, mode Mode) error {
	device, err := g.Device()
	switch {
	case err != nil:
		return err
	case s.closed.Load():
		return errs.Closed("the stream")
	case mode != Relaxed && mode != Global:
		return errs.Invalid("unknown capture mode %d", mode)
	case device != s.device:
		return errs.Invalid("the graph is on another device")
	case s.IsCapturing():
		return fmt.Errorf("%w: the stream is already capturing", errs.ErrCapture)
	}
	return nil
}

// IsCapturing reports whether a valid stream is a member of a capture. It takes no lock.
func (s *Stream) IsCapturing() bool { return s.capture.Load() != nil }

// withCapture calls f with the stream's capture and with mu held, or else returns why there is none.
func (s *Stream) withCapture(f func(*capture) error) error {
	if err := s.Err(); err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	if c := s.capture.Load(); c != nil {
		return f(c)
	}
	if s.closed.Load() {
		return errs.Closed("the stream")
	}
	return fmt.Errorf("%w: the stream is not capturing", errs.ErrCapture)
}

// ifCapturing calls f with the stream's capture and with mu held, and reports whether there is one.
func (s *Stream) ifCapturing(f func(*capture)) bool {
	if s.Err() != nil || !s.IsCapturing() {
		return false
	}
	err := s.withCapture(func(c *capture) error {
		f(c)
		return nil
	})
	return err == nil
}

// End ends the capture that began on this stream, and returns a node that follows all that was captured.
func (s *Stream) End(site errs.Site) (*graph.Node, error) {
	var tail *graph.Node
	err := s.withCapture(func(c *capture) error {
		if c.origin == s {
			tail = c.end(site)
		} else {
			c.invalidate(site.Wrap(fmt.Errorf("%w: EndCapture on a stream that joined the capture and did not begin it", errs.ErrCapture)))
		}
		return c.err
	})
	return tail, err
}

// RefuseCall takes a call that a capturing stream does not allow. It invalidates the stream's
// capture and returns the reason, or returns nil if the stream is not capturing.
func (s *Stream) RefuseCall(call string, site errs.Site) error {
	var violation error
	s.ifCapturing(func(c *capture) {
		violation = violationBy(call, site)
		c.invalidate(violation)
	})
	return violation
}

func violationBy(call string, site errs.Site) error {
	return site.Wrap(fmt.Errorf("%w: %s on a stream that is capturing", errs.ErrCapture, call))
}

// abandon invalidates the capture of a stream that has been marked closed. If the stream is the
// origin it ends the capture too, since no one else can.
func (s *Stream) abandon(site errs.Site) {
	// It looks with mu held, since a Begin that did not see the mark may be under way.
	mu.Lock()
	defer mu.Unlock()
	c := s.capture.Load()
	if c == nil {
		return
	}
	c.invalidate(violationBy("Close", site))
	if c.origin == s {
		c.end(site)
	}
}

// An Info describes a stream's part in a capture.
type Info struct {
	ID          uint64
	Graph       *graph.Graph
	Deps        []*graph.Node // what the stream's next op will follow
	Invalidated bool
}

// Info describes the stream's capture, and reports whether there is one.
func (s *Stream) Info() (info Info, isCapturing bool) {
	isCapturing = s.ifCapturing(func(c *capture) {
		info = Info{
			ID:          c.id,
			Graph:       c.nodes.Graph(),
			Deps:        graph.SortUnique(slices.Clone(c.deps[s])),
			Invalidated: c.err != nil,
		}
	})
	return info, isCapturing
}

// AddDeps adds to the nodes that the stream's next op will follow.
func (s *Stream) AddDeps(deps []*graph.Node) error { return s.changeDeps(deps, false) }

// SetDeps replaces the nodes that the stream's next op will follow.
func (s *Stream) SetDeps(deps []*graph.Node) error { return s.changeDeps(deps, true) }

func (s *Stream) changeDeps(deps []*graph.Node, replace bool) error {
	return s.withCapture(func(c *capture) error {
		if err := cmp.Or(c.err, c.nodes.Graph().Has(deps...)); err != nil {
			return err
		}
		if replace {
			c.dropped = append(c.dropped, c.deps[s]...)
			c.deps[s] = nil
		}
		c.follow(s, deps...)
		return nil
	})
}

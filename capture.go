package braid

// Capture happens in Go, so it follows the same rules on every device and is
// not tied to a thread. This file is its public side; record.go does the work.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A CaptureMode says what else may happen on the device during a capture.
type CaptureMode int

const (
	// Relaxed allows everything that does not involve the capturing streams.
	Relaxed CaptureMode = iota
	// Global makes [Make], [MakePinned] and [Device.Sync] fail, in any goroutine,
	// and invalidate the capture. It catches code that would act at once where
	// it was meant to be recorded.
	Global
)

// A CaptureStatus says whether a stream is capturing.
type CaptureStatus int

// The statuses. An invalidated capture records nothing more, but must still be ended.
const (
	NotCapturing CaptureStatus = iota
	Capturing
	Invalidated
)

// CaptureInfo describes a stream's part in a capture.
type CaptureInfo struct {
	Status CaptureStatus
	ID     uint64  // the same for all streams of one capture, and never used again
	Graph  *Graph  // nodes may be added to it by hand
	Deps   []*Node // what the stream's next op will follow
}

// BeginCapture makes the stream add its ops to g, starting after deps, instead of
// running them. Another stream joins the capture by waiting for an event that was
// recorded in it, and such records and waits become edges.
//
// A graph has one capture at a time, and cannot be instantiated or cloned until that ends.
func (s *Stream) BeginCapture(g *Graph, mode CaptureMode, deps ...*Node) error {
	site := errs.Caller()
	if err := s.check(); err != nil {
		return site.Wrap(err)
	}
	captureMu.Lock()
	defer captureMu.Unlock()
	return site.Wrap(g.locked(func() error {
		switch {
		case s.closed.Load():
			return errs.Closed("the stream")
		case mode != Relaxed && mode != Global:
			return errs.Invalid("unknown capture mode %d", mode)
		case g.device != s.device:
			return errs.Invalid("the graph is on another device")
		case s.capture.Load() != nil:
			return fmt.Errorf("%w: the stream is already capturing", ErrCapture)
		case g.capturing:
			return errStillCapturing
		}
		if err := cmp.Or(s.home.Err(), g.has(deps...)); err != nil {
			return err
		}
		lastCaptureID++
		c := &capture{
			id: lastCaptureID, graph: g, origin: s, nodesBefore: len(g.nodes), errBefore: g.err,
			deps: map[*Stream][]*Node{}, latest: map[*Exec]*Node{}, joins: map[*Node]bool{}, lift: func() {},
		}
		if mode == Global {
			c.lift = (*core.Device)(s.device).Ban(func(err error) {
				captureMu.Lock()
				defer captureMu.Unlock()
				c.invalidate(err)
			})
		}
		g.capturing = true
		c.follow(s, deps)
		return nil
	}))
}

// EndCapture ends the capture that began on this stream, in every stream that
// joined it. It returns a node that follows all that was captured, which is a new
// empty one unless there is a single last node.
//
// It fails if the capture was invalidated, if another stream captured work that this
// one did not wait for, or if one Do counts on zeros in a [Temp] that another writes.
// All nodes added since BeginCapture are then removed from the graph.
func (s *Stream) EndCapture() (tail *Node, err error) {
	site := errs.Caller()
	err = s.capturing(func(c *capture) error {
		if c.origin != s {
			c.invalidate(site.Wrap(fmt.Errorf("%w: EndCapture on a stream that joined the capture and did not begin it", ErrCapture)))
			return c.err
		}
		tail = c.end(site)
		return c.err
	})
	return tail, site.Wrap(err)
}

// capturing calls f with the stream's capture, and with captureMu locked.
func (s *Stream) capturing(f func(*capture) error) error {
	if err := s.check(); err != nil {
		return err
	}
	captureMu.Lock()
	defer captureMu.Unlock()
	switch c := s.capture.Load(); {
	case c != nil:
		return f(c)
	case s.closed.Load():
		return errs.Closed("the stream")
	}
	return fmt.Errorf("%w: the stream is not capturing", ErrCapture)
}

// CaptureInfo describes the stream's capture. It is zero if there is none.
func (s *Stream) CaptureInfo() (info CaptureInfo) {
	_ = s.capturing(func(c *capture) error {
		info = CaptureInfo{Capturing, c.id, c.graph, sortedSet(slices.Clone(c.deps[s]))}
		if c.err != nil {
			info.Status = Invalidated
		}
		return nil
	})
	return info
}

// SetCaptureDeps replaces the nodes that the stream's next op will follow. Those
// that it drops need not be joined.
func (s *Stream) SetCaptureDeps(deps ...*Node) error { return s.changeDeps(deps, true) }

// AddCaptureDeps adds to the nodes that the stream's next op will follow.
func (s *Stream) AddCaptureDeps(deps ...*Node) error { return s.changeDeps(deps, false) }

func (s *Stream) changeDeps(deps []*Node, replace bool) error {
	return errs.Above(1).Wrap(s.capturing(func(c *capture) error {
		if err := cmp.Or(c.err, c.graph.locked(func() error { return c.graph.has(deps...) })); err != nil {
			return err
		}
		if replace {
			c.dropped, c.deps[s] = append(c.dropped, c.deps[s]...), nil
		}
		c.follow(s, deps)
		return nil
	}))
}

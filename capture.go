package braid

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/capture"
)

// A CaptureMode says what else may happen on the device during a capture.
type CaptureMode int

const (
	// Relaxed allows everything that does not involve the capturing streams.
	Relaxed CaptureMode = iota
	// Global makes [Make], [MakePinned] and [Device.Sync] fail, in any goroutine,
	// and invalidate the capture. It catches code that would act at once where
	// it was meant to be captured.
	Global
)

// A CaptureStatus says whether a stream is capturing.
type CaptureStatus int

// The statuses. An invalidated capture takes nothing more, but must still be ended.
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
	return errs.Caller().Wrap(s.inside().Begin(g.inside(), capture.Mode(mode), nodeInsides(deps)))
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
	last, err := s.inside().End(site)
	return (*Node)(last), site.Wrap(err)
}

// CaptureInfo describes the stream's capture. It is zero if there is none.
func (s *Stream) CaptureInfo() CaptureInfo {
	inside, isCapturing := s.inside().Info()
	if !isCapturing {
		return CaptureInfo{}
	}
	info := CaptureInfo{Status: Capturing, ID: inside.ID, Graph: (*Graph)(inside.Graph)}
	if inside.Invalidated {
		info.Status = Invalidated
	}
	for _, n := range inside.Deps {
		info.Deps = append(info.Deps, (*Node)(n))
	}
	return info
}

// SetCaptureDeps replaces the nodes that the stream's next op will follow. Those
// that it drops need not be joined.
func (s *Stream) SetCaptureDeps(deps ...*Node) error {
	return errs.Caller().Wrap(s.inside().SetDeps(nodeInsides(deps)))
}

// AddCaptureDeps adds to the nodes that the stream's next op will follow.
func (s *Stream) AddCaptureDeps(deps ...*Node) error {
	return errs.Caller().Wrap(s.inside().AddDeps(nodeInsides(deps)))
}

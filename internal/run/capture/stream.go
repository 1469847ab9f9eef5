package capture

// This file sends each call of a stream to its capture, or else to the engine.

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/run/graph"
	"github.com/braid-gpu/braid/internal/run/stream"
)

// A Stream is the inside of braid.Stream: one of the engine's streams, and its part in a capture.
type Stream struct {
	_       [0]func() // so that == on values does not become part of the API
	device  *core.Device
	engine  *engine.Device
	stream  *stream.Stream
	err     error // why it could not be made
	closed  atomic.Bool
	capture atomic.Pointer[capture] // nil unless it is a member; set only with mu held
}

// NewStream takes any priority, and uses the nearest that the device has.
func NewStream(device *core.Device, priority int) (*Stream, error) {
	e, err := device.Engine()
	if err != nil {
		return nil, err
	}
	priority = min(max(priority, 0), e.Info().MaxPriority)
	return &Stream{device: device, engine: e, stream: e.NewStream(priority)}, nil
}

// BrokenStream returns a stream that fails every call.
func BrokenStream(err error) *Stream { return &Stream{err: err} }

// Err returns an error unless the stream is valid, which means that it came from NewStream.
func (s *Stream) Err() error {
	switch {
	case s != nil && s.err != nil:
		return s.err
	case s == nil || s.stream == nil:
		return errs.Invalid("the stream is nil or did not come from NewStream")
	}
	return nil
}

// OwnSite returns the line that made a lone op, if that can stand for the line of its Do. Otherwise it returns 0.
func (s *Stream) OwnSite(ops []core.Op) errs.Site {
	if len(ops) != 1 || s.Err() != nil || s.closed.Load() || s.engine.Err() != nil {
		return 0
	}
	return ops[0].OwnSite(s.stream.CanUse)
}

// Do submits ops, or captures them.
func (s *Stream) Do(site errs.Site, ops ...core.Op) {
	if err := s.Err(); err != nil {
		core.Seq(ops...).Lose(site, err)
		return
	}
	if slices.ContainsFunc(ops, core.Op.HasChoices) {
		ops = s.choose(ops)
	}
	hasSignals := slices.ContainsFunc(ops, core.Op.HasSignals)
	if !hasSignals && !s.IsCapturing() {
		core.Submit(s.stream, site, ops...)
		return
	}
	if hasSignals {
		ops = splitAtSignals(ops)
	}
	for len(ops) > 0 {
		toSubmit, rest := s.intercept(site, ops)
		if len(toSubmit) > 0 {
			core.Submit(s.stream, site, toSubmit...)
		}
		ops = rest
	}
}

// choose returns ops as the stream's device runs them.
func (s *Stream) choose(ops []core.Op) []core.Op {
	chosen := make([]core.Op, len(ops))
	for i, op := range ops {
		chosen[i] = op.On(s.device)
	}
	return chosen
}

// splitAtSignals returns ops that do the same, in which each record or wait of a sequence stands alone.
func splitAtSignals(ops []core.Op) []core.Op {
	var parts []core.Op
	for _, op := range ops {
		parts = append(parts, op.SplitAtSignals()...)
	}
	return parts
}

// intercept captures all the ops if the stream is capturing, and otherwise returns those to submit.
// It stops after a wait that makes the stream join a capture, since the ops before that must
// be submitted before the rest record any event.
func (s *Stream) intercept(site errs.Site, ops []core.Op) (toSubmit, rest []core.Op) {
	mu.Lock()
	defer mu.Unlock()
	lastDo++
	if c := s.capture.Load(); c != nil {
		for _, op := range ops {
			c.add(s, op, site, lastDo)
		}
		return nil, nil
	}

	recorded := map[plan.Event]bool{} // by the ops to submit
	for i, op := range ops {
		task, _ := op.Task()
		signal, isSignal := task.(*plan.Signal)
		if isSignal && signal.Wait {
			if recorded[signal.Event] {
				continue // the stream's own order is the wait
			}
			if s.join(signal) {
				return toSubmit, ops[i+1:]
			}
		}
		if isSignal && !signal.Wait {
			recorded[signal.Event] = true
		}
		toSubmit = append(toSubmit, op)
	}
	return toSubmit, nil
}

// Make has a new buffer allocated when a valid stream gets here. If the stream is capturing,
// the buffer becomes a temporary of the graph instead.
func (s *Stream) Make(b *plan.Buffer, site errs.Site) {
	captured := s.ifCapturing(func(c *capture) {
		b.Capture = c.id
		c.nodes.Own(b)
	})
	if !captured {
		s.engine.Memory().Adopt(b)
		s.stream.Reserve(b, site)
	}
}

// Launch submits a run of an executable, or captures it.
func (s *Stream) Launch(e *graph.Exec, site errs.Site) {
	if err := s.Err(); err != nil {
		e.Lose(site, err)
		return
	}
	wasCapturing := s.IsCapturing()
	launch, err := e.NewLaunch(s.engine, wasCapturing, site)
	if err != nil {
		s.Do(site, e.FailedOp(site, err))
		return
	}
	// The capture may have ended meanwhile.
	captured := wasCapturing && s.ifCapturing(func(c *capture) { c.addLaunch(s, e, launch.Op, site) })
	if !captured {
		launch.Submit(s.stream, site)
	}
}

// LaunchGraph is Launch for a graph's own executable.
func (s *Stream) LaunchGraph(g *graph.Graph, site errs.Site) {
	e, err := g.OwnExec(site)
	switch {
	case err == nil:
		s.Launch(e, site)
	case s.Err() == nil:
		s.Do(site, g.FailedOp(site, err))
	default:
		g.FailedOp(site, err).Lose(site, err)
	}
}

// Sync waits for the work submitted so far to a valid stream.
func (s *Stream) Sync(ctx context.Context) error { return s.stream.Sync(ctx) }

// Done reports whether all the work submitted so far has ended. A stream that is not valid has none.
func (s *Stream) Done() bool { return s.Err() != nil || s.stream.Done() }

// Close refuses further work, and invalidates a capture that the stream is a member of.
func (s *Stream) Close(site errs.Site) error {
	if err := s.Err(); err != nil {
		return err
	}
	s.closed.Store(true)
	s.abandon(site)
	return s.stream.Close()
}

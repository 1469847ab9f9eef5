package braid

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// A Stream runs ops in the order submitted. Streams never wait for each other
// except through events.
//
// After an error, a stream skips or abandons its work until [Stream.Sync] has
// reported it. The elements that this work could write are then unspecified.
type Stream struct {
	_       [0]func() // so that == on values does not become part of the API
	device  *Device
	home    *engine.Device
	stream  *engine.Stream
	err     error // why it could not be made
	closed  atomic.Bool
	capture atomic.Pointer[capture]
}

// A StreamOption changes how [Device.NewStream] sets a stream up. The zero StreamOption changes nothing.
type StreamOption struct{ apply func(*streamSettings) }

type streamSettings struct{ priority int }

// Priority makes the device prefer this stream's waiting kernels to those of
// streams with a lower level. The default is 0, and a level outside 0 to
// [Device.MaxPriority] counts as the nearest inside.
func Priority(level int) StreamOption {
	return StreamOption{func(s *streamSettings) { s.priority = level }}
}

// NewStream returns a stream, which holds no device resources while it is idle.
func (d *Device) NewStream(opts ...StreamOption) *Stream {
	e, err := d.engine()
	if err != nil {
		return &Stream{err: errs.Caller().Wrap(err)}
	}
	var settings streamSettings
	for _, o := range opts {
		if o.apply != nil {
			o.apply(&settings)
		}
	}
	priority := min(max(settings.priority, 0), e.Info.MaxPriority)
	return &Stream{device: d, home: e, stream: e.NewStream(priority)}
}

func (s *Stream) check() error {
	switch {
	case s != nil && s.err != nil:
		return s.err
	case s == nil || s.stream == nil:
		return errs.Invalid("the stream is nil or did not come from NewStream")
	}
	return nil
}

// Do submits ops, which run one after another, or records them if the stream is
// capturing. It returns at once unless the stream's queue is full.
func (s *Stream) Do(ops ...Op) {
	if err := s.check(); err != nil {
		core.Op(Seq(ops...)).Orphan(errs.Caller(), err)
		return
	}
	site := s.ownSite(ops)
	if site == 0 {
		site = errs.Caller()
	}
	s.do(site, insides(ops)...)
}

// ownSite returns the line that made a lone op, if that can stand for the line of its Do. Otherwise it returns 0.
func (s *Stream) ownSite(ops []Op) errs.Site {
	if len(ops) != 1 || s.closed.Load() || s.home.Err() != nil {
		return 0
	}
	return core.Op(ops[0]).OwnSite(s.home.CanUse)
}

func (s *Stream) do(site errs.Site, ops ...core.Op) {
	if slices.ContainsFunc(ops, core.Op.HasSignals) {
		ops = splitAtSignals(ops)
	} else if s.capture.Load() == nil {
		core.Submit(s.stream, site, ops...)
		return
	}
	for len(ops) > 0 {
		submit, rest := s.intercept(site, ops)
		core.Submit(s.stream, site, submit...)
		ops = rest
	}
}

// Sync waits for the work submitted so far, returns its first error, and clears that.
// Every Sync that was already waiting returns that error.
//
// If ctx ends first, Sync drops the work that has not started, stops loops at
// their next pass, cancels the context of host functions, and returns promptly.
// It first lets a download that has begun end, so that a slice is whole or untouched.
// Either way, that work touches no Go slice after Sync has returned.
func (s *Stream) Sync(ctx context.Context) error {
	err := s.check()
	switch {
	case err != nil:
	case ctx == nil:
		err = errNilContext
	case s.capture.Load() != nil:
		err = s.violate(errs.Caller(), "Sync")
	}
	if err == nil {
		err = s.stream.Sync(ctx)
	}
	if err == nil {
		return nil
	}
	return errs.Caller().Wrap(err)
}

// Done reports whether all the work submitted so far has ended, well or not. It
// does not wait, and it does not disturb a capture.
func (s *Stream) Done() bool { return s.check() != nil || s.stream.Done() }

// Close refuses further work and lets the rest end, without waiting for it. It
// returns an error that has already happened and that Sync has not reported; a
// later one can still be had from Sync.
// Closing a stream invalidates a capture that it is part of.
func (s *Stream) Close() error {
	site := errs.Caller()
	if err := s.check(); err != nil {
		return site.Wrap(err)
	}
	s.closed.Store(true)
	s.abandonCapture(site)
	return site.Wrap(s.stream.Close())
}

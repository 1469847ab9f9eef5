package randprog

// This file runs a program on a device.

import (
	"context"
	"errors"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

// A Way is one of Braid's ways to order a program's ops.
type Way struct {
	Name string
	run  func(context.Context, *braid.Device, *Program) (*session, error)
}

// The ways. Those that make a graph launch it twice, each time from the program's start.
var (
	Stream   = Way{"stream", withoutFlow(onStream)}
	Captured = Way{"captured", withoutFlow(asCapture)}
	Ways     = []Way{Stream, Captured, {"graph", withoutFlow(asGraph)}, {"flow", inFlow}, {"recorded", asRecordedFlow}}
)

// Run runs a program, and releases all that it made on the device.
func (w Way) Run(ctx context.Context, dev *braid.Device, p *Program) (*Result, error) {
	s, err := w.run(ctx, dev, p)
	return p.visible(s.result), s.close(err)
}

// AsOp calls use with the whole program, whose arrays last until that returns.
func (p *Program) AsOp(dev *braid.Device, use func(braid.Op) error) error {
	s := newSession(dev, p, nil)
	return s.close(use(s.whole()))
}

// A session is a program's arrays on a device.
type session struct {
	world
	program   *Program
	result    *Result
	stream    *braid.Stream
	uploads   []braid.Op // that give the arrays their first values
	downloads []braid.Op // that fetch them into result
	padded    []paddedMatrix
	closers   []func() error
}

// newSession makes the arrays, in a flow unless f is nil.
func newSession(dev *braid.Device, p *Program, f *flow.Flow) *session {
	s := &session{program: p, result: p.start(), stream: dev.NewStream()}
	s.world = world{dev: dev, outputs: s.result.Outputs, faulty: nowhere}
	for i, spec := range p.arrays {
		var a *braid.Array[int64]
		switch {
		case spec.home == temporary: // see submissions
		case f != nil && spec.gap > 0:
			a = s.bindRows(f, s.result.Arrays[i], spec)
		case f != nil && spec.isBound():
			a = flow.Bind(f, s.result.Arrays[i], spec.extents...)
		case f != nil && spec.home == made:
			a = flow.Make[int64](f, spec.extents...)
			s.downloads = append(s.downloads, braid.Download(s.result.Arrays[i], a))
		default:
			a = braid.MakeOn[int64](s.stream, spec.extents...)
			s.closers = append(s.closers, a.Close)
			s.uploads = append(s.uploads, braid.Upload(a, spec.start))
			s.downloads = append(s.downloads, braid.Download(s.result.Arrays[i], a))
		}
		s.arrays = append(s.arrays, a)
	}
	if p.flags > 0 { // views of one array, to be told apart by region
		flags := braid.MakeOn[bool](s.stream, p.flags)
		s.closers = append(s.closers, flags.Close)
		for i := range p.flags {
			s.flags = append(s.flags, flags.View(braid.Span(i, i+1)))
		}
	}
	return s
}

func (s *session) close(err error) error {
	for _, release := range s.closers {
		err = errors.Join(err, release())
	}
	return err
}

// reset puts the Go slices back as they were before the program.
func (s *session) reset() {
	for i, a := range s.program.arrays {
		copy(s.result.Arrays[i], a.start)
	}
	for _, m := range s.padded {
		m.spread()
	}
	for _, output := range s.outputs {
		clear(output)
	}
}

// A submission is the ops of a group.
type submission struct {
	ops    []braid.Op
	forked bool
}

// inOrder returns ops for one Do. Those of a fork become the nodes of a graph.
func (s submission) inOrder(dev *braid.Device) []braid.Op {
	if s.forked {
		return []braid.Op{withoutEdges(dev, s.ops)}
	}
	return s.ops
}

// submissions returns those of the program's groups. Their temporaries are new,
// or a second run would seem to want what the first had left in them.
func (s *session) submissions() (list []submission) {
	for i, spec := range s.program.arrays {
		if spec.home == temporary {
			s.arrays[i] = braid.Temp[int64](spec.extents...)
		}
	}
	for _, group := range s.program.groups {
		list = append(list, submission{s.ops(group.statements), group.forked})
	}
	return list
}

// allSubmissions also has a first that sets the arrays, and a last that fetches them.
func (s *session) allSubmissions() []submission {
	return slices.Concat([]submission{{ops: s.uploads}}, s.submissions(), []submission{{ops: s.downloads}})
}

func withoutFlow(run func(context.Context, *session) error) func(context.Context, *braid.Device, *Program) (*session, error) {
	return func(ctx context.Context, dev *braid.Device, p *Program) (*session, error) {
		s := newSession(dev, p, nil)
		return s, run(ctx, s)
	}
}

// submitToStream gives each branch of a fork a stream of its own, and returns those.
func (s *session) submitToStream() (sides []*braid.Stream) {
	for i, sub := range s.allSubmissions() {
		switch {
		case sub.forked:
			sides = append(sides, s.fork(sub.ops)...)
		case i%2 == 0:
			s.stream.Do(sub.ops...)
		default:
			s.stream.Do(braid.Seq(sub.ops...))
		}
	}
	return sides
}

func (s *session) fork(branches []braid.Op) (sides []*braid.Stream) {
	forked := s.dev.NewEvent()
	s.stream.Do(braid.Record(forked))
	var joins []braid.Op
	for _, branch := range branches {
		side, done := s.dev.NewStream(), s.dev.NewEvent()
		side.Do(braid.Wait(forked), branch, braid.Record(done))
		sides = append(sides, side)
		joins = append(joins, braid.Wait(done))
	}
	s.stream.Do(joins...)
	return sides
}

func onStream(ctx context.Context, s *session) error {
	sides := s.submitToStream()
	err := s.stream.Sync(ctx)
	for _, side := range sides {
		err = errors.Join(err, side.Sync(ctx))
	}
	return err
}

func asCapture(ctx context.Context, s *session) error {
	g := braid.NewGraph(s.dev)
	if err := s.stream.Sync(ctx); err != nil { // which has made the arrays
		return err
	}
	if err := s.stream.BeginCapture(g, braid.Relaxed); err != nil {
		return err
	}
	s.submitToStream()
	if _, err := s.stream.EndCapture(); err != nil {
		return err
	}
	return s.launchTwice(ctx, g)
}

func (s *session) whole() (all braid.Op) {
	for _, sub := range s.allSubmissions() {
		all = braid.Seq(all, braid.Seq(sub.inOrder(s.dev)...))
	}
	return all
}

func asGraph(ctx context.Context, s *session) error {
	g := braid.NewGraph(s.dev)
	g.Add(s.whole())
	return s.launchTwice(ctx, g)
}

// submitToFlow makes the arrays in a flow, and gives it the whole program.
func submitToFlow(dev *braid.Device, p *Program, f *flow.Flow) *session {
	s := newSession(dev, p, f)
	for _, sub := range s.allSubmissions() {
		f.Do(sub.inOrder(dev)...)
	}
	return s
}

func inFlow(ctx context.Context, dev *braid.Device, p *Program) (*session, error) {
	f := flow.New(dev)
	s := submitToFlow(dev, p, f)
	return s, errors.Join(f.Finish(ctx), s.stream.Sync(ctx), s.gatherRows())
}

func asRecordedFlow(ctx context.Context, dev *braid.Device, p *Program) (s *session, _ error) {
	g, err := flow.Record(dev, func(f *flow.Flow) { s = submitToFlow(dev, p, f) })
	if err != nil {
		return s, err
	}
	return s, errors.Join(s.launchTwice(ctx, g), s.gatherRows())
}

func (s *session) launchTwice(ctx context.Context, g *braid.Graph) error {
	s.closers = append(s.closers, g.Close)
	g.Submit(s.stream)
	if err := s.stream.Sync(ctx); err != nil {
		return err
	}
	s.reset()
	g.Submit(s.stream)
	return s.stream.Sync(ctx)
}

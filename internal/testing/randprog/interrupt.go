package randprog

// This file stops a program on the way, and checks what is left.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

// Steps returns the number of places at which the program can be cancelled:
// before each of its outermost statements, and after the last.
func (p *Program) Steps() int {
	steps := 1
	for _, group := range p.groups {
		steps += len(group.statements)
	}
	return steps
}

// FaultPlaces returns the number of loops and counts that can be made to fault.
func (p *Program) FaultPlaces() int { return p.faultPlaces }

// cancelling inserts a host function that calls cancel at some step of the program's own submissions.
func cancelling(submissions []submission, step int, cancel func()) []submission {
	host := braid.Host(func(context.Context) error {
		cancel()
		return nil
	})
	for i, s := range submissions {
		if step < len(s.ops) {
			submissions[i].ops = slices.Insert(s.ops, step, host) // in a fork it is one more branch
			return submissions
		}
		step -= len(s.ops)
	}
	return append(submissions, submission{ops: []braid.Op{host}})
}

// Interrupt runs the program on one stream again and again: cancelled at each of some steps, with a
// fault at each of some places, and at last to its end. No interruption may change an element
// that the program leaves alone, and the stream must work afterwards.
func (p *Program) Interrupt(ctx context.Context, dev *braid.Device, steps, places []int) error {
	s := newSession(dev, p, nil)
	return s.close(s.interrupt(ctx, steps, places))
}

func (s *session) interrupt(ctx context.Context, steps, places []int) error {
	want := s.program.Expected()
	for _, step := range steps {
		cancellable, cancel := context.WithCancel(ctx)
		err := s.attempt(ctx, cancellable, cancelling(s.submissions(), step, cancel), want)
		cancel()
		if err != nil {
			return fmt.Errorf("cancelled at step %d: %w", step, err)
		}
	}
	for _, place := range places {
		s.faulty = place
		if err := s.attempt(ctx, ctx, s.submissions(), want); err != nil {
			return fmt.Errorf("with a fault at place %d: %w", place, err)
		}
	}
	s.faulty = nowhere
	s.reset()
	if err := onStream(ctx, s); err != nil {
		return fmt.Errorf("after its interruptions: %w", err)
	}
	return s.program.visible(s.result).Differs(want)
}

// attempt runs submissions from the program's start until they end, fault or are cancelled, and checks the arrays.
func (s *session) attempt(ctx, cancellable context.Context, submissions []submission, want *Result) error {
	s.stream.Do(s.uploads...)
	if err := s.stream.Sync(ctx); err != nil {
		return err
	}
	for _, sub := range submissions {
		// A cancelled stream would not wait for the streams that it has forked.
		s.stream.Do(sub.inOrder(s.dev)...)
	}
	err := s.stream.Sync(cancellable)
	_, faulted := errors.AsType[*braid.Fault](err)
	mustFault := s.faulty != nowhere && want.entered[s.faulty]
	switch {
	case mustFault && err == nil:
		return errors.New("the fault is lost")
	case faulted != mustFault, !faulted && err != nil && !errors.Is(err, context.Canceled):
		return err
	}
	s.stream.Do(s.downloads...)
	if err := s.stream.Sync(ctx); err != nil {
		return fmt.Errorf("the stream does not work afterwards: %w", err)
	}
	for i, a := range s.program.arrays {
		for n, start := range a.start {
			if got := s.result.Arrays[i]; a.home != temporary && !want.written[i][n] && got[n] != start {
				return fmt.Errorf("element %d of a%d, which nothing writes, has changed from %d to %d", n, i, start, got[n])
			}
		}
	}
	return nil
}

// CancelFlow runs the program in a flow whose Finish is cancelled at a step.
// Either that returns nil and every bound slice is whole, or it fails and none has changed.
func (p *Program) CancelFlow(ctx context.Context, dev *braid.Device, step int) error {
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	f := flow.New(dev)
	s := newSession(dev, p, f)
	f.Do(s.uploads...)
	for _, sub := range cancelling(s.submissions(), step, cancel) {
		f.Do(sub.inOrder(dev)...)
	}
	want := p.Expected()
	finishErr := f.Finish(cancellable)
	if finishErr != nil && !errors.Is(finishErr, context.Canceled) {
		return s.close(finishErr)
	}
	if err := s.gatherRows(); err != nil {
		return s.close(err)
	}
	if finishErr != nil {
		want = p.start()
	}
	for i, a := range p.arrays {
		if a.isBound() && !slices.Equal(s.result.Arrays[i], want.Arrays[i]) {
			wrong := fmt.Errorf("cancelled at step %d, a%d is %v, want %v", step, i, s.result.Arrays[i], want.Arrays[i])
			return s.close(errors.Join(wrong, finishErr))
		}
	}
	return s.close(s.stream.Sync(ctx))
}

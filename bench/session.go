package main

// This file times work and checks answers.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/braid-gpu/braid"
)

// A session is a fresh device for one workload.
type session struct {
	dev *braid.Device
	*braid.Stream
	form    string // how its lines name Braid
	explain bool
	pattern string // the only pattern to run, or empty for all
}

func (s *session) run(ops ...braid.Op) error {
	s.Do(ops...)
	return s.Sync(context.Background())
}

// A trial is something to time. Only run is on the clock, until the stream has finished.
type trial struct {
	reset braid.Op
	run   func() error
	check func() error
}

// median returns the microseconds of five trials' median, after one to warm up.
func (s *session) median(t trial) (float64, error) {
	var times []time.Duration
	for range 6 {
		if err := s.run(t.reset); err != nil {
			return 0, err
		}
		start := time.Now()
		err := errors.Join(t.run(), s.run())
		times = append(times, time.Since(start))
		if err == nil {
			err = t.check()
		}
		if err != nil {
			return 0, err
		}
	}
	slices.Sort(times[1:])
	return times[3].Seconds() * 1e6, nil
}

// repeated times an op that can be run again with the same result, as a tenth of ten in a row.
func (s *session) repeated(op, reset braid.Op, check func() error) (float64, error) {
	const repeats = 10
	us, err := s.median(trial{reset, s.submit(slices.Repeat([]braid.Op{op}, repeats)...), check})
	return us / repeats, err
}

func (s *session) isCPU() bool { return s.dev.Info().ID == "cpu" }

// scaled chooses a smaller size where the device is the CPU.
func (s *session) scaled(gpu, cpu int) int {
	if s.isCPU() {
		return cpu
	}
	return gpu
}

// submit returns a trial's run for some ops.
func (s *session) submit(ops ...braid.Op) func() error {
	return func() error { s.Do(ops...); return nil }
}

// launch returns a trial's run for an executable.
func (s *session) launch(e *braid.Exec) func() error {
	return func() error { e.Launch(s.Stream); return nil }
}

func (s *session) compile(ops ...braid.Op) (*braid.Exec, error) {
	g := braid.NewGraph(s.dev)
	g.Add(braid.Seq(ops...))
	e, err := g.Instantiate()
	if err != nil || !s.explain {
		return e, err
	}
	text, err := e.Explain()
	fmt.Fprint(os.Stderr, text)
	return e, err
}

// A loop is a workload that takes some steps on the device.
type loop struct {
	name        string
	size, steps int
	op, reset   braid.Op
	check       func() error
}

// launched returns the microseconds of a launch of a loop's graph.
func (s *session) launched(l loop) (float64, error) {
	e, err := s.compile(l.op)
	if err != nil {
		return 0, err
	}
	return s.median(trial{l.reset, s.launch(e), l.check})
}

func (s *session) timeLoop(l loop) error {
	us, err := s.launched(l)
	if err == nil {
		fmt.Printf("%s n=%d %s us/step=%.2f\n", l.name, l.size, s.form, us/float64(l.steps))
	}
	return err
}

// holds returns a check that the device makes, leaving its verdict in right.
func (s *session) holds(check braid.Op, right *braid.Array[bool]) func() error {
	return func() error {
		s.Do(braid.Fill(right, false), check)
		return expect(s, right, func(int) bool { return true })
	}
}

// expect checks that each element of an array is what want says.
func expect[T comparable](s *session, a *braid.Array[T], want func(i int) T) error {
	return s.run(braid.Read(a, func(_ context.Context, got []T) error {
		for i, v := range got {
			if v != want(i) {
				return fmt.Errorf("element %d is %v, want %v", i, v, want(i))
			}
		}
		return nil
	}))
}

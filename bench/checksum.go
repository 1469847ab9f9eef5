package main

// This file checks simulations whose results are exact, by a checksum of their arrays.

import (
	"context"
	"errors"
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/target"
	"github.com/braid-gpu/braid/kernel"
)

// A simulation is a loop whose whole result is in some arrays.
type simulation struct {
	loop
	state []*braid.Array[uint32] // the arrays, as words
}

// A builder sets up a simulation of some steps on a grid of side n.
type builder func(s *session, n, steps int) simulation

// An answer is the checksum that peers/reference prints for a size and a number of steps.
type answer struct {
	n, steps int
	checksum uint64
}

// words returns arrays as vectors of the words that hold their elements.
func words[T any](arrays ...*braid.Array[T]) []*braid.Array[uint32] {
	var vectors []*braid.Array[uint32]
	for _, a := range arrays {
		vectors = append(vectors, braid.Reinterpret[uint32](a.Reshape(-1)))
	}
	return vectors
}

// addWords mixes each word with its position, so that the sum changes if a word changes or moves.
//
//braid:kernel
func addWords(i kernel.Index, vector []uint32, first int, sum *kernel.Sum[uint64]) {
	mixed := (uint64(first+i)<<32 | uint64(vector[i])) * 0x9e3779b97f4a7c15
	sum.Add(mixed ^ mixed>>32)
}

// checksum returns the sum of addWords over some vectors, laid end to end.
// The device computes it, since the largest states take longer to download than to simulate.
func (s *session) checksum(state []*braid.Array[uint32]) (uint64, error) {
	var total uint64
	accumulate := func(_ context.Context, sum []uint64) error {
		total += sum[0]
		return nil
	}
	sum := braid.MakeOn[uint64](s.Stream)
	first := 0
	for _, vector := range state {
		s.Do(addWordsOp(vector.Range(), vector, first, sum), braid.Read(sum, accumulate))
		first += vector.Len()
	}
	err := s.run()
	return total, err
}

// expecting returns a simulation's loop, with the checksum added to any check that it has.
func (s *session) expecting(sim simulation, want uint64) loop {
	l := sim.loop
	l.check = func() error {
		got, err := s.checksum(sim.state)
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("%s n=%d has checksum=%016x, want %016x", sim.name, sim.size, got, want)
		}
		if sim.check != nil {
			return sim.check()
		}
		return nil
	}
	return l
}

// againstAnswer builds a loop that must give a recorded answer.
// Row loops give that on every processor. Kernels' own functions cannot where Go fuses
// multiplication and addition, so a CPU that calls those must agree with the loop as written.
func (s *session) againstAnswer(build builder, a answer) (loop, error) {
	if s.cpuFuses() && !rowSettings(s.dev).UsesLoops {
		return s.againstUnoptimised(build, a.n, a.steps)
	}
	return s.expecting(build(s, a.n, a.steps), a.checksum), nil
}

// cpuFuses reports whether the device is the CPU, and Go computes x*y + z with one rounding in this build.
// The product here is just below 1, and becomes 1 if it is rounded first.
func (s *session) cpuFuses() bool {
	return s.isCPU() && multiplyAdd(1+0x1p-30, 1-0x1p-30, -1) != 0
}

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }

// rowSettings returns what makes an open device run row loops or call its kernels' own functions.
func rowSettings(dev *braid.Device) *target.Rows {
	engine, err := (*core.Device)(dev).Engine()
	if err != nil {
		panic(err)
	}
	return &engine.Target().Rows
}

// againstUnoptimised builds a loop that must give the same bytes as on a device whose optimiser is off.
func (s *session) againstUnoptimised(build builder, n, steps int) (loop, error) {
	dev, err := braid.Open(s.dev.Info().ID, braid.Optimise(false))
	if err != nil {
		return loop{}, err
	}
	if s.cpuFuses() { // row loops do not, so both devices must run kernels in the same way
		rowSettings(dev).UsesLoops = rowSettings(s.dev).UsesLoops
	}
	plain := &session{dev: dev, Stream: dev.NewStream()}
	asWritten := build(plain, n, steps)
	plain.Do(asWritten.reset, asWritten.op)
	want, err := plain.checksum(asWritten.state)
	err = errors.Join(err, dev.Close())
	if err != nil {
		return loop{}, err
	}
	return s.expecting(build(s, n, steps), want), nil
}

// timeAnswers times a simulation at each size that has an answer for this kind of device.
func (s *session) timeAnswers(build builder, gpu, cpu []answer) error {
	answers := gpu
	if s.isCPU() {
		answers = cpu
	}
	for _, a := range answers {
		l, err := s.againstAnswer(build, a)
		if err != nil {
			return err
		}
		if err := s.timeLoop(l); err != nil {
			return err
		}
	}
	return nil
}

// timeAgainstUnoptimised times a simulation that has no recorded answer.
func (s *session) timeAgainstUnoptimised(build builder, n, steps int) error {
	l, err := s.againstUnoptimised(build, n, steps)
	if err != nil {
		return err
	}
	return s.timeLoop(l)
}

// uniform returns a number from 0 up to 1 that looks random, and that a float32 holds exactly.
func uniform(at int) float64 {
	mixed := uint32(at) * 0x9e3779b1
	mixed = (mixed ^ mixed>>15) * 0x85ebca6b
	return float64(mixed>>16) / (1 << 16)
}

//braid:kernel
func fillUniform(i kernel.Index, a []float64) { a[i] = uniform(i) }

// randomise returns an op that fills an array of any shape with noise.
func randomise(a *braid.Array[float64]) braid.Op { return fillUniformOp(braid.Span(0, a.Len()), a) }

//braid:kernel
func fillBelow(i kernel.Index, a []float32, limit float32) { a[i] = limit * float32(uniform(i)) }

// randomise32 is randomise for float32, with numbers from 0 up to a limit.
func randomise32(a *braid.Array[float32], limit float32) braid.Op {
	return fillBelowOp(braid.Span(0, a.Len()), a, limit)
}

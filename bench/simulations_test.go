package main

import (
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// passesOnlyAfterRunning holds a loop to its check, and the check to noticing that the loop has not run.
func passesOnlyAfterRunning(t *testing.T, s *session, l loop) {
	t.Helper()
	OK(t, s.run(l.reset))
	if l.check() == nil {
		t.Errorf("the check of %s passes before it has run", l.name)
	}
	e, err := s.compile(l.op)
	OK(t, err)
	e.Launch(s.Stream)
	OK(t, l.check())
}

func TestWorkloadsAgreeWithTheReference(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		s := &session{dev: dev, Stream: dev.NewStream()}
		for _, c := range []struct {
			build builder
			want  answer
		}{
			{pulledFluid, answer{14, 9, 0x6bb0c41b65368697}},
			{pushedFluid, answer{14, 9, 0x6bb0c41b65368697}},
			{yeeGrid, answer{6, 9, 0xf635ed673c4038bf}},
			{edgeDetection, answer{14, 1, 0xc8f5feb33ee123bf}},
		} {
			if RunsIR(dev) { // the simulated GPU calls itself a CPU, but never fuses
				passesOnlyAfterRunning(t, s, s.expecting(c.build(s, c.want.n, c.want.steps), c.want.checksum))
				continue
			}
			l, err := s.againstAnswer(c.build, c.want)
			OK(t, err)
			passesOnlyAfterRunning(t, s, l)
		}
		passesOnlyAfterRunning(t, s, allenCahn(s, implicitAnswer{n: 10, steps: 2, inner: 48, squares: 6.423047524000e-01}))
	})
}

func TestMultigridFindsTheSolution(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s := &session{dev: dev, Stream: dev.NewStream()}
		l, err := s.againstUnoptimised(vCycling, 17, vCycles)
		OK(t, err)
		passesOnlyAfterRunning(t, s, l)
	})
}

func TestPatternsAgreeWithTheLoopAsWritten(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s := &session{dev: dev, Stream: dev.NewStream()}
		for _, p := range styles {
			l, err := s.againstUnoptimised(p.named(), 18, 10)
			OK(t, err)
			passesOnlyAfterRunning(t, s, l)
		}
	})
}

// The benchmark cannot open a second simulated GPU, so this test compares the two settings itself.
func TestOptimiserChangesNoPatternOnAnyDevice(t *testing.T) {
	checksums := map[string]uint64{}
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			if GoFuses() { // row loops do not, and only one of the settings has them
				TargetOf(t, dev).Rows.UsesLoops = false
			}
			s := &session{dev: dev, Stream: dev.NewStream()}
			for _, p := range styles {
				sim := p.named()(s, 18, 10)
				s.Do(sim.reset, sim.op)
				got, err := s.checksum(sim.state)
				OK(t, err)
				key := sim.name + " on " + dev.Info().Name
				if other, seen := checksums[key]; seen && got != other {
					t.Errorf("%s has checksum=%016x, and %016x with the other setting", key, got, other)
				}
				checksums[key] = got
			}
		})
	})
}

func TestChecksumNoticesOrderAndOneBit(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s := &session{dev: dev, Stream: dev.NewStream()}
		seen := map[uint64]bool{}
		for _, v := range [][3]float64{{1, 2, 3}, {2, 1, 3}, {3, 2, 1}, {1, 2, math.Nextafter(3, 4)}} {
			sum, err := s.checksum(words(Array(t, dev, v[:2]), Array(t, dev, v[2:])))
			OK(t, err)
			if seen[sum] {
				t.Errorf("%v has the checksum of other numbers", v)
			}
			seen[sum] = true
		}
	})
}

func TestUnknownPatternIsRefused(t *testing.T) {
	OK(t, checkPatternName(""))
	OK(t, checkPatternName("life"))
	if err := checkPatternName("lief"); err == nil || !strings.Contains(err.Error(), "life") {
		t.Errorf("got %v, want an error that lists the patterns", err)
	}
}

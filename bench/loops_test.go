package main

import (
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestLoopsAreOptimisedAndRight(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			BlockingOf(t, dev).MaxTimePercent = math.MaxInt // so that it does not matter whether blocking pays on such small grids
			s := &session{dev: dev, Stream: dev.NewStream()}
			for _, c := range []struct {
				loop
				passes, onAGPU string
			}{
				{diffusion(s, 7), "rotated:", "blocked:"},
				{leapfrog(s, 13), "rotated:", "blocked:"},
				{ranking(s, 100), "rotated: fused:", "rotated: fused: persistent:"},
			} {
				OK(t, s.run(c.reset, c.op))
				OK(t, c.check())
				OK(t, s.run(c.reset))
				if c.check() == nil {
					t.Errorf("the check of %s passes before it has run", c.name)
				}
				if RunsIR(dev) {
					c.passes = c.onAGPU
				}
				text := Explain(t, dev, c.op)
				for pass := range strings.FieldsSeq(c.passes) {
					if strings.Contains(text, pass) != Optimising() {
						t.Errorf("%s is wrong about %q in\n%s", c.name, pass, text)
					}
				}
			}
		})
	})
}

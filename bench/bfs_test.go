package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestEverySearchIsPersistentAndRight(t *testing.T) {
	barriers := map[string]int{"vertices": 1, "copy": 2, "halves": 2, "queue": 1, "rows": 2}
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			s := &session{dev: dev, Stream: dev.NewStream()}
			for _, l := range searches(s, 11) {
				OK(t, s.run(l.reset))
				if l.check() == nil {
					t.Errorf("the check of %s passes before it has run", l.name)
				}
				OK(t, s.run(l.op))
				OK(t, l.check())

				want := fmt.Sprintf("is one kernel; barriers in a pass: %d\n", barriers[l.name])
				if text := Explain(t, dev, l.op); strings.Contains(text, want) != (Optimising() && RunsIR(dev)) {
					t.Errorf("%s is wrong about %q in\n%s", l.name, want, text)
				}
			}
		})
	})
}

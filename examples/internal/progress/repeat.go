package progress

// This file counts the passes of a loop, where that costs nothing.

import (
	"context"
	"fmt"

	"github.com/braid-gpu/braid"
)

// A Repeater makes a loop of so many passes, as [braid.Repeat] does.
type Repeater func(passes int, body ...braid.Op) braid.Op

// CountPasses starts a line for a loop, and returns the function with which to make that loop.
//
// On a CPU the loop runs in slices, with a report after each. A GPU would have to stop for
// those, so there it stays whole and the line shows only the total and the time. Without a terminal it stays whole too.
func CountPasses(dev *braid.Device, passes int, label string) (*Line, Repeater) {
	if dev.Info().ID != "cpu" {
		return Show(fmt.Sprint(passes, " ", label)), braid.Repeat
	}
	l := Count(passes, label)
	if l == nil {
		return nil, braid.Repeat
	}
	return l, l.repeatInSlices
}

func (l *Line) repeatInSlices(passes int, body ...braid.Op) braid.Op {
	const mostSlices = 50
	const fewestPasses = 32 // the optimiser gains less on a shorter loop
	slice := max(fewestPasses, passes/mostSlices+1)
	var ops []braid.Op
	for done := 0; done < passes; {
		now := min(slice, passes-done)
		done += now
		ops = append(ops, braid.Repeat(now, body...), l.report(done))
	}
	return braid.Seq(ops...)
}

func (l *Line) report(done int) braid.Op {
	return braid.Host(func(context.Context) error {
		l.Set(done)
		return nil
	})
}

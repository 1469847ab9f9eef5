package algo

// These tests give the ops a user's Temps, in captures whose streams fork.

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/scan"
)

// runForked captures two ops on forked streams, checks that the graph has no race, and launches it.
func runForked(t *testing.T, dev *braid.Device, first, second braid.Op) {
	t.Helper()
	origin, fork, g := dev.NewStream(), dev.NewStream(), braid.NewGraph(dev)
	forked, joined := dev.NewEvent(), dev.NewEvent()
	OK(t, origin.BeginCapture(g, braid.Global))
	origin.Do(braid.Record(forked), first)
	fork.Do(braid.Wait(forked), second, braid.Record(joined))
	origin.Do(braid.Wait(joined))
	_, err := origin.EndCapture()
	OK(t, err)
	OK(t, g.Check())
	OK(t, Launch(t, dev, Instantiate(t, g), 1))
}

func TestForkedStreamsMayShareAnOp(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, y, work := Array(t, dev, []int{3, 1, 2}), Array(t, dev, []int{6, 5, 4}), braid.Temp[int](3)
		sort := Sort(work)
		sorting := func(a *braid.Array[int]) braid.Op { return braid.Seq(braid.Copy(work, a), sort, braid.Copy(a, work)) }
		runForked(t, dev, sorting(x), sorting(y))
		Holds(t, dev, x, 1, 2, 3)
		Holds(t, dev, y, 4, 5, 6)
	})
}

func TestPartOfATempWithGapsIsWrittenWithoutBeingRead(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		dst := braid.Temp[int](2, 3).View(braid.Box(braid.Span(0, 2), braid.Span(0, 2)))
		src, keep := Array(t, dev, []int{1, 2, 3, 4}), Array(t, dev, []bool{true, false, true, false})
		selecting := Select(dst, braid.Temp[int](), src, keep)
		scanning := scan.InclusivePrefix(dst, src, Array(t, dev, []int{3}))
		x, y := Zeros[int](t, dev, 2, 2), Zeros[int](t, dev, 2, 2)
		runForked(t, dev, braid.Seq(selecting, braid.Copy(x, dst)), braid.Seq(scanning, braid.Copy(y, dst)))
		Holds(t, dev, x, 1, 3, 0, 0)
		Holds(t, dev, y, 1, 3, 6, 0)

		OK(t, Run(t, dev, selecting)) // which leaves dst unread
		OK(t, Run(t, dev, selecting))
	})
}

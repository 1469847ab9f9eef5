package optimiser

// This file optimises for devices that lack something, as those with older drivers do.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestWithoutGridBarriersOnlyOneBlockPersists(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	dev := Limited(t, func(gpu *target.Target) { gpu.GridBarriers = false })
	oneBlock := BackendOf(t, dev).Target().Shapes.MaxPersistentThreads
	for n, phrases := range map[int][]string{
		oneBlock:     {"persistent:", "rotated:"},
		oneBlock + 1: {"no persistent:", "rotated:", "cannot make blocks wait for each other"},
	} {
		x, y := counting(t, dev, n), Zeros[int](t, dev, n)
		e := compile(t, dev, braid.Repeat(9, mirrorOp(x.Range(), y, x), braid.Copy(x, y)))
		says(t, dev, e, phrases...)
		OK(t, Launch(t, dev, e, 1))
		Equal(t, Get(t, dev, x), Sequence(n, func(i int) int { return n - 1 - i }))
	}
}

func TestWithoutConditionalsNoKernelDecidesOnAPass(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	for lacks, phrase := range map[bool]string{false: "decides on the next pass", true: "no decides on the next pass"} {
		dev := Limited(t, func(gpu *target.Target) { gpu.Conditionals = !lacks })
		x, passes, again := Zeros[int](t, dev, 4), Zeros[int](t, dev), Zeros[bool](t, dev)
		bump := bumpAllOp(braid.Blocks(1).Threads(4), x)
		e := compile(t, dev, braid.DoWhile(again, bump, bump, sumOp(x.Range(), x, passes), tickOp(passes, 20, again)))
		says(t, dev, e, "runs in the last block", phrase)
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, x, 6, 6, 6, 6)
	}
}

func TestNeitherOfTwoKernelsDecidesOnAPass(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	dev := Limited(t, func(*target.Target) {})
	x, passes, again := Zeros[int](t, dev, 4), Zeros[int](t, dev), Zeros[bool](t, dev)
	bump := bumpAllOp(braid.Blocks(1).Threads(4), x)
	e := compile(t, dev, braid.DoWhile(again, bump, sumOp(x.Range(), x, passes), tickOp(passes, 20, again)))
	says(t, dev, e, "runs in the last block", "no decides on the next pass")
	OK(t, Launch(t, dev, e, 1))
	Holds(t, dev, x, 5, 5, 5, 5)
}

func TestJacobiOnLesserDevices(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	for _, test := range []struct {
		limit   func(*target.Target)
		phrases []string
	}{
		{func(gpu *target.Target) { gpu.Conditionals = false }, []string{"rotated:", "persistent:"}},
		{func(gpu *target.Target) { gpu.Rotation.RepayingPasses = 1 }, []string{"no rotated:", "costs more than these copies", "persistent:"}},
		{func(gpu *target.Target) { gpu.PersistentLoops = false }, []string{"rotated:", "no persistent:"}},
		{
			func(gpu *target.Target) {
				gpu.GridBarriers = false
				gpu.Rotation.BranchBytes = 1 << 20
			},
			[]string{"no rotated:", "no persistent:", "cost less than choosing", "cannot make blocks wait"},
		},
	} {
		dev := Unblocked(t, Limited(t, test.limit))
		j := newJacobi(t, dev, 100, 37, 0.01)
		again := Zeros[bool](t, dev)
		e := compile(t, dev, braid.DoWhile(again, j.sweep, tickOp(Zeros[int](t, dev), 3, again)))
		says(t, dev, e, test.phrases...)
		OK(t, Launch(t, dev, e, 1))
		Equal(t, []string{crc(t, dev, j.a), crc(t, dev, j.next)}, []string{"dc8822df", "044f1d34"})
	}
}

func TestWithoutSpareMemoryThereIsNoStandIn(t *testing.T) {
	dev := Limited(t, func(*target.Target) {})
	j := newJacobi(t, dev, 100, 37, 0.01)
	again := Zeros[bool](t, dev)
	p := lowered(t, braid.DoWhile(again, j.sweep, tickOp(Zeros[int](t, dev), 3, again)))
	report := new(optimise.Report)
	optimise.Plan(p, largeGPU, new(optimise.Cache), optimise.Options{NoSpareMemory: true, Report: report})
	text := report.String()
	if strings.Contains(text, "rotated:") || !strings.Contains(text, "does not fit") || !strings.Contains(text, "persistent:") {
		t.Error(text)
	}
}

func TestEachCapabilitySwitchesItsOwnRewrite(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	for _, test := range []struct {
		limit   func(*target.Target)
		phrases []string
	}{
		{func(*target.Target) {}, []string{"dropped:", "folded:", "persistent:"}},
		{func(gpu *target.Target) { gpu.FusesIR = false }, []string{"fused:", "no dropped:", "folded:", "persistent:"}},
		{func(gpu *target.Target) { gpu.Folding = false }, []string{"dropped:", "no folded:", "persistent:"}},
		{func(gpu *target.Target) { gpu.PersistentLoops = false }, []string{"dropped:", "folded:", "no persistent:"}},
	} {
		dev := Limited(t, test.limit)
		x, doubled, total := counting(t, dev, 4), braid.Temp[int](4), Zeros[int](t, dev)
		loop := braid.Repeat(9, addOp(x.Range(), x, x))
		e := compile(t, dev, braid.Seq(loop, scaleOp(x.Range(), doubled, x, 2), sumOp(x.Range(), doubled, total), countOp(total)))
		says(t, dev, e, test.phrases...)
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, total, (0+1+2+3)<<10+1)
	}
}

func TestAStandInThatDoesNotFitIsDoneWithout(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	const gridBytes = side * side * 8
	for _, room := range []int64{2, 3} {
		dev := Cramped(t, room*gridBytes+100)
		g := newGrids(t, dev)
		OK(t, Run(t, dev, g.sweeps(20, 1, side-1)))
		OK(t, Launch(t, dev, compile(t, dev, g.sweeps(21, 1, side-1)), 1))
		g.check(t, dev)
		stats, err := dev.MemoryStats()
		OK(t, err)
		if stats.Peak/gridBytes != room {
			t.Errorf("with room for %d grids, the peak is %d", room, stats.Peak/gridBytes)
		}
	}
}

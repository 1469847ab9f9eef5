package runner

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

func fillOf(bytes int) plan.Task {
	return &plan.Fill{Dst: &plan.View{Elem: 1, Rank: 1, Extents: [ir.MaxRank]int{bytes}}}
}

// stepsBeforeHelper returns how many of some independent tasks a runner takes up to
// the one at which it starts a helper, or 0 if it starts none.
func stepsBeforeHelper(device target.Target, tasks ...plan.Task) int {
	steps := make([]step, len(tasks))
	for i, t := range tasks {
		steps[i] = step{task: t, briefCost: briefCostOf(t, &device.Workers)}
	}
	w := newWalk(steps)
	w.reset()
	for taken := 1; w.hasReady(); taken++ {
		if w.needsHelper(w.takeReady(), &Device{Target: &device, width: 2}) {
			return taken
		}
	}
	return 0
}

func TestOnlyEnoughWorkIsWorthAHelper(t *testing.T) {
	cpu := target.CPU(target.Properties{Cores: 2}, target.Capabilities{})
	gpu := target.GPU(target.Properties{Multiprocessors: 1, ThreadsPerMultiprocessor: 2048}, target.Capabilities{})
	tiny, large, host := fillOf(8), fillOf(1<<20), new(plan.Host)
	for _, c := range []struct {
		name   string
		device target.Target
		tasks  []plan.Task
		want   int
	}{
		{"a tiny task before a large one", cpu, []plan.Task{tiny, large}, 0},
		{"a tiny task after a large one", cpu, []plan.Task{large, tiny}, 0},
		{"two large tasks", cpu, []plan.Task{large, large}, 1},
		{"a host function and two others", cpu, []plan.Task{host, large, tiny}, 2},
		{"many tiny tasks", cpu, slices.Repeat([]plan.Task{tiny}, 100), 16},
		{"tiny tasks on a GPU", gpu, []plan.Task{tiny, tiny}, 1},
	} {
		if got := stepsBeforeHelper(c.device, c.tasks...); got != c.want {
			t.Errorf("%s: a helper starts at step %d, want %d", c.name, got, c.want)
		}
	}
}

package cuda

import (
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// smallGPU is so small that little work fills it.
var smallGPU = target.GPU(
	target.Properties{Multiprocessors: 2, ThreadsPerMultiprocessor: 256, CacheBytes: 1 << 10},
	Features{Conditionals: true, Switches: true, GridBarriers: true}.capabilities(),
)

// Extremes returns the PTX of the variants of a kernel that assume the least and the most.
// If the kernel votes or shuffles, it also returns both for blocks of whole warps.
func Extremes(k *ir.Kernel) []string {
	tuning := &smallGPU.Thresholds
	textOf := func(specialised *ir.Kernel, shape schedule.Shape) string {
		text, _ := ptx.Print(schedule.Kernel(specialised, shape, tuning).Kernel, "")
		return text
	}
	least := passes.Specialise(k, "", false)
	most := passes.Specialise(k, analysis.AssumePassing(k), true)
	texts := []string{
		textOf(least, schedule.Shape{Batch: schedule.Single, Threads: ir.MaxThreads, Loops: true}),
		textOf(most, schedule.Shape{Batch: schedule.WideBatch(most, true, tuning), Threads: tuning.Shapes.BlockThreads, Small: true, Aligned: true}),
	}
	if schedule.HasWholeWarps(k, ir.MaxThreads) {
		for _, specialised := range []*ir.Kernel{least, most} {
			texts = append(texts, textOf(specialised, schedule.Shape{Batch: schedule.Single, Threads: ir.MaxThreads, WholeWarps: true}))
		}
	}
	return texts
}

// Compound returns the PTX of a Folded or a Persistent, for a small GPU.
func Compound(t plan.Task, decides bool) string {
	var how dispatch.Dispatch
	if folded, isFolded := t.(*plan.Folded); isFolded {
		how = dispatch.ForFolded(folded, decides, &smallGPU)
	} else {
		how = dispatch.ForPersistent(t.(*plan.Persistent), &smallGPU)
	}
	text, _, _ := printPTX(&how, backend.Version{Major: 9})
	return text
}

// MaxIdleModules is the bound of the module cache.
const MaxIdleModules = maxIdleModules

// Remembered returns the size of the largest map in which a queue or its device keeps something for each kernel.
func Remembered(on backend.Queue) int {
	q := on.(*queue)
	c := &q.device.modules
	return max(len(q.latest), len(c.variants), len(c.loaders), len(c.byID), len(q.device.resources.releases))
}

// ChoicesPerKernel is how many choices a queue remembers for one kernel.
const ChoicesPerKernel = choicesPerKernel

// Choices returns how many times a queue has to work out how to run some launches, if it is given them in order.
func Choices(on backend.Queue, launches []*plan.Launch) (int, error) {
	made := map[*choice]bool{}
	for _, l := range launches {
		c, err := on.(*queue).choose(l)
		if err != nil {
			return 0, err
		}
		c.module.drop()
		made[c] = true
	}
	return len(made), nil
}

// ReportFault does what the latest launch of a kernel would if its first check failed.
func ReportFault(on backend.Queue, l *plan.Launch) {
	q := on.(*queue)
	q.mailbox.Module = q.latest[l.Code.ID][0].module.id
	q.mailbox.Faulted = 1
}

package cuda

import (
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

// Extremes returns the PTX of the variants of a kernel that assume the least and the most.
func Extremes(k *ir.Kernel) []string {
	least := variant{Options: ptx.Options{Lanes: ptx.Single, Threads: ir.MaxThreads, Loops: true}}
	most := variant{ptx.Options{Threads: blockSize, Small: true, Aligned: true}, analysis.AssumePassing(k), true}
	most.Lanes = ptx.WideLanes(passes.Specialise(k, most.proof, true), true)
	return []string{least.emit(k).Text, most.emit(k).Text}
}

// Compound returns the PTX of a Folded or a Persistent, for a GPU so small that little work fills it.
func Compound(t plan.Task, decides bool) string {
	small := gpu{multiprocessors: 2, threads: blockSize, cacheBytes: 1 << 10}
	if f, ok := t.(*plan.Folded); ok {
		return small.folded(f, decides).emit().Text
	}
	return small.persistent(t.(*plan.Persistent)).emit().Text
}

// MaxIdleModules is the bound of the module cache.
const MaxIdleModules = maxIdleModules

// Remembered returns the size of the largest map in which a queue or its device keeps something for each kernel.
func Remembered(on backend.Queue) int {
	q := on.(*queue)
	c := &q.device.modules
	return max(len(q.latest), len(c.repertoires), len(c.loads), len(c.byID), len(q.device.owned.entries))
}

// ReportFault does what the latest launch of a kernel would if its first check failed.
func ReportFault(on backend.Queue, l *plan.Launch) {
	q := on.(*queue)
	q.mailbox.Module = q.latest[l.Code.ID].module.id
	q.mailbox.Faulted = 1
}

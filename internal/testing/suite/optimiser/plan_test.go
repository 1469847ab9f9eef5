package optimiser

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// largeGPU holds as many threads as a real one. It takes a branch to cost nothing, so that small arrays rotate too.
var largeGPU = func() *target.Target {
	gpu := GPUTarget(128, 2048)
	gpu.Rotation.BranchBytes = 0
	return &gpu
}()

//braid:kernel
func lookUp(i kernel.Index, dst, src []int) {
	var table [1100]int
	table[src[i]] = i
	dst[i] = table[src[len(src)-1-i]] + i
}

//braid:kernel
func lookUpOnce(x []int) {
	var table [1100]int
	table[x[0]] = 1
	x[0] = table[x[1]]
}

// A GPU sets local memory aside for every thread that it can hold.
func TestLocalMemoryDoesNotAddUp(t *testing.T) {
	x, y := braid.Temp[int](4), braid.Temp[int](4)
	for _, op := range []braid.Op{
		braid.Repeat(9, lookUpOp(x.Range(), y, x), lookUpOp(x.Range(), x, y)),
		braid.Seq(lookUpOp(x.Range(), y, x), lookUpOnceOp(y)),
	} {
		task, _ := core.Op(braid.Seq(braid.Fill(x, 0), op)).Task()
		p, err := plan.Lower(task, 0)
		OK(t, err)
		report := new(optimise.Report)
		optimise.Plan(p, largeGPU, new(optimise.Cache), optimise.Options{Report: report})
		if text := report.String(); strings.Contains(text, "persistent:") || strings.Contains(text, "runs in the last block") {
			t.Error(text)
		}
	}
}

// Blocks that read the copy while it was being made would disagree on the next pass, and wait for each other for ever.
func TestALoopFollowsTheCopyOfItsCondition(t *testing.T) {
	x, yes := braid.Temp[int](4), braid.Temp[bool]()
	task, _ := core.Op(braid.Seq(braid.Fill(yes, true), braid.While(yes, addOp(x.Range(), x, x)))).Task()
	p, err := plan.Lower(task, 0)
	OK(t, err)
	g := optimise.Plan(p, largeGPU, new(optimise.Cache), optimise.Options{}).Graph
	copying := slices.IndexFunc(g.Nodes, func(n plan.Node) bool { return plan.Contains[*plan.Copy](n.Task) })
	loop := slices.IndexFunc(g.Nodes, func(n plan.Node) bool { return plan.Contains[*plan.Persistent](n.Task) })
	if copying < 0 || loop < 0 || !g.AllPrecede([]int{copying}, []int{loop}) {
		t.Errorf("node %d, the copy, does not precede node %d, the loop", copying, loop)
	}
}

// BenchmarkPlanning shows how the optimiser's time for a task grows with the size of a loop's body.
func BenchmarkPlanning(b *testing.B) {
	wasVerifying := optimise.VerifyAfterEachPass(false)
	defer optimise.VerifyAfterEachPass(wasVerifying)
	x, y := braid.Temp[int](1000), braid.Temp[int](1000)
	for _, shape := range []struct {
		name string
		op   func() braid.Op
	}{
		{"chain", func() braid.Op { return addOp(x.Range(), y, x) }},
		{"unfusable", func() braid.Op { x, y = y, x; return mirrorOp(x.Range(), y, x) }},
		{"wide", func() braid.Op { return addOp(x.Range(), braid.Temp[int](1000), x) }},
		{"once", func() braid.Op { return countOp(braid.Temp[int]()) }},
		{"loops", func() braid.Op { return braid.Repeat(9, mirrorOp(x.Range(), y, x), braid.Copy(x, y)) }},
	} {
		for _, tasks := range []int{1000, 30_000} {
			b.Run(fmt.Sprint(shape.name, "/", tasks), func(b *testing.B) {
				body := Sequence(tasks, func(int) braid.Op { return shape.op() })
				task, _ := core.Op(braid.Seq(braid.Fill(x, 1), braid.Repeat(9, body...))).Task()
				p, err := plan.Lower(task, 0)
				OK(b, err)
				for b.Loop() {
					optimise.Plan(p, largeGPU, new(optimise.Cache), optimise.Options{})
				}
				b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*tasks), "us/task")
			})
		}
	}
}

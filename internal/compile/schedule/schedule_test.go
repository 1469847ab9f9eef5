package schedule_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/simgpu"
)

// runs is how many times a test runs its program, each time with other seeds.
const runs = 6

func TestScenarios(t *testing.T) {
	for _, s := range allScenarios() {
		t.Run(s.name, func(t *testing.T) {
			tr, err := try(t, s, mutation{}, runs)
			OK(t, err)
			if !slices.ContainsFunc(tr.tasks, func(task plan.Task) bool { return kindOf(task) == s.task }) {
				t.Errorf("none of its tasks is a %s", s.task)
			}
			text := fmt.Sprint(tr.kernels)
			for _, wanted := range s.has {
				if !strings.Contains(text, wanted) {
					t.Errorf("its programs lack %q:\n%s", wanted, text)
				}
			}
			for _, unwanted := range s.lacks {
				if strings.Contains(text, unwanted) {
					t.Errorf("its programs have %q:\n%s", unwanted, text)
				}
			}
		})
	}
}

func TestAPersistentLoopYieldsAfterSomePasses(t *testing.T) {
	for _, n := range []int{60, 150} {
		tr, err := try(t, scenario{build: func(a *arrays) braid.Op { return mirrorLoop(a, n) }}, mutation{}, runs)
		OK(t, err)
		if launches := len(tr.loops()); launches <= runs || launches >= runs*passes {
			t.Errorf("%d loops of %d passes over %d indices took %d launches", runs, passes, n, launches)
		}
	}
}

// Time is up at every barrier here, and the stage after it faults at once. A block that is slow to
// leave the barrier may already see that fault, but must still store the sum that came before it.
func TestALoopThatYieldsKeepsTheSumBeforeAFault(t *testing.T) {
	const n = 150
	t.Setenv("BRAID_OPT", "1")
	gpu := TinyTarget(3)
	gpu.Thread.SliceCycles = 0
	dev := Simulated(t, simgpu.Options{Target: gpu, Seed: Seed(t)})
	x := Array(t, dev, Sequence(n, func(i int) int { return i }))
	for range 50 {
		total := Zeros[int](t, dev)
		pass := Zeros[int](t, dev)
		noRoom := Zeros[int](t, dev, 0)
		err := Run(t, dev, braid.Repeat(passes, sumOp(x.Range(), x, total), noteOp(noRoom, pass, total)))
		if _, isFault := errors.AsType[*braid.Fault](err); !isFault {
			t.Fatalf("got %v, want a fault", err)
		}
		Holds(t, dev, total, n*(n-1)/2)
	}
}

func TestTheRecordOfManyFaultsDescribesOne(t *testing.T) {
	const n = 500
	dev := scenario{}.simulated(t, simgpu.Options{})
	x := Zeros[int](t, dev, 7)
	from := Array(t, dev, Sequence(n, func(i int) int { return 1000 + i }))
	reported := map[int]bool{}
	for range 4 * runs {
		err := Run(t, dev, gatherOp(from.Range(), Zeros[int](t, dev, n), x, from))
		fault, ok := errors.AsType[*braid.Fault](err)
		if !ok || fault.Reason != fmt.Sprintf("index out of range [%d] with length 7", 1000+fault.Index[0]) {
			t.Fatalf("got %v", err)
		}
		reported[fault.Index[0]] = true
	}
	if len(reported) < 2 {
		t.Errorf("the first to fault was always %v", reported)
	}
}

func TestEachPrintedLineArrivesWhole(t *testing.T) {
	const n = 100
	var output strings.Builder
	dev := scenario{}.simulated(t, simgpu.Options{Output: &output})
	x := Array(t, dev, Sequence(n, func(i int) int { return i }))
	want := Sequence(n, func(i int) string { return fmt.Sprintln(i, -i, float32(i)/2, i == 1) })
	slices.Sort(want)
	for range runs {
		output.Reset()
		OK(t, Run(t, dev, chatterOp(x.Range(), x)))
		Equal(t, slices.Sorted(strings.Lines(output.String())), want)
	}
}

func TestAFullLogLosesWholeLinesAndSaysSo(t *testing.T) {
	const lineWords = 5
	const fitting = schedule.LogWords / lineWords
	var output strings.Builder
	dev := Simulated(t, simgpu.Options{Target: TinyTarget(3), Seed: Seed(t), Output: &output})
	x := Zeros[int](t, dev, fitting+100)
	OK(t, Run(t, dev, chatterOp(x.Range(), x)))
	lines := slices.Collect(strings.Lines(output.String()))
	if len(lines) != fitting+1 || !strings.HasSuffix(lines[fitting-1], " 0 0 false\n") || !strings.Contains(lines[fitting], "the rest is lost") {
		t.Errorf("got %d lines that end with %q", len(lines), lines[max(len(lines)-2, 0):])
	}
}

func TestNothingIsPrintedAfterAFailure(t *testing.T) {
	var output strings.Builder
	tr := &trial{scenario: scenario{task: launch, afterFailure: true}, t: t}
	dev := scenario{}.simulated(t, simgpu.Options{Output: &output, Replace: tr.replace})
	x := Zeros[int](t, dev, 100)
	err := Run(t, dev, chatterOp(x.Range(), x))
	if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Kernel != "fail" || output.Len() > 0 {
		t.Errorf("got the error %v and the output %q", err, &output)
	}
}

func TestAFoldedLaunchDecidesOnceAndLast(t *testing.T) {
	const n = 200
	var (
		lastStage plan.Stage
		seen      []byte // the low byte of the result, at each decision
	)
	dev := scenario{}.simulated(t, simgpu.Options{
		Replace: func(task plan.Task) []plan.Task {
			lastStage = task.(*plan.Folded).Stages[1]
			return []plan.Task{task}
		},
		Decide: func() { seen = append(seen, lastStage.Args[0].View.Host()[0]) },
	})
	ones := Array(t, dev, slices.Repeat([]int{1}, n))
	total := Zeros[int](t, dev)
	e := Instantiate(t, GraphOf(dev, sumOp(ones.Range(), ones, total), doubleOp(Zeros[int](t, dev), total)))
	OK(t, Launch(t, dev, e, runs))
	Equal(t, seen, Sequence(runs, func(run int) byte { return byte((run + 1) * 2 * n) }))
}

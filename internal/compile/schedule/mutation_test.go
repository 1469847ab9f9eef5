package schedule_test

// This file shows that the scenarios would notice if the schedule stage waited or ordered less than it does.

import (
	"fmt"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestMutations(t *testing.T) {
	var sound []*trial
	for _, s := range allScenarios() {
		t.Run("sound/"+s.name, func(t *testing.T) {
			tr, err := try(t, s, mutation{}, 1)
			OK(t, err)
			sound = append(sound, tr)
		})
	}
	t.Run("every wait has a name", func(t *testing.T) { checkWaitsAreNamed(t, sound) })
	t.Run("without a barrier", func(t *testing.T) { removeEachBarrier(t, sound) })
	t.Run("with a weaker order", func(t *testing.T) { weakenEachOrder(t, sound) })
	t.Run("without a barrier of the plan", func(t *testing.T) { removeEachPlannedBarrier(t, sound) })
}

// mustFail requires that a mutation makes one of some trials' scenarios fail.
func mustFail(t *testing.T, m mutation, candidates []*trial) {
	t.Helper()
	for _, sound := range candidates {
		if _, err := try(t, sound.scenario, m, 1); err != nil {
			t.Logf("%s: %v", sound.name, err)
			return
		}
	}
	t.Errorf("none of the %d scenarios that this affects fails", len(candidates))
}

// having returns the trials that have an instruction of some kind.
func having(trials []*trial, isOfKind func(*ir.Value) bool) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(tr *trial) bool {
		return !slices.ContainsFunc(tr.instructions(), isOfKind)
	})
}

// isWait reports whether an instruction is a barrier, or the read with which a thread waits at a grid barrier.
func isWait(v *ir.Value) bool {
	isSync := v.Op == ir.SyncBlock || v.Op == ir.SyncBlockAny || v.Op == ir.SyncWarp
	return isSync || v.Op == ir.Read && v.Memory.Order == ir.Acquire
}

// checkWaitsAreNamed makes sure that removeEachBarrier misses none.
func checkWaitsAreNamed(t *testing.T, sound []*trial) {
	for _, tr := range sound {
		for _, v := range tr.instructions() {
			if isWait(v) && !slices.Contains(schedule.Barriers, schedule.Barrier(v.Text)) {
				t.Errorf("%s: `%v` has no name from schedule.Barriers", tr.name, v)
			}
		}
	}
}

func removeEachBarrier(t *testing.T, sound []*trial) {
	for _, barrier := range schedule.Barriers {
		t.Run(string(barrier), func(t *testing.T) {
			isIt := func(v *ir.Value) bool { return isWait(v) && v.Text == string(barrier) }
			remove := func(k *ir.Kernel) {
				for _, block := range k.Blocks {
					for _, v := range slices.Clone(block.Instrs) {
						if isIt(v) {
							stopWaiting(block, v)
						}
					}
				}
				k.Number()
			}
			mustFail(t, mutation{ofKernel: remove}, having(sound, isIt))
		})
	}
}

// stopWaiting has a thread go straight past one of a block's instructions.
func stopWaiting(block *ir.Block, wait *ir.Value) {
	switch wait.Op {
	case ir.SyncBlockAny: // the thread gets its own vote
		vote := wait.Args[0]
		*wait = ir.Value{Op: ir.Or, Type: ir.Bool, Args: []*ir.Value{vote, vote}}
	case ir.Read:
		leaveLoopAtOnce(block)
	default:
		block.Instrs = slices.DeleteFunc(block.Instrs, func(v *ir.Value) bool { return v == wait })
	}
}

// leaveLoopAtOnce takes a block that branches either back to itself or onwards, and has it always go onwards.
func leaveLoopAtOnce(block *ir.Block) {
	branch := block.Terminator()
	ifTrue := branch.Targets[0]
	trueGoesBack := ifTrue == block || slices.Contains(ifTrue.Terminator().Targets, block)
	onwards := &ir.Value{Op: ir.Const, Type: ir.Bool, Imm: 1}
	if trueGoesBack {
		onwards.Imm = 0
	}
	branch.Args[0] = onwards
	block.Instrs = slices.Insert(block.Instrs, 0, onwards)
}

// weakerOrders gives all that each order can be weakened to while it stays atomic.
var weakerOrders = map[ir.Order][]ir.Order{
	ir.Acquire:        {ir.Relaxed},
	ir.Release:        {ir.Relaxed},
	ir.AcquireRelease: {ir.Acquire, ir.Release, ir.Relaxed},
}

func weakenEachOrder(t *testing.T, sound []*trial) {
	// These tell apart the places in the schedule stage that acquire or release.
	type access struct {
		op     ir.Op
		text   string
		memory ir.Memory
	}
	accessOf := func(v *ir.Value) access { return access{v.Op, v.Text, v.Memory} }
	var ordered []access
	for _, tr := range sound {
		for _, v := range tr.instructions() {
			// The fences are for the host and the multiprocessor's cache, neither of which is simulated.
			if v.Op != ir.Fence && weakerOrders[v.Memory.Order] != nil && !slices.Contains(ordered, accessOf(v)) {
				ordered = append(ordered, accessOf(v))
			}
		}
	}
	if len(ordered) == 0 {
		t.Fatal("no scenario acquires or releases")
	}
	for _, a := range ordered {
		isIt := func(v *ir.Value) bool { return accessOf(v) == a }
		for _, order := range weakerOrders[a.memory.Order] {
			weaker := a.memory
			weaker.Order = order
			weaken := func(k *ir.Kernel) {
				for v := range k.Instrs() {
					if isIt(v) {
						v.Memory = weaker
					}
				}
			}
			t.Run(fmt.Sprint(a.op, " ", a.text, " ", a.memory, " as ", weaker), func(t *testing.T) {
				mustFail(t, mutation{ofKernel: weaken}, having(sound, isIt))
			})
		}
	}
}

// removeEachPlannedBarrier takes away the grid barriers that the optimiser asks for, one at a time.
//
// It leaves out two kinds of loop, in which such a barrier may be spare. After a stage that can fault, the
// schedule stage puts one whatever the plan says. And a loop's only block also waits around each stage that runs once.
// It also leaves out a nest whose segments share code, as no one of those can lose a barrier alone.
func removeEachPlannedBarrier(t *testing.T, sound []*trial) {
	removed := 0
	for _, tr := range sound {
		canFault := slices.ContainsFunc(tr.instructions(), func(v *ir.Value) bool { return v.Op == ir.Invoke })
		hasSeveralBlocks := slices.ContainsFunc(tr.instructions(), func(v *ir.Value) bool { return v.Text == string(schedule.GridArrived) })
		if tr.task == blocked || !hasSeveralBlocks || canFault || tr.afterFailure {
			continue
		}
		remove := func(where string, ofLoop func(*plan.Persistent)) {
			removed++
			t.Run(tr.name+" "+where, func(t *testing.T) { mustFail(t, mutation{ofLoop: ofLoop}, []*trial{tr}) })
		}
		loop := tr.loops()[0]
		if sharesCode(loop) {
			continue
		}
		for i, step := range loop.Steps {
			if step.AfterBarrier {
				remove(fmt.Sprint("before stage ", i), func(p *plan.Persistent) { p.Steps[i].AfterBarrier = false })
			}
		}
		if loop.EndBarrier {
			remove("at the end", func(p *plan.Persistent) { p.EndBarrier = false })
		}
		for i, segment := range segmentsOf(loop) {
			if segment.EndBarrier {
				remove(fmt.Sprint("after segment ", i), func(p *plan.Persistent) { p.Nest.Segments[i].EndBarrier = false })
			}
		}
	}
	if removed == 0 {
		t.Error("no scenario has a grid barrier")
	}
}

func segmentsOf(loop *plan.Persistent) []plan.Segment {
	if loop.Nest == nil {
		return nil
	}
	return loop.Nest.Segments
}

func sharesCode(loop *plan.Persistent) bool {
	for i, segment := range segmentsOf(loop) {
		if segment.Routine != i {
			return true
		}
	}
	return false
}

package blocking

// This file deals with logs: arrays that the loop never reads, and writes at places that the sweep or the data choose.
//
//	history[*step] = *residual                  a step on scalars
//	trace.Set(*step, j, u.At(10, j))            a step on the cells [10:11, 0:n]
//
// No later sweep needs a log, so its stores go straight to memory. The tile that owns a cell makes that cell's
// stores, and the replay makes those of the steps on scalars. Tiles run several sweeps apart from each
// other, so no two cells may ever store to one place. A cell's stores cannot be undone either, so the loop must be counted.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// findLogs notes the buffers that are logs.
func (l *Loop) findLogs(tasks []*task) {
	l.isLog = map[*plan.Buffer]bool{}
	for _, t := range tasks {
		for a := range t.accesses {
			if a.Instr.Op == ir.Store && a.isChosenByData() {
				l.isLog[a.view.Buffer] = true
			}
		}
	}
	for _, t := range tasks {
		plan.OwnUses(t.Task, func(u plan.Use) {
			if t.launch == nil || u.Reduces || u.Reads() {
				delete(l.isLog, u.View.Buffer)
			}
		})
	}
	if cond := l.original.Cond; cond != nil {
		delete(l.isLog, cond.Buffer)
	}
}

// Logs returns the buffers that are logs, in the order of their first stores.
func (l *Loop) Logs() (logs []*plan.Buffer) {
	for _, s := range l.steps {
		for _, store := range s.logStores {
			if !slices.Contains(logs, store.view.Buffer) {
				logs = append(logs, store.view.Buffer)
			}
		}
	}
	return logs
}

// isChosenByData reports whether the kernel's indices leave open which element the access goes to.
func (a access) isChosenByData() bool {
	return slices.ContainsFunc(a.Operands[:a.param.Rank], func(operand analysis.Affine) bool { return operand.Min != operand.Max })
}

// checkLogs returns an error unless the stores to each place of a log will stay in order, and none is made in vain.
func (l *Loop) checkLogs() error {
	for i, s := range l.steps {
		for _, store := range s.logStores {
			name := l.Name(store.view.Buffer)
			if !s.onScalars && l.original.Cond != nil {
				return fmt.Errorf("%v records cells in %s%s, which it would also do for sweeps past the loop's end; "+
					"count the passes with For, or record a reduction", s, name, where(store.Instr))
			}
			if !s.keepsCellsApart(store) {
				return fmt.Errorf("several indices of %v may write one element of %s%s; "+
					"give both an index for each dimension of the cells, and add only constants to those",
					s, name, where(store.Instr))
			}
			for _, earlier := range l.steps[:i] {
				areReplayedInOrder := s.onScalars && earlier.onScalars
				if !areReplayedInOrder && slices.ContainsFunc(earlier.logStores, store.mayMeet) {
					return fmt.Errorf("%v and %v may write one element of %s; give each an array or a column of its own", earlier, s, name)
				}
			}
		}
	}
	return nil
}

// keepsCellsApart reports whether no other index of the step can ever write where one index makes a store.
func (s *step) keepsCellsApart(store access) bool {
	for _, other := range s.logStores {
		if !store.mayMeet(other) {
			continue
		}
		for _, dim := range thickDims(s.launch.Range) {
			if !store.tellsApart(other, dim) {
				return false
			}
		}
	}
	return true
}

// tellsApart reports whether two accesses have an operand in common that follows one index, and nothing else.
func (a access) tellsApart(other access, dim int) bool {
	if !a.isIndexedLike(other) {
		return false
	}
	var follows [ir.MaxRank]int
	for i, operand := range a.Operands[:a.param.Rank] {
		follows[dim] = operand.Scale[dim]
		if follows[dim] != 0 && operand.Scale == follows && operand.Min == operand.Max && operand == other.Operands[i] {
			return true
		}
	}
	return false
}

// mayMeet reports whether two accesses may ever go to one element.
func (a access) mayMeet(other access) bool {
	if !a.isIndexedLike(other) {
		return a.view.Overlaps(other.view)
	}
	for i := range a.param.Rank {
		least, greatest := valuesOver(a.Operands[i], a.indices)
		otherLeast, otherGreatest := valuesOver(other.Operands[i], other.indices)
		if greatest < otherLeast || otherGreatest < least {
			return false
		}
	}
	return true
}

// isIndexedLike reports whether equal operands take two accesses to the same element, so that their operands can be compared.
func (a access) isIndexedLike(other access) bool {
	return *a.view == *other.view && a.param.Rank == other.param.Rank
}

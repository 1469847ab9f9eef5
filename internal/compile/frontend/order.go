package frontend

// This file puts a function's instructions in the order that Go's compiler would.
//
// The language does not say whether x + f(&x) reads x before or after the call.
// Package ssa reads it before. Go's compiler, whose code the CPU runs, reads it
// after, and a kernel must give the same result on every device. So a load is
// delayed, with all that is computed from it, until the last call of its
// [evaluation] that may write to memory:
//
//	t0 = *x              t2 = f(x)
//	t1 = t0 * 2    →     t0 = *x
//	t2 = f(x)            t1 = t0 * 2
//	t3 = t1 + t2         t3 = t1 + t2
//
// No load is moved past a call that writes nothing, as a GPU gains from starting it early.

import (
	"cmp"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A schedule gives the instructions of each block of a function, in the order to lower them.
type schedule map[*ssa.BasicBlock][]ssa.Instruction

// scheduleOf returns the schedule of a function that has a body.
func (l *lowering) scheduleOf(fn *ssa.Function) schedule {
	if l.schedules[fn] == nil {
		l.schedules[fn] = l.newScheduler(fn).schedule()
	}
	return l.schedules[fn]
}

// A scheduler numbers the instructions of a function in reverse postorder.
type scheduler struct {
	instrs  []ssa.Instruction
	number  map[ssa.Instruction]int
	syntax  *evaluations // nil if there are no writers
	writers []*ssa.Call  // the calls that have a result and may write, by their closing parentheses
}

func (l *lowering) newScheduler(fn *ssa.Function) *scheduler {
	s := &scheduler{number: map[ssa.Instruction]int{}}
	for _, b := range reversePostorder(fn) {
		for _, instr := range b.Instrs {
			s.number[instr] = len(s.instrs)
			s.instrs = append(s.instrs, instr)
			if call, ok := instr.(*ssa.Call); ok && hasResult(call) && l.callMayWrite(call) {
				s.writers = append(s.writers, call)
			}
		}
	}
	if fn.Syntax() == nil { // a wrapper, which makes one call
		s.writers = nil
	}
	if len(s.writers) > 0 {
		s.syntax = evaluationsOf(fn.Syntax(), l.program.packages[declared(fn).Pkg()].TypesInfo)
		slices.SortFunc(s.writers, func(a, b *ssa.Call) int { return cmp.Compare(s.endOf(a), s.endOf(b)) })
	}
	return s
}

func hasResult(call *ssa.Call) bool { return call.Call.Signature().Results().Len() > 0 }

// endOf returns the position of a call's closing parenthesis.
func (s *scheduler) endOf(call *ssa.Call) token.Pos { return s.syntax.closing[call.Pos()] }

func (s *scheduler) schedule() schedule {
	result := schedule{}
	due := map[ssa.Instruction]int{}       // for a delayed instruction, the number of the one that it goes before
	delayed := map[int][]ssa.Instruction{} // the reverse
	for n, instr := range s.instrs {
		b := instr.Block()
		result[b] = append(result[b], delayed[n]...)
		before := s.earliest(instr)
		for _, operand := range instr.Operands(nil) {
			if source, ok := (*operand).(ssa.Instruction); ok {
				before = max(before, due[source])
			}
		}
		if before > n {
			due[instr] = before
			delayed[before] = append(delayed[before], instr)
		} else {
			result[b] = append(result[b], instr)
		}
	}
	return result
}

// earliest returns the number of the first instruction that a load may go before.
// For other instructions, and loads that need not wait, it returns 0.
func (s *scheduler) earliest(instr ssa.Instruction) int {
	load, ok := instr.(*ssa.UnOp)
	if !ok || load.Op != token.MUL || len(s.writers) == 0 {
		return 0
	}
	within := s.syntax.around(load)
	count, _ := slices.BinarySearchFunc(s.writers, within.end, func(call *ssa.Call, end token.Pos) int {
		return cmp.Compare(s.endOf(call), end)
	})
	if count == 0 {
		return 0
	}
	last := s.writers[count-1]
	if s.endOf(last) < within.start || s.number[last] < s.number[load] {
		return 0
	}
	return s.after(last, load.Block())
}

// after returns the number of the first instruction that follows a call and is on
// every path from an earlier block. That is the next one, unless the call is on
// the right of && or ||, where it may be skipped.
func (s *scheduler) after(call *ssa.Call, from *ssa.BasicBlock) int {
	start := func(b *ssa.BasicBlock) int { return s.number[b.Instrs[0]] }
	// Every path from the earlier block passes through one of these. An expression has no loops.
	frontier := []*ssa.BasicBlock{from}
	for len(frontier) > 1 || start(frontier[0]) < start(call.Block()) {
		frontier = slices.Concat(frontier[1:], frontier[0].Succs)
		slices.SortFunc(frontier, func(a, b *ssa.BasicBlock) int { return start(a) - start(b) })
		frontier = slices.Compact(frontier)
	}
	join := frontier[0]
	if join == call.Block() {
		return s.number[call] + 1
	}
	return start(join) + len(phisOf(join))
}

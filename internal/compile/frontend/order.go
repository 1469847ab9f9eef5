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

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
)

// An instructionOrder gives the instructions of each block of a function, in the order to lower them.
type instructionOrder map[*ssa.BasicBlock][]ssa.Instruction

// orderOf returns the order for a function that has a body.
func (l *lowering) orderOf(fn *ssa.Function) instructionOrder {
	if l.orders[fn] == nil {
		l.orders[fn] = l.newReorderer(fn).order()
	}
	return l.orders[fn]
}

// A reorderer works out the order of one function's instructions.
type reorderer struct {
	instrs []ssa.Instruction       // as package ssa has them, with the blocks in reverse postorder
	number map[ssa.Instruction]int // the index of each in instrs

	// writers has the calls that a load may have to wait for, which are those that have a
	// result and may write. They are sorted by the positions of their closing parentheses.
	writers []*ssa.Call
	syntax  *evaluations // nil if there are no writers
}

func (l *lowering) newReorderer(fn *ssa.Function) *reorderer {
	r := &reorderer{number: map[ssa.Instruction]int{}}
	for _, b := range gossa.ReversePostorder(fn) {
		for _, instr := range b.Instrs {
			r.number[instr] = len(r.instrs)
			r.instrs = append(r.instrs, instr)
			if call, ok := instr.(*ssa.Call); ok && hasResult(call) && l.callMayWrite(call) {
				r.writers = append(r.writers, call)
			}
		}
	}
	if fn.Syntax() == nil { // a wrapper, which makes one call
		r.writers = nil
	}
	if len(r.writers) > 0 {
		r.syntax = evaluationsOf(fn.Syntax(), l.program.packages[gossa.Declared(fn).Pkg()].TypesInfo)
		slices.SortFunc(r.writers, func(a, b *ssa.Call) int { return cmp.Compare(r.endOf(a), r.endOf(b)) })
	}
	return r
}

func hasResult(call *ssa.Call) bool { return call.Call.Signature().Results().Len() > 0 }

// endOf returns the position of a call's closing parenthesis.
func (r *reorderer) endOf(call *ssa.Call) token.Pos { return r.syntax.closing[call.Pos()] }

// order delays each load that must wait for a call, and each instruction that uses a delayed one.
func (r *reorderer) order() instructionOrder {
	order := instructionOrder{}
	goesBefore := map[ssa.Instruction]int{}   // for a delayed instruction, the number of the one that it precedes
	waitingFor := map[int][]ssa.Instruction{} // for a number, the delayed instructions that precede it
	for n, instr := range r.instrs {
		b := instr.Block()
		order[b] = append(order[b], waitingFor[n]...)

		earliest := r.earliest(instr)
		for _, operand := range instr.Operands(nil) {
			if source, ok := (*operand).(ssa.Instruction); ok {
				earliest = max(earliest, goesBefore[source])
			}
		}
		if earliest > n {
			goesBefore[instr] = earliest
			waitingFor[earliest] = append(waitingFor[earliest], instr)
		} else {
			order[b] = append(order[b], instr)
		}
	}
	return order
}

// earliest returns the number of the first instruction that a load may go before.
// For other instructions, and loads that need not wait, it returns 0.
func (r *reorderer) earliest(instr ssa.Instruction) int {
	load, ok := instr.(*ssa.UnOp)
	if !ok || load.Op != token.MUL || len(r.writers) == 0 {
		return 0
	}
	call := r.lastWriterIn(r.syntax.around(load))
	if call == nil || r.number[call] < r.number[load] {
		return 0
	}
	return r.after(call, load.Block())
}

// lastWriterIn returns the last of the writers that close within an evaluation, or nil.
func (r *reorderer) lastWriterIn(e evaluation) *ssa.Call {
	closedBefore, _ := slices.BinarySearchFunc(r.writers, e.end, func(call *ssa.Call, end token.Pos) int {
		return cmp.Compare(r.endOf(call), end)
	})
	if closedBefore == 0 {
		return nil
	}
	last := r.writers[closedBefore-1]
	if r.endOf(last) < e.start {
		return nil
	}
	return last
}

// after returns the number of the first instruction that follows a call and is on
// every path from an earlier block. That is the next one, unless the call is on
// the right of && or ||, where it may be skipped.
func (r *reorderer) after(call *ssa.Call, from *ssa.BasicBlock) int {
	start := func(b *ssa.BasicBlock) int { return r.number[b.Instrs[0]] }
	// Every path from the earlier block passes through the frontier. Its first block is replaced
	// by that block's successors until the paths have met again. An expression has no loops.
	frontier := []*ssa.BasicBlock{from}
	for len(frontier) > 1 || start(frontier[0]) < start(call.Block()) {
		frontier = slices.Concat(frontier[1:], frontier[0].Succs)
		slices.SortFunc(frontier, func(a, b *ssa.BasicBlock) int { return start(a) - start(b) })
		frontier = slices.Compact(frontier)
	}
	join := frontier[0]
	if join == call.Block() {
		return r.number[call] + 1
	}
	return start(join) + len(gossa.Phis(join))
}

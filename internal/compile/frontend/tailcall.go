package frontend

// This file turns a function that ends by calling itself into a loop.
//
//	func gcd(a, b int) int {          func gcd(a, b int) int {
//		if b == 0 {                   start:
//			return a                      if b == 0 {
//		}                                     return a
//		return gcd(b, a%b)                }
//	}                                     a, b = b, a%b
//	                                      goto start
//	                                  }
//
// That is legal if the caller does nothing more than return the call's results, and the
// call cannot reach the caller's variables, whose places the next pass takes over.

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A tailLoop is the loop of a frame whose function ends by calling itself.
type tailLoop struct {
	params []*cell
	start  *ir.Block // nil in the attempt that finds the first such call
}

// startTailLoop begins the loop, and returns the arguments of the current pass.
func (f *frame) startTailLoop(args []value) (current []value) {
	f.tailLoop.start = f.NewBlock()
	f.assignParams(args)
	f.Jump(f.tailLoop.start)
	f.Enter(f.tailLoop.start)
	for i, param := range f.fn.Params {
		current = append(current, f.copied(copySite{owner: param}, f.read(f.tailLoop.params[i])))
	}
	return current
}

func (f *frame) assignParams(args []value) {
	for i, param := range f.fn.Params {
		f.assign(f.tailLoop.params[i], f.copied(copySite{owner: param, incoming: true}, args[i]))
	}
}

// tailCall lowers a call for which [frame.isTailCall] holds. Nothing reaches the code that follows it.
func (f *frame) tailCall(call *ssa.Call, args []value) value {
	if f.tailLoop == nil {
		f.tailLoop = new(tailLoop)
		for _, param := range f.fn.Params {
			f.tailLoop.params = append(f.tailLoop.params, f.newCell(param.Type()))
		}
	}
	if f.tailLoop.start == nil {
		f.incomplete = true // the function has been started without its loop
		return f.zero(call.Type())
	}

	f.assignParams(args)
	if p := f.outlivingPass(f.tailLoop.params, f.enteredAt[f.fn.Blocks[0]]); p != nil {
		f.refuse("%s calls itself while a reference to %s is kept, and a kernel has only one of those for all the calls; pass a copy, or declare it in the caller",
			f.fn.Name(), p.name)
	}
	f.Jump(f.tailLoop.start)
	f.Enter(f.NewBlock())
	return f.zero(call.Type())
}

// isTailCall reports whether a call of callee is one by which the frame's function ends by calling itself.
func (f *frame) isTailCall(call *ssa.Call, callee *place) bool {
	// Another function literal with the same source has other variables.
	isSelf := callee.fn == f.fn && (callee.cell == nil || callee == f.callee)
	return isSelf && isReturnedAtOnce(call, f.orderOf(f.fn))
}

// isReturnedAtOnce reports whether nothing follows a call but a return of its results.
// On the way they may pass through φ-nodes, as in a || f(b), and through variables.
func isReturnedAtOnce(call *ssa.Call, order instructionOrder) bool {
	// This gives the number, from 1, of the result that a value is, or that a variable holds.
	resultIn := map[ssa.Value]int{call: 1}
	var from *ssa.BasicBlock
	b := call.Block()
	rest := order[b][slices.Index(order[b], ssa.Instruction(call))+1:]
	for range call.Parent().Blocks { // more jumps than that would be a cycle
		for _, instr := range rest {
			switch instr := instr.(type) {
			case *ssa.Return:
				return areResultsInOrder(instr.Results, resultIn)
			case *ssa.Phi:
				resultIn[instr] = resultIn[instr.Edges[slices.Index(b.Preds, from)]]
			default:
				if !passesResultOn(instr, call, resultIn) {
					return false
				}
			}
		}
		from, b = b, b.Succs[0]
		rest = order[b]
	}
	return false
}

// passesResultOn reports whether an instruction does no more than move values within its function.
// It notes in resultIn where that leaves the results of a call.
func passesResultOn(instr ssa.Instruction, call *ssa.Call, resultIn map[ssa.Value]int) bool {
	isVariable := func(address ssa.Value) bool {
		_, ok := address.(*ssa.Alloc)
		return ok
	}
	switch instr := instr.(type) {
	case *ssa.Jump, *ssa.RunDefers, *ssa.Alloc:
		return true
	case *ssa.Extract:
		resultIn[instr] = instr.Index + 1
		return instr.Tuple == call
	case *ssa.Store:
		resultIn[instr.Addr] = resultIn[instr.Val]
		return isVariable(instr.Addr) && !isVariable(instr.Val)
	case *ssa.UnOp:
		resultIn[instr] = resultIn[instr.X]
		return isVariable(instr.X)
	}
	return false
}

func areResultsInOrder(returned []ssa.Value, resultIn map[ssa.Value]int) bool {
	for i, v := range returned {
		if resultIn[v] != i+1 {
			return false
		}
	}
	return true
}

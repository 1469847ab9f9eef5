package frontend

// This file gives package globals what it needs of the lowering, to run the initialisers of package variables.

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An initialiserCompiler is a [globals.Compiler].
type initialiserCompiler struct {
	program  *program
	ordering *lowering // keeps the answers of orderOf
}

func (p *program) newInitialiserCompiler() initialiserCompiler {
	return initialiserCompiler{program: p, ordering: p.newLowering(ir.Kernel{}, options{})}
}

func (c initialiserCompiler) Function(fn *types.Func) *ssa.Function {
	return c.program.ssa.FuncValue(fn)
}

func (c initialiserCompiler) Order(fn *ssa.Function) map[*ssa.BasicBlock][]ssa.Instruction {
	return c.ordering.orderOf(fn)
}

func (initialiserCompiler) IsMathFunction(fn *types.Func) bool { return isMathFunction(fn) }

func (c initialiserCompiler) LowerAlone(instr ssa.Value, callee *ssa.Function, operands []ssa.Value) *ir.Kernel {
	f := c.program.newLowering(ir.Kernel{}, options{}).newFrame(nil, instr.Parent())
	f.top = f
	f.values = map[ssa.Value]value{}
	var args []value
	for _, operand := range operands {
		var parts []value
		for _, s := range scalarsOf(operand.Type(), 0) {
			param := f.Declare(ir.Param{Type: s.Type})
			parts = append(parts, scalar(f.Emit(ir.Value{Op: ir.Arg, Type: s.Type, Param: param})))
		}
		f.values[operand] = resultOf(parts)
		args = append(args, resultOf(parts))
	}

	var result value
	if callee != nil {
		result, _ = f.intrinsic(callee, args)
	} else {
		result = f.expr(instr)
	}
	f.Op(ir.Return, ir.Void, result.words()...)
	return f.Finish()
}

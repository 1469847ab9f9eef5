package frontend

// This file lowers pure functions of plain values: the methods that define
// a kernel.Reduce, and the functions of the IR's library.

import (
	"fmt"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// lowerFunction lowers a function of plain values.
func (p *program) lowerFunction(fn *ssa.Function, opts options) (*ir.Kernel, error) {
	opts.pure = true
	return p.lower(fn, ir.Kernel{Name: fn.Name()}, opts, functionEntry{})
}

// functionEntry is the [entry] of a pure function. Each scalar of each argument is a
// parameter of the IR, named for its offset: p+0 and p+8 for a struct p of two ints.
type functionEntry struct{}

func (functionEntry) declare(f *frame) {
	for _, param := range f.fn.Params {
		for _, field := range scalarsOf(param.Type(), 0) {
			name := fmt.Sprintf("%s+%d", param.Name(), field.Offset)
			f.declareParam(ir.Param{Name: name, Type: field.Type})
		}
	}
}

func (functionEntry) arguments(f *frame) (args []value) {
	next := 0 // the IR parameter of the next scalar
	for _, param := range f.fn.Params {
		var words []*ir.Value
		for _, field := range scalarsOf(param.Type(), 0) {
			words = append(words, f.Emit(ir.Value{Op: ir.Arg, Type: field.Type, Param: next}))
			next++
		}
		args = append(args, f.assemble(param.Type(), words))
	}
	return args
}

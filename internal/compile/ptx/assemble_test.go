package ptx

// These tests give what is printed to NVIDIA's assembler, if BRAID_PTXAS names it.

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/testing/ptxas"
)

var scalarTypes = []ir.Type{ir.Bool, ir.I8, ir.I16, ir.I32, ir.I64, ir.U8, ir.U16, ir.U32, ir.U64, ir.F32, ir.F64}

// argumentKinds has the ways in which an argument can be given. A literal is not allowed everywhere that a register is.
var argumentKinds = map[string]func(*ir.Builder, ir.Type) *ir.Value{
	"registers": word,
	"zeros":     func(b *ir.Builder, t ir.Type) *ir.Value { return b.Const(t, 0) },
	"all ones":  func(b *ir.Builder, t ir.Type) *ir.Value { return b.Const(t, ^uint64(0)) },
}

// retyped returns an example with another type wherever it has some type.
func retyped(e example, from, to ir.Type) example {
	if e.Type == from {
		e.Type = to
	}
	e.args = slices.Clone(e.args)
	for i, t := range e.args {
		if t == from {
			e.args[i] = to
		}
	}
	return e
}

func isWellTyped(e example) bool {
	b := newKernel("check")
	emit(b, e.Value, e.args, word)
	b.Op(ir.Return, ir.Void)
	return b.Finish().Verify() == nil
}

// examplesOfEveryType returns the examples, with each of their types replaced by every other that the IR allows there.
// It leaves a Modify as it is, since the verifier allows more of those than a schedule writes.
func examplesOfEveryType() []example {
	var all []example
	for _, e := range examples {
		if e.Op == ir.Modify {
			all = append(all, e)
			continue
		}
		for _, from := range scalarTypes {
			if e.Type != from && !slices.Contains(e.args, from) {
				continue
			}
			for _, to := range scalarTypes {
				if variant := retyped(e, from, to); isWellTyped(variant) {
					all = append(all, variant)
				}
			}
		}
	}
	return all
}

func TestAssembleEveryInstruction(t *testing.T) {
	ptxas.SkipIfMissing(t)
	all := examplesOfEveryType()
	for name, argument := range argumentKinds {
		t.Run(name, func(t *testing.T) {
			b := newKernel("instructions")
			for _, e := range all {
				emit(b, e.Value, e.args, argument)
			}
			text, _ := Print(finish(t, b), "")
			ptxas.Assemble(t, text)
		})
	}
}

func TestAssembleWholeKernels(t *testing.T) {
	ptxas.SkipIfMissing(t)
	loop := newKernel("loop")
	swapLoop(loop)
	for _, k := range []*ir.Kernel{sample(t), oddlyNamed(t), finish(t, loop)} {
		text, _ := Print(k, sampleSupplied)
		ptxas.Assemble(t, text)
	}
}

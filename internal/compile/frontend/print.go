package frontend

// This file lowers println and panic. The IR holds their texts, so those must be constants.

import (
	"go/types"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// println emits a Print whose text is a format: println("x is", x) gives "x is %v".
// It takes the arguments that remain, and the formats and operands of those before them.
func (f *frame) println(args []ssa.Value, formats []string, operands []*ir.Value) {
	switch {
	case len(args) == 0:
		f.Emit(ir.Value{Op: ir.Print, Text: strings.Join(formats, " "), Args: slices.Clone(operands)})
	case gotype.IsString(args[0].Type()):
		f.eachText(args[0], func(text string) {
			f.println(args[1:], append(formats, strings.ReplaceAll(text, "%", "%%")), operands)
		})
	case gotype.IsScalar(args[0].Type()):
		f.println(args[1:], append(formats, "%v"), append(operands, f.word(args[0])))
	default:
		f.refuse("println in a kernel takes real numbers, bools and constant strings, not a %s", gotype.Name(args[0].Type()))
	}
}

// panic ends the current block with a fault.
func (f *frame) panic(p *ssa.Panic) {
	var reason ssa.Value
	switch boxed := p.X.(type) {
	case *ssa.MakeInterface:
		reason = boxed.X
	case *ssa.ChangeInterface:
		reason = boxed.X
	}
	emit := func(text string) {
		v := f.Emit(ir.Value{Op: ir.Panic, Text: text})
		if _, isConstant := reason.(*ssa.Const); !isConstant || reason.Type() != types.Typ[types.String] {
			v.Param = ir.Outlined
		}
		f.Enter(f.NewBlock()) // which nothing leads to
	}
	switch {
	case reason == nil:
		f.refuse("panic in a kernel cannot take a value of an interface type other than error; give it a string")
	case isLeftOut(reason):
		emit(outlineOf(reason))
	case gotype.IsString(reason.Type()) || gotype.IsError(reason.Type()):
		f.eachText(reason, emit)
	default:
		emit("a value of type " + gotype.Name(reason.Type()))
	}
}

// eachText calls emit with each text that a string or an error may have, to emit the code for that case. The IR
// holds the text of a panic or of a printed line, so the string must be one of the kernel's constants, and all of it.
func (f *frame) eachText(v ssa.Value, emit func(text string)) {
	if text, ok := gossa.ConstantText(v); ok {
		emit(text)
		return
	}
	s := f.value(v).ref
	end := f.NewBlock()
	for _, p := range s.targets {
		if p.table.Text == nil || p.isSliced {
			f.refuse("panic and println in a kernel take a whole constant string, and this may be a slice of one or come from a table")
		}
		then, otherwise := f.Branch(f.leadsTo(s, p))
		f.Enter(then)
		emit(*p.table.Text)
		f.Jump(end)
		f.Enter(otherwise)
	}
	if gotype.IsError(v.Type()) {
		emit(new(runtime.PanicNilError).Error())
	} else {
		emit("")
	}
	f.Jump(end)
	f.Enter(end)
}

// noteSliced notes that a string may from now on be only part of its constant.
func (f *frame) noteSliced(s *ref) {
	for _, p := range s.targets {
		if p.table.Text != nil && !p.isSliced {
			p.isSliced = true
			f.incomplete = true // code that has been lowered may have taken it for the whole
		}
	}
}

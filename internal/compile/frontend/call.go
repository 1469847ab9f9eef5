package frontend

// This file lowers calls: built-ins and intrinsics directly, the rest by inlining.

import (
	"go/constant"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func (f *frame) call(v *ssa.Call) value {
	call := v.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return f.builtin(builtin.Name(), call.Args)
	}
	if call.IsInvoke() {
		f.refuseType(call.Value.Type())
	}
	args := f.operands(call.Args)
	return f.follow(f.nonNil(f.value(call.Value).ref), v.Type(), func(p *place) value {
		if result, ok := f.intrinsic(p.fn, args); ok {
			return result
		}
		f.requireAvailable(p.fn)
		var captured value
		if p.cell != nil {
			captured = f.read(p.cell)
		}
		return f.inline(callSite{call, p.fn}, captured.parts, args)
	})
}

func (f *frame) builtin(name string, args []ssa.Value) value {
	switch name {
	case "len", "cap":
		return scalar(f.extent(name, args[0]))
	case "min":
		return f.extreme(ir.Min, args)
	case "max":
		return f.extreme(ir.Max, args)
	case "complex":
		return complexOf(f.word(args[0]), f.word(args[1]))
	case "real":
		return f.value(args[0]).parts[0]
	case "imag":
		return f.value(args[0]).parts[1]
	case "copy":
		dst, elem := f.asSlice(args[0])
		src, _ := f.asSlice(args[1])
		return scalar(f.copySlice(dst, src, elem))
	case "clear":
		s, elem := f.asSlice(args[0])
		f.repeat(s.words[length], func(i *ir.Value) { f.store(f.element(s, elem, i), elem, f.zero(elem)) })
	case "println":
		f.println(args)
	case "Sizeof":
		return scalar(f.Const(ir.U64, uint64(sizeOf(args[0].Type()))))
	case "ssa:wrapnilchk":
		return value{ref: f.nonNil(f.value(args[0]).ref)}
	case "ssa:deferstack":
		f.pos = firstDefer(f.fn)
		f.unsupported(new(ssa.Defer))
	case "close":
		f.refuse(noChannels)
	case "delete":
		f.refuse(noMaps)
	case "recover":
		f.refuse("recover is not available in kernels; a panic is a fault, which the host gets as an error")
	case "append":
		f.refuseAllocation()
	case "print":
		f.refuse("print is not available in kernels; use println")
	default:
		f.refuse("%s is not available in kernels", name)
	}
	return value{}
}

// extent lowers len or cap.
func (f *frame) extent(name string, v ssa.Value) *ir.Value {
	t := v.Type()
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return f.integer(int(array.Len()))
	}
	s, _ := f.asSlice(v)
	if name == "cap" {
		return s.words[capacity]
	}
	return s.words[length]
}

func (f *frame) extreme(op ir.Op, args []ssa.Value) value {
	x := f.word(args[0])
	for _, y := range args[1:] {
		x = f.Op(op, x.Type, x, f.word(y))
	}
	return scalar(x)
}

func (f *frame) println(args []ssa.Value) {
	line := ir.Value{Op: ir.Print}
	var words []string
	for _, a := range args {
		switch text, ok := constantString(a); {
		case ok:
			words = append(words, strings.ReplaceAll(text, "%", "%%"))
		case scalarType(a.Type()) == ir.Void:
			f.refuse("println in a kernel takes real numbers, bools and constant strings, not a %s", typeName(a.Type()))
		default:
			words, line.Args = append(words, "%v"), append(line.Args, f.word(a))
		}
	}
	line.Text = strings.Join(words, " ")
	f.Emit(line)
}

func constantString(v ssa.Value) (string, bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
		return constant.StringVal(c.Value), true
	}
	return "", false
}

func isPanicArgument(v *ssa.MakeInterface) bool {
	for _, use := range *v.Referrers() {
		if _, ok := use.(*ssa.Panic); !ok {
			return false
		}
	}
	return true
}

func (f *frame) panicMessage(p *ssa.Panic) string {
	if boxed, ok := p.X.(*ssa.MakeInterface); ok {
		if text, ok := constantString(boxed.X); ok {
			return text
		}
	}
	f.refuse("panic in a kernel takes a constant string")
	return ""
}

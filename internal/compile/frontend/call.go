package frontend

// This file lowers calls: built-ins and intrinsics directly, the rest by inlining.

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// call lowers any call. The callee is a function value, which may lead to several functions.
func (f *frame) call(v *ssa.Call) value {
	call := v.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return f.builtin(builtin.Name(), call.Args)
	}
	if makesError(v) {
		return reference(f.newError(v))
	}
	if call.IsInvoke() { // a method of an interface
		f.refuseType(call.Value.Type())
	}
	args := f.operands(call.Args)
	return f.dispatch(f.pointer(call.Value), v.Type(), func(callee *place) value {
		return f.copied(copySite{owner: v}, f.callOne(v, callee, args))
	})
}

// callOne lowers a call of one of the functions that it may lead to.
func (f *frame) callOne(call *ssa.Call, callee *place, args []value) value {
	if result, ok := f.intrinsic(callee.fn, args); ok {
		return result
	}
	f.requireAvailable(callee.fn)
	if replacement := replacementFor(callee.fn); replacement != nil {
		f.sort(call, replacement, args)
		return value{}
	}
	if f.isTailCall(call, callee) {
		return f.tailCall(call, args)
	}
	return f.inline(call.Common(), callee, args)
}

// builtin lowers a call of a built-in function, or of one that package ssa adds.
func (f *frame) builtin(name string, args []ssa.Value) value {
	switch name {
	case "len", "cap":
		return scalar(f.lenOrCap(name, args[0]))
	case "min":
		return f.minOrMax(ir.Min, args)
	case "max":
		return f.minOrMax(ir.Max, args)
	case "complex":
		return complexOf(f.word(args[0]), f.word(args[1]))
	case "real":
		return scalar(f.value(args[0]).re())
	case "imag":
		return scalar(f.value(args[0]).im())
	case "copy":
		dst, elem := f.asSlice(args[0])
		src, _ := f.asSlice(args[1])
		return scalar(f.copySlice(dst, src, elem))
	case "clear":
		f.clearSlice(f.asSlice(args[0]))
	case "println":
		f.println(args, nil, nil)
	case "Sizeof":
		return scalar(f.convert(ir.U64, f.size(args[0].Type())))
	case "ssa:wrapnilchk": // a wrapper checks the pointer whose value it passes as a receiver
		return reference(f.pointer(args[0]))
	case "ssa:deferstack": // there is a defer statement in a loop over a function
		f.pos = firstDefer(f.fn)
		f.unsupported(new(ssa.Defer))
	case "close":
		f.refuse(noChannels)
	case "delete":
		f.refuse(noMaps)
	case "recover":
		f.refuse("recover is not available in kernels; a panic is a fault, which the host gets as an error")
	case "append":
		return reference(f.append(args[0], args[1]))
	case "print":
		f.refuse("print is not available in kernels; use println")
	default:
		f.refuse("%s is not available in kernels", name)
	}
	return value{}
}

func (f *frame) lenOrCap(name string, v ssa.Value) *ir.Value {
	t := v.Type()
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return f.integer(int(array.Len()))
	}
	s, _ := f.asSlice(v)
	if name == "cap" {
		f.requireKnownCapacity(s)
		f.callsCap = true
		return s.capacity
	}
	return s.length
}

func (f *frame) minOrMax(op ir.Op, args []ssa.Value) value {
	x := f.word(args[0])
	for _, y := range args[1:] {
		x = f.Op(op, x.Type, x, f.word(y))
	}
	return scalar(x)
}

package gen

// This file writes the function that users call to get an op:
//
//	// axpyOp returns an op that runs axpy for each index of r.
//	func axpyOp(r braid.Range, y *braid.Array[float32], a float32) braid.Op {
//		return _axpyKernel.Op(r, abi.Array(y), abi.Value(a))
//	}

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

// constructor writes that of a kernel, given an expression for its abi.Kernel.
func (w *writer) constructor(k *frontend.Kernel, definition string) {
	locals := w.taken.inner()
	var params, args []string
	for _, p := range k.Params {
		if p.Form == frontend.Shared {
			continue
		}
		name := locals.fresh(p.Name)
		params = append(params, name+" "+w.hostType(p))
		args = append(args, w.arguments(p, name)...)
	}

	// The range or grid comes first, but is named last, so that the user's names win.
	over := w.domainOf(k, locals)
	if over.param != "" {
		params = slices.Insert(params, 0, over.param)
	}
	args = slices.Insert(args, 0, over.arg)

	name := k.Func.Name()
	typeParams := w.typeParams(k.Func.Signature().TypeParams())
	w.printf("\n// %sOp returns an op that runs %s %s.\n", name, name, over.doc)
	w.printf("func %sOp%s(%s) %s.Op {\n", name, typeParams, strings.Join(params, ", "), w.braid())
	w.printf("return %s.%s(%s)\n", definition, over.method, strings.Join(args, ", "))
	w.printf("}\n")
}

// A domain is the text by which a constructor says what its kernel runs over.
type domain struct {
	param  string // the constructor's first parameter, or "" if the kernel runs once
	method string // the method of abi.Kernel that makes the op
	arg    string // the first argument of that method
	doc    string // the end of the constructor's comment
}

func (w *writer) domainOf(k *frontend.Kernel, locals *scope) domain {
	switch {
	case k.Threaded:
		grid := locals.fresh("grid")
		return domain{param: grid + " " + w.braid() + ".Grid", method: "GridOp", arg: grid, doc: "for each thread of " + grid}
	case k.Rank > 0:
		r := locals.fresh("r")
		return domain{param: r + " " + w.braid() + ".Range", method: "Op", arg: r, doc: "for each index of " + r}
	}
	return domain{method: "Op", arg: w.braid() + ".Range{}", doc: "once"}
}

// instanceKey returns the index that picks an instance from the map of a generic
// kernel, such as [abi.Kind[T]()+","+abi.Kind[U]()]. For other kernels it returns "".
func (w *writer) instanceKey(k *frontend.Kernel) string {
	var kinds []string
	for param := range k.Func.Signature().TypeParams().TypeParams() {
		kinds = append(kinds, fmt.Sprintf("%s.Kind[%s]()", w.abi(), param.Obj().Name()))
	}
	if kinds == nil {
		return ""
	}
	return "[" + strings.Join(kinds, `+","+`) + "]"
}

// hostType returns the type that a constructor takes for a parameter.
func (w *writer) hostType(p frontend.Param) string {
	switch p.Form {
	case frontend.Value:
		return w.typeName(p.Type)
	case frontend.Struct:
		typeArgs := slices.Collect(structType(p).TypeArgs().Types())
		return hostStructName(p) + w.typeArgs(typeArgs)
	case frontend.ArrayOf:
		return fmt.Sprintf("[%d]%s", len(p.Fields), w.hostType(p.Declared[0]))
	}
	return fmt.Sprintf("*%s.Array[%s]", w.braid(), w.typeName(p.Elem))
}

// arguments returns what a constructor passes on for a parameter, which it has in expr.
func (w *writer) arguments(p frontend.Param, expr string) (args []string) {
	switch {
	case p.MayBePointer:
		return []string{fmt.Sprintf("%s.ValueOrPointer(%s)", w.abi(), expr)}
	case p.Form == frontend.Value:
		return []string{fmt.Sprintf("%s.Value(%s)", w.abi(), expr)}
	case p.Form.HasFields():
		for i, field := range p.Fields {
			args = append(args, w.arguments(field, expr+p.Selector(i))...)
		}
		return args
	}
	return []string{fmt.Sprintf("%s.Array(%s)", w.abi(), expr)}
}

package gen

// This file writes the two halves of a generic kernel whose constraints allow more than
// predeclared types: what its own package has, and the instances that any package asks for.
// The file generic.go of package abi shows both, and how they meet.

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// openKernel writes the constructor of such a kernel, its definition, and the function that finds its instances.
func (w *writer) openKernel(k *frontend.Kernel, variable, source string) {
	params := k.Func.Signature().TypeParams()
	generic := frontend.Instance{Params: k.Params}
	for param := range params.TypeParams() {
		generic.TypeArgs = append(generic.TypeArgs, param)
	}
	finder := w.private(k.Func.Name() + "Instance")
	w.constructor(k, finder+w.typeArgs(generic.TypeArgs)+"()")

	w.printf("\n")
	w.whyNoRows(k)
	definition := variable
	if k.NeedsInstances() {
		// Its users' stale checks read the files that the definition hands over, so that cannot wait for an op.
		w.printf("var %s = ", variable)
		w.defineGeneric(k, source)
		w.printf("\n")
	} else {
		w.lazyVariable(variable, w.abiPointer("Generic"), func() { w.defineGeneric(k, source) })
		definition = lazyValue(variable)
	}

	key := w.typeArgsKey(generic.TypeArgs)
	locals := w.taken.inner()
	known, ok := locals.fresh("known"), locals.fresh("ok")
	w.printf("\nfunc %s%s() *%s.Kernel {\n", finder, w.typeParams(params), w.abi())
	w.printf("if %s, %s := %s.Known[%s](%s); %[2]s {\nreturn %[1]s\n}\n", known, ok, w.abi(), key, definition)
	w.printf("return %s.Find[%s](%s, ", w.abi(), key, definition)
	w.nativeFunctions(k, generic)
	w.printf(")\n}\n")
}

// defineGeneric writes the call of abi.DefineGeneric, with the templates of the kernel if it has any.
func (w *writer) defineGeneric(k *frontend.Kernel, source string) {
	w.printf("%s.DefineGeneric(%s, %s, ", w.abi(), source, identity(k))
	w.printf("map[string]string{\n")
	var read []*frontend.Variable
	for _, inst := range k.Instances {
		w.printf("%q: `\n%v`,\n", inst.Key(), w.withSharedTables(inst.Text))
		for _, v := range inst.Variables {
			if !slices.Contains(read, v) {
				read = append(read, v)
			}
		}
	}
	w.printf("})")
	w.variables(read)
	for i, rows := range w.rowsOf(k) {
		if rows != "" {
			w.printf(".\nRows(%q, %s)", k.Instances[i].Key(), rows)
		}
	}
}

// requestedInstance writes what a //braid:instantiate line asks for.
func (w *writer) requestedInstance(k *frontend.Kernel, source string) {
	inst := k.Instances[0]
	w.printf("\n")
	w.whyNoRows(k)
	w.printf("var _ = %s.Instantiate[%s](%s, %s, %#016x, `\n%v`)",
		w.abi(), w.typeArgsKey(inst.TypeArgs), source, identity(k), argumentLayouts(inst), w.withSharedTables(inst.Text))
	w.variables(inst.Variables)
	w.withRows(w.rowsOf(k)[0])
	w.printf("\n")
}

// argumentLayouts sums up the layouts of the values and elements that an instance is passed.
func argumentLayouts(inst frontend.Instance) source.Layout {
	known := knownLayouts{}
	var layouts []source.Layout
	for p := range frontend.Passed(inst.Params) {
		layouts = append(layouts, known.of(p.Elem))
	}
	return source.ListLayout(layouts)
}

// identity returns the arguments by which both halves name a kernel. Its hash covers the declaration
// and the order in which the constructor passes the fields of structs. The halves may be from
// different releases of Braid, so the way to compute it must never change.
func identity(k *frontend.Kernel) string {
	pkg := k.Func.Pkg()
	hash := source.ListLayout([]source.Layout{source.Layout(k.Hash), orderOf(k.Params)})
	return fmt.Sprintf("%q, %q, %#016x", pkg.Path(), pkg.Name()+"."+k.Func.Name(), hash)
}

// orderOf sums up the names of some parameters and of their fields.
func orderOf(params []frontend.Param) source.Layout {
	var fields []source.Field
	for _, p := range params {
		fields = append(fields, source.Field{Name: p.Name, Layout: orderOf(p.Fields)})
	}
	return source.StructLayout(fields)
}

// typeArgsKey returns the one type that stands for a list of type arguments.
func (w *writer) typeArgsKey(list []types.Type) string { return "func(" + w.typeList(list) + ")" }

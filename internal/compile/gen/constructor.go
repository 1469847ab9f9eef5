package gen

// This file writes what users call: constructors, and the twins of structs of arrays.

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

func (w *writer) constructor(k *frontend.Kernel, definition string) {
	taken := w.taken.inner()
	var params, args []string
	for _, p := range k.Params {
		if p.Form != frontend.Shared {
			name := taken.fresh(p.Name)
			params, args = append(params, name+" "+w.hostType(p)), append(args, w.arguments(p, name)...)
		}
	}
	method, over, when := "Op", w.braid()+".Range{}", "once"
	switch {
	case k.Threaded:
		method, over = "GridOp", taken.fresh("grid")
		params, when = slices.Insert(params, 0, over+" "+w.braid()+".Grid"), "for each thread of "+over
	case k.Rank > 0:
		over = taken.fresh("r")
		params, when = slices.Insert(params, 0, over+" "+w.braid()+".Range"), "for each index of "+over
	}
	name, typeParams := k.Func.Name(), k.Func.Signature().TypeParams()
	var kinds []string
	for param := range typeParams.TypeParams() {
		kinds = append(kinds, fmt.Sprintf("%s.Kind[%s]()", w.abi(), param.Obj().Name()))
	}
	if kinds != nil {
		definition += "[" + strings.Join(kinds, `+","+`) + "]"
	}
	w.printf("\n// %sOp returns an op that runs %s %s.\n", name, name, when)
	w.printf("func %sOp%s(%s) %s.Op {\n", name, w.typeParams(typeParams), strings.Join(params, ", "), w.braid())
	w.printf("return %s.%s(%s)\n}\n", definition, method, strings.Join(slices.Insert(args, 0, over), ", "))
}

// hostType returns the type that a constructor takes for a parameter.
func (w *writer) hostType(p frontend.Param) string {
	switch p.Form {
	case frontend.Value:
		return w.typeName(p.Type)
	case frontend.Struct:
		return twinName(p) + w.typeArgs(slices.Collect(named(p).TypeArgs().Types()))
	}
	return fmt.Sprintf("*%s.Array[%s]", w.braid(), w.typeName(p.Elem))
}

func (w *writer) arguments(p frontend.Param, expr string) (args []string) {
	switch p.Form {
	case frontend.Value:
		return []string{fmt.Sprintf("%s.Value(%s)", w.abi(), expr)}
	case frontend.Struct:
		for _, field := range p.Fields {
			args = append(args, w.arguments(field, expr+"."+field.Name)...)
		}
		return args
	}
	return []string{fmt.Sprintf("%s.Array(%s)", w.abi(), expr)}
}

func named(p frontend.Param) *types.Named { return types.Unalias(p.Type).(*types.Named) }

func twinName(p frontend.Param) string { return named(p).Obj().Name() + "Arrays" }

func (w *writer) twin(p frontend.Param) {
	origin := named(p).Origin()
	w.printf("\n// %s is what a constructor takes where its kernel takes a %s.\n", twinName(p), origin.Obj().Name())
	w.printf("type %s%s struct {\n", twinName(p), w.typeParams(origin.TypeParams()))
	for _, field := range p.Declared {
		w.printf("%s %s\n", field.Name, w.hostType(field))
	}
	w.printf("}\n")
}

// A twinSet gives the qualified name of the struct behind each twin of a package.
type twinSet map[string]string

// add returns a parameter for each twin that the unit needs and the set lacked.
func (set twinSet) add(unit *frontend.Unit) (added []frontend.Param, err error) {
	var work []frontend.Param
	for _, k := range unit.Kernels {
		work = append(work, k.Params...)
	}
	for ; len(work) > 0; work = work[1:] {
		p := work[0]
		if p.Form != frontend.Struct {
			continue
		}
		obj, name := named(p).Obj(), twinName(p)
		switch origin := obj.Pkg().Path() + "." + obj.Name(); {
		case set[name] == origin:
		case set[name] != "" || unit.Names[name]:
			return nil, fmt.Errorf("%s: kernels take %s as a generated struct named %s, and that name is taken; rename one", unit.Path, origin, name)
		default:
			set[name], added, work = origin, append(added, p), append(work, p.Declared...)
		}
	}
	return added, nil
}

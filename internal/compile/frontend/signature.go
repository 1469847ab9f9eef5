package frontend

// This file reads a kernel's signature.

import (
	"errors"
	"fmt"
	"go/types"
	"iter"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Param is a parameter of a kernel other than its indices or thread, or a field of one.
type Param struct {
	Name string
	Form Form
	Type types.Type
	Elem types.Type // of the value, the elements or the result

	// The fields of a Struct, and the same with the type parameters of its declaration.
	Fields, Declared []Param
}

// Form says how a parameter is passed.
type Form int

// The forms. Those of arrays have their rank as their value.
const (
	Pointer Form = iota
	Slice
	Mat
	Vol
	Value
	Reduction
	Shared
	Struct // that has arrays among its fields
)

// Passed yields the parameters and fields that a launch has an argument for, in the IR's order.
func Passed(params []Param) iter.Seq[Param] {
	return func(yield func(Param) bool) {
		for _, p := range params {
			for field := range Passed(p.Fields) {
				if !yield(field) {
					return
				}
			}
			if p.Form < Shared && !yield(p) {
				return
			}
		}
	}
}

func isIndex(t types.Type) bool {
	for alias, ok := t.(*types.Alias); ok; alias, ok = alias.Rhs().(*types.Alias) {
		if alias.Obj().Name() == "Index" && packageOf(alias.Obj()) == kernelPackage {
			return true
		}
	}
	return false
}

// combiners lists the reductions. The last is combined by the methods of its type.
var combiners = map[string]ir.Op{"Sum": ir.Add, "Min": ir.Min, "Max": ir.Max, "All": ir.And, "Any": ir.Or, "Reduce": ir.Call}

func isReduction(t types.Type) bool {
	name, _ := kernelType(t)
	return combiners[name] != 0
}

// classify returns the form of a parameter or field that code in package from can pass.
func (p *program) classify(v *types.Var, from *types.Package) (Param, error) {
	param := Param{Name: v.Name(), Form: Value, Type: v.Type(), Elem: v.Type()}
	refuse := func(why string) (Param, error) {
		return param, diagnose(p.fset, v.Pos(), "%s has type %s; %s", v.Name(), typeName(v.Type()), why)
	}
	tooLarge := fmt.Sprintf("that has too many parts for a kernel to handle it whole, and the limit is %d", maxParts)
	if hasTooManyParts(v.Type()) {
		return refuse(tooLarge + "; use a pointer or a slice")
	}
	name, elem := kernelType(v.Type())
	switch t := v.Type().Underlying().(type) {
	case *types.Slice:
		param.Form, param.Elem = Slice, t.Elem()
	case *types.Pointer:
		param.Form, param.Elem = Pointer, t.Elem()
		if name, elem := kernelType(t.Elem()); name == "Shared" {
			param.Form, param.Elem = Shared, elem
		} else if isReduction(t.Elem()) {
			param.Form, param.Elem = Reduction, elem
			if hasTooManyParts(elem) {
				return refuse(tooLarge)
			}
		} else if _, isStruct := t.Elem().Underlying().(*types.Struct); isStruct && !isPlain(t.Elem()) && !v.IsField() {
			return refuse("a pointer must lead to plain data; take a struct of arrays by value")
		}
	case *types.Struct:
		switch named, _ := types.Unalias(v.Type()).(*types.Named); {
		case name == "Mat":
			param.Form, param.Elem = Mat, elem
		case name == "Vol":
			param.Form, param.Elem = Vol, elem
		case name == "Thread":
			return refuse("that can only be the first parameter")
		case name == "Shared" || isReduction(v.Type()):
			return refuse("take a pointer to it")
		case isPlain(v.Type()):
		case named == nil:
			return refuse("a struct of arrays needs a type name")
		case packageOf(t.Field(0)) == kernelPackage:
			return refuse("a type defined from one of package kernel loses its meaning; declare it as an alias, with =")
		default:
			var err error
			param, err = p.classifyStruct(param, t, from)
			if d, ok := errors.AsType[*Diagnostic](err); ok && t.Field(0).Pkg() != from { // whose source may not be the user's
				return refuse(d.Message)
			} else if err != nil {
				return param, err
			}
		}
	}
	if param.Form != Struct && !isPlain(param.Elem) {
		return refuse("a kernel takes plain data (numbers, bools, and structs and arrays of them), " +
			"a slice, pointer, kernel.Mat or kernel.Vol of plain data, a struct of those, or a pointer to a reduction or kernel.Shared")
	}
	for _, t := range param.written() {
		if obj := hiddenIn(t, from); obj != nil {
			return refuse(fmt.Sprintf("its constructor must name %s of package %s, which package %s cannot; export it from a package that is not internal", obj.Name(), obj.Pkg().Path(), from.Name()))
		}
	}
	return param, nil
}

func (p *program) classifyStruct(param Param, t *types.Struct, from *types.Package) (_ Param, err error) {
	origin := types.Unalias(param.Type).(*types.Named).Origin()
	param.Form, param.Fields, param.Declared = Struct, make([]Param, t.NumFields()), make([]Param, t.NumFields())
	for i := range param.Fields {
		v := t.Field(i)
		param.Fields[i], err = p.classify(v, from)
		if err == nil {
			param.Declared[i], err = p.classify(origin.Underlying().(*types.Struct).Field(i), from)
		}
		switch form := param.Fields[i].Form; {
		case err != nil:
			return param, err
		case form == Shared:
			return param, diagnose(p.fset, v.Pos(), "field %s is shared memory; make it a parameter of the kernel", v.Name())
		case form != param.Declared[i].Form:
			return param, diagnose(p.fset, v.Pos(), "field %s is an array only by a type argument of %s; declare it as one", v.Name(), origin.Obj().Name())
		case v.Name() == "_" || !visible(v, from):
			return param, diagnose(p.fset, v.Pos(), "package %s cannot set field %s of %s to pass it to a kernel; export it", from.Name(), v.Name(), typeName(param.Type))
		}
	}
	return param, nil
}

// describe returns a kernel that has everything but its instances.
func (p *program) describe(fn *types.Func) (k *Kernel, err error) {
	sig := fn.Signature()
	refuse := func(at types.Object, format string, args ...any) (*Kernel, error) {
		return nil, diagnose(p.fset, at.Pos(), format, args...)
	}
	switch taken := fn.Pkg().Scope().Lookup(fn.Name() + "Op"); {
	case sig.Recv() != nil:
		return refuse(fn, "a kernel cannot be a method; make %s a function", fn.Name())
	case fn.Name() == "_" || fn.Name() == "init":
		return refuse(fn, "a kernel cannot be named %s", fn.Name())
	case sig.Results().Len() > 0:
		return refuse(fn, "a kernel cannot return values; write to a pointer or a reduction")
	case sig.Variadic():
		return refuse(fn, "a kernel cannot be variadic; take a slice")
	case taken != nil:
		return refuse(taken, "%s is the name of the constructor generated for kernel %s; rename one", taken.Name(), fn.Name())
	}
	k = &Kernel{Func: fn}
	for i := range sig.Params().Len() {
		v := sig.Params().At(i)
		switch name, _ := kernelType(v.Type()); {
		case name == "Thread" && i == 0:
			k.Threaded = true
		case isIndex(v.Type()) && (i > k.Rank || k.Rank == ir.MaxRank):
			return refuse(v, "only the first %d parameters can be indices, with nothing before them; make %s an int", ir.MaxRank, v.Name())
		case isIndex(v.Type()):
			k.Rank++
		}
	}
	k.Params, err = p.params(k, sig)
	return k, err
}

// params classifies the parameters of k or of one of its instances.
func (p *program) params(k *Kernel, sig *types.Signature) (params []Param, err error) {
	first := k.Rank
	if k.Threaded {
		first = 1
	}
	for i := first; i < sig.Params().Len(); i++ {
		v := sig.Params().At(i)
		param, err := p.classify(v, k.Func.Pkg())
		if err != nil {
			return nil, err
		}
		if param.Form == Shared && !k.Threaded {
			return nil, diagnose(p.fset, v.Pos(), "%s is shared memory, which needs kernel.Thread as the first parameter", v.Name())
		}
		params = append(params, param)
	}
	return params, nil
}

package frontend

// This file decides from its type how each parameter of a kernel is passed.

import (
	"errors"
	"fmt"
	"go/types"
	"iter"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

// A Param is a parameter of a kernel other than its indices or thread, or a field of one.
type Param struct {
	Name string
	Form Form
	Type types.Type // as the kernel declares it
	Elem types.Type // the type of the value, of an array's elements, or of a reduction's result

	// Fields has those of a Struct. Declared has the same fields as the struct's
	// declaration spells them, which is with type parameters if that is generic.
	// For an ArrayOf, Fields has each element, and Declared has one that stands for them all.
	Fields, Declared []Param

	// MayBePointer is set for a Value whose type is a type parameter with methods. If the
	// type argument is a pointer, what that points to is passed, and an instance has isPointer.
	MayBePointer bool
	isPointer    bool
}

// Form says how a parameter is passed.
type Form int

// The forms.
const (
	Value     Form = iota // plain data, by value
	Pointer               // *T, for an array of one element
	Slice                 // []T
	Mat                   // kernel.Mat[T]
	Vol                   // kernel.Vol[T]
	Vol4                  // kernel.Vol4[T]
	Reduction             // a pointer to a kernel.Sum[T] or the like
	Keyed                 // a pointer to a kernel.Sums[T], Mins[T] or Maxes[T]
	Shared                // *kernel.Shared[T], which a launch does not pass
	Struct                // a struct that has arrays among its fields
	ArrayOf               // a Go array whose elements are not plain data, such as a [2][]float32
)

// HasFields reports whether a parameter is passed part by part.
func (f Form) HasFields() bool { return f == Struct || f == ArrayOf }

// Selector returns what follows the parameter's name to pick one of its Fields, such as .weights or [2].
func (p Param) Selector(field int) string {
	if p.Form == ArrayOf {
		return fmt.Sprintf("[%d]", field)
	}
	return "." + p.Fields[field].Name
}

// HasCombiner reports whether the parameter is a reduction whose values are combined by their own methods.
func (p Param) HasCombiner() bool {
	return p.Form == Reduction && gotype.HasCombiner(gotype.Elem(p.Type))
}

// rank returns the number of indices that pick an element of a Pointer, Slice, Mat, Vol or Vol4.
func (f Form) rank() int {
	switch f {
	case Slice:
		return 1
	case Mat:
		return 2
	case Vol:
		return 3
	case Vol4:
		return 4
	}
	return 0
}

// Passed yields the parameters and fields that a launch has an argument for, in the IR's order.
func Passed(params []Param) iter.Seq[Param] {
	return func(yield func(Param) bool) {
		for _, p := range params {
			for field := range Passed(p.Fields) {
				if !yield(field) {
					return
				}
			}
			hasArgument := p.Form != Shared && !p.Form.HasFields()
			if hasArgument && !yield(p) {
				return
			}
		}
	}
}

// formOf returns how a type would be passed, and its [Param.Elem]. It does not say whether the type is allowed.
func formOf(t types.Type) (Form, types.Type) {
	switch name, elem := gotype.OfKernel(t); name {
	case "Mat":
		return Mat, elem
	case "Vol":
		return Vol, elem
	case "Vol4":
		return Vol4, elem
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return Slice, u.Elem()
	case *types.Pointer:
		name, elem := gotype.OfKernel(u.Elem())
		switch {
		case name == "Shared":
			return Shared, elem
		case gotype.IsReduction(u.Elem()):
			return Reduction, elem
		case gotype.IsKeyed(u.Elem()):
			return Keyed, elem
		}
		return Pointer, u.Elem()
	case *types.Struct:
		if !gotype.IsPlain(t) {
			return Struct, t
		}
	case *types.Array:
		if !gotype.IsPlain(t) {
			return ArrayOf, t
		}
	}
	return Value, t
}

// classify describes a parameter or field, or refuses it. The constructor will be in package from.
// That is nil for an instance of a generic kernel, whose type arguments the constructor does not name.
func (p *program) classify(v *types.Var, from *types.Package) (Param, error) {
	param := Param{Name: v.Name(), Type: v.Type()}
	param.Form, param.Elem = formOf(v.Type())
	refuse := func(why string) (Param, error) {
		return Param{}, diagnose(p.fset, v.Pos(), "%s has type %s; %s", v.Name(), gotype.Name(v.Type()), why)
	}

	if why := objectionTo(param, v.IsField()); why != "" {
		return refuse(why)
	}
	if param.Form == Struct {
		err := p.classifyFields(&param, from)
		// The source of another package may not be the user's, so its fields get no blame.
		isForeign := packageOfFields(param.Type) != from
		if d, ok := errors.AsType[*Diagnostic](err); ok && isForeign {
			return refuse(d.Message)
		}
		if err != nil {
			return Param{}, err
		}
	}
	if param.Form == ArrayOf {
		if err := p.classifyElements(&param, v, from); err != nil {
			return Param{}, err
		}
	}
	if from == nil {
		return param, nil
	}
	for _, t := range param.written() {
		if obj := hiddenIn(t, from); obj != nil {
			return refuse(fmt.Sprintf("its constructor must name %s of package %s, which package %s cannot; export it from a package that is not internal",
				obj.Name(), obj.Pkg().Path(), from.Name()))
		}
	}
	return param, nil
}

// objectionTo returns why a kernel cannot take a parameter, or "" if it can. It does not look at its Fields.
func objectionTo(param Param, isField bool) string {
	tooLarge := fmt.Sprintf("that has too many parts for a kernel to handle it whole, and the limit is %d", gotype.MaxParts)
	name, _ := gotype.OfKernel(param.Type)
	switch {
	case gotype.HasTooManyParts(param.Type):
		return tooLarge + "; use a pointer or a slice"
	case name == "Thread":
		return "that can only be the first parameter"
	case name == "Shared" || gotype.IsReduction(param.Type) || gotype.IsKeyed(param.Type):
		return "take a pointer to it"
	case holdsPointerAtomic(param.Elem, map[types.Type]bool{}):
		return noPointerAtomics
	case param.Form == Struct:
		return objectionToStruct(param.Type)
	case param.Form == ArrayOf:
		return ""
	case param.Form == Reduction && gotype.LayoutOf(param.Elem).Scalars > gotype.MaxParts:
		return tooLarge
	case gotype.IsPlain(param.Elem):
		return ""
	case param.Form == Pointer && gotype.IsStruct(param.Elem) && !isField:
		return "a pointer must lead to plain data; take a struct of arrays by value"
	}
	return "a kernel takes plain data (numbers, bools, and structs and arrays of them), " +
		"a slice, pointer, kernel.Mat, Vol or Vol4 of plain data, a struct or array of those, or a pointer to a reduction or kernel.Shared"
}

// objectionToStruct is [objectionTo] for a struct that is not plain data.
func objectionToStruct(t types.Type) string {
	if _, isNamed := types.Unalias(t).(*types.Named); !isNamed {
		return "a struct of arrays needs a type name"
	}
	if packageOfFields(t).Path() == gotype.KernelPackage { // as in type grid kernel.Mat[float64]
		return "a type defined from one of package kernel loses its meaning; declare it as an alias, with ="
	}
	return ""
}

// packageOfFields returns the package that declares the fields of a struct, which must have some.
func packageOfFields(t types.Type) *types.Package {
	return t.Underlying().(*types.Struct).Field(0).Pkg()
}

// classifyFields fills in the Fields and Declared of a struct of arrays.
func (p *program) classifyFields(param *Param, from *types.Package) error {
	origin := types.Unalias(param.Type).(*types.Named).Origin() // the declaration, without type arguments
	fields := param.Type.Underlying().(*types.Struct)
	declaredFields := origin.Underlying().(*types.Struct)
	for i := range fields.NumFields() {
		v := fields.Field(i)
		field, err := p.classify(v, from)
		if err != nil {
			return err
		}
		declared, err := p.classify(declaredFields.Field(i), from)
		if err != nil {
			return err
		}
		switch {
		case field.Form == Shared:
			return diagnose(p.fset, v.Pos(), "field %s is shared memory; make it a parameter of the kernel", v.Name())
		case !isPassedAlike(declared, v.Type()):
			return diagnose(p.fset, v.Pos(), "field %s is an array only by a type argument of %s; declare it as one", v.Name(), origin.Obj().Name())
		case from != nil && (v.Name() == "_" || !visible(v, from)):
			return diagnose(p.fset, v.Pos(), "package %s cannot set field %s of %s to pass it to a kernel; export it", from.Name(), v.Name(), gotype.Name(param.Type))
		}
		param.Fields = append(param.Fields, field)
		param.Declared = append(param.Declared, declared)
	}
	return nil
}

// classifyElements fills in the Fields and Declared of an ArrayOf, which v declares.
func (p *program) classifyElements(param *Param, v *types.Var, from *types.Package) error {
	element, err := p.classify(types.NewField(v.Pos(), v.Pkg(), v.Name(), gotype.Elem(param.Type), false), from)
	if err != nil {
		return err
	}
	if element.Form == Shared {
		return diagnose(p.fset, v.Pos(), "the elements of %s are shared memory; take one kernel.Shared of an array", v.Name())
	}
	param.Declared = []Param{element}
	param.Fields = slices.Repeat(param.Declared, gotype.Len(param.Type))
	return nil
}

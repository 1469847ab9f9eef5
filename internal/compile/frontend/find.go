package frontend

// This file names the instances of kernels, and finds one by its name for the commands ir and ptx.

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/template"
)

// Key returns that of an instance in its kernel's own file, such as "float32,any".
func (inst Instance) Key() string { return template.Key(inst.spellTypeArgs(nil)) }

// spellTypeArgs spells them as code in a package would, and a placeholder as any.
func (inst Instance) spellTypeArgs(from *types.Package) (names []string) {
	for _, t := range inst.TypeArgs {
		name := types.TypeString(t, qualifierFor(from))
		if gotype.Placeholder(t) != ir.Void {
			name = template.AnyKind
		}
		names = append(names, name)
	}
	return names
}

func qualifierFor(from *types.Package) types.Qualifier {
	return func(pkg *types.Package) string {
		if pkg == from {
			return ""
		}
		return pkg.Name()
	}
}

// nameOf returns a name such as relax, axpy[float32], gather[any] or ode.step[lorenz].
func (unit *Unit) nameOf(k *Kernel, inst Instance) string {
	name := k.Func.Name()
	if k.Func.Pkg() != unit.Package {
		name = k.Func.Pkg().Name() + "." + name
	}
	if inst.TypeArgs == nil {
		return name
	}
	return name + "[" + withoutSpaces(strings.Join(inst.spellTypeArgs(unit.Package), ",")) + "]"
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// Find returns the IR that a kernel's ops run. It takes what [Unit.nameOf] gives, with
// a type in place of each any, or an instance as its //braid:instantiate line spells it.
func Find(units []*Unit, name string) (*ir.Kernel, error) {
	var names []string
	var problem error
	for _, unit := range units {
		for _, k := range unit.Kernels {
			found, err := unit.find(k, name)
			if found != nil && err == nil {
				return found, nil
			}
			problem = cmp.Or(problem, err)
			for _, inst := range k.Instances {
				names = append(names, unit.nameOf(k, inst))
			}
		}
	}
	switch {
	case problem != nil:
		return nil, fmt.Errorf("%s: %w", name, problem)
	case names == nil:
		return nil, errors.New("the package has no kernels")
	}
	return nil, fmt.Errorf("no kernel is named %s; there are %s", name, strings.Join(names, ", "))
}

// find is [Find] for one kernel. It returns nil and no error if the name is not for that.
func (unit *Unit) find(k *Kernel, name string) (*ir.Kernel, error) {
	function, _, _ := strings.Cut(name, "[")
	isOfKernel := function == k.Func.Name()
	if isOfKernel && len(k.Instances) == 0 {
		return nil, fmt.Errorf("the kernel has no such instance here; name a package that has a %s line for it", instantiateDirective)
	}
	isAsRequested := k.Requested && withoutSpaces(name) == withoutSpaces(k.request.text)
	for _, inst := range k.Instances {
		isNamed := isAsRequested || withoutSpaces(name) == unit.nameOf(k, inst)
		switch {
		case !inst.IsTemplate() && isNamed:
			return inst.IR, nil
		case inst.IsTemplate() && isOfKernel:
			if filled, err := unit.fill(inst, name); filled != nil || err != nil {
				return filled, err
			}
		}
	}
	return nil, nil
}

// IsTemplate reports whether the instance's IR is for [template.Fill].
func (inst Instance) IsTemplate() bool {
	return slices.ContainsFunc(inst.TypeArgs, func(t types.Type) bool { return gotype.Placeholder(t) != ir.Void })
}

// fill fits a template to the type arguments in a name such as gather[[3]float32].
// It returns nil and no error if those are for another template of the kernel.
func (unit *Unit) fill(inst Instance, name string) (*ir.Kernel, error) {
	_, exprs, err := request{pkg: unit.loaded, text: name}.parse()
	if err != nil {
		return nil, nil //nolint:nilerr // such a name is simply not this kernel's
	}
	var args []types.Type
	var kinds []string
	for _, expr := range exprs {
		found, err := types.Eval(unit.loaded.Fset, unit.Package, token.NoPos, types.ExprString(expr))
		if err != nil {
			return nil, errors.New(messageOf(err))
		}
		args = append(args, found.Type)
		kinds = append(kinds, kindOf(found.Type))
	}
	open, matches := template.Match(inst.Key(), kinds)
	if !matches {
		return nil, nil
	}
	var elements []template.Element
	for _, i := range open {
		if !gotype.IsPlain(args[i]) || sizeOf(args[i]) == 0 {
			return nil, fmt.Errorf("%s is empty or not plain data; name a type such as float32 or [3]int16", gotype.Name(args[i]))
		}
		l := gotype.LayoutOf(args[i])
		elements = append(elements, template.Element{Kind: kinds[i], Size: l.Size, Align: l.Align})
	}
	return template.Fill(inst.IR, elements)
}

// kindOf returns the name of the predeclared type under t, or "".
func kindOf(t types.Type) string {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return types.Typ[basic.Kind()].Name()
	}
	return ""
}

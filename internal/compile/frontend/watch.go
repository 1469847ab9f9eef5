package frontend

// This file decides how a program will notice that a package variable is a constant no more.
//
// The manifest covers its initialiser. But the CPU reads the variable itself, which a test,
// another package or a later edit may write. So a program watches it in one of three ways:
//
//	the generated file can name it        compares it with its compiled value
//	it is in a helper of the same module  likewise, once that package's helper file has handed it over
//	it is anywhere else                   checks that the source which might write it is unchanged
//
// A deployed program may find no source, and its CPU must then interpret the kernel. So a library
// hands over the variables that its generic kernels reach, and their instances compare those too.

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/writers"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A Variable is a package-level variable that a program compares with its compiled value.
type Variable struct {
	Var *types.Var
	globals.Summary

	Carried  bool // the generated file cannot name it, and gets it from its package's helper file
	Optional bool // it is Carried only if its own module has a reason to, and otherwise its source is checked
}

// watchVariables gives each instance the variables to compare, and lists in the manifest those
// that the generated file cannot name. The entries of the manifest must have their final places.
func (b *manifestBuilder) watchVariables() (err error) {
	compared := map[*globals.Var]*Variable{}
	for _, k := range b.unit.Kernels {
		for i, inst := range k.Instances {
			for _, v := range inst.reads {
				if _, isKnown := compared[v]; !isKnown {
					compared[v], err = b.watch(v)
				}
				if err != nil {
					return err
				}
				if compared[v] != nil {
					k.Instances[i].Variables = append(k.Instances[i].Variables, compared[v])
				}
			}
		}
	}
	for _, entry := range b.entries {
		slices.Sort(entry.Carries)
		entry.Carries = slices.Compact(entry.Carries)
	}
	return nil
}

// watch returns how a program compares a variable, or nil if it does not.
func (b *manifestBuilder) watch(v *globals.Var) (*Variable, error) {
	home := b.packages[v.Object.Pkg()]
	entry := b.entries[home] // nil for the packages of Go and Braid, which leave their own variables alone
	isNamed := nameable(v.Object, b.unit.Package)
	switch {
	case sizeOf(v.Object.Type()) == 0, v.Object.Name() == "_", !isNamed && entry == nil:
		return nil, nil
	case !isNamed && entry.Place != source.Carried:
		if err := b.watchSource(v, entry); err != nil {
			return nil, err
		}
		return b.watchIfCarried(v, entry), nil
	case !isNamed:
		entry.Carries = append(entry.Carries, v.Object.Name())
	}
	watched := &Variable{Var: v.Object, Summary: b.globals.Summarise(v), Carried: !isNamed}
	for _, fn := range watched.Functions {
		if advice := b.adviceToName(fn); advice != "" {
			return nil, diagnose(b.fset, v.Object.Pos(), "kernels of package %s use %s, and could not tell if a function in it were replaced; %s",
				b.unit.Package.Name(), v.Object.Name(), advice)
		}
	}
	return watched, nil
}

// adviceToName says what to write so that the generated file can name a function, or returns "" if it can.
// A program can tell which function a variable holds only by comparing it with one that it names.
func (b *manifestBuilder) adviceToName(fn *ssa.Function) string {
	obj, isDeclared := fn.Object().(*types.Func)
	switch {
	case !isDeclared:
		return fmt.Sprintf("declare the literal at %s as a function, and put its name there", gossa.FileAndLine(b.fset, fn.Pos()))
	case obj.Signature().Recv() != nil || len(fn.TypeArgs()) > 0:
		return fmt.Sprintf("declare a plain function that calls %s, and put its name there", obj.Name())
	case !nameable(obj, b.unit.Package):
		return fmt.Sprintf("export %s from a package that they can import, or call it by name", obj.Name())
	}
	return ""
}

// watchIfCarried returns how a program compares a variable that a library may hand over, or nil if it could not.
func (b *manifestBuilder) watchIfCarried(v *globals.Var, entry *source.Package) *Variable {
	summary := b.globals.Summarise(v)
	cannotName := func(fn *ssa.Function) bool { return b.adviceToName(fn) != "" }
	if entry.Place != source.Outside || slices.ContainsFunc(summary.Functions, cannotName) {
		return nil
	}
	entry.Carries = append(entry.Carries, v.Object.Name())
	return &Variable{Var: v.Object, Summary: summary, Carried: true, Optional: true}
}

// carryForInstances has a library hand over the unexported variables of a declaration that a generic kernel reaches.
func (b *manifestBuilder) carryForInstances(d *declaration, k *Kernel) {
	entry := b.entries[d.pkg]
	spec, isValue := d.Node.(*ast.ValueSpec)
	hasInstancesElsewhere := k.NeedsInstances() && b.unit.loaded.ForTest == "" && b.unit.Package.Name() != "main"
	isHandedOver := entry.Place == source.Embedded || entry.Place == source.Carried
	if !isValue || !hasInstancesElsewhere || !isHandedOver {
		return
	}
	for _, name := range spec.Names {
		if v, isVar := d.pkg.TypesInfo.Defs[name].(*types.Var); isVar && !v.Exported() && v.Name() != "_" {
			entry.Carries = append(entry.Carries, v.Name())
		}
	}
}

// watchSource lists a variable whose value a program cannot see.
func (b *manifestBuilder) watchSource(v *globals.Var, entry *source.Package) error {
	if v.Usage.Escape.IsValid() {
		return diagnose(b.fset, v.Usage.Escape, "kernels of package %s take %s for a constant and cannot see it change, "+
			"but this may lead to a write; use a copy here, or export the variable", b.unit.Package.Name(), v.Object.Name())
	}
	if entry.Place == source.Unchecked {
		return nil
	}
	index, err := b.indexOf(b.packages[v.Object.Pkg()])
	if err != nil {
		return err
	}
	unwritten := writers.Unwritten(v.Object)
	unwritten.Callees = slices.Compact(slices.Sorted(slices.Values(v.Usage.Callees)))
	unwritten.Hash = index.HashOfWriters(unwritten)
	entry.Unwritten = append(entry.Unwritten, unwritten)
	return nil
}

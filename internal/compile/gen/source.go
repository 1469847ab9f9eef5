package gen

// This file writes what a unit's kernels were compiled from.

import (
	"fmt"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// stem starts the names that a generated file declares once. A package and its tests each have a file.
func (w *writer) stem() string {
	if strings.HasSuffix(w.unit.Path, "_test.go") {
		return "braidTest"
	}
	return "braid"
}

// source declares the unit's abi.Source, and returns the expression for it.
func (w *writer) source() string {
	stem := w.stem()
	files := "nil"
	var facts []string
	if len(w.unit.Manifest) > 0 && w.unit.Manifest[0].Place == source.Embedded {
		own := w.unit.Manifest[0]
		files = w.private(stem + "Files")
		w.embed(files, own.Files())
		w.guards(own.Absences)
		w.carryVariables(w.unit.Package.Path(), own.Carries)
	}
	usesOtherPackages := slices.ContainsFunc(w.unit.Manifest, func(p *source.Package) bool { return p.Path != source.Own })
	if usesOtherPackages && !w.unit.NoSource {
		facts = slices.Concat(w.layouts(), w.constants())
	}
	name := w.private(stem + "Source")
	w.printf("\n")
	w.lazyVariable(name, w.abiPointer("Source"), func() {
		if w.unit.NoSource && w.unit.Manifest.IsUnchecked() {
			w.printf("%s.Unchecked(`\n%v`)", w.abi(), w.unit.Manifest)
			return
		}
		w.printf("%s.Recorded(%s, `\n%v`", w.abi(), files, w.unit.Manifest)
		if len(facts) > 0 {
			w.printf(",\n%s,\n", strings.Join(facts, ",\n"))
		}
		w.printf(")")
	})
	return lazyValue(name)
}

// layouts returns a fact for each type that the host passes to kernels, apart from the predeclared ones and those that the file cannot name.
func (w *writer) layouts() (facts []string) {
	known := knownLayouts{}
	for _, k := range w.unit.Kernels {
		for _, inst := range k.Instances {
			for p := range frontend.Passed(inst.Params) {
				if _, predeclared := p.Elem.(*types.Basic); !predeclared && w.unit.CanName(p.Elem) {
					facts = append(facts, fmt.Sprintf("%s.Layout[%s](%#016x)", w.abi(), w.typeName(p.Elem), known.of(p.Elem)))
				}
			}
		}
	}
	slices.Sort(facts)
	return slices.Compact(facts)
}

// knownLayouts computes what [source.LayoutOf] will, each type once.
type knownLayouts map[types.Type]source.Layout

func (known knownLayouts) of(t types.Type) source.Layout {
	t = t.Underlying()
	if layout, ok := known[t]; ok {
		return layout
	}
	switch t := t.(type) {
	case *types.Array:
		known[t] = source.ArrayLayout(int(t.Len()), known.of(t.Elem()))
	case *types.Struct:
		var fields []source.Field
		for field := range t.Fields() {
			fields = append(fields, source.Field{Name: field.Name(), Layout: known.of(field.Type())})
		}
		known[t] = source.StructLayout(fields)
	case *types.Basic:
		known[t] = source.BasicLayout(types.Typ[t.Kind()].Name())
	}
	return known[t]
}

// constants returns a fact for each real number or bool that the host and the kernels take from another module.
func (w *writer) constants() (facts []string) {
	for _, c := range w.unit.Constants {
		if kind := c.Val().Kind(); kind == constant.String || kind == constant.Complex {
			continue
		}
		same := hasValue(w.objectName(c), c.Val())
		facts = append(facts, fmt.Sprintf("%s.Constant(%q, %s)", w.abi(), c.Pkg().Path()+"."+c.Name(), same))
	}
	slices.Sort(facts)
	return facts
}

// hasValue returns an expression for whether a constant has exactly a value.
func hasValue(name string, value constant.Value) string {
	if value.Kind() == constant.Bool { // the file may have given the names true and false to imports
		if constant.BoolVal(value) {
			return "bool(" + name + ")"
		}
		return "bool(!" + name + ")"
	}
	if numerator, denominator, isFraction := strings.Cut(value.ExactString(), "/"); isFraction {
		return name + " == " + numerator + ".0/" + denominator + ".0"
	}
	if value.Kind() == constant.Float && !strings.Contains(value.ExactString(), "p") { // it may be too long for an integer
		return name + " == " + value.ExactString() + ".0"
	}
	return name + " == " + value.ExactString()
}

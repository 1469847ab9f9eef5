package frontend

// This file finds which names generated code can use.

import (
	"go/types"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// CanName reports whether the unit's generated file can spell a type.
func (unit *Unit) CanName(t types.Type) bool { return hiddenIn(t, unit.Package) == nil }

// nameable reports whether a package can name a package-level variable, function or type.
func nameable(obj types.Object, from *types.Package) bool {
	return visible(obj, from) && importable(obj.Pkg(), from)
}

// hiddenIn returns a type or field that writing t would name, and that is out of a package's reach. It may be nil.
func hiddenIn(t types.Type, from *types.Package) types.Object {
	var parts []types.Type
	switch t := t.(type) {
	case interface { // a named type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		name := t.Obj()
		if gotype.Placeholder(name.Type()) != ir.Void || !nameable(name, from) {
			return name
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Struct:
		for field := range t.Fields() {
			if !visible(field, from) {
				return field
			}
			parts = append(parts, field.Type())
		}
	case *types.Interface:
		parts = slices.Collect(t.EmbeddedTypes())
	case *types.Union:
		for term := range t.Terms() {
			parts = append(parts, term.Type())
		}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	}
	for _, part := range parts {
		if obj := hiddenIn(part, from); obj != nil {
			return obj
		}
	}
	return nil
}

// visible reports whether code in a package may use the name of obj.
func visible(obj types.Object, from *types.Package) bool {
	return obj.Exported() || obj.Pkg() == from || obj.Pkg() == nil
}

// importable applies the go command's rule for folders named internal.
func importable(pkg, from *types.Package) bool {
	if pkg == nil { // that of the predeclared names
		return true
	}
	path := "/" + pkg.Path() + "/"
	at := strings.LastIndex(path, "/internal/")
	if at < 0 {
		return true
	}
	importer := "/" + strings.TrimSuffix(from.Path(), "_test") + "/"
	parentOfInternal := path[:at+1]
	return strings.HasPrefix(importer, parentOfInternal)
}

// written returns the types that generated code spells out for a parameter, apart from its fields.
func (p Param) written() []types.Type {
	switch p.Form {
	case Reduction, Keyed, Shared:
		return []types.Type{gotype.Elem(p.Type), p.Elem}
	case ArrayOf:
		return []types.Type{p.Type}
	case Struct:
		named := types.Unalias(p.Type).(*types.Named)
		list := slices.AppendSeq([]types.Type{p.Type}, named.TypeArgs().Types())
		for param := range named.TypeParams().TypeParams() {
			list = append(list, param.Constraint())
		}
		return list
	}
	return []types.Type{p.Elem}
}

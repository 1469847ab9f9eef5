package frontend

// This file finds the declarations that would change a kernel by appearing, with no
// change to any declaration that it uses:
//
//	func min(a, b int) int { … }   // hides the built-in
//	func (Outer) Area() int { … }  // hides the method that Outer has from a field

import (
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// addAbsences gives each package's entry what it must go on lacking.
func (b *manifestBuilder) addAbsences(used []*declaration) {
	members := maps.Clone(b.unit.needs.abstractMethods) // the names that anything selects
	var embedders []types.Type                          // those that may have embedded fields
	for _, d := range used {
		info := d.pkg.TypesInfo
		for node := range ast.Preorder(d.Node) {
			switch node := node.(type) {
			case *ast.Ident:
				if affectsResults(info.Uses[node]) {
					b.addAbsence(d.pkg, source.Absence{Name: node.Name})
				}
			case *ast.SelectorExpr:
				members[node.Sel.Name] = true
			case *ast.StructType:
				embedders = append(embedders, info.TypeOf(node))
			case *ast.TypeSpec:
				embedders = append(embedders, info.TypeOf(node.Name))
			}
		}
	}
	for _, t := range embedders {
		b.guardPromoted(t, members)
	}
}

// affectsResults reports whether obj is predeclared, and a kernel could compute something else if it were hidden.
func affectsResults(obj types.Object) bool {
	if obj == nil || obj.Parent() != types.Universe {
		return false
	}
	if _, isType := obj.(*types.TypeName); isType {
		basic, ok := obj.Type().(*types.Basic)
		return ok && basic.Info()&(types.IsNumeric|types.IsBoolean) != 0
	}
	return true
}

// guardPromoted notes the methods that would hide what t has from its embedded fields.
//
// Go selects the member that is least deeply embedded. So it goes down through the fields
// level by level, and each member that it meets must stay absent from the types above.
func (b *manifestBuilder) guardPromoted(t types.Type, selected map[string]bool) {
	var above []*types.Named
	seen := map[types.Type]bool{}
	met := map[string]bool{}
	for level := []types.Type{types.Unalias(t)}; len(level) > 0; {
		var next []types.Type
		var named []*types.Named
		for _, t := range level {
			if seen[t] {
				continue
			}
			seen[t] = true
			members, embedded := ownMembers(t)
			for _, member := range members {
				if selected[member.Name()] && !met[member.Id()] {
					met[member.Id()] = true
					b.guardMember(member, above)
				}
			}
			if t, ok := t.(*types.Named); ok {
				named = append(named, t)
			}
			next = append(next, embedded...)
		}
		above = append(above, named...)
		level = next
	}
}

// ownMembers returns the fields and methods that a type declares itself, and the types that it embeds.
func ownMembers(t types.Type) (members []types.Object, embedded []types.Type) {
	if named, ok := t.(*types.Named); ok {
		for method := range named.Methods() {
			members = append(members, method)
		}
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			members = append(members, field)
			if field.Embedded() {
				embedded = append(embedded, gotype.Pointee(field.Type()))
			}
		}
	}
	return members, embedded
}

// guardMember notes that none of some types may gain a method with a member's name.
func (b *manifestBuilder) guardMember(member types.Object, receivers []*types.Named) {
	for _, t := range receivers {
		obj := t.Obj()
		atTopLevel := obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope()
		if atTopLevel && !types.IsInterface(t) && visible(member, obj.Pkg()) {
			b.addAbsence(b.packages[obj.Pkg()], source.Absence{Name: member.Name(), Receiver: obj.Name(), TypeParams: t.TypeParams().Len()})
		}
	}
}

func (b *manifestBuilder) addAbsence(pkg *packages.Package, a source.Absence) {
	if entry := b.entries[pkg]; entry != nil && entry.Place != source.Unchecked {
		entry.Absences = append(entry.Absences, a)
	}
}

// finishAbsences sorts an entry's absences, and makes sure that they hold in every build.
func (b *manifestBuilder) finishAbsences(pkg *packages.Package, entry *source.Package) error {
	index, err := b.indexOf(pkg)
	if err != nil {
		return err
	}
	entry.Absences = source.SortAbsences(entry.Absences)
	for _, a := range entry.Absences {
		if at, found := index.Find(a.String()); found {
			at.Filename = filepath.Join(pkg.Dir, at.Filename)
			return &Diagnostic{Pos: at, Message: "in the builds that have this file, " + a.String() + " hides the " + a.Name +
				" that kernels use, and they are compiled once for every build; rename it"}
		}
	}
	if entry.Place != source.Carried {
		return nil
	}
	// What only a helper's tests declare is never beside the kernels, and would clash with its assertion.
	withTests, err := b.index(pkg, true)
	if err != nil {
		return err
	}
	entry.Absences = slices.DeleteFunc(entry.Absences, func(a source.Absence) bool {
		_, found := withTests.Find(a.String())
		return found
	})
	return nil
}

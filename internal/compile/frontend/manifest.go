package frontend

// This file builds a unit's manifest, which lists what its kernels were
// compiled from. Package source explains how a program uses it.

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A manifestBuilder builds the manifest of one unit.
type manifestBuilder struct {
	*program
	unit    *Unit
	entries map[*packages.Package]*source.Package
	owners  map[*token.File]*packages.Package // of the files that hold listed declarations
	listed  map[*declaration]*listedDeclaration
}

// A listedDeclaration is a declaration that is in the manifest.
type listedDeclaration struct {
	name, qualified string
	outline         *source.Outline
	hasCode         bool // some instruction of a kernel comes from it
}

// addManifest fills in all that a unit has beyond its kernels' IR.
func (p *program) addManifest(unit *Unit) error {
	b := &manifestBuilder{
		program: p,
		unit:    unit,
		entries: map[*packages.Package]*source.Package{},
		owners:  map[*token.File]*packages.Package{},
		listed:  map[*declaration]*listedDeclaration{},
	}
	own, err := p.index(unit.loaded, true)
	if err != nil {
		return err
	}
	unit.Names = own.Names()

	used := b.dependencies()
	for _, d := range used {
		if err := b.outline(d); err != nil {
			return err
		}
	}
	for _, k := range unit.Kernels {
		k.Hash = b.listed[b.declarationOf(k.Func)].outline.Hash
		for i := range k.Instances {
			b.locate(&k.Instances[i])
		}
	}
	for _, d := range used {
		b.define(d)
	}
	b.addAbsences(used)
	unit.Constants = b.sharedConstants(used)

	var problems []error
	for _, pkg := range slices.SortedFunc(maps.Keys(b.entries), b.byPath) {
		entry := b.entries[pkg]
		problems = append(problems, b.finishEntry(pkg, entry))
		if len(entry.Definitions) > 0 {
			unit.Manifest = append(unit.Manifest, entry)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	return b.watchVariables()
}

// byPath orders packages as their entries stand in the manifest, which is with the unit's own first.
func (b *manifestBuilder) byPath(x, y *packages.Package) int {
	return strings.Compare(b.entries[x].Path, b.entries[y].Path)
}

// dependencies returns the declarations to list, and tells each package's entry which kernels use it.
func (b *manifestBuilder) dependencies() (all []*declaration) {
	lastUser := map[*declaration]*Kernel{}
	var visit func(d *declaration, k *Kernel)
	visit = func(d *declaration, k *Kernel) {
		if lastUser[d] == k || !b.canChange(d.pkg) || b.isLeftToInstances(d, k) {
			return
		}
		if lastUser[d] == nil {
			all = append(all, d)
		}
		lastUser[d] = k
		if entry := b.entry(d.pkg); entry.Path != source.Own {
			entry.Kernels = append(entry.Kernels, k.Func.Name())
		}
		b.carryForInstances(d, k)
		for _, used := range b.unit.needs.uses[d] {
			visit(used, k)
		}
	}
	for _, k := range b.unit.Kernels {
		visit(b.declarationOf(k.Func), k)
		for _, d := range k.typeDecls {
			visit(d, k)
		}
	}
	return all
}

// isLeftToInstances reports whether a declaration is another module's function, and the unit has no IR of the kernel that
// uses it. Each instance lists it then, so an application that upgrades that module need only generate its own files again.
func (b *manifestBuilder) isLeftToInstances(d *declaration, k *Kernel) bool {
	_, isFunction := d.Node.(*ast.FuncDecl)
	return isFunction && moduleOf(d.pkg) != moduleOf(b.unit.loaded) && len(k.Instances) == 0
}

// canChange reports whether a package may come to mean something else. Those of Go and Braid promise not to.
func (b *manifestBuilder) canChange(pkg *packages.Package) bool {
	if pkg == b.unit.loaded {
		return true
	}
	isInModule := pkg != nil && pkg.Module != nil // the standard library is in none
	return isInModule && !slices.Contains(ir.Unlocated, pkg.PkgPath)
}

// entry returns the manifest's entry for a package, which it adds if need be.
func (b *manifestBuilder) entry(pkg *packages.Package) *source.Package {
	if b.entries[pkg] != nil {
		return b.entries[pkg]
	}
	entry := &source.Package{Path: pkg.PkgPath, Name: pkg.Name, Place: b.placeOf(pkg)}
	if pkg == b.unit.loaded {
		entry.Path = source.Own
	}
	if entry.Place == source.Outside {
		used := cmp.Or(pkg.Module.Replace, pkg.Module)
		entry.Version = source.VersionOf(used.Path, used.Version)
	}
	b.entries[pkg] = entry
	return entry
}

// placeOf returns where a program will find the source of a package.
func (b *manifestBuilder) placeOf(pkg *packages.Package) source.Place {
	own := b.unit.loaded
	switch {
	case b.unit.NoSource:
		return source.Unchecked
	case pkg == own:
		return source.Embedded
	case pkg.Dir == own.Dir:
		return source.UnderTest
	case moduleOf(pkg) != moduleOf(own):
		return source.Outside
	case withholdsSource(pkg):
		return source.Unchecked
	case own.ForTest != "": // a test's needs must not put source into programs
		return source.Outside
	}
	return source.Carried
}

type indexKey struct {
	dir, name string
	tests     bool
}

// index returns what any build of a package declares, read as a running program would read it.
func (p *program) index(pkg *packages.Package, tests bool) (index *source.Index, err error) {
	key := indexKey{pkg.Dir, pkg.Name, tests}
	if p.indexes[key] == nil {
		p.indexes[key], err = source.Read(os.DirFS(pkg.Dir), pkg.Name, tests)
	}
	return p.indexes[key], err
}

// indexOf returns the index of the files that can affect the unit's kernels.
func (b *manifestBuilder) indexOf(pkg *packages.Package) (*source.Index, error) {
	return b.index(pkg, pkg.Dir == b.unit.loaded.Dir)
}

// outline reads the canonical form of a declaration that has a name.
func (b *manifestBuilder) outline(d *declaration) error {
	name := source.NameOf(d.Node)
	if name == "_" { // an import, or a blank constant; what uses it takes it into account
		return nil
	}
	index, err := b.indexOf(d.pkg)
	if err != nil {
		return err
	}
	outline := index.Outline(name)
	if outline == nil {
		return diagnose(b.fset, d.Pos(), "kernels use %s, which another build or a test declares as well, and are compiled once for every build; rename one", name)
	}
	b.listed[d] = &listedDeclaration{name: name, qualified: b.entries[d.pkg].Qualified(name), outline: outline}
	b.owners[b.fset.File(d.Pos())] = d.pkg
	return nil
}

// define adds a declaration to its package's entry.
func (b *manifestBuilder) define(d *declaration) {
	found := b.listed[d]
	if found == nil {
		return
	}
	entry := b.entries[d.pkg]
	if entry.Place == source.Unchecked && !found.hasCode {
		return // all that an unchecked package gives is the lines of faults
	}
	lines := found.outline.Lines()
	if !found.hasCode {
		lines = lines[:1]
	}
	entry.Definitions = append(entry.Definitions, source.Definition{
		Name: found.name, Hash: found.outline.Hash, Imports: importsUsedBy(d), File: found.outline.File, Lines: lines,
	})
}

// importsUsedBy returns the imports that decide what the names in a declaration mean.
func importsUsedBy(d *declaration) (imports []string) {
	info := d.pkg.TypesInfo
	named := map[*types.PkgName]bool{}
	unqualified := map[*types.Package]bool{}
	selected := map[*ast.Ident]bool{}
	for node := range ast.Preorder(cmp.Or(d.repeats, d).Node) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			selected[node.Sel] = true
		case *ast.Ident:
			obj := info.Uses[node]
			if name, ok := obj.(*types.PkgName); ok {
				named[name] = true
			} else if obj != nil && obj.Parent() != nil && !selected[node] {
				unqualified[obj.Pkg()] = true
			}
		}
	}
	for _, spec := range d.file.Imports {
		name := info.PkgNameOf(spec)
		isDotImport := name != nil && name.Name() == "."
		if named[name] || isDotImport && unqualified[name.Imported()] {
			imports = append(imports, source.Import(spec))
		}
	}
	slices.Sort(imports)
	return slices.Compact(imports)
}

// sharedConstants returns the constants that the host could pass to kernels, and that a program may find no source for.
func (b *manifestBuilder) sharedConstants(used []*declaration) (constants []*types.Const) {
	for _, d := range used {
		spec, ok := d.Node.(*ast.ValueSpec)
		if !ok || b.entries[d.pkg].Place != source.Outside || !slices.Contains(b.unit.Package.Imports(), d.pkg.Types) {
			continue
		}
		for _, id := range spec.Names {
			if constant, ok := d.pkg.TypesInfo.Defs[id].(*types.Const); ok && constant.Exported() {
				constants = append(constants, constant)
			}
		}
	}
	return constants
}

// finishEntry puts an entry in order, and makes sure that a program will be able to check it.
func (b *manifestBuilder) finishEntry(pkg *packages.Package, entry *source.Package) error {
	slices.Sort(entry.Kernels)
	entry.Kernels = slices.Compact(entry.Kernels)
	slices.SortFunc(entry.Definitions, func(a, b source.Definition) int { return strings.Compare(a.Name, b.Name) })
	for _, name := range entry.Files() {
		problem := unembeddable(filepath.Join(pkg.Dir, name))
		if problem != nil && entry.Place == source.Embedded {
			return problem
		}
		if problem != nil && entry.Place == source.Carried {
			entry.Place = source.Outside
		}
	}
	return b.finishAbsences(pkg, entry)
}

// unembeddable returns why Go would refuse to embed a file, or nil.
func unembeddable(path string) error {
	refuse := func(why string) error {
		return &Diagnostic{Pos: token.Position{Filename: path}, Message: why + ", or add " + noSourceDirective}
	}
	if module.CheckFilePath(filepath.Base(path)) != nil {
		return refuse("Go cannot embed a file with this name; rename it")
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return refuse("kernels use this file, and Go cannot embed a symbolic link; put a copy in its place")
	}
	return nil
}

package frontend

// This file records what a unit's kernels were compiled from; see package source.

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

// A recorder builds the record of one unit.
type recorder struct {
	*program
	unit     *Unit
	entries  map[*packages.Package]*source.Package
	owners   map[*token.File]*packages.Package // of the files that hold recorded declarations
	recorded map[*declaration]*recorded
}

// A recorded is a declaration that is in the record.
type recorded struct {
	name, qualified string
	outline         *source.Outline
	hasCode         bool // instructions come from it
}

// record fills in all that a unit has beyond its kernels' IR.
func (p *program) record(unit *Unit) error {
	r := &recorder{
		program: p, unit: unit,
		entries: map[*packages.Package]*source.Package{}, owners: map[*token.File]*packages.Package{}, recorded: map[*declaration]*recorded{},
	}
	own, err := p.index(unit.loaded, true)
	if err != nil {
		return err
	}
	unit.Names = own.Names()

	used := r.dependencies()
	for _, d := range used {
		if err := r.outline(d); err != nil {
			return err
		}
	}
	for _, k := range unit.Kernels {
		for i := range k.Instances {
			r.locate(&k.Instances[i])
		}
	}
	for _, d := range used {
		r.define(d)
	}
	r.addAbsences(used)
	unit.Constants = r.sharedConstants(used)

	var problems []error
	for _, pkg := range slices.SortedFunc(maps.Keys(r.entries), r.byPath) {
		entry := r.entries[pkg]
		problems = append(problems, r.settle(pkg, entry))
		if len(entry.Definitions) > 0 {
			unit.Record = append(unit.Record, entry)
		}
	}
	return errors.Join(problems...)
}

// byPath orders packages as their entries stand in the record, which is with the unit's own first.
func (r *recorder) byPath(a, b *packages.Package) int {
	return strings.Compare(r.entries[a].Path, r.entries[b].Path)
}

// dependencies returns the declarations to record, and tells each package's entry which kernels use it.
func (r *recorder) dependencies() (all []*declaration) {
	lastUser := map[*declaration]*Kernel{}
	var visit func(d *declaration, k *Kernel)
	visit = func(d *declaration, k *Kernel) {
		if lastUser[d] == k || !r.canChange(d.pkg) {
			return
		}
		if lastUser[d] == nil {
			all = append(all, d)
		}
		lastUser[d] = k
		if entry := r.entry(d.pkg); entry.Path != source.Own {
			entry.Kernels = append(entry.Kernels, k.Func.Name())
		}
		for _, used := range r.unit.needs.uses[d] {
			visit(used, k)
		}
	}
	for _, k := range r.unit.Kernels {
		visit(r.declarationOf(k.Func), k)
	}
	return all
}

// canChange reports whether a package may come to mean something else. Those of Go and Braid promise not to.
func (r *recorder) canChange(pkg *packages.Package) bool {
	return pkg == r.unit.loaded || pkg != nil && pkg.Module != nil && !slices.Contains(ir.Unlocated, pkg.PkgPath)
}

// entry returns the record's entry for a package, which it adds if need be.
func (r *recorder) entry(pkg *packages.Package) *source.Package {
	if r.entries[pkg] != nil {
		return r.entries[pkg]
	}
	entry := &source.Package{Path: pkg.PkgPath, Name: pkg.Name, Place: r.placeOf(pkg)}
	if pkg == r.unit.loaded {
		entry.Path = source.Own
	}
	if entry.Place == source.Outside {
		used := cmp.Or(pkg.Module.Replace, pkg.Module)
		entry.Version = source.VersionOf(used.Path, used.Version)
	}
	r.entries[pkg] = entry
	return entry
}

func (r *recorder) placeOf(pkg *packages.Package) source.Place {
	own := r.unit.loaded
	switch {
	case r.unit.noSource:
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
func (r *recorder) indexOf(pkg *packages.Package) (*source.Index, error) {
	return r.index(pkg, pkg.Dir == r.unit.loaded.Dir)
}

// outline reads the canonical form of a declaration that has a name.
func (r *recorder) outline(d *declaration) error {
	name := source.NameOf(d.Node)
	if name == "_" { // an import, or a blank constant; what uses it takes it into account
		return nil
	}
	index, err := r.indexOf(d.pkg)
	if err != nil {
		return err
	}
	outline := index.Outline(name)
	if outline == nil {
		return diagnose(r.fset, d.Pos(), "kernels use %s, which another build or a test declares as well, and are compiled once for every build; rename one", name)
	}
	r.recorded[d] = &recorded{name: name, qualified: r.entries[d.pkg].Qualified(name), outline: outline}
	r.owners[r.fset.File(d.Pos())] = d.pkg
	return nil
}

// define adds a declaration to its package's entry.
func (r *recorder) define(d *declaration) {
	found, entry := r.recorded[d], r.entries[d.pkg]
	if found == nil || entry.Place == source.Unchecked && !found.hasCode {
		return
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
		if named[name] || name != nil && name.Name() == "." && unqualified[name.Imported()] {
			imports = append(imports, source.Import(spec))
		}
	}
	slices.Sort(imports)
	return slices.Compact(imports)
}

// sharedConstants returns the constants that the host could pass to kernels, and that a program may find no source for.
func (r *recorder) sharedConstants(used []*declaration) (constants []*types.Const) {
	for _, d := range used {
		spec, ok := d.Node.(*ast.ValueSpec)
		if !ok || r.entries[d.pkg].Place != source.Outside || !slices.Contains(r.unit.Package.Imports(), d.pkg.Types) {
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

// settle puts an entry in order, and makes sure that a program will be able to check it.
func (r *recorder) settle(pkg *packages.Package, entry *source.Package) error {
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
	return r.settleAbsences(pkg, entry)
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

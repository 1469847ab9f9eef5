// Package frontend compiles the //braid:kernel functions of Go packages to IR.
//
// It loads packages with go/packages, builds go/ssa for just the functions that
// kernels reach, and lowers each kernel with every call inlined. Only the braid
// tool links it.
package frontend

import (
	"cmp"
	"errors"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/ir"
	"github.com/braid-gpu/braid/internal/source"
)

// A Unit is the kernels that belong in one generated file. It has none if that
// file should not exist.
type Unit struct {
	Path    string // of the generated file
	Package *types.Package
	Kernels []*Kernel
	Names   []string // that the package declares, in any build
	// Sources lists the declarations in the same directory that the kernels were
	// compiled from, unless the package asks to be without.
	Sources []source.Declaration
}

// A Kernel is a marked Go function.
type Kernel struct {
	Func      *types.Func
	Rank      int
	Threaded  bool
	Params    []Param
	Instances []Instance // one, unless the kernel is generic

	fma       bool
	functions func() []*ssa.Function
}

// An Instance is a kernel compiled for certain type arguments.
type Instance struct {
	TypeArgs []types.Type
	Params   []Param
	IR       *ir.Kernel
}

// Compile returns the units of the packages that match the patterns, which are
// relative to dir. Problems in the source are joined [*Diagnostic] errors.
func Compile(dir string, patterns ...string) ([]*Unit, error) {
	prog, err := load(dir, true, patterns...)
	if err != nil {
		return nil, err
	}
	var units []*Unit
	for _, pkg := range prog.roots {
		unit, problem := prog.unit(pkg)
		units, err = append(units, unit), errors.Join(err, problem)
	}
	if err = cmp.Or(err, prog.redeclarations()); err != nil {
		return nil, err
	}
	prog.build()
	for _, unit := range units {
		for _, k := range unit.Kernels {
			for _, fn := range k.functions() {
				inst, problem := prog.compile(k, fn)
				if k.Instances, err = append(k.Instances, inst), errors.Join(err, problem); problem != nil {
					break
				}
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return withAbsentUnits(units), nil
}

// unit finds a package's kernels and all that they need.
func (p *program) unit(pkg *packages.Package) (*Unit, error) {
	unit := &Unit{Path: filepath.Join(pkg.Dir, generatedName(pkg)), Package: pkg.Types}
	marks, problems := findMarks(pkg)
	p.enter(pkg)
	for _, decl := range marks.kernels {
		broken := p.reach(pkg, decl)
		fn, ok := pkg.TypesInfo.Defs[decl.Name].(*types.Func)
		if problems = append(problems, broken...); !ok || len(broken) > 0 {
			continue
		}
		k, err := p.describe(fn)
		if err == nil {
			k.fma = marks.fma[decl]
			k.functions, err = p.instantiate(pkg, fn)
		}
		unit.Kernels, problems = append(unit.Kernels, k), append(problems, err)
	}
	var failures [2]error
	if len(unit.Kernels) > 0 {
		unit.Names, failures[0] = namesIn(pkg)
	}
	if !marks.noSource {
		unit.Sources, failures[1] = p.sources(pkg.Dir)
	}
	return unit, errors.Join(append(problems, failures[:]...)...)
}

// sources returns the declarations in dir that have been visited.
func (p *program) sources(dir string) (used []source.Declaration, err error) {
	offsets := map[string][]int{}
	for node := range p.visited {
		if at := p.fset.PositionFor(node.Pos(), false); filepath.Dir(at.Filename) == dir {
			offsets[at.Filename] = append(offsets[at.Filename], at.Offset)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(offsets)) {
		if module.CheckFilePath(filepath.Base(path)) != nil {
			return nil, &Diagnostic{Pos: token.Position{Filename: path}, Message: "Go cannot embed a file with this name; rename it, or add " + noSourceDirective}
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for decl, span := range source.Scan(filepath.Base(path), text) {
			if slices.ContainsFunc(offsets[path], span.Contains) {
				used = append(used, decl)
			}
		}
	}
	return used, nil
}

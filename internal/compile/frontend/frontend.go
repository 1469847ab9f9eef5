package frontend

// This file takes the steps that doc.go lists, and defines what they produce.

import (
	"cmp"
	"errors"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A Unit is the kernels that belong in one generated file. It has none if that
// file should not exist.
type Unit struct {
	Path    string // of the generated file
	Package *types.Package
	Kernels []*Kernel
	Module  Module
	Names   map[string]bool // all that the package declares in any build, which generated code must avoid

	Manifest  source.Manifest // what the kernels were compiled from
	Constants []*types.Const  // the constants of other modules that kernels use and the host can name

	loaded   *packages.Package
	needs    *closure // the declarations that the kernels reach
	noSource bool     // the package has a //braid:nosource comment
}

// A Module is a Go module on disk.
type Module struct{ Path, Dir string }

// A Kernel is a Go function that is marked //braid:kernel.
type Kernel struct {
	Func      *types.Func
	Rank      int  // how many indices it takes
	Threaded  bool // it takes a kernel.Thread
	Params    []Param
	Instances []Instance // one, unless the kernel is generic

	fma bool // it is marked //braid:kernel fma

	// functions returns the SSA function of each instance. It needs [program.build] to have run.
	functions func() []*ssa.Function
}

// An Instance is a kernel compiled for certain type arguments.
type Instance struct {
	TypeArgs []types.Type
	Params   []Param
	IR       *ir.Kernel
	Text     string // the IR as a generated file has it, with positions that the unit's manifest explains

	Variables []Variable    // the package variables that a program compares with their compiled values
	reads     []*packageVar // all that it takes for constants
}

// Compile returns the units of the packages that match the patterns, which are
// relative to dir. Problems in the source are joined [*Diagnostic] errors.
func Compile(dir string, patterns ...string) ([]*Unit, error) {
	prog, err := load(dir, true, patterns...)
	if err != nil {
		return nil, err
	}
	return prog.compileAll()
}

// CompileAndAudit is Compile, and also returns why the generated files of the
// packages' dependencies are stale, if any are.
func CompileAndAudit(dir string, patterns ...string) (units []*Unit, stale []error, err error) {
	prog, err := load(dir, true, patterns...)
	if err != nil {
		return nil, nil, err
	}
	units, err = prog.compileAll()
	return units, prog.staleDependencies(), err
}

func (p *program) compileAll() ([]*Unit, error) {
	var units []*Unit
	var problems []error
	for _, pkg := range p.roots {
		unit, err := p.unit(pkg)
		units = append(units, unit)
		problems = append(problems, err)
	}
	if err := cmp.Or(errors.Join(problems...), p.redeclarations()); err != nil {
		return nil, err
	}
	p.build()
	for _, unit := range units {
		problems = append(problems, p.compileUnit(unit))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return withAbsentUnits(units), nil
}

// unit finds a package's kernels and all that they need.
func (p *program) unit(pkg *packages.Package) (*Unit, error) {
	found, problems := findDirectives(pkg)
	unit := &Unit{
		Path:     filepath.Join(pkg.Dir, generatedName(pkg)),
		Package:  pkg.Types,
		Module:   moduleOf(pkg),
		loaded:   pkg,
		needs:    p.newClosure(),
		noSource: found.noSource,
	}
	for _, decl := range found.kernels {
		broken := unit.needs.reach(p.declarationAt(pkg, decl.Pos()))
		problems = append(problems, broken...)
		fn, ok := pkg.TypesInfo.Defs[decl.Name].(*types.Func)
		if !ok || len(broken) > 0 {
			continue
		}
		k, err := p.describe(fn)
		if err == nil {
			k.fma = found.fma[decl]
			k.functions, err = p.instantiate(pkg, fn)
		}
		unit.Kernels = append(unit.Kernels, k)
		problems = append(problems, err)
	}
	unit.needs.complete()
	return unit, errors.Join(problems...)
}

func moduleOf(pkg *packages.Package) Module {
	if pkg.Module == nil {
		return Module{}
	}
	return Module{Path: pkg.Module.Path, Dir: pkg.Module.Dir}
}

// compileUnit lowers a unit's kernels, and lists what they came from.
func (p *program) compileUnit(unit *Unit) error {
	var problems []error
	for _, k := range unit.Kernels {
		for _, fn := range k.functions() {
			inst, err := p.compileInstance(k, fn)
			if err != nil {
				problems = append(problems, err)
				break
			}
			k.Instances = append(k.Instances, inst)
		}
	}
	if len(problems) > 0 || len(unit.Kernels) == 0 {
		return errors.Join(problems...)
	}
	return p.addManifest(unit)
}

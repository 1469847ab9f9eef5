package frontend

// This file takes the steps that doc.go lists, and defines what they produce.

import (
	"cmp"
	"errors"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A Unit is the kernels that belong in one generated file. It has none if that
// file should not exist.
type Unit struct {
	Path     string // of the generated file
	Package  *types.Package
	Kernels  []*Kernel
	Module   Module
	NoSource bool            // the package has a //braid:nosource comment
	Names    map[string]bool // all that the package declares in any build, which generated code must avoid

	Manifest  source.Manifest // what the kernels were compiled from
	Constants []*types.Const  // the constants of other modules that kernels use and the host can name

	loaded  *packages.Package
	needs   *closure // the declarations that the kernels reach
	helpers []helper // the functions that are marked //braid:helper
}

// A Module is a Go module on disk.
type Module struct{ Path, Dir string }

// A Kernel is a Go function that is marked //braid:kernel, or one instance of such a function that a package asks for.
type Kernel struct {
	Func      *types.Func
	Rank      int  // how many indices it takes
	Threaded  bool // it takes a kernel.Thread
	Params    []Param
	Instances []Instance // one, unless the kernel is generic

	// Open is set if the kernel's constraints allow more than predeclared types. Other packages
	// may then instantiate it, and its own Instances are only those that need no such help.
	Open bool
	// Requested is set if this stands for a //braid:instantiate line. The function may be of another package.
	Requested bool
	// Hash is that of the function's declaration, by which an open kernel knows that an instance is of this version.
	Hash uint64

	fma       bool // it is marked //braid:kernel fma
	planned   []plannedInstance
	request   request        // if it is Requested
	typeDecls []*declaration // of the types that the request names
}

// An Instance is a kernel compiled for certain type arguments.
type Instance struct {
	TypeArgs []types.Type
	Params   []Param
	IR       *ir.Kernel
	Text     string // the IR as a generated file has it, with positions that the unit's manifest explains
	// Located is IR with the positions that row loops are printed with. The File of each is a path, and its Part
	// numbers its statement, which does not change with the layout of the source.
	Located *ir.Kernel

	Variables []*Variable    // the package variables that a program compares with their compiled values
	reads     []*globals.Var // all that it takes for constants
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
		NoSource: found.noSource,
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
			k.fma = allowsFMA(decl)
			err = p.planOwn(k)
		}
		unit.Kernels = append(unit.Kernels, k)
		problems = append(problems, err)
	}
	for _, r := range found.requests {
		problems = append(problems, p.addRequest(unit, r)...)
	}
	unit.needs.complete()
	for _, decl := range found.helpers {
		h, broken := p.planHelper(pkg, decl)
		unit.helpers = append(unit.helpers, h)
		problems = append(problems, broken...)
	}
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
		problems = append(problems, p.compileKernel(k))
	}
	for _, h := range unit.helpers {
		problems = append(problems, p.checkHelper(h))
	}
	if err := errors.Join(problems...); err != nil || len(unit.Kernels) == 0 {
		return err
	}
	return p.addManifest(unit)
}

// compileKernel gives a kernel its instances, and stops at the first that it refuses.
func (p *program) compileKernel(k *Kernel) error {
	for _, planned := range k.planned {
		inst, err := p.compileInstance(k, planned)
		switch {
		case err == nil:
			k.Instances = append(k.Instances, inst)
		case k.Requested:
			return k.request.blame(err)
		case !errors.Is(err, errNeedsInstance):
			return err
		}
	}
	return nil
}

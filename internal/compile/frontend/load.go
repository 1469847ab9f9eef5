package frontend

// This file loads source that need not type-check, because it calls
// constructors that have yet to be generated.

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/writers"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A program is the packages that one run of the tool has loaded.
type program struct {
	fset     *token.FileSet
	roots    []*packages.Package                  // those that the patterns match
	packages map[*types.Package]*packages.Package // those and all that they import
	ssa      *ssa.Program                         // nil until build has run

	// These are filled in as kernels reach declarations.
	reached  map[ast.Node]bool   // the declarations that some kernel needs
	unusable map[token.Pos]error // why a method that a kernel might have needed was left out
	summands map[token.Pos]bool  // the multiplications that are written as an operand of + or -

	madeUpNames   int                   // how many [program.madeUpName] has given out
	sampleMethods map[types.Object]bool // the methods that were made up to check helpers

	globals *globals.Set   // the package variables that kernels reach; nil until build has run
	read    []*globals.Var // those that the kernel which is being lowered has read

	declarations map[*packages.Package][]*declaration // the answers of declarationsOf
	indexes      map[indexKey]*source.Index           // the answers of index
}

// load parses and type-checks the packages that match the patterns, and their tests if asked.
func load(dir string, tests bool, patterns ...string) (*program, error) {
	p := &program{
		fset:          token.NewFileSet(),
		packages:      map[*types.Package]*packages.Package{},
		reached:       map[ast.Node]bool{},
		unusable:      map[token.Pos]error{},
		sampleMethods: map[types.Object]bool{},
		summands:      map[token.Pos]bool{},
		declarations:  map[*packages.Package][]*declaration{},
		indexes:       map[indexKey]*source.Index{},
	}
	standard, err := standardSource(dir)
	if err != nil {
		return nil, err
	}
	config := packages.Config{
		Mode:      packages.LoadAllSyntax | packages.NeedModule | packages.NeedForTest,
		Dir:       dir,
		Fset:      p.fset,
		Tests:     tests,
		ParseFile: standard.parseFile,
		// With -cover in GOFLAGS, the go command would list instrumented copies of the files.
		BuildFlags: []string{"-cover=false"},
	}
	patterns = wholePackages(dir, patterns)
	roots, err := loadWithoutGenerated(config, patterns)
	if err != nil {
		return nil, err
	}
	for pkg := range packages.Postorder(roots) {
		p.packages[pkg.Types] = pkg
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}
	for _, pkg := range roots {
		if isTestMain(pkg) {
			continue
		}
		if err := checkLoaded(pkg); err != nil {
			return nil, err
		}
		p.roots = append(p.roots, pkg)
	}
	return p, nil
}

// isTestMain reports whether the go command made up a package to run some tests.
func isTestMain(pkg *packages.Package) bool {
	return pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test")
}

// checkLoaded returns the errors that rule out compiling any kernel of a package.
// Errors of types are not among them: those count only where a kernel reaches them.
func checkLoaded(pkg *packages.Package) error {
	if pkg.TypesSizes != nil && pkg.TypesSizes.Sizeof(types.Typ[types.Int]) != 8 {
		return errors.New("GOARCH names a 32-bit processor, whose sizes would be compiled into the kernels; Braid needs 64 bits")
	}
	var problems []error
	for _, e := range pkg.Errors {
		isMissing := e.Kind == packages.ListError && len(pkg.GoFiles) == 0
		if isMissing || e.Kind == packages.ParseError {
			problems = append(problems, e)
		}
	}
	return errors.Join(problems...)
}

// wholePackages puts the package of each Go file in its place. The go command would
// make one of those files alone, and the kernels of the others would seem to be gone.
func wholePackages(dir string, patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i, path := range patterns {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() && filepath.Ext(path) == ".go" {
			patterns[i], _ = filepath.Abs(filepath.Dir(path)) // loading reports a lost working directory
		}
	}
	return patterns
}

// redeclarations returns the one kind of error that matters even in code that no
// kernel reaches: a package that declares a name twice cannot be made into SSA.
func (p *program) redeclarations() (err error) {
	for pkg := range packages.Postorder(p.roots) {
		for _, e := range pkg.TypeErrors {
			if strings.Contains(e.Msg, " redeclared ") {
				err = cmp.Or[error](err, diagnose(p.fset, e.Pos, "%s", e.Msg))
			}
		}
	}
	return err
}

// build makes SSA for the functions and the initialisers that were reached.
func (p *program) build() {
	p.globals = globals.NewSet(p.fset, writers.NewSearch(p.fset, p.roots, p.packages), p.newInitialiserCompiler())
	initialisers := map[*packages.Package][]*ast.File{}
	for _, pkg := range p.packages {
		if gossa.IsCompiled(pkg) {
			initialisers[pkg] = p.globals.Declare(pkg, p.reached)
		}
	}

	p.ssa = ssa.NewProgram(p.fset, ssa.InstantiateGenerics)
	for _, pkg := range p.packages {
		if !gossa.IsCompiled(pkg) {
			p.ssa.CreatePackage(pkg.Types, nil, nil, true)
			continue
		}
		for fn := range gossa.FuncDecls(pkg) {
			if !p.reached[fn] {
				fn.Body = nil
			}
		}
		pkg.TypesInfo.InitOrder = nil
		p.ssa.CreatePackage(pkg.Types, slices.Concat(pkg.Syntax, initialisers[pkg]), pkg.TypesInfo, true)
	}
	p.createMissingImports()
	p.ssa.Build()
}

// createMissingImports gives package ssa the empty packages that the type checker
// puts for imports which cannot be found. Those are errors only if a kernel reaches them.
func (p *program) createMissingImports() {
	for pkg := range p.packages {
		for _, imported := range pkg.Imports() {
			if p.ssa.Package(imported) == nil {
				p.ssa.CreatePackage(imported, nil, nil, true)
			}
		}
	}
}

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

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

type program struct {
	fset     *token.FileSet
	roots    []*packages.Package
	packages map[*types.Package]*packages.Package
	reached  map[ast.Node]bool   // declarations that some kernel needs
	unusable map[token.Pos]error // why a method that a kernel might have needed was left out
	summands map[token.Pos]bool  // multiplications that are written as an operand of + or -
	ssa      *ssa.Program

	// What has been worked out so far.
	declarations map[*packages.Package][]*declaration
	indexes      map[indexKey]*source.Index
}

func load(dir string, tests bool, patterns ...string) (*program, error) {
	p := &program{
		fset: token.NewFileSet(), packages: map[*types.Package]*packages.Package{},
		reached: map[ast.Node]bool{}, unusable: map[token.Pos]error{}, summands: map[token.Pos]bool{},
		declarations: map[*packages.Package][]*declaration{}, indexes: map[indexKey]*source.Index{},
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
	var problems []error
	for _, pkg := range roots {
		if pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test") {
			continue
		}
		if pkg.TypesSizes != nil && pkg.TypesSizes.Sizeof(types.Typ[types.Int]) != 8 {
			return nil, errors.New("GOARCH names a 32-bit processor, whose sizes would be compiled into the kernels; Braid needs 64 bits")
		}
		p.roots = append(p.roots, pkg)
		for _, e := range pkg.Errors {
			if e.Kind == packages.ParseError || e.Kind == packages.ListError && len(pkg.GoFiles) == 0 {
				problems = append(problems, e)
			}
		}
		if len(problems) > 0 {
			return nil, errors.Join(problems...)
		}
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}
	return p, nil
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

// compiled reports whether kernels can use the function bodies of pkg.
func compiled(pkg *packages.Package) bool {
	return pkg != nil && (pkg.Module != nil || slices.Contains(ir.Portable, pkg.PkgPath))
}

func funcDecls(pkg *packages.Package) func(yield func(*ast.FuncDecl) bool) {
	return func(yield func(*ast.FuncDecl) bool) {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && !yield(fn) {
					return
				}
			}
		}
	}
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

// build makes SSA for the functions that were reached.
func (p *program) build() {
	p.ssa = ssa.NewProgram(p.fset, ssa.InstantiateGenerics)
	for _, pkg := range p.packages {
		if !compiled(pkg) {
			p.ssa.CreatePackage(pkg.Types, nil, nil, true)
			continue
		}
		for fn := range funcDecls(pkg) {
			if !p.reached[fn] {
				fn.Body = nil
			}
		}
		pkg.TypesInfo.InitOrder = nil
		p.ssa.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
	}
	p.ssa.Build()
}

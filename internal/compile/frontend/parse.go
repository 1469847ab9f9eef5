package frontend

// This file parses only as much of each file as kernels can depend on.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A standardDir holds the source of the standard library. Its name ends with a separator.
type standardDir string

// standardSource returns that of the Go which builds the module in dir.
func standardSource(dir string) (standardDir, error) {
	env := exec.Command("go", "env", "GOROOT")
	env.Dir = dir
	var complaint strings.Builder
	env.Stderr = &complaint
	root, err := env.Output()
	if err != nil {
		return "", fmt.Errorf("go env: %w\n%s", err, &complaint)
	}
	return standardDir(filepath.Join(strings.TrimSpace(string(root)), "src") + string(filepath.Separator)), nil
}

// parseFile treats generated files as empty. It drops the function bodies of the standard
// packages that kernels cannot call, as checking their types would take most of gen's time.
func (standard standardDir) parseFile(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
	if source.IsGenerated(filepath.Base(name)) {
		return parser.ParseFile(fset, name, src, parser.PackageClauseOnly)
	}
	if name == filepath.Join(string(standard), "slices", "sort.go") {
		return parseWithReplacements(fset, name, src)
	}
	file, err := parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
	pkg, isStandard := strings.CutPrefix(filepath.Dir(name), string(standard))
	if isStandard && !slices.Contains(ir.Portable, filepath.ToSlash(pkg)) {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				fn.Body = nil
			}
		}
	}
	return file, err
}

package gossa

// This file is about the packages whose functions get that form.

import (
	"fmt"
	"go/ast"
	"go/token"
	"iter"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// IsCompiled reports whether kernels can use the function bodies of pkg.
func IsCompiled(pkg *packages.Package) bool {
	return pkg != nil && (pkg.Module != nil || slices.Contains(ir.Portable, pkg.PkgPath))
}

// FuncDecls yields the functions and methods that a package declares.
func FuncDecls(pkg *packages.Package) iter.Seq[*ast.FuncDecl] {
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

// FileAndLine spells a position within a message.
func FileAndLine(fset *token.FileSet, pos token.Pos) string {
	at := fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)
}

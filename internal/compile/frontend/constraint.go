package frontend

// This file refuses code that only some builds have. A package has one generated
// file for all of them, so it would name a kernel that is missing, or give a GPU
// one version of a helper while the CPU runs another.

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/braid-gpu/braid/internal/compile/source"
)

// tagsOf returns the words of a file's //go:build line.
func tagsOf(file *ast.File) []string {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && constraint.IsGoBuild(c.Text) {
				isSeparator := func(r rune) bool { return strings.ContainsRune(" \t!&|()", r) }
				return strings.FieldsFunc(strings.TrimPrefix(c.Text, "//go:build"), isSeparator)
			}
		}
	}
	return nil
}

// noPlatform matches the files whose names ask for no system or processor.
var noPlatform = build.Context{
	OpenFile: func(string) (io.ReadCloser, error) { // only the name is to be judged, so every file is empty
		return io.NopCloser(strings.NewReader("package p")), nil
	},
}

// constrained reports whether a file of pkg is built only on some platforms, with
// some tags or with cgo. Asking for a version of Go does not count.
func constrained(pkg *packages.Package, file *ast.File) bool {
	path := pkg.Fset.File(file.FileStart).Name()
	nameFitsAll, _ := noPlatform.MatchFile("", filepath.Base(path))
	usesCgo := !slices.Contains(pkg.GoFiles, path) // cgo compiles a rewritten copy
	needsTag := slices.ContainsFunc(tagsOf(file), func(tag string) bool { return !strings.HasPrefix(tag, "go1.") })
	return !nameFitsAll || usesCgo || needsTag
}

func refuseConstrainedKernel(fset *token.FileSet, fn *ast.FuncDecl) error {
	return diagnose(fset, fn.Name.Pos(), "kernel %s is in a file that has a build constraint or uses cgo, and its constructor is for every build; move it to a file without", fn.Name.Name)
}

// excludedKernels refuses the kernels in the files of pkg that this build leaves out.
func excludedKernels(pkg *packages.Package) (problems []error) {
	if pkg.ForTest != "" { // the package under test lists the same files
		return nil
	}
	for _, path := range pkg.IgnoredFiles {
		if filepath.Ext(path) != ".go" || source.IsGenerated(filepath.Base(path)) {
			continue
		}
		file, err := parser.ParseFile(pkg.Fset, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil || slices.Contains(tagsOf(file), "ignore") {
			continue
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && isMarkedKernel(fn) {
				problems = append(problems, refuseConstrainedKernel(pkg.Fset, fn))
			}
		}
	}
	return problems
}

func isMarkedKernel(fn *ast.FuncDecl) bool {
	if fn.Doc == nil {
		return false
	}
	return slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, kernelDirective) })
}

package frontend

// This file finds the //braid: comments.

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const (
	kernelDirective      = "//braid:kernel"
	fmaDirective         = kernelDirective + " fma"
	helperDirective      = "//braid:helper"
	instantiateDirective = "//braid:instantiate"
	noSourceDirective    = "//braid:nosource"
)

// directives is what the //braid: comments of a package say.
type directives struct {
	kernels  []*ast.FuncDecl
	helpers  []*ast.FuncDecl
	requests []request
	noSource bool
}

// findDirectives reads those of a package. A package of tests is loaded together with
// the files that it tests, whose directives do not count for it.
func findDirectives(pkg *packages.Package) (found *directives, problems []error) {
	found = new(directives)
	isTestPackage := pkg.ForTest != ""
	for _, file := range pkg.Syntax {
		if isTestFile(pkg, file) == isTestPackage {
			problems = append(problems, found.addFile(pkg, file)...)
		}
	}
	return found, append(problems, excludedKernels(pkg)...)
}

func (d *directives) addFile(pkg *packages.Package, file *ast.File) (problems []error) {
	onlySomeBuilds := constrained(pkg, file)
	documented := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			documented[fn.Doc] = fn
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			text := textOf(comment)
			if !looksLikeDirective(text) {
				continue
			}
			keyword, rest, _ := strings.Cut(text, " ")
			refuse := func(format string, args ...any) {
				problems = append(problems, diagnose(pkg.Fset, comment.Pos(), format, args...))
			}
			switch fn := documented[group]; {
			case text == noSourceDirective:
				d.noSource = true
			case keyword == instantiateDirective && onlySomeBuilds:
				refuse("%s is in a file that has a build constraint or uses cgo, and the generated file is for every build; move it to a file without", keyword)
			case keyword == instantiateDirective:
				d.requests = append(d.requests, request{pkg: pkg, file: file, pos: comment.Pos(), text: rest})
			case text != kernelDirective && text != fmaDirective && text != helperDirective:
				refuse("unknown directive %q; write %q, %q, %q, %q or %q", text,
					kernelDirective, fmaDirective, helperDirective, instantiateDirective+" kernel[types]", noSourceDirective)
			case fn == nil:
				refuse("%s must stand directly above a package-level function", keyword)
			case text == helperDirective:
				d.helpers = appendOnce(d.helpers, fn)
			case onlySomeBuilds:
				problems = append(problems, refuseConstrainedKernel(pkg.Fset, fn))
			default:
				d.kernels = appendOnce(d.kernels, fn)
			}
		}
	}
	return problems
}

// textOf returns a comment with single spaces between its words.
func textOf(comment *ast.Comment) string { return strings.Join(strings.Fields(comment.Text), " ") }

// looksLikeDirective includes the usual misspelling, with a space, so that it can be reported.
func looksLikeDirective(comment string) bool {
	prefixes := []string{"//braid:", "// braid:kernel", "// braid:helper", "// braid:instantiate"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(comment, prefix) })
}

// appendOnce lists a function once, however many directives it has.
func appendOnce(list []*ast.FuncDecl, fn *ast.FuncDecl) []*ast.FuncDecl {
	if slices.Contains(list, fn) {
		return list
	}
	return append(list, fn)
}

// allowsFMA reports whether a kernel may fuse multiplications and additions.
func allowsFMA(kernel *ast.FuncDecl) bool {
	return slices.ContainsFunc(kernel.Doc.List, func(c *ast.Comment) bool { return textOf(c) == fmaDirective })
}

// withholdsSource reports whether a package, apart from its tests, asks that its source stay out of programs.
func withholdsSource(pkg *packages.Package) bool {
	for _, file := range pkg.Syntax {
		if isTestFile(pkg, file) {
			continue
		}
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if strings.TrimSpace(comment.Text) == noSourceDirective {
					return true
				}
			}
		}
	}
	return false
}

func isTestFile(pkg *packages.Package, file *ast.File) bool {
	return strings.HasSuffix(pkg.Fset.File(file.FileStart).Name(), "_test.go")
}

package frontend

// This file finds the //braid: comments.

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const (
	kernelDirective   = "//braid:kernel"
	fmaDirective      = kernelDirective + " fma"
	noSourceDirective = "//braid:nosource"
)

// directives is what the //braid: comments of a package say.
type directives struct {
	kernels  []*ast.FuncDecl
	fma      map[*ast.FuncDecl]bool // the kernels that may fuse multiplications and additions
	noSource bool
}

// findDirectives reads those of a package. A package of tests is loaded together with
// the files that it tests, whose directives do not count for it.
func findDirectives(pkg *packages.Package) (found *directives, problems []error) {
	found = &directives{fma: map[*ast.FuncDecl]bool{}}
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
			text := strings.Join(strings.Fields(comment.Text), " ")
			if !looksLikeDirective(text) {
				continue
			}
			switch fn := documented[group]; {
			case text == noSourceDirective:
				d.noSource = true
			case text != kernelDirective && text != fmaDirective:
				problems = append(problems, diagnose(pkg.Fset, comment.Pos(), "unknown directive %q; write %q, %q or %q", text, kernelDirective, fmaDirective, noSourceDirective))
			case fn == nil:
				problems = append(problems, diagnose(pkg.Fset, comment.Pos(), "%s must stand directly above a package-level function", kernelDirective))
			case onlySomeBuilds:
				problems = append(problems, refuseConstrainedKernel(pkg.Fset, fn))
			default:
				d.addKernel(fn, text == fmaDirective)
			}
		}
	}
	return problems
}

// looksLikeDirective includes the usual misspelling, with a space, so that it can be reported.
func looksLikeDirective(comment string) bool {
	return strings.HasPrefix(comment, "//braid:") || strings.HasPrefix(comment, "// braid:kernel")
}

// addKernel lists a function once, however many directives it has.
func (d *directives) addKernel(fn *ast.FuncDecl, fma bool) {
	if !slices.Contains(d.kernels, fn) {
		d.kernels = append(d.kernels, fn)
	}
	if fma {
		d.fma[fn] = true
	}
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

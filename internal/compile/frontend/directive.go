package frontend

// This file finds the //braid: comments.

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/packages"
)

const (
	kernelDirective   = "//braid:kernel"
	fmaDirective      = kernelDirective + " fma"
	noSourceDirective = "//braid:nosource"
)

// marks is what a package's comments say.
type marks struct {
	kernels  []*ast.FuncDecl // in the files that are its own, not those of the package that it tests
	fma      map[*ast.FuncDecl]bool
	noSource bool
}

func findMarks(pkg *packages.Package) (m marks, problems []error) {
	m.fma = map[*ast.FuncDecl]bool{}
	for _, file := range pkg.Syntax {
		if isTestFile(pkg, file) != (pkg.ForTest != "") {
			continue
		}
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
				switch fn := documented[group]; {
				case !strings.HasPrefix(text, "//braid:") && !strings.HasPrefix(text, "// braid:kernel"):
				case text == noSourceDirective:
					m.noSource = true
				case text != kernelDirective && text != fmaDirective:
					problems = append(problems, diagnose(pkg.Fset, comment.Pos(), "unknown directive %q; write %q, %q or %q", text, kernelDirective, fmaDirective, noSourceDirective))
				case fn == nil:
					problems = append(problems, diagnose(pkg.Fset, comment.Pos(), "%s must stand directly above a package-level function", kernelDirective))
				case onlySomeBuilds:
					problems = append(problems, refuseConstrainedKernel(pkg.Fset, fn))
				default:
					if _, listed := m.fma[fn]; !listed {
						m.kernels = append(m.kernels, fn)
					}
					m.fma[fn] = m.fma[fn] || text == fmaDirective
				}
			}
		}
	}
	return m, append(problems, excludedKernels(pkg)...)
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

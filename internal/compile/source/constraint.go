package source

// This file judges which builds have a file.

import (
	"go/ast"
	"go/build/constraint"
	"go/version"
	"runtime"
	"strings"
)

// whenBuilt reports whether every build has a file, and whether any has. It reads the //go:build
// line, or else the // +build lines. Versions of Go are judged by the one that is running.
func whenBuilt(syntax *ast.File) (always, ever bool) {
	always = true
	ever = true
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			if comment.Pos() > syntax.Package {
				return always, ever
			}
			expr, err := constraint.Parse(comment.Text)
			if err != nil {
				continue
			}
			if constraint.IsGoBuild(comment.Text) {
				return !canBe(expr, false), canBe(expr, true)
			}
			always = always && !canBe(expr, false)
			ever = ever && canBe(expr, true)
		}
	}
	return always, ever
}

// canBe reports whether some choice of tags may give a constraint a value.
func canBe(expr constraint.Expr, value bool) bool {
	both := func(x, y constraint.Expr) bool { return canBe(x, value) && canBe(y, value) }
	either := func(x, y constraint.Expr) bool { return canBe(x, value) || canBe(y, value) }
	switch expr := expr.(type) {
	case *constraint.NotExpr:
		return canBe(expr.X, !value)
	case *constraint.AndExpr:
		if value {
			return both(expr.X, expr.Y)
		}
		return either(expr.X, expr.Y)
	case *constraint.OrExpr:
		if value {
			return either(expr.X, expr.Y)
		}
		return both(expr.X, expr.Y)
	case *constraint.TagExpr:
		if expr.Tag == "ignore" {
			return !value
		}
		if version.IsValid(expr.Tag) {
			return value == hasVersion(expr.Tag)
		}
	}
	return true
}

// hasVersion reports whether the running Go is a release such as go1.21 or a later one.
func hasVersion(release string) bool {
	running, _, _ := strings.Cut(runtime.Version(), " ") // experiments may follow
	return !version.IsValid(running) || version.Compare(version.Lang(running), release) >= 0
}

package api_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"
)

func featuresOf(t *testing.T, declarations string) (lines, hidden []string) {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p; "+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return features(pkg)
}

func TestOnlyIncompatibleChangesLoseALine(t *testing.T) {
	for _, c := range []struct {
		before, after string
		compatible    bool
	}{
		{"func F()", "func F(); func G()", true},
		{"func F[T any](a T, f func(b int)) {}", "func F[U any](x U, g func(y int)) {}", true},
		{"type S struct{ A int }", "type S struct{ A, B, c int }; func (S) M()", true},
		{"type I interface{ M(); m() }", "type I interface{ M(); N(); m() }", true},

		{"func F()", "func f()", false},
		{"func F(int)", "func F(int, ...int)", false},
		{"func F([]int)", "func F(...int)", false},
		{"func F()", "func F() error", false},
		{"func F[T any]() {}", "func F[T comparable]() {}", false},
		{"const C = 1", "const C = 2", false},
		{"var V int", "var V int64", false},
		{"type N int", "type N = int", false},
		{"type S struct{ A int }", "type S struct{ A uint }", false},
		{"type S struct{ A int }", "type S struct{ A int; b []int }", false},
		{"type S struct{}; func (S) M()", "type S struct{}; func (*S) M()", false},
		{"type I interface{ M() }", "type I interface{ M(); N() }", false},
		{"type I interface{ M() }", "type I interface{ M(); m() }", false},
		{"type I interface{ M(); m() }", "type I interface{ m() }", false},
		{"type I interface{ ~int | ~uint }", "type I interface{ ~int }", false},
	} {
		before, _ := featuresOf(t, c.before)
		after, _ := featuresOf(t, c.after)
		if gone := without(before, after); (len(gone) == 0) != c.compatible {
			t.Errorf("changing %q to %q loses the lines %q", c.before, c.after, gone)
		}
	}
}

func TestHiddenTypesAreFound(t *testing.T) {
	if _, hidden := featuresOf(t, "type secret int; type S struct{ A []*secret; b secret }"); len(hidden) != 1 {
		t.Errorf("the hidden types are %q, want that of field A", hidden)
	}
}

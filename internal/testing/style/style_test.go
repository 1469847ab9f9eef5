// Package style tests that the module's code keeps to the rules of style that the linters do not know.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

// controlTests is the one file whose headers may act. It tests that kernels can use
// each form of Go's control statements, this one included.
const controlTests = "internal/testing/suite/language/control_test.go"

// A statement in a header is easily read past, so a header may declare, but never acts:
//
//	if n := len(s); n > 0 {    // allowed
//	if s = s[1:]; len(s) > 0 { // the assignment belongs on a line of its own
func TestHeadersOnlyDeclare(t *testing.T) {
	names := goFiles(t)
	if !slices.Contains(names, controlTests) {
		t.Fatalf("%s is not among the %d files found", controlTests, len(names))
	}
	for _, name := range names {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, filepath.Join(root, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Error(err)
			continue
		}
		if name == controlTests || ast.IsGenerated(file) {
			continue
		}
		for _, statement := range actionsInHeaders(file) {
			t.Errorf("%s:%d: a header may only declare, with :=; put this statement on a line of its own", name, fset.Position(statement.Pos()).Line)
		}
	}
}

func TestActionsInHeadersAreFound(t *testing.T) {
	wanted := map[string]int{
		"if x > 0 {}":                      0,
		"if y := f(); y > 0 {}":            0,
		"for i := 0; i < x; i++ {}":        0,
		"if x = f(); x > 0 {}":             1,
		"if x += 2; x > 0 {}":              1,
		"if f(); x > 0 {}":                 1,
		"if x++; x > 0 {}":                 1,
		"if c <- x; x > 0 {}":              1,
		"if x > 0 {} else if f(); ok {}":   1,
		"switch x = f(); x {}":             1,
		"switch f(); v.(type) {}":          1,
		"for x = 0; x < 3; x++ {}":         1,
		"g(func() { if f(); x > 0 {} })":   1,
		"if f(); ok { switch x--; x {}; }": 2,
	}
	for code, want := range wanted {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+code+" }", parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(actionsInHeaders(file)); got != want {
			t.Errorf("%s has %d actions in its headers, want %d", code, got, want)
		}
	}
}

// actionsInHeaders returns the init statements of a file that are not declarations.
func actionsInHeaders(file *ast.File) (actions []ast.Stmt) {
	for node := range ast.Preorder(file) {
		if init := initOf(node); init != nil && !isDeclaration(init) {
			actions = append(actions, init)
		}
	}
	return actions
}

// initOf returns the init statement of an if, switch or for statement, or nil.
func initOf(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	case *ast.ForStmt:
		return node.Init
	}
	return nil
}

func isDeclaration(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// goFiles returns the path from the root of each Go file in the module, for any system.
func goFiles(t *testing.T) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && isSkipped(name):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".go":
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// isSkipped reports whether a directory holds the outputs of builds, or is one that the go command ignores.
func isSkipped(dir string) bool {
	if dir == "." {
		return false
	}
	base := path.Base(dir)
	isHidden := strings.HasPrefix(base, ".") || strings.HasPrefix(base, "_")
	return isHidden || base == "testdata" || dir == "build"
}

// Package manual_test checks the README and the pages under docs.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const root = "../../.."

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func pages(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil || len(names) == 0 {
		t.Fatalf("there are no pages: %v", err)
	}
	return append(names, filepath.Join(root, "README.md"))
}

// squeezed returns whole lines without their indentation and alignment.
func squeezed(code string) string {
	var b strings.Builder
	for line := range strings.Lines(code) {
		b.WriteString("\n" + strings.Join(strings.Fields(line), " "))
	}
	return b.String() + "\n"
}

// compiledFiles returns the text of each file that go test ./... compiles.
func compiledFiles(t *testing.T) (texts []string) {
	t.Helper()
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedFiles, Dir: root, Tests: true}, "./...")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, p := range pkgs {
		names = append(names, p.GoFiles...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		texts = append(texts, squeezed(read(t, name)))
	}
	return texts
}

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)[ \t]*```")

func TestGoCodeComesFromCompiledFiles(t *testing.T) {
	files, blocks := compiledFiles(t), 0
	for _, page := range pages(t) {
		for _, match := range goBlock.FindAllStringSubmatch(read(t, page), -1) {
			blocks++
			code := squeezed(match[1])
			if !slices.ContainsFunc(files, func(file string) bool { return strings.Contains(file, code) }) {
				t.Errorf("%s: no Go file of the module has these lines; copy them from an example or a test:\n%s", page, match[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("the manual has no Go code")
	}
}

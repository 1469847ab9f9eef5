package main

// These tests change how a kernel is laid out, and not what it means.

import (
	"go/format"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// untidyKernel has a fault at the line that says "here".
const untidyKernel = `package main

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func k(i kernel.Index, x []int) {
	if (i > 0) { x[i] = 0X10; x[i+1]++ /* here */ }
	x[0] = other(i)
}

func other(i int) (int) { return ((i)) }
`

// faultLineInIR reads the generated file as a program does, and returns the line of k's second check.
func faultLineInIR(t *testing.T) int {
	t.Helper()
	text := read(t, "braid_gen.go")
	manifest, err := source.ManifestIn([]byte(text))
	ok(t, err)
	_, rest, _ := strings.Cut(text, "abi.Define(_braidSource.Get(), `")
	code, _, _ := strings.Cut(rest, "`")
	k, err := ir.Parse(code)
	ok(t, err)
	_, err = source.NewChecker(manifest, source.Program{Embedded: os.DirFS(".")}).Check(k)
	ok(t, err)
	var checks []int
	for v := range k.Instrs() {
		if v.Op == ir.CheckIndex {
			checks = append(checks, v.Pos.Line)
		}
	}
	return checks[1]
}

func wantFaultHere(t *testing.T) {
	t.Helper()
	before, _, _ := strings.Cut(read(t, "k.go"), "here")
	if got, want := faultLineInIR(t), 1+strings.Count(before, "\n"); got != want {
		t.Errorf("a GPU would report line %d, want %d", got, want)
	}
}

// changedLines generates again, and returns how many lines that changes.
func changedLines(t *testing.T) (n int) {
	t.Helper()
	forProfiles := regexp.MustCompile(`/\*line .*?\*/`)
	lines := func() []string { return strings.Split(forProfiles.ReplaceAllString(read(t, "braid_gen.go"), ""), "\n") }
	old := lines()
	braidRuns(t, "gen")
	for i, line := range lines() {
		if i >= len(old) || line != old[i] {
			n++
		}
	}
	return n
}

func TestCommentsAndFormattingLeaveAFileCurrent(t *testing.T) {
	enterModule(t, map[string]string{"k.go": untidyKernel})
	braidRuns(t, "gen")
	wantFaultHere(t)

	tidy, err := format.Source([]byte(untidyKernel))
	ok(t, err)
	write(t, "k.go", string(tidy))
	edit(t, "k.go", "//braid:kernel", "// A comment above.\n//\n//braid:kernel")
	edit(t, "k.go", "\tif ", "\t// And one within.\n\tif ")
	wantFaultHere(t)
	braidRuns(t, "gen", "-check")
	if n := changedLines(t); n != 1 {
		t.Errorf("refreshing the positions changes %d lines, want 1", n)
	}
}

func TestWithoutSourceTheLinesMustBeCurrent(t *testing.T) {
	enterModule(t, map[string]string{"k.go": untidyKernel + "\n//braid:nosource\n"})
	braidRuns(t, "gen")
	edit(t, "k.go", "//braid:kernel", "// A comment.\n//\n//braid:kernel")
	braidFails(t, "gen -check", "out of date")
	if n := changedLines(t); n != 1 {
		t.Errorf("refreshing the positions changes %d lines, want 1", n)
	}
	wantFaultHere(t)
}

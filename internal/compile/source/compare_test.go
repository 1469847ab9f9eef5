package source

import (
	"errors"
	"go/format"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/braid-gpu/braid/internal/errs"
)

// untidy has all that gofmt -s rewrites.
const untidy = `package p

import r ` + "`a/rand`" + `
import ("math"; "math")

const (
	one = 1 << iota
	two
	ten = 10
)

type (
	pair struct{ a, b int }
	other int
)

//braid:kernel
// A comment that gofmt puts first.
func k(x []float64, y ([2]int)) () {
	if (x[0] > 0X10) { x[1] = 1E3 + 0X1P-2; ; }
	for ; (x[0] > 0B1); { x[0] -= ((real(012i))) }
	for ;; { break }
	switch (y[0]) { case 0O7: }
	for _ = range (x) {}
	for i, _ := range x { x = x[i:len(x)] }
	var ()
	_ = [][]pair{[]pair{pair{1, 2}}, 1: {pair{}}}
	_ = []*pair{&pair{a: 1}}
	x[0] = math.Max(x[1], r.Next()) - (1 - 2)
	x = x[:1]
end: ;
}

func f(len func([]int) int, s []int) (int) { return s[0:len(s)][0] }
`

const simplified = `package p

import r "a/rand"
import (
	"math"
)

const (
	one = 1 << iota
	two
	ten = 10
)

type (
	pair  struct{ a, b int }
	other int
)

// A comment that gofmt puts first.
//
//braid:kernel
func k(x []float64, y [2]int) {
	if x[0] > 0x10 {
		x[1] = 1e3 + 0x1p-2
	}
	for x[0] > 0b1 {
		x[0] -= (real(12i))
	}
	for {
		break
	}
	switch y[0] {
	case 0o7:
	}
	for range x {
	}
	for i := range x {
		x = x[i:]
	}
	_ = [][]pair{{{1, 2}}, 1: {{}}}
	_ = []*pair{{a: 1}}
	x[0] = math.Max(x[1], r.Next()) - (1 - 2)
	x = x[:1]
end:
}

func f(len func([]int) int, s []int) int { return s[0:len(s)][0] }
`

func indexOf(t *testing.T, files map[string]string) *Index {
	t.Helper()
	dir := fstest.MapFS{}
	for name, text := range files {
		dir[name] = &fstest.MapFile{Data: []byte(text)}
	}
	index, err := Read(dir, "p", false)
	if err != nil {
		t.Fatal(err)
	}
	return index
}

// compiled returns what a kernel's manifest would say of untidy.
func compiled(t *testing.T) *Package {
	index := indexOf(t, map[string]string{"p.go": untidy})
	p := &Package{Path: "a/p", Name: "p", Place: Outside, Absences: []Absence{{Name: "real"}, {Name: "M", Receiver: "pair"}}}
	for _, name := range []string{"f", "k", "pair", "ten", "two"} {
		outline := index.Outline(name)
		p.Definitions = append(p.Definitions, Definition{Name: name, Hash: outline.Hash, Imports: []string{}, File: outline.File, Lines: outline.Lines()})
	}
	p.Definitions[1].Imports = []string{"math", "r=a/rand"}
	return p
}

func TestFormattingIsNoChange(t *testing.T) {
	formatted, err := format.Source([]byte(untidy))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"gofmt": string(formatted), "gofmt -s": simplified, "Windows": "\uFEFF" + strings.ReplaceAll(untidy, "\n", "\r\n"),
	} {
		if _, err := compiled(t).Compare(indexOf(t, map[string]string{"p.go": text})); err != nil {
			t.Errorf("after %s: %v", name, err)
		}
	}
}

func TestEdits(t *testing.T) {
	for _, c := range []struct {
		old, new string
		stale    bool
	}{
		{"other int", "other int8; more bool", false},
		{"\tten = 10", "\tfour\n\tten = 10", false},
		{"a, b int }", "a, b int `tag` }", false},
		{"\"math\"\n", "\"fmt\"\n\t\"math\"\n", false},
		{"package p", "//go:build go1.21\n\npackage p", false},
		{"package p", "//go:build !debug\n\npackage p", true},
		{"package p", "// +build !debug\n\npackage p", true},
		{"package p", "//go:build go1.999\n\npackage p", true},
		{"package p", "package q", true},
		{"a/rand", "b/rand", true},
		{"\ttwo", "\t_\n\ttwo", true},
		{"1 << iota", "2 << iota", true},
		{"ten = 10", "ten float32 = 10", true},
		{"const (", "var (", true},
		{"a, b int", "b, a int", true},
		{"pair  struct", "pair = struct", true},
		{"//braid:kernel", "//braid:kernel fma", true},
		{"(1 - 2)", "1 - 2", true},
		{"x[:1]", "x[1:]", true},
		{"x[0] -=", "x[0] +=", true},
		{"for i :=", "for _, i :=", true},
		{"for i :=", "for i =", true},
		{"break", "continue", true},
		{"12i", "12", true},
		{"{{1, 2}}", "{{1}, {2}}", true},
		{"s[0:len(s)]", "s[0:]", true},
	} {
		edited := strings.Replace(simplified, c.old, c.new, 1)
		_, err := compiled(t).Compare(indexOf(t, map[string]string{"p.go": edited}))
		if edited == simplified || errors.Is(err, errs.ErrStale) != c.stale {
			t.Errorf("replacing %q with %q gives %v; want stale to be %v", c.old, c.new, err, c.stale)
		}
	}
}

func TestNewFiles(t *testing.T) {
	for _, c := range []struct {
		name, text string
		stale      bool
	}{
		{"new.go", "package p; func unrelated() {}", false},
		{"new.go", "package p; func (other) M() {}", false},
		{"new_test.go", "package p; var real int", false},
		{"_new.go", "package p; var real int", false},
		{"new.go", "package main; var real int", false},
		{"new.go", "//go:build ignore\n\npackage p; var real int", false},
		{"new.go", "//go:build !go1.21 && linux\n\npackage p; var real int", false},
		{"new.go", "//go:build !go1.21 || linux\n\npackage p; var real int", true},
		{"new.go", "package p; var a, real int", true},
		{"new.go", "package p; func (*pair) M() {}", true},
		{"new.go", "package p; type same = pair; func (same) M() {}", true},
		{"new_plan9.go", "package p; const ten = 11", true},
	} {
		_, err := compiled(t).Compare(indexOf(t, map[string]string{"p.go": simplified, c.name: c.text}))
		if errors.Is(err, errs.ErrStale) != c.stale {
			t.Errorf("adding %s with %q gives %v; want stale to be %v", c.name, c.text, err, c.stale)
		}
	}
}

func TestAManifestSurvivesItsText(t *testing.T) {
	p := compiled(t)
	p.Version, p.Kernels = "a@v1.0.0", []string{"j", "k"}
	p.Definitions[0].File = "odd `name`.go" // so its marks name another file, as after a //line comment
	want := Manifest{p}
	file := "x = f(`\n" + want.String() + "`)"
	got, err := ManifestIn([]byte(strings.ReplaceAll(file, "\n", "\r\n")))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got error %v and\n%v\nwant\n%v", err, got, want)
	}
	for _, spoilt := range [][2]string{{"source 2", "source 3"}, {"\tfor", "\twith"}, {"ten=", "ten=x"}, {"\tfile p.go", "\tversion"}, {"package a/p", "a/p"}} {
		if _, err := Parse(strings.Replace(want.String(), spoilt[0], spoilt[1], 1)); err == nil {
			t.Errorf("a manifest with %q parses", spoilt[1])
		}
	}
}

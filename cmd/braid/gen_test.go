package main

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func doubler(name string) string {
	return "//braid:kernel\nfunc " + name + "(i kernel.Index, x []int) { x[i] *= 2 }"
}

func wantGenerated(t *testing.T, names ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(generated(t))); !slices.Equal(got, names) {
		t.Fatalf("the generated files are %v, want %v", got, names)
	}
}

func TestPatternsAndTestFiles(t *testing.T) {
	enterModule(t, map[string]string{
		"a/a.go":           kernelFile("a", doubler("Plain")+"\nvar Use = PlainOp"),
		"a/in_test.go":     kernelFile("a", doubler("internal")+"\nvar _, _ = internalOp, PlainOp"),
		"a/out_test.go":    kernelFile("a_test", doubler("external")+"\nvar _ = externalOp"),
		"b/c/only_test.go": kernelFile("c", doubler("alone")+"\nvar _ = aloneOp"),
		"d/d.go":           "package d\n\nimport \"example.com/user/a\"\n\nvar _ = a.PlainOp\n",
	})
	braidFails(t, "gen -check ./...", "a/braid_gen.go is out of date; run go generate", "c/braid_gen_test.go is out of date")
	wantGenerated(t)
	braidRuns(t, "gen", "example.com/user/b/...", "./d")
	wantGenerated(t, "b/c/braid_gen_simd_test.go", "b/c/braid_gen_test.go")
	braidRuns(t, "gen", "./...")
	wantGenerated(t, "a/braid_gen.go", "a/braid_gen_ext_test.go", "a/braid_gen_simd.go", "a/braid_gen_simd_ext_test.go",
		"a/braid_gen_simd_test.go", "a/braid_gen_test.go", "b/c/braid_gen_simd_test.go", "b/c/braid_gen_test.go")
	goCommand(t, "vet", "./...")

	ok(t, os.Remove("a/out_test.go"))
	ok(t, os.Remove("b/c/only_test.go"))
	write(t, "a/in_test.go", "package a\n")
	braidRuns(t, "gen", "./...")
	wantGenerated(t, "a/braid_gen.go", "a/braid_gen_simd.go")

	braidFails(t, "gen ./missing", "missing")
	braidFails(t, "gen example.com/user/missing/...", "no packages match")
}

// awkward declares names that generated code would otherwise use, and has kernels of every kind.
const awkward = `var braid, abi, embed, chunk, _braidFiles, _braidVectors, _sumKernel int

type pair[T any] struct {
	r, end []T
	total  *kernel.Sum[int]
}

//braid:kernel
func sum(i kernel.Index, p pair[int], _ float32, len, chunk int) { p.total.Add(p.r[i] + p.end[len+chunk]) }

//braid:kernel
func scale[T ~int8 | ~float64](_, j kernel.Index, r kernel.Mat[T], i pair[T], T2 T) { r.Set(0, j, i.r[j]*T2) }

type bytePair pair[byte]

type signedPair[S ~int8] pair[S]

//braid:kernel
func defined(b bytePair, s signedPair[int8]) { b.r[0] = byte(s.end[0]) }

//braid:kernel
func block(grid kernel.Thread, t *kernel.Shared[[4]int], kernel []int) { kernel[0] = t.Data[grid.Rank()] }

//braid:kernel
func unnamed(kernel.Index, []int, bool) { panic("back` + "`" + `quote") }`

func TestOutputIsTheSameEachTime(t *testing.T) {
	enterModule(t, map[string]string{"p/p.go": kernelFile("p", awkward), "q/q.go": kernelFile("q", doubler("k"))})
	braidRuns(t, "gen", "./...")
	goCommand(t, "vet", "./...")
	want := generated(t)
	for _, spoilt := range []string{"", "<<<<<<< ours\n" + want["p/braid_gen.go"] + "=======\n>>>>>>> theirs\n", strings.Replace(want["p/braid_gen.go"], "func ", "=======\nfunc ", 1)} {
		write(t, "p/braid_gen.go", spoilt)
		braidRuns(t, "gen", "./p")
		if !maps.Equal(generated(t), want) {
			t.Fatalf("the files differ after starting from %.20q", spoilt)
		}
	}
}

func TestRenamedPackage(t *testing.T) {
	enterModule(t, map[string]string{"p.go": kernelFile("p", doubler("k")), "p_test.go": kernelFile("p_test", doubler("k"))})
	braidRuns(t, "gen")
	edit(t, "p.go", "package p", "package q")
	edit(t, "p_test.go", "package p", "package q")
	braidRuns(t, "gen")
	mentions(t, read(t, "braid_gen.go"), "package q\n", "func kOp(")
	mentions(t, read(t, "braid_gen_ext_test.go"), "package q_test\n", "func kOp(")
}

func TestLineEndingsAndByteOrderMarks(t *testing.T) {
	enterModule(t, map[string]string{"p.go": kernelFile("p", awkward)})
	braidRuns(t, "gen")
	edit(t, "p.go", "\n", "\r\n")
	edit(t, "p.go", "package", "\uFEFFpackage")
	edit(t, "braid_gen.go", "\n", "\r\n")
	braidRuns(t, "gen", "-check")
}

func TestFailureLeavesTheOldFiles(t *testing.T) {
	enterModule(t, map[string]string{"a/a.go": kernelFile("a", doubler("k")), "b/b.go": kernelFile("b", doubler("k"))})
	braidRuns(t, "gen", "./...")
	want, good := generated(t), read(t, "b/b.go")
	edit(t, "a/a.go", "*= 2", "*= 3")
	for text, phrase := range map[string]string{"= map[int]int{}[0]": "b/b.go:6:", "= y": "undefined: y", "= (": "b/b.go:6:",
		"*= 2 }\nfunc other() {}\nfunc other() {": "other redeclared", "*= 2 }\ntype t int\nvar t int\nfunc _() {": "t redeclared"} {
		write(t, "b/b.go", strings.Replace(good, "*= 2", text, 1))
		braidFails(t, "gen ./...", phrase)
		if !maps.Equal(generated(t), want) {
			t.Fatalf("the files changed although %q is refused", text)
		}
	}

	ok(t, os.Mkdir("a/braid_gen.go.tmp", 0o777)) // so that the draft cannot be written
	braidFails(t, "gen ./a", "braid_gen.go")
	if !maps.Equal(generated(t), want) {
		t.Fatal("the files changed although writing failed")
	}
}

func TestOtherPeoplesFilesAreKept(t *testing.T) {
	const mine = "package p\n\nconst Mine = 1\n"
	enterModule(t, map[string]string{"braid_gen.go": mine, "p.go": "package p\n"})
	braidRuns(t, "gen")
	write(t, "p.go", kernelFile("p", doubler("k")))
	braidFails(t, "gen", "was not written by braid gen; rename it")
	if got := read(t, "braid_gen.go"); got != mine {
		t.Errorf("the file now holds %q", got)
	}
}

func TestUsage(t *testing.T) {
	for _, command := range []string{"", "compile", "gen -force", "ptx", "ptx a b c"} {
		braidFails(t, command, "usage: braid gen")
	}
}

func TestHelp(t *testing.T) {
	for _, command := range []string{"help", "-h", "--help", "gen -h"} {
		mentions(t, braidRuns(t, strings.Fields(command)...), "usage: braid gen")
	}
}

func TestAFileStandsForItsPackage(t *testing.T) {
	enterModule(t, map[string]string{
		"p/a.go": kernelFile("p", doubler("a")), "p/b.go": kernelFile("p", doubler("b")),
		"p/doc.go": "package p\n", "p/p_test.go": kernelFile("p", doubler("c")),
	})
	braidRuns(t, "gen", "p/a.go")
	wantGenerated(t, "p/braid_gen.go", "p/braid_gen_simd.go", "p/braid_gen_simd_test.go", "p/braid_gen_test.go")
	braidRuns(t, "gen", "-check", "./p")
	t.Chdir("p")
	braidRuns(t, "gen", "-check", "doc.go")
	braidRuns(t, "gen", "-check", "a.go", "p_test.go")
}

func TestNamesInOtherBuildsAreAvoided(t *testing.T) {
	enterModule(t, map[string]string{
		"p.go": kernelFile("p", doubler("k")), "p_test.go": "package p\n\nfunc embed() {}\n", "p_windows.go": "package p\n\ntype abi int\n\nvar x, braid abi\n",
	})
	braidRuns(t, "gen")
	mentions(t, read(t, "braid_gen.go"), `embed2 "embed"`, "abi2 ", "braid2 ")
	goCommand(t, "vet")
}

func TestAFileThatCannotBeEmbedded(t *testing.T) {
	enterModule(t, map[string]string{"it's.go": kernelFile("p", doubler("k"))})
	braidFails(t, "gen", "it's.go", "rename it, or add //braid:nosource")
	edit(t, "it's.go", "package p", "//braid:nosource\n\npackage p")
	braidRuns(t, "gen")
	goCommand(t, "vet")
}

package main

// This file tests the row loops in generated files, and that tools still see the user's own function.

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestAGenericKernelHasOneRowLoop(t *testing.T) {
	enterModule(t, map[string]string{"a.go": kernelFile("a", `
//braid:kernel
func axpy[T kernel.Number](i kernel.Index, y, x []T, a T) { y[i] += a * x[i+1] }`)})
	braidRuns(t, "gen")
	if text := read(t, "braid_gen.go"); strings.Count(text, "(r *_row.State") != 1 {
		t.Errorf("want one row loop in\n%s", text)
	}
	goCommand(t, "vet", ".")
}

func TestAFileSaysWhyAKernelHasNoRowLoop(t *testing.T) {
	enterModule(t, map[string]string{"a.go": kernelFile("a", `
//braid:kernel
func double(i kernel.Index, x []int) { x[i] *= 2 }`)})
	braidRuns(t, "gen")
	mentions(t, read(t, "braid_gen_simd.go"), "_doubleVector")

	edit(t, "a.go", "x[i] *= 2", "println(x[i])")
	braidFails(t, "gen -check", "braid_gen_simd.go")
	braidRuns(t, "gen")
	mentions(t, read(t, "braid_gen.go"), "A CPU calls double for each index: it prints.")
	if files := generated(t); len(files) != 1 {
		t.Errorf("%d files are left, want the second one removed", len(files))
	}
}

func TestCommonNamesMayBeDeclaredAfterGen(t *testing.T) {
	enterModule(t, map[string]string{"a.go": kernelFile("a", `
//braid:kernel
func double(i kernel.Index, x []int) { x[i] *= 2 }`)})
	braidRuns(t, "gen")
	edit(t, "a.go", "//braid:kernel", "type row []int\n\ntype vector []int\n\n//braid:kernel")
	braidRuns(t, "gen", "-check")
	goCommand(t, "vet", ".")
}

// watchedModule has a kernel whose work is on line 17, and a test that prints what Explain says of it.
var watchedModule = map[string]string{
	"a.go": `package a

import (
	"context"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// Package a hides some names that a row loop could want.
var row, vector, j, end, v1, min = 1, 2, 3, 4, 5, 6

//braid:kernel
func iterate(i kernel.Index, x []float64, rounds int) {
	z := x[i]
	for range rounds {
		z = z*z/3 + 0.5
	}
	x[i] = z
}

//braid:kernel
func count(i kernel.Index, bins []int, which []uint8) { bins[which[i]]++ }

func run(dev *braid.Device, op braid.Op) (string, error) {
	g := braid.NewGraph(dev)
	g.Add(op)
	e, _ := g.Instantiate()
	s := dev.NewStream()
	e.Launch(s)
	text, _ := e.Explain()
	return text, s.Sync(context.Background())
}
`,
	"a_test.go": `package a

import (
	"flag"
	"fmt"
	"testing"

	"github.com/braid-gpu/braid"
)

var rounds = flag.Int("rounds", 1, "")

func TestIterate(t *testing.T) {
	dev, _ := braid.Open("cpu")
	x, _ := braid.Make[float64](dev, 1000)
	fmt.Println(run(dev, iterateOp(x.Range(), x, *rounds)))
}

func TestCount(t *testing.T) {
	dev, _ := braid.Open("cpu")
	bins, _ := braid.Make[int](dev, 256)
	which, _ := braid.Make[uint8](dev, 1000)
	fmt.Println(run(dev, countOp(which.Range(), bins, which)))
}
`,
}

func enterWatchedModule(t *testing.T) {
	if !*thorough {
		t.Skip("this builds a program in several ways; use -thorough")
	}
	enterModule(t, watchedModule)
	braidRuns(t, "gen")
}

func TestToolsSeeTheRacesOfTheUsersFunction(t *testing.T) {
	enterWatchedModule(t)
	out, _ := exec.CommandContext(t.Context(), "go", "test", "-race", "-run", "Count").CombinedOutput()
	mentions(t, string(out), "DATA RACE", "example.com/user.count()", "a.go:23", "built for the race detector")
}

func TestToolsSeeTheCoverageOfTheUsersFunction(t *testing.T) {
	enterWatchedModule(t)
	mentions(t, goCommand(t, "test", "-coverprofile", "cover.out", "-run", "Iterate"), "built for coverage")
	mentions(t, goCommand(t, "tool", "cover", "-func", "cover.out"), "a.go:14: iterate 100.0%", "a.go:23: count 0.0%")
	goCommand(t, "tool", "cover", "-html", "cover.out", "-o", "cover.html")
}

func TestToolsStopInTheUsersFunction(t *testing.T) {
	enterWatchedModule(t)
	goCommand(t, "test", "-c", "-o", "a.test", "-ldflags=", "-gcflags", "-N -l")
	mentions(t, output(t, "./a.test", "-test.run", "Iterate"), "built for a debugger")
	if _, err := exec.LookPath("gdb"); err != nil {
		t.Skip("the rest needs gdb")
	}
	stopped := output(t, "gdb", "-batch", "-nx", "-ex", "handle SIGURG nostop noprint", "-ex", "break a.go:17", "-ex", "run -test.run Iterate", "./a.test")
	mentions(t, stopped, "example.com/user.iterate (", "rounds=1", "z = z*z/3 + 0.5")
}

func TestToolsNameTheUsersLinesInAProfile(t *testing.T) {
	enterWatchedModule(t)
	mentions(t, goCommand(t, "test", "-cpuprofile", "cpu.out", "-run", "Iterate", "-rounds", "100000"), "iterate", "loop")
	mentions(t, goCommand(t, "tool", "pprof", "-top", "-lines", "-nodecount", "4", "cpu.out"), "._iterate", "a.go:17")
}

func TestToolsLeaveAStaleVectorFileUnused(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has vectors")
	}
	enterWatchedModule(t)
	t.Setenv("GOEXPERIMENT", "simd")
	fresh := goCommand(t, "test", "-run", "Iterate")
	if !strings.Contains(fresh, "vector loop") {
		t.Skip("this processor has no AVX2")
	}
	old := read(t, "braid_gen_simd.go")
	edit(t, "a.go", "+ 0.5", "+ 0.25")
	braidRuns(t, "gen")
	write(t, "braid_gen_simd.go", old)
	mentions(t, goCommand(t, "test", "-run", "Iterate"), "row loop")

	ok(t, os.Remove("braid_gen_simd.go"))
	mentions(t, goCommand(t, "test", "-run", "Iterate"), "row loop")
}

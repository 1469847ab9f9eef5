package main

import (
	"os"
	"strings"
	"testing"
)

const solver = `package solver

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

type System interface{ Next(x int) int }

//braid:kernel
func step[S System](i kernel.Index, x []int, system S, times int) {
	for range passes(times) {
		x[i] = system.Next(x[i])
	}
}

func passes(times int) int { return times }

func Steps[S System](system S) func(braid.Range, *braid.Array[int]) braid.Op {
	return func(r braid.Range, x *braid.Array[int]) braid.Op { return stepOp(r, x, system, 2) }
}

//braid:kernel
func first[T any](i kernel.Index, x []T) { x[i] = x[0] }
`

const application = `package main

import (
	"example.com/solver"
	"example.com/user/launch"
)

//braid:instantiate solver.step[linear]

type linear struct{ slope int }

func (l linear) Next(x int) int { return l.slope*x + 1 }

type other struct{ linear }

func main() {
	launch.Run("linear", solver.Steps(linear{10}))
	launch.Run("other", solver.Steps(other{}))
}
`

// enterSolversUser moves the test into a module that uses a library module, which is in the folder solver.
func enterSolversUser(t *testing.T) {
	t.Helper()
	enterModule(t, map[string]string{"main.go": application, "launch/launch.go": launcher, "solver/solver.go": solver})
	mod := read(t, "go.mod")
	write(t, "solver/go.mod", strings.Replace(mod, "example.com/user", "example.com/solver", 1))
	write(t, "solver/go.sum", read(t, "go.sum"))
	write(t, "go.mod", mod+"\nrequire example.com/solver v1.0.0\n\nreplace example.com/solver => ./solver\n")
}

// inLibrary runs braid in the library's module.
func inLibrary(t *testing.T, args ...string) string {
	t.Helper()
	ok(t, os.Chdir("solver")) // enterModule has arranged for the test's own folder to be restored
	defer func() { ok(t, os.Chdir("..")) }()
	return braidRuns(t, args...)
}

func TestAnApplicationInstantiatesAKernelOfALibraryModule(t *testing.T) {
	enterSolversUser(t)
	braidRuns(t, "gen") // before the library has been generated
	inLibrary(t, "gen")
	wantGenerated(t, "braid_gen.go", "braid_gen_simd.go", "solver/braid_gen.go")
	goCommand(t, "build", "-o", "program.exe")
	mentions(t, runAlone(t, "program.exe"),
		"linear gives [111 211 311]",
		"other fails:", "write this line in package main", "//braid:instantiate solver.step[other]")
}

func TestAnInstanceIsStaleOnceEitherSideChanges(t *testing.T) {
	linksSeveralPrograms(t)
	enterSolversUser(t)
	inLibrary(t, "gen")
	braidRuns(t, "gen")
	braidRuns(t, "gen", "-check")
	mentions(t, braidRuns(t, "ptx", "solver.step[linear]"), ".entry")
	mentions(t, inLibrary(t, "ptx", "first[[4]float32]"), ".v4.")

	edit(t, "main.go", "x + 1", "x + 2")
	braidFails(t, "gen -check", "braid_gen.go is out of date")
	mentions(t, goCommand(t, "run", "."), "linear is stale:", "linear.Next at main.go:12 has changed")
	braidRuns(t, "gen")

	// The library is upgraded, and the application's instance is of its old helper.
	edit(t, "solver/solver.go", "return times }", "return times - 1 }")
	inLibrary(t, "gen")
	goCommand(t, "build", "-o", "program.exe")
	mentions(t, runAlone(t, "program.exe"), "linear is stale:", "example.com/solver.passes at solver.go:17 has changed")
	braidRuns(t, "gen")

	// No source shows that two parameters of one size have changed places.
	edit(t, "solver/solver.go", "type System", "//braid:nosource\n\ntype System")
	edit(t, "solver/solver.go", "system S, times int)", "times int, system S)")
	edit(t, "solver/solver.go", "system, 2)", "2, system)")
	inLibrary(t, "gen")
	goCommand(t, "build", "-o", "program.exe")
	mentions(t, runAlone(t, "program.exe"), "linear is stale:", "example.com/solver.step has changed")

	braidRuns(t, "gen")
	goCommand(t, "mod", "vendor")
	braidRuns(t, "gen", "-check")
	mentions(t, goCommand(t, "run", "."), "linear gives [12 22 32]")
}

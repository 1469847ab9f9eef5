// Package layers tests that the library's imports go in one direction.
//
// Packages of this module are named by their folder, without "internal/", and the root package is "braid".
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/braid-gpu/braid"

// layers lists the library's packages from the bottom up. Each may import only from lower layers.
var layers = [][]string{
	// What any package may need.
	{"errs", "target", "abi/guard", "backend/cpu/keyed", "backend/cpu/rowloop", "backend/cpu/simt", "compile/mathlib", "compile/frontend/sorts", "kernel/math32"},
	{"kernel", "kernel/fast", "kernel/half", "kernel/rand"},
	{"abi/row"},
	{"abi/vector"},

	// The compiler.
	{"compile/ir"},
	{"compile/analysis", "compile/interp", "compile/ptx", "compile/source", "compile/stencil"},
	{"compile/passes", "compile/region", "compile/interp/grid"},
	{"compile/template", "compile/product", "compile/rows", "compile/spread"},
	{"compile/frontend/gotype", "compile/gotext"},
	{"compile/frontend/gossa"},
	{"compile/frontend/writers"},
	{"compile/frontend/globals"},
	{"compile/frontend", "compile/migrate", "compile/schedule"},
	{"compile/gen", "compile/mathlib/compile"},

	// Plans.
	{"plan"},
	{"plan/banding", "plan/blocking"},
	{"plan/optimise", "inspect/dot"},

	// Back ends.
	{"backend", "backend/dispatch", "backend/cpu/emulate", "backend/cuda/driver", "backend/cuda/nvrtc"},
	{"backend/cuda/control", "backend/cuda/driver/standin", "inspect/trace"},
	{"backend/cpu", "backend/cuda"},

	// The engine.
	{"run/bound", "run/gate", "run/spread"},
	{"run/client"},
	{"run/memory", "run/event"},
	{"run/runner"},
	{"run/stream", "run/dataflow"},
	{"run/engine"},
	{"run/core"},
	{"run/graph"},
	{"run/capture"},

	// What users see.
	{"braid"},
	{"abi", "flow", "cuda"},
	{"library"},
	{"scan", "linalg", "fft"},
	{"algo", "linalg/gonum"},
	{"cmd/braid"},
}

// frontend lists that package and those that do parts of its work.
var frontend = []string{"compile/frontend", "compile/frontend/globals", "compile/frontend/gossa", "compile/frontend/gotype", "compile/frontend/writers"}

// importers lists, for some packages, the only ones of the library that may import them or what is in their folder.
var importers = map[string][]string{
	// Only the tool links the compiler's front half.
	"compile/frontend":   append([]string{"compile/gen", "compile/mathlib/compile", "cmd/braid"}, frontend...),
	"compile/gen":        {"cmd/braid"},
	"compile/rows":       {"compile/gen", "compile/gotext"},
	"compile/gotext":     {"compile/gen"},
	"go/types":           append([]string{"compile/gen", "cmd/braid"}, frontend...),
	"golang.org/x/tools": frontend,
	"golang.org/x/mod":   {"compile/frontend"},

	// Plans and the engine know nothing of threads, or of any machine's language.
	"compile/schedule": {"backend/dispatch", "backend/cuda", "backend/cuda/control", "cmd/braid"},
	"compile/ptx":      {"backend/cuda", "backend/cuda/control", "cmd/braid"},

	// The engine knows back ends only by their interface.
	"backend/dispatch":             {"backend/cuda", "cmd/braid"},
	"backend/cuda":                 {"backend/cuda", "backend/cuda/driver/standin", "braid", "cuda", "cmd/braid"},
	"backend/cuda/driver":          {"backend/cuda", "backend/cuda/driver/standin", "cmd/braid"},
	"github.com/ebitengine/purego": {"backend/cuda/driver", "backend/cuda/driver/standin", "backend/cuda/nvrtc"},

	// These are for tests alone.
	"compile/interp/grid":         nil,
	"backend/cuda/driver/standin": nil,
	"github.com/go-gl/mathgl":     nil,

	// Only its users link gonum.
	"gonum.org/v1/gonum": {"linalg/gonum"},
	"linalg/gonum":       nil,
}

// onlyImports lists, for some packages, all that they may import of the library.
var onlyImports = map[string][]string{
	// An emitter only prints. It calls no pass, and the interpreter gets just what it gets.
	"compile/ptx":         {"compile/ir"},
	"compile/interp/grid": {"compile/ir", "compile/interp"},
	// The schedule stage is told the shape of a launch, and knows no emitter.
	"compile/schedule": {"compile/ir", "compile/analysis", "compile/passes", "compile/spread", "compile/region", "compile/product", "compile/stencil", "target"},
}

// shortName returns the name of a package as this file has it, and whether it is of this module.
func shortName(path string) (name string, isOurs bool) {
	if path == module {
		return "braid", true
	}
	name, isOurs = strings.CutPrefix(path, module+"/")
	return strings.TrimPrefix(name, "internal/"), isOurs
}

func isWithin(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

// layerOf returns the number of a package's layer, or −1.
func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
}

var listPackages = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"/...").Output()
})

// library returns the import paths that each package of the library uses, by its short name.
func library(t *testing.T) map[string][]string {
	t.Helper()
	list, err := listPackages()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		name, _ := shortName(paths[0])
		if !isWithin(name, "testing") && !isWithin(name, "examples") && !isWithin(name, "bench") {
			imports[name] = paths[1:]
		}
	}
	return imports
}

func TestTheLayersHoldEveryPackage(t *testing.T) {
	packages := library(t)
	for name := range packages {
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
	}
	for _, name := range slices.Concat(layers...) {
		if _, exists := packages[name]; !exists {
			t.Errorf("there is no package %s", name)
		}
	}
}

func TestImportsGoDownwards(t *testing.T) {
	for from, paths := range library(t) {
		for _, path := range paths {
			to, isOurs := shortName(path)
			isLower := layerOf(to) >= 0 && layerOf(to) < layerOf(from)
			if isOurs && !isLower {
				t.Errorf("%s imports %s, which is not in a lower layer", from, to)
			}
		}
	}
}

func TestSomePackagesHaveFewImporters(t *testing.T) {
	for from, paths := range library(t) {
		for _, path := range paths {
			to, _ := shortName(path)
			for folder, allowed := range importers {
				if isWithin(to, folder) && !slices.Contains(allowed, from) {
					t.Errorf("%s imports %s, which only %q may", from, to, allowed)
				}
			}
		}
	}
}

func TestSomePackagesHaveFewImports(t *testing.T) {
	packages := library(t)
	for from, allowed := range onlyImports {
		for _, path := range packages[from] {
			to, isOurs := shortName(path)
			if isOurs && !slices.Contains(allowed, to) {
				t.Errorf("%s imports %s, and may import only %q", from, to, allowed)
			}
		}
	}
}

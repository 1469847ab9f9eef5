// Package layers tests that the library's imports go in one direction.
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/braid-gpu/braid"

// layers lists the library's packages from the bottom up. Each may import only from lower layers.
var layers = [][]string{
	{"/internal/errs", "/internal/target", "/internal/compile/ir", "/internal/compile/mathlib", "/internal/backend/cpu/simt", "/abi/guard"},
	{"/internal/compile/analysis"},
	{"/internal/compile/passes", "/internal/compile/region"},
	{"/kernel", "/kernel/fast", "/kernel/rand", "/internal/compile/interp", "/internal/compile/source"},
	{"/internal/compile/interp/grid", "/internal/plan", "/internal/compile/ptx", "/internal/compile/schedule", "/internal/backend/cuda/driver", "/internal/backend/cuda/nvrtc", "/internal/compile/frontend", "/internal/compile/migrate"},
	{"/internal/run/bound", "/internal/backend/dispatch", "/internal/plan/optimise", "/internal/inspect/dot", "/internal/compile/gen", "/internal/backend/cpu/emulate"},
	{"/internal/backend"},
	{"/internal/inspect/trace", "/internal/backend/cuda/control"},
	{"/internal/run/gate", "/internal/run/spread"},
	{"/internal/run/client"},
	{"/internal/run/memory", "/internal/run/event"},
	{"/internal/run/runner"},
	{"/internal/run/stream", "/internal/run/dataflow"},
	{"/internal/run/engine", "/internal/backend/cpu", "/internal/backend/cuda"},
	{"/internal/run/core"},
	{"/internal/run/graph"},
	{"/internal/run/capture"},
	{""},
	{"/abi", "/flow", "/cuda"},
	{"/scan"},
	{"/cmd/braid"},
}

// importers lists, for some packages and those below them, the only ones that may import them.
var importers = map[string][]string{
	module + "/internal/backend/cuda":        {"", "/cuda", "/cmd/braid", "/internal/backend/cuda"},
	module + "/internal/backend/cuda/driver": {"/internal/backend/cuda", "/cmd/braid"},
	module + "/internal/compile/ptx":         {"/internal/backend/cuda", "/internal/backend/cuda/control", "/cmd/braid"},
	module + "/internal/compile/frontend":    {"/internal/compile/gen", "/cmd/braid"},
	module + "/internal/compile/gen":         {"/cmd/braid"},
	"github.com/ebitengine/purego":           {"/internal/backend/cuda/driver", "/internal/backend/cuda/nvrtc"},
	"golang.org/x/tools":                     {"/internal/compile/frontend"},
	"golang.org/x/mod":                       {"/internal/compile/frontend"},
	"go/types":                               {"/internal/compile/frontend", "/internal/compile/gen", "/cmd/braid"},
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, strings.TrimPrefix(path, module)) })
}

func TestImportsGoDownwards(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`)
	for _, name := range slices.Concat(layers...) {
		list.Args = append(list.Args, module+name)
	}
	var problems strings.Builder
	list.Stderr = &problems
	out, err := list.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &problems)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := paths[0]
		for _, to := range paths[1:] {
			if layer := layerOf(to); strings.HasPrefix(to, module) && (layer < 0 || layer >= layerOf(from)) {
				t.Errorf("%s imports %s, which is not in a lower layer", from, to)
			}
			for guarded, allowed := range importers {
				if strings.HasPrefix(to+"/", guarded+"/") && !slices.Contains(allowed, strings.TrimPrefix(from, module)) {
					t.Errorf("%s imports %s, which only %q may", from, to, allowed)
				}
			}
		}
	}
}

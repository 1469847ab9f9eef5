package main

import (
	"os"
	"strings"
	"testing"
)

const staleMain = `package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/braid-gpu/braid"
)

func main() {
	dev, _ := braid.Open("cpu")
	x, _ := braid.Make[int](dev, 1)
	s, got := dev.NewStream(), []int{0}
	s.Do(setOp(x.Range(), x), braid.Download(got, x))
	err := s.Sync(context.Background())
	fmt.Println(got, errors.Is(err, braid.ErrStale), err)
}
`

const staleKernel = `package main

import (
	"example.com/user/far"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func set(i kernel.Index, x []int) { x[i] = near() + far.Away }
`

func enterStaleModule(t *testing.T, directive string) {
	enterModule(t, map[string]string{
		"main.go": staleMain, "kernel.go": staleKernel + directive,
		"near.go":    "package main\n\nconst ten = 10\n\nfunc near() int { return ten }\n",
		"far/far.go": "package far\n\nconst Away = 1\n",
	})
	braidRuns(t, "gen")
}

func TestStaleKernelsDoNotRun(t *testing.T) {
	enterStaleModule(t, "")
	edit(t, "kernel.go", "import (", "// A comment moves everything down.\nimport (\n\t_ \"os\"")
	edit(t, "kernel.go", "\n", "\r\n")
	edit(t, "near.go", "package main", "\uFEFFpackage main\n\nfunc unrelated() {}")
	mentions(t, goCommand(t, "run", "."), "[11] false <nil>")

	edit(t, "near.go", "10", "20")
	mentions(t, goCommand(t, "run", "."), "[0] true", "main.go:15", "kernel set", "near.go:3 has changed; run go generate")
	braidRuns(t, "gen")
	mentions(t, goCommand(t, "run", "."), "[21] false <nil>")

	edit(t, "far/far.go", "1", "2")
	braidFails(t, "gen -check", "out of date")
}

func TestGenRecoversFromARenamedSourceFile(t *testing.T) {
	enterStaleModule(t, "")
	ok(t, os.Rename("near.go", "close.go"))
	braidRuns(t, "gen")
	mentions(t, read(t, "braid_gen.go"), `//go:embed "close.go" "kernel.go"`)
}

func TestNoSourceEmbedsNothing(t *testing.T) {
	enterStaleModule(t, "\n//braid:nosource\n")
	if strings.Contains(read(t, "braid_gen.go"), "embed") {
		t.Error("the generated file embeds the source")
	}
	mentions(t, goCommand(t, "run", "."), "[11] false <nil>")
	edit(t, "near.go", "10", "20")
	braidFails(t, "gen -check", "out of date")
}

func TestARepeatedConstantDependsOnWhatItRepeats(t *testing.T) {
	enterStaleModule(t, "")
	write(t, "near.go", "package main\n\nconst base = 8\n\nconst (\n\teight = base + iota\n\tnine\n\tten\n)\n\nfunc near() int { return ten }\n")
	braidRuns(t, "gen")
	edit(t, "near.go", "base = 8", "base = 18")
	mentions(t, goCommand(t, "run", "."), "[0] true", "near.go:3 has changed")
}

func TestTypesThatChangedSizeElsewhereAreStale(t *testing.T) {
	enterModule(t, map[string]string{
		"main.go":    strings.NewReplacer("x.Range(), x", "x, far.Value{}", "\t\"fmt\"", "\t\"fmt\"\n\t\"example.com/user/far\"").Replace(staleMain),
		"kernel.go":  "package main\n\nimport \"example.com/user/far\"\n\n//braid:kernel\nfunc set(x *int, v far.Value) { *x = len(v) }\n",
		"far/far.go": "package far\n\ntype Value [3]int\n",
	})
	braidRuns(t, "gen")
	mentions(t, goCommand(t, "run", "."), "[3] false <nil>")
	edit(t, "far/far.go", "3", "1")
	mentions(t, goCommand(t, "run", "."), "[0] true", "argument v of kernel set", "had 24 bytes and now has 8")
}

package main

// These tests have an application upgrade a module whose helpers a library's kernels use.

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

var thorough = flag.Bool("thorough", false, "also run the tests that link several programs, or build all of Braid again")

// linksSeveralPrograms skips a test that does, unless the run is to be thorough.
func linksSeveralPrograms(t *testing.T) {
	t.Helper()
	if !*thorough {
		t.Skip("this links several programs; use -thorough")
	}
}

const helperSource = `package helper

const Mode = 1

type Pair struct{ A, B int32 }

func Set(x []int, i int) { x[i] = min(10, 99) }

type Total int

func (Total) Identity() Total         { return 0 }
func (t Total) Combine(u Total) Total { return t + u }

type Bystander int

func (b Bystander) Combine(Bystander) Bystander { return b }
`

// librarySource has a kernel of each kind, since without the helper's source the CPU runs their IR.
const librarySource = `package library

import (
	"example.com/helper"
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func Set(i kernel.Index, x []int) { helper.Set(x, i) }

//braid:kernel
func Past(i kernel.Index, x []int) { helper.Set(x, i+1) }

//braid:kernel
func Alone(i kernel.Index, x []int) { x[i] *= 2 }

//braid:kernel
func count(i, j kernel.Index, total *kernel.Reduce[helper.Total], sum *kernel.Sum[int], by helper.Pair) {
	total.Add(helper.Total(by.B))
	sum.Add(j)
}

//braid:kernel
func mirror(t kernel.Thread, x []int, s *kernel.Shared[[3]int], total *helper.Total, sum *int) {
	s.Data[t.Rank()] += x[t.Rank()] * helper.Mode
	t.Barrier()
	x[t.Rank()] = s.Data[2-t.Rank()] + int(*total) + *sum
}

func MixOp(_ braid.Range, x *braid.Array[int]) braid.Op {
	total, sum := braid.Temp[helper.Total](), braid.Temp[int]()
	return braid.Seq(
		countOp(braid.Box(braid.Span(0, 20_000), braid.Span(0, 2)), total, sum, helper.Pair{B: 2}),
		mirrorOp(braid.Blocks(1).Threads(3), x, total, sum),
	)
}
`

const applicationSource = `package main

import (
	"example.com/library"
	"example.com/user/launch"
)

func main() {
	launch.Run("set", library.SetOp)
	launch.Run("past", library.PastOp)
	launch.Run("alone", library.AloneOp)
	launch.Run("mix", library.MixOp)
}
`

// enterApplication generates a library against a helper module, and moves into an application that uses both.
func enterApplication(t *testing.T) {
	enterModule(t, map[string]string{
		"main.go": applicationSource, "main_test.go": "package main\nimport \"testing\"\nfunc TestMain(*testing.M) { main() }\n",
		"launch/launch.go": launcher, "library/library.go": librarySource,
		"helper/helper.go": helperSource, "helper/go.mod": "module example.com/helper\n\ngo 1.26\n",
	})
	t.Setenv("GOPROXY", "off") // these modules are made up
	mod := read(t, "go.mod") + "require example.com/helper v1.0.0\n"
	write(t, "library/go.mod", strings.Replace(mod, "example.com/user", "example.com/library", 1)+"replace example.com/helper => ../helper\n")
	write(t, "library/go.sum", read(t, "go.sum"))
	write(t, "go.mod", mod+"require example.com/library v1.0.0\nreplace example.com/library => ./library\nreplace example.com/helper => ./helper\n")
	generateLibrary(t)
}

func generateLibrary(t *testing.T) {
	t.Chdir("library")
	braidRuns(t, "gen")
	t.Chdir("..")
}

// leaveHelpersAlone rearranges the helper module, and changes only what no kernel uses.
func leaveHelpersAlone(t *testing.T) {
	const set = "func Set(x []int, i int) { x[i] = min(10, 99) }"
	edit(t, "helper/helper.go", set, "func Other() {}")
	edit(t, "helper/helper.go", "return b }", "return -b }")
	edit(t, "helper/helper.go", "A, B int32", "A, B int32 `json:\"-\"`")
	write(t, "helper/moved.go", "package helper\n\n"+set+"\n")
}

func wantOldResults(t *testing.T, out, faultAt string) {
	t.Helper()
	mentions(t, out, "set gives [10 10 10]", "alone gives [2 4 6]", "mix gives [100003 100002 100001]")
	mentions(t, lineAbout(out, "past"), "panicked at "+faultAt, "index out of range [3]")
}

func wantStale(t *testing.T, out string, phrases ...string) {
	t.Helper()
	mentions(t, lineAbout(out, "set"), append(phrases, "is stale")...)
	mentions(t, out, "alone gives [2 4 6]")
}

func TestAnUpgradedHelper(t *testing.T) {
	linksSeveralPrograms(t)
	enterApplication(t)
	leaveHelpersAlone(t)
	braidRuns(t, "gen", "-check", "./...")
	goCommand(t, "build", "-o", "good.exe")
	wantOldResults(t, output(t, "./good.exe"), "moved.go:3")

	edit(t, "helper/moved.go", "x[i] =", "x[i] += 10 +")
	const changed = "example.com/helper.Set at helper.go:7 has changed"
	braidFails(t, "gen -check ./...", "package example.com/library", changed)
	wantStale(t, goCommand(t, "test", "-v"), changed)
	wantOldResults(t, output(t, "./good.exe"), "helper.go:7") // it is older than the edit

	// The new function with the old accesses would give 20 20 20.
	goCommand(t, "build", "-o", "stale.exe")
	wantOldResults(t, runAlone(t, "stale.exe"), "helper.go:7")

	edit(t, "helper/moved.go", "x[i] += 10 +", "x[i] =")
	write(t, "helper/min.go", "package helper\nfunc min(a, b int) int { return b }\n")
	wantStale(t, goCommand(t, "run", "."), "helper.min at min.go:2 is new")
}

func TestWhatTheHostSharesIsCheckedWithoutSource(t *testing.T) {
	linksSeveralPrograms(t)
	enterApplication(t)
	edit(t, "helper/helper.go", "A, B", "B, A")
	goCommand(t, "build", "-o", "stale.exe")
	mentions(t, lineAbout(runAlone(t, "stale.exe"), "mix"), "is stale", "the layout of helper.Pair has changed")

	edit(t, "helper/helper.go", "B, A", "A, B")
	edit(t, "helper/helper.go", "Mode = 1", "Mode = 2")
	goCommand(t, "build", "-o", "stale.exe")
	mentions(t, lineAbout(runAlone(t, "stale.exe"), "mix"), "is stale", "the value of example.com/helper.Mode has changed")
}

func TestAnUpgradedHelperInOtherBuilds(t *testing.T) {
	if !*thorough {
		t.Skip("this needs -thorough")
	}
	enterApplication(t)
	edit(t, "helper/helper.go", "x[i] =", "x[i] +=")
	for range 3 { // the later runs come from the build cache
		wantStale(t, goCommand(t, "run", "-trimpath", "."))
		edit(t, "helper/helper.go", "Mode", "Mode") // which makes it newer than the cached program
	}
	wantStale(t, goCommand(t, "run", "-trimpath", "main.go"))

	goCommand(t, "mod", "vendor")
	edit(t, "helper/helper.go", "x[i] +=", "x[i] =")
	wantStale(t, goCommand(t, "run", "-trimpath", "."))
	braidFails(t, "gen -check ./...", "helper.Set")
	wantOldResults(t, goCommand(t, "run", "-trimpath", "-mod=mod", "."), "helper.go:7")

	ok(t, os.RemoveAll("vendor"))
	edit(t, "helper/helper.go", "x[i] =", "x[i] +=")
	t.Setenv("GOWORK", "")
	goCommand(t, "work", "init", ".", "helper")
	wantStale(t, goCommand(t, "test", "-trimpath", "-v"))
}

// publish puts the helper module as it is into a directory that serves as a proxy.
func publish(t *testing.T, proxy, version string) {
	stem := proxy + "/example.com/helper/@v/" + version
	write(t, stem+".mod", read(t, "helper/go.mod"))
	write(t, stem+".info", `{"Version":`+strconv.Quote(version)+`}`)
	var archive strings.Builder
	ok(t, zip.CreateFromDir(&archive, module.Version{Path: "example.com/helper", Version: version}, "helper"))
	write(t, stem+".zip", archive.String())
}

func TestAnUpgradedHelperInTheModuleCache(t *testing.T) {
	if !*thorough {
		t.Skip("this needs -thorough")
	}
	enterApplication(t)
	proxy := filepath.ToSlash(t.TempDir())
	publish(t, proxy, "v1.0.0")
	leaveHelpersAlone(t)
	publish(t, proxy, "v1.1.0")
	edit(t, "helper/moved.go", "x[i] =", "x[i] += 10 +")
	publish(t, proxy, "v1.2.0")
	ok(t, os.RemoveAll("helper"))

	cache := filepath.ToSlash(strings.TrimSpace(goCommand(t, "env", "GOMODCACHE")))
	t.Setenv("GOPROXY", "file://"+proxy+",file://"+cache+"/cache/download")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOFLAGS", "-modcacherw -mod=mod -trimpath")
	edit(t, "go.mod", "replace example.com/helper => ./helper\n", "")
	edit(t, "library/go.mod", "replace example.com/helper => ../helper\n", "")
	generateLibrary(t)
	mentions(t, read(t, "library/braid_gen.go"), "version example.com/helper@v1.0.0")
	wantOldResults(t, goCommand(t, "run", "."), "helper.go:7")

	goCommand(t, "mod", "edit", "-require=example.com/helper@v1.1.0")
	wantOldResults(t, goCommand(t, "run", "."), "moved.go:3")
	braidRuns(t, "gen", "-check", "./...")

	goCommand(t, "mod", "edit", "-require=example.com/helper@v1.2.0")
	wantStale(t, goCommand(t, "run", "."), "go back to example.com/helper@v1.0.0")
	braidFails(t, "gen -check ./...", "helper.Set")
	goCommand(t, "build", "-o", "stale.exe")
	wantOldResults(t, runAlone(t, "stale.exe"), "helper.go:7")
}

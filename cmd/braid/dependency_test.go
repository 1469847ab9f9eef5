package main

// These tests change, after gen, what a kernel depends on without touching the kernel.

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// launcher is a package that runs a kernel on 1 2 3, and describes what happens.
const launcher = `package launch

import (
	"context"
	"errors"
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

func Run(name string, op func(braid.Range, *braid.Array[int]) braid.Op) {
	dev, _ := braid.Open("cpu")
	defer dev.Close()
	data, f := []int{1, 2, 3}, flow.New(dev)
	x := flow.Bind(f, data)
	f.Do(op(x.Range(), x))
	switch err := f.Finish(context.Background()); {
	case err == nil:
		fmt.Println(name, "gives", data)
	case errors.Is(err, braid.ErrStale):
		fmt.Println(name, "is stale:", err)
	default:
		fmt.Println(name, "fails:", err)
	}
}
`

// A dependency is a package with a kernel K, whose body may use a package "far" below it, and a change.
type dependency struct {
	imports, body, near, far string

	file, old, new string // the change; a file that does not exist is made
	outcome        string // of running without generating again, or of building if it starts with "build: "
	renewed        string // the result after generating again, or "" if generating does not help
}

var dependencies = map[string]dependency{
	"helper": {
		body: "far.Set(x, i)", far: "func Set(x []int, i int) { x[i] = 10 }",
		file: "far/far.go", old: "= 10", new: "+= 10", outcome: "far.Set at far.go:3 has changed", renewed: "[11 12 13]",
	},
	"constant": {
		body: "x[i] = far.Get()", far: "const (\na = iota\nb\n)\nfunc Get() int { return b }",
		file: "far/far.go", old: "\nb\n", new: "\nc\nb\n", outcome: "far.b at far.go:5 has changed", renewed: "[2 2 2]",
	},
	"fields": {
		body: "x[i] = far.Pair{1, 2}.A", far: "type Pair struct{ A, B int }",
		file: "far/far.go", old: "A, B", new: "B, A", outcome: "far.Pair at far.go:3 has changed", renewed: "[2 2 2]",
	},
	"generic": {
		body: "x[i] = get(far.T{})", near: "func get[T interface{ Get() int }](t T) int { return t.Get() }", far: "type T struct{}\nfunc (T) Get() int { return 1 }",
		file: "far/far.go", old: "return 1", new: "return 7", outcome: "far.T.Get at far.go:4 has changed", renewed: "[7 7 7]",
	},
	"dot": {
		imports: `import . "math/bits"`, body: "x[i] = Len(4)", far: "func Len(uint) int { return 9 }",
		file: "k.go", old: "math/bits", new: "example.com/user/dot/far", outcome: "K at k.go:8 has changed", renewed: "[9 9 9]",
	},
	"unrelated": {
		body: "x[i] = far.One", far: "const (\nOne = 1\nTwo = 2\n)",
		file: "far/far.go", old: "One = 1\nTwo = 2", new: "Zero = 0\nOne = 1 // so\nTwo = 22", outcome: "gives [1 1 1]", renewed: "[1 1 1]",
	},
	"initialiser": {
		body: "x[i] = far.Get(i)", far: "var table = [3]int{4, 5, next}\nvar next = 6\nfunc Get(i int) int { return table[i] }",
		file: "far/far.go", old: "next = 6", new: "next = 7", outcome: "far.next at far.go:4 has changed", renewed: "[4 5 7]",
	},
	"writer": {
		body: "x[i] = table[i]", near: "var table = []int{4, 5, 6}",
		file: "new.go", new: "package writer\nfunc init() { table[0]++ }", outcome: "package variable table no longer has the value",
	},
	"farwriter": {
		body: "x[i] = far.Get()", far: "var n = 1\nfunc Get() int { return n }",
		file: "far/new.go", new: "package far\nfunc init() { n++ }", outcome: "far.n no longer has the value",
	},
	"rounded": {
		body: "x[i] = int(far.Root)", far: "var two = 2.0\nvar Root = two*two + 0.1",
		file: "new.go", new: "package rounded\nimport \"example.com/user/rounded/far\"\nfunc init() { far.Root = 9 }", outcome: "far.Root no longer has the value",
	},
	"function": {
		body: "x[i] = get(i)", near: "var get = same\nfunc same(i int) int { return i }",
		file: "new.go", new: "package function\nfunc init() { get = func(int) int { return 7 } }", outcome: "package variable get no longer has the value",
	},
	"earlyfunction": { // a.go is initialised before the generated file
		body: "x[i] = get(i)", near: "var get = same\nfunc same(i int) int { return i }",
		file: "a.go", new: "package earlyfunction\nvar _ = func() int { get = func(int) int { return 7 }; return 0 }()",
		outcome: "package variable get no longer has the value",
	},
	"farfunction": {
		body: "x[i] = far.Get(i)", far: "var both = [2]func() int{One, Two}\nfunc One() int { return 1 }\nfunc Two() int { return 2 }\nfunc Get(i int) int { return both[i%2]() }",
		file: "far/new.go", new: "package far\nfunc init() { both[0], both[1] = both[1], both[0] }", outcome: "far.both no longer has the value",
	},
	"earlyrounded": {
		body: "x[i] = int(far.Root)", far: "var tenth = 0.1\nvar Root = tenth*tenth + 4",
		file: "far/new.go", new: "package far\nfunc init() { Root = 9 }", outcome: "far.Root no longer has the value",
	},
	"builtin": {
		body: "x[i] = min(x[i], 2)",
		file: "new.go", new: "package builtin\nfunc min(a, b int) int { return 5 }", outcome: "build: min already declared", renewed: "[5 5 5]",
	},
	"farbuiltin": {
		body: "x[i] = far.Get(i)", far: "func Get(i int) int { return max(i, 1) }",
		file: "far/new.go", new: "package far\nfunc max(a, b int) int { return 5 }", outcome: "build: max already declared", renewed: "[5 5 5]",
	},
	"basic": {
		body: "x[i] = int(int8(x[i] * 100))",
		file: "new.go", new: "package basic\ntype int8 = int16", outcome: "build: guard.Basic{}.Int8", renewed: "[100 200 300]",
	},
	"promoted": {
		body: "x[i] = outer{}.Get()", near: "type inner struct{}\nfunc (inner) Get() int { return 1 }\ntype outer struct{ inner }",
		file: "new.go", new: "package promoted\nfunc (outer) Get() int { return 6 }", outcome: "build: ambiguous selector", renewed: "[6 6 6]",
	},
	"sibling": {
		body: "x[i] = outer{}.Get()", near: "type outer struct{ far.Deep; far.Side[int] }",
		far:  "type deeper struct{}\nfunc (deeper) Get() int { return 1 }\ntype Deep struct{ deeper }\ntype Side[T any] struct{}",
		file: "far/new.go", new: "package far\nfunc (Side[T]) Get() int { return 8 }", outcome: "build: ambiguous selector", renewed: "[8 8 8]",
	},
}

func (d dependency) files(name string) map[string]string {
	if strings.Contains(d.body+d.near, "far.") {
		d.imports = `import "example.com/user/` + name + `/far"`
	}
	return map[string]string{
		name + "/k.go":       kernelFile(name, fmt.Sprintf("%s\n\n//braid:kernel\nfunc K(i kernel.Index, x []int) { %s }\n%s", d.imports, d.body, d.near)),
		name + "/far/far.go": "package far\n\n" + d.far + "\n",
	}
}

// launching returns a program that runs the kernel K of each package.
func launching(names []string) string {
	var imports, calls string
	for _, name := range names {
		imports += "import \"example.com/user/" + name + "\"\n"
		calls += fmt.Sprintf("launch.Run(%q, %[1]s.KOp)\n", name)
	}
	return "package main\nimport \"example.com/user/launch\"\n" + imports + "func main() {\n" + calls + "}\n"
}

// runAlone runs a program as on another machine: it finds no go command, and so no source.
func runAlone(t *testing.T, program string) string {
	t.Helper()
	path, err := filepath.Abs(program)
	ok(t, err)
	cmd := exec.CommandContext(t.Context(), path)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH="}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// lineAbout returns the first line of a text that starts with a word.
func lineAbout(text, word string) string {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, word+" ") {
			return line
		}
	}
	return text
}

func TestChangesWithinAModuleAreCaughtWithoutItsSource(t *testing.T) {
	linksSeveralPrograms(t)
	names := slices.Sorted(maps.Keys(dependencies))
	files := map[string]string{"launch/launch.go": launcher}
	for _, name := range names {
		maps.Copy(files, dependencies[name].files(name))
	}
	enterModule(t, files)
	braidRuns(t, "gen", "./...")

	var building, broken []string
	for _, name := range names {
		d := dependencies[name]
		if d.old == "" {
			write(t, name+"/"+d.file, d.new)
		} else {
			edit(t, name+"/"+d.file, d.old, d.new)
		}
		if strings.HasPrefix(d.outcome, "build: ") {
			broken = append(broken, name)
		} else {
			building = append(building, name)
		}
	}
	complaints, _ := exec.CommandContext(t.Context(), "go", "build", "./...").CombinedOutput()
	for _, name := range broken {
		_, rest, _ := strings.Cut(string(complaints), "# example.com/user/"+name)
		about, _, _ := strings.Cut(rest, "\n#")
		mentions(t, about, "braid_gen", strings.TrimPrefix(dependencies[name].outcome, "build: "))
	}
	write(t, "main.go", launching(building))
	goCommand(t, "build", "-o", "program.exe")
	out := runAlone(t, "program.exe")
	for _, name := range building {
		mentions(t, lineAbout(out, name), dependencies[name].outcome)
	}

	names = slices.DeleteFunc(names, func(name string) bool {
		if dependencies[name].renewed == "" {
			ok(t, os.RemoveAll(name))
		}
		return dependencies[name].renewed == ""
	})
	write(t, "main.go", launching(names))
	braidRuns(t, "gen", "./...")
	out = goCommand(t, "run", ".")
	for _, name := range names {
		mentions(t, out, name+" gives "+dependencies[name].renewed)
	}
}

func TestAHelperFileServesEveryPackageThatNeedsIt(t *testing.T) {
	user := func(name, constant string) string {
		return "package " + name + "\nimport \"example.com/user/far\"\n//braid:kernel\nfunc K(x *int) { *x = far." + constant + " }\n"
	}
	enterModule(t, map[string]string{
		"a/a.go": user("a", "One"), "b/b.go": user("b", "Two"), "c/c_test.go": user("c", "Secret"),
		"far/one.go": "package far\nconst One = 1\n", "far/two.go": "package far\nconst Two = 2\n", "far/secret.go": "package far\nconst Secret = 3\n",
	})
	braidRuns(t, "gen", "./a", "./c")
	braidRuns(t, "gen", "./b")
	mentions(t, read(t, "far/braid_gen_helper.go"), `//go:embed "one.go" "two.go"`+"\n")
	braidRuns(t, "gen", "-check", "./...")
	if linked := goCommand(t, "list", "-deps", "./far"); strings.Count(linked, "github.com/") != 1 {
		t.Errorf("the helper's package links more than package guard:\n%s", linked)
	}

	edit(t, "far/one.go", "package far", "package distant")
	edit(t, "far/two.go", "package far", "package distant")
	edit(t, "far/secret.go", "package far", "package distant")
	write(t, "a/a.go", "package a\n")
	edit(t, "b/b.go", "far.Two", "distant.Two")
	braidRuns(t, "gen", "./a", "./b")
	mentions(t, read(t, "far/braid_gen_helper.go"), "package distant", `//go:embed "two.go"`+"\n")

	ok(t, os.RemoveAll("b"))
	ok(t, os.RemoveAll("c"))
	braidRuns(t, "gen", "./...")
	wantGenerated(t)
}

func TestWhatOnlySomeBuildsHideIsRefused(t *testing.T) {
	enterModule(t, map[string]string{
		"p.go":      "package p\n//braid:kernel\nfunc k(x *int) { *x = min(*x, 1) }\n",
		"old.go":    "//go:build !go1.21\n\npackage p\nfunc min(a, b int) int { return a }\n",
		"p_test.go": "package p\n\nfunc min(a, b int) int { return a }\n",
	})
	braidFails(t, "gen", "p_test.go:3", "min hides the min that kernels use")
	ok(t, os.Remove("p_test.go"))
	braidRuns(t, "gen")
}

package main

// These tests give a package variable, which a kernel takes for a constant, a writer after gen.

import (
	"os"
	"strings"
	"testing"
)

const tableHelper = `package helper

var table = [3]int{4, 5, 6}

func get(from []int, i int) int { return from[i] }

func Get(i int) int { return get(table[:], i) }

func First() int { return peek(&table) }

func peek(t *[3]int) int { return t[0] }
`

// enterModuleWithTable makes a module whose kernel reads a table of another module, which it cannot name.
func enterModuleWithTable(t *testing.T) {
	enterModule(t, map[string]string{
		"main.go": launching([]string{"k"}), "launch/launch.go": launcher,
		"k/k.go":           kernelFile("k", "import \"example.com/helper\"\n\n//braid:kernel\nfunc K(i kernel.Index, x []int) { x[i] = helper.Get(i) }"),
		"helper/helper.go": tableHelper, "helper/go.mod": "module example.com/helper\n\ngo 1.26\n",
	})
	t.Setenv("GOPROXY", "off") // the module is made up
	write(t, "go.mod", read(t, "go.mod")+"require example.com/helper v1.0.0\nreplace example.com/helper => ./helper\n")
}

func TestAnotherModuleMustNotComeToWriteItsTable(t *testing.T) {
	linksSeveralPrograms(t)
	enterModuleWithTable(t)
	braidRuns(t, "gen", "./k")
	write(t, "helper/new.go", "package helper\n\nfunc Last() int { return table[2] }\n")
	braidRuns(t, "gen", "-check", ".")

	write(t, "helper/new.go", "package helper\n\nfunc init() { table[2]++ }\n")
	mentions(t, goCommand(t, "run", "."), "k is stale", "code that may write example.com/helper.table has changed")
	braidFails(t, "gen ./k", "package variable table is not a constant: it is written at new.go:3")

	ok(t, os.Remove("helper/new.go"))
	edit(t, "helper/helper.go", "return t[0]", "t[0]++; return 0")
	braidFails(t, "gen -check .", "code that may write example.com/helper.table has changed")
}

func TestATableThatCannotBeWatchedIsRefused(t *testing.T) {
	enterModuleWithTable(t)
	write(t, "helper/new.go", "package helper\n\nfunc All() []int { return table[:] }\n")
	braidFails(t, "gen ./k", "new.go:3", "take table for a constant", "use a copy here, or export the variable")

	ok(t, os.Remove("helper/new.go"))
	write(t, "helper/new_plan9.go", "package helper\n\nfunc init() { table[0] = 9 }\n")
	braidFails(t, "gen ./k", "new_plan9.go:3", "take table for a constant")
}

func TestAnInternalTableKeepsItsCompiledValue(t *testing.T) {
	enterModuleWithTable(t)
	write(t, "helper/internal/data/data.go", "package data\n\nvar Table = [3]int{4, 5, 6}\n")
	const helper = "package helper\n\nimport \"example.com/helper/internal/data\"\n\nfunc Get(i int) int { return data.Table[i] }\n"
	write(t, "helper/helper.go", helper)
	braidRuns(t, "gen", "./k")
	write(t, "helper/helper.go", helper+"func init() { data.Table[0] = 9 }\n")
	braidFails(t, "gen ./k", "helper.go:6", "take Table for a constant")
	if *thorough {
		mentions(t, goCommand(t, "run", "."), "k gives [4 5 6]")
	}
}

func TestFunctionsThatAProgramCannotNameAreRefused(t *testing.T) {
	const declarations = `
type T struct{}

func (T) Get() int { return 1 }

func one[N int | int8]() N { return 1 }

func two(T) int { return 2 }
`
	cases := []struct{ variable, call, advice string }{
		{"func() int { return 1 }", "far.F()", "declare the literal at far.go:2 as a function"},
		{"T.Get", "far.F(far.T{})", "declare a plain function that calls Get"},
		{"one[int]", "far.F()", "declare a plain function that calls one"},
		{"two", "far.F(far.T{})", "export two from a package that they can import"},
	}
	enterModule(t, map[string]string{})
	for _, c := range cases {
		write(t, "far/far.go", "package far\nvar F = "+c.variable+declarations)
		write(t, "p.go", "package p\nimport \"example.com/user/far\"\n//braid:kernel\nfunc k(x *int) { *x = "+c.call+" }\n")
		braidFails(t, "gen", "far.go:2", "could not tell if a function in it were replaced", c.advice)
	}
}

func TestAFileHoldsATableOnce(t *testing.T) {
	enterModule(t, map[string]string{"p.go": `package p

var table = [200]int8{199: 0x5a}

//braid:kernel
func first(x *int8) { *x = table[*x] }

//braid:kernel
func second[T int8 | int16](x *T) { *x += T(table[*x]) }
`})
	braidRuns(t, "gen")
	if count := strings.Count(read(t, "braid_gen.go"), "data 000000000000005a\n"); count != 1 {
		t.Errorf("the file has the table's last line %d times", count)
	}
}

// The build information of a test does not list such a module.
func TestAModuleThatOnlyATestImportsIsChecked(t *testing.T) {
	linksSeveralPrograms(t)
	const test = `package p

import (
	"testing"

	"example.com/user/launch"
	"github.com/braid-gpu/braid/kernel"
	"github.com/go-gl/mathgl/mgl32"
)

//braid:kernel
func K(i kernel.Index, x []int) { x[i] = int(mgl32.Abs(mgl32.Epsilon)) }

func TestK(*testing.T) { launch.Run("k", KOp) }
`
	enterModule(t, map[string]string{"p_test.go": test, "launch/launch.go": launcher})
	braidRuns(t, "gen")
	edit(t, "braid_gen_test.go", "has Abs ", "has Clamp ")
	edit(t, "braid_gen_test.go", " Abs=", " Clamp=")
	mentions(t, goCommand(t, "test"), "k is stale", "mgl32.Clamp at util.go")
}

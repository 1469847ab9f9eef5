package randrows

// This file writes the frame of a kernel.

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes one kernel.
type generator struct {
	*rand.Rand
	strings.Builder
	number int

	a, b    string // the types
	form    form
	isWild  bool // it uses what vectors cannot do
	isSmall bool // it has no variable of 64 bits, unless a or b is one

	counters  []string // of the loops around the statement that is being written
	labels    []string // of those that it may leave
	loops     int      // so far
	hasHazard bool     // it has had its hazard, or is to have none
	hasSummed bool
}

// A form is what a kernel runs over.
type form uint8

const (
	matrix form = iota // two indices
	line               // one, from which it computes the two
	grid               // blocks of threads
)

var (
	floatTypes = []string{"float32", "float64"}
	allTypes   = []string{"float32", "float64", "int8", "int16", "int32", "int", "uint8", "uint16", "uint32", "uint64"}
	smallTypes = []string{"float32", "float32", "int8", "int16", "int32", "uint8", "uint16", "uint32"}
)

func newGenerator(seed uint64, number int) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(number))), number: number}
	g.isSmall = g.percent(40)
	g.a, g.b = pick(g, allTypes...), pick(g, allTypes...)
	switch {
	case g.isSmall:
		g.a, g.b = pick(g, smallTypes...), pick(g, smallTypes...)
	case g.percent(50):
		g.a = pick(g, floatTypes...)
	}
	g.form = pick(g, matrix, matrix, matrix, line, grid, grid)
	g.isWild = g.percent(25)
	g.hasHazard = g.percent(65)
	return g
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) percent(chance int) bool { return g.IntN(100) < chance }

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.Builder, format+"\n", args...)
}

func (g *generator) name() string { return fmt.Sprintf("k%05d", g.number) }

// entry returns the kernel's line in the table of [trial.Kernel].
func (g *generator) entry() string {
	constructor := [...]string{matrix: "OverMatrix", line: "OverLine", grid: "OverGrid"}[g.form]
	return fmt.Sprintf("trial.%s(%d, %sOp),\n", constructor, g.number, g.name())
}

// kernel returns the source of the kernel.
func (g *generator) kernel() string {
	g.line("\n//braid:kernel%s", pick(g, "", "", "", " fma"))
	leading := [...]string{matrix: "i, j kernel.Index", line: "at kernel.Index", grid: "t kernel.Thread"}[g.form]
	g.line("func %s(%s, a, x kernel.Mat[%s], b, y kernel.Mat[%s], flat []%[3]s, flags, marks kernel.Mat[bool], n int, s %[3]s, p trial.Options,", g.name(), leading, g.a, g.b)
	trailing := ""
	if g.form == grid {
		trailing = fmt.Sprintf(", shared *kernel.Shared[[trial.MaxThreads]%s], count *kernel.Shared[int32]", g.a)
	}
	g.line("sum *kernel.Sum[%s], most *kernel.%s[%s], seen *kernel.%s, best *kernel.Reduce[trial.Peak]%s) {",
		g.a, pick(g, "Min", "Max", "Sum"), g.b, pick(g, "Any", "All"), trailing)

	switch g.form {
	case line:
		g.line("i, j := at/p.Width+trial.Border, at%%p.Width+trial.Border")
	case grid:
		g.line("i, j := t.Global().Y+trial.Border, t.Global().X+trial.Border")
		g.line("rank, threads := t.Rank(), t.BlockSize().X*t.BlockSize().Y")
		g.line("_, _ = rank, threads")
	}
	g.line("a1, a2, b1, k1, c1 := a.At(i, j), s, b.At(i, j), n, flags.At(i, j)")
	g.line("var local [4]%s", g.a)
	g.line("_, _, _ = k1, c1, local")

	if !g.hasHazard && g.percent(50) {
		g.earlyHazard()
	}
	switch {
	case g.form == grid && g.percent(85):
		g.phases(2)
	case g.form == matrix && g.percent(20):
		g.product()
	default:
		g.statements(2+g.IntN(4), 3)
	}
	g.line("x.Set(i, j, a1+a2)")
	g.line("y.Set(i, j, b1)")
	g.line("}")
	return g.String()
}

// product writes a loop that walks down a column, as in a product of matrices, with statements around it and in it.
func (g *generator) product() {
	if g.percent(40) {
		g.line("if %s { return }", pick(g, "j < i", "j > i+n", "n > 2 && i <= j", "i < n"))
	}
	g.statements(g.IntN(2), 1)
	g.line(pick(g, "for k := range a.Rows() {", "for k := 0; k < n; k++ {", "for k := i; k >= 0; k-- {"))
	g.line("a1 += a.At(k, j) * %s", pick(g, "a.At(i, k%a.Cols())", "s", "a2", "flat[k]"))
	g.statements(g.IntN(3), 1)
	g.line(pick(g, "", "", "a1, a2 = a2, a1", "if k == p.Shift+2 { break }", "if flat[k] > s { continue }; a2++"))
	g.line("}")
	g.statements(g.IntN(2), 1)
}

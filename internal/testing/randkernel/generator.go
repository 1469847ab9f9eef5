package randkernel

// This file holds the state of one kernel while it is written, and its frame:
// the signature, the scopes and the hash.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// parameters matches [compare.Constructor].
const parameters = `i kernel.Index, a []int64, b []uint8, c []int32, f []float64, m kernel.Mat[int16],
base int, u uint32, s int8, x float32, on bool, out []uint64, own kernel.Mat[uint16], total *kernel.Sum[uint64]`

// recordParameters are those that [compare.RecordConstructor] adds.
const recordParameters = ",\narg compare.Record, in, res []compare.Record"

// A variable is a scalar that is in scope.
type variable struct {
	name    string
	typ     scalar
	mutable bool
}

// A generator writes one kernel. In it, j is i-base and h is the hash.
type generator struct {
	rng      *rand.Rand
	name     string
	launch   compare.Launch
	straight bool // the kernel has no branches
	extended bool // it goes beyond scalars, slices and named functions
	records  bool // it has recordParameters
	hazards  int  // how many more statements should be able to fault
	budget   int  // how many more statements to write
	depth    int  // of nested blocks
	names    int

	lines     []string
	vars      []variable
	known     []tracked // integers whose values the generator knows
	places    []place   // local structs and arrays, and those within them
	loops     []*loop   // that enclose the next statement
	inLiteral bool      // the next statement is in a function literal
}

func newGenerator(seed uint64, n int) *generator {
	g := &generator{rng: rand.New(rand.NewPCG(seed, uint64(n))), name: fmt.Sprintf("k%04d", n)}
	g.extended = g.oneIn(3)
	g.records = g.oneIn(3) && g.extended
	g.straight = g.rng.IntN(5) < 2
	// A GPU gives a thread several indices only if the kernel is short.
	if g.budget = int(g.between(4, 7)); g.straight {
		g.budget = int(g.between(2, 5))
	}
	if g.extended {
		g.budget-- // its statements are longer
	}
	if g.rng.IntN(10) < 3 {
		g.hazards = pick(g, 1, 1, 2)
	}
	g.chooseLaunch()
	g.vars = []variable{{name: "i", typ: intType}, {name: "u", typ: uint32Type}, {name: "s", typ: int8Type}, {name: "x", typ: float32Type}}
	g.known = g.arguments()
	return g
}

func (g *generator) chooseLaunch() {
	l, size := &g.launch, int(g.between(20, 100))
	switch g.rng.IntN(4) {
	case 0:
		l.Lo = int(g.between(1, 40))
	case 1:
		// The range crosses the edge, or ends exactly at it.
		l.Lo = pick(g, 0, 1<<31, 1<<31, 1<<32, -1<<31) - pick(g, size, size-1, size/2)
		l.Base = l.Lo - g.rng.IntN(3)
	}
	if l.Hi = l.Lo + size; g.straight {
		l.LargeHi = l.Lo + 300_000 + g.rng.IntN(2000)
	}
	l.U, l.S = uint32(g.integer(uint32Type)), int8(g.integer(int8Type))
	l.X, l.On = pick[float32](g, 0, 1, -0.1, 2.5, 1e-40, 3e38, 12345.678), g.oneIn(2)
}

// kernel returns the source of the function.
func (g *generator) kernel() string {
	list := parameters
	if g.records {
		list += recordParameters
	}
	g.line("\n//braid:kernel\nfunc %s(%s) {", g.name, list)
	if g.launch.Base == 0 && g.oneIn(2) {
		g.line("j, h := i, uint64(1)")
	} else {
		g.line("j, h := i-base, uint64(1)")
	}
	g.scope(func() {
		for g.budget > 0 {
			g.statement()
		}
		if g.records {
			g.record()
		}
		if g.hazards > 0 {
			pick(g, g.load, g.slicing, g.division, g.shift)()
		}
	})
	g.line("out[j] = h")
	if g.oneIn(2) {
		g.line("total.Add(h)")
	}
	g.line("}\n")
	return strings.Join(g.lines, "\n")
}

func (g *generator) line(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

// fresh returns an unused name.
func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// scope runs body, then observes and forgets the variables that it declared.
func (g *generator) scope(body func()) {
	vars, known, places := len(g.vars), len(g.known), len(g.places)
	body()
	for _, v := range g.vars[vars:] {
		g.observe(v.typ, v.name)
	}
	g.vars, g.known, g.places = g.vars[:vars], g.known[:known], g.places[:places]
}

// block writes the inside of a pair of braces.
func (g *generator) block() {
	g.depth++
	g.scope(func() {
		g.statement()
		for g.budget > 0 && g.oneIn(2) {
			g.statement()
		}
	})
	g.depth--
}

// observe folds a value into the hash.
func (g *generator) observe(t scalar, text string) {
	switch t.class {
	case boolean:
		text = fmt.Sprintf("choose[uint64](%s, 3, 5)", text)
	case float:
		text = fmt.Sprintf("floatBits(%s)", float64Type.from(t, text))
	default:
		text = uint64Type.from(t, text)
	}
	g.line("h = mix(h, %s)", text)
}

// declare writes the declaration of a mutable variable.
func (g *generator) declare(t scalar, format string, args ...any) variable {
	v := variable{g.fresh("v"), t, true}
	g.line("%s := %s", v.name, fmt.Sprintf(format, args...))
	g.vars = append(g.vars, v)
	return v
}

// mutable returns a number that may be assigned to, declaring one if need be.
func (g *generator) mutable() variable {
	candidates := slices.DeleteFunc(slices.Clone(g.vars), func(v variable) bool { return !v.mutable || v.typ.class == boolean })
	if len(candidates) > 0 {
		return pick(g, candidates...)
	}
	t := pick(g, numberTypes...)
	return g.declare(t, "%s", g.expr(t, 1))
}

// hazard reports whether the statement being written should be able to fault.
func (g *generator) hazard() bool {
	if g.hazards == 0 || g.budget > 0 && g.oneIn(3) {
		return false
	}
	g.hazards--
	return true
}

func (g *generator) oneIn(n int) bool { return g.rng.IntN(n) == 0 }

// between includes both ends.
func (g *generator) between(lo, hi int64) int64 { return lo + g.rng.Int64N(hi-lo+1) }

func pick[T any](g *generator, choices ...T) T { return choices[g.rng.IntN(len(choices))] }

package randkernel

// This file holds the state of one kernel while it is written, and its frame:
// the signature, the scopes and the hash.

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// parameters are those of every kernel. They match [compare.Constructor].
const parameters = `i kernel.Index, a []int64, b []uint8, c []int32, f []float64, m kernel.Mat[int16],
base int, u uint32, s int8, x float32, on bool, out []uint64, own kernel.Mat[uint16], total *kernel.Sum[uint64], tallies []compare.Tally`

// recordParameters are those that [compare.RecordConstructor] adds.
const recordParameters = ",\narg compare.Record, in, res []compare.Record"

// maxDepth is the most blocks that a statement with a block of its own may be nested in.
const maxDepth = 3

// A variable is a scalar that is in scope.
type variable struct {
	name    string // any Go expression that names the scalar, such as "g1.f0[2]"
	typ     scalar
	mutable bool
}

// A generator writes one kernel. In that kernel's source, j is i-base and h is the hash.
//
// A method that writes statements appends lines. One that writes an expression returns its text.
type generator struct {
	rng    *rand.Rand
	name   string
	launch compare.Launch

	// These are chosen before the first statement.
	straight bool // the kernel has no branches, so a GPU may give a thread a batch of indices
	extended bool // the kernel may use structs, arrays, complex numbers and function literals
	records  bool // the kernel has recordParameters

	hazards int  // how many more statements should be able to fault
	budget  int  // how many more statements to write
	names   int  // how many names have been made up
	hasGoto bool // a goto has been written
	lines   []string

	packageLevel []string // the declarations that follow the kernel

	// These describe the place of the next statement.
	depth     int        // how many blocks are around it
	vars      []variable // the scalars in scope
	known     []tracked  // the integers in scope whose values the generator knows
	places    []place    // the local structs and arrays in scope, and those within them
	loops     []*loop    // the loops that it may break or continue
	inLiteral bool       // it is in a function literal, so it cannot return from the kernel
}

// newGenerator chooses the kind of kernel that has number n, and its launch.
func newGenerator(seed uint64, n int) *generator {
	g := &generator{rng: rand.New(rand.NewPCG(seed, uint64(n))), name: fmt.Sprintf("k%04d", n)}
	g.extended = g.oneIn(3)
	g.records = g.oneIn(3) && g.extended
	g.straight = g.rng.IntN(5) < 2

	g.budget = int(g.between(4, 7))
	if g.straight {
		g.budget = int(g.between(2, 5)) // a GPU gives a thread several indices only if the kernel is short
	}
	if g.extended {
		g.budget-- // its statements are longer
	}
	if g.rng.IntN(10) < 3 {
		g.hazards = pick(g, 1, 1, 2)
	}

	g.chooseLaunch()
	g.vars = []variable{
		{name: "i", typ: intType},
		{name: "u", typ: uint32Type},
		{name: "s", typ: int8Type},
		{name: "x", typ: float32Type},
	}
	g.known = g.knownAtStart()
	return g
}

// chooseLaunch chooses the ranges and the scalar arguments.
func (g *generator) chooseLaunch() {
	l := &g.launch
	size := int(g.between(20, 100))
	switch g.rng.IntN(4) {
	case 0:
		l.Lo = int(g.between(1, 40))
	case 1:
		// The range crosses zero or a limit of 32 bits, or ends exactly there.
		edge := pick(g, 0, 1<<31, 1<<31, 1<<32, -1<<31)
		l.Lo = edge - pick(g, size, size-1, size/2)
		l.Base = l.Lo - g.rng.IntN(3)
	}
	l.Hi = l.Lo + size
	if g.straight {
		l.LargeHi = l.Lo + 300_000 + g.rng.IntN(2000)
	}
	l.U = uint32(g.integer(uint32Type))
	l.S = int8(g.integer(int8Type))
	l.X = pick[float32](g, 0, 1, -0.1, 2.5, 1e-40, 3e38, 12345.678)
	l.On = g.oneIn(2)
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
			g.useRecords()
		}
		if g.hazards > 0 {
			g.oneOf(g.load, g.sliceArgument, g.division, g.shift)
		}
	})
	g.line("out[j] = h")
	if g.oneIn(2) {
		g.line("total.Add(h)")
	}
	g.line("}\n")
	return strings.Join(append(g.lines, g.packageLevel...), "\n")
}

// line appends source text, which is formatted later.
func (g *generator) line(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

// newName returns a name that has not been used.
func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// newVariable returns a mutable variable that is neither declared nor in scope yet.
func (g *generator) newVariable(t scalar) variable {
	return variable{name: g.newName("v"), typ: t, mutable: true}
}

// scope calls body. It then folds the variables that body declared into the hash, and forgets them.
func (g *generator) scope(body func()) {
	outerVars := len(g.vars)
	outerKnown := len(g.known)
	outerPlaces := len(g.places)
	body()
	for _, v := range g.vars[outerVars:] {
		g.hash(v.typ, v.name)
	}
	g.vars = g.vars[:outerVars]
	g.known = g.known[:outerKnown]
	g.places = g.places[:outerPlaces]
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

// hash writes a statement that folds a value into the hash, so that a wrong value shows in the output.
func (g *generator) hash(t scalar, text string) {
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

// declare writes the declaration of a mutable variable, whose value the format gives.
func (g *generator) declare(t scalar, format string, args ...any) variable {
	v := g.newVariable(t)
	g.line("%s := %s", v.name, fmt.Sprintf(format, args...))
	g.vars = append(g.vars, v)
	return v
}

// mutableNumber returns a number that may be assigned to. It declares one if none is in scope.
func (g *generator) mutableNumber() variable {
	candidates := filter(g.vars, func(v variable) bool { return v.mutable && v.typ.class != boolean })
	if len(candidates) > 0 {
		return pick(g, candidates...)
	}
	t := pick(g, numberTypes...)
	return g.declare(t, "%s", g.expr(t, 1))
}

// takeHazard reports whether the statement being written should be able to fault, and counts it if so.
// The last statement of a kernel takes any hazard that is left.
func (g *generator) takeHazard() bool {
	if g.hazards == 0 {
		return false
	}
	if g.budget > 0 && g.oneIn(3) {
		return false
	}
	g.hazards--
	return true
}

package region_test

// This file makes random kernels with every kind of control flow. They keep their state in
// variables, so a goto may lead anywhere, into loops too. Every kernel ends: a goto is taken
// at most twice, and a loop faults after a few passes.

import (
	"math"
	"math/rand/v2"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/testing/randkernel/roundtrip"
)

// The parameters of a random kernel.
const (
	inputParam  = iota // an array that is only read
	outputParam        // an array that is read and written
	wideParam          // an I64
	narrowParam        // an I32
	localParam         // two I64s
)

const (
	arrayLength = 8
	maxPasses   = 12
)

// A sample is a random kernel and something to run it on.
type sample struct {
	kernel  *ir.Kernel
	launch  roundtrip.Launch
	hasGoto bool
}

type generator struct {
	*ir.Builder
	rng       *rand.Rand
	threaded  bool
	calm      bool        // most of the kernel's values are uniform
	variables []*ir.Var   // I64s that any statement may set
	counters  []*ir.Var   // those of the loops so far, open or not
	loops     []openLoop  // around the next statement
	labels    []*ir.Block // the targets of gotos; none if the kernel has no goto
	placed    int         // how many of the labels have been written
	hasGoto   bool
}

// An openLoop has the targets of break and continue.
type openLoop struct{ end, next *ir.Block }

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.rng.IntN(n) == 0 }

// newSample returns the kernel that a seed stands for. It has not been simplified.
func newSample(seed uint64) sample {
	g := &generator{rng: rand.New(rand.NewPCG(seed, 0))}
	g.threaded = g.oneIn(2)
	g.calm = g.oneIn(2)
	signature := &ir.Kernel{Name: "random", Threaded: g.threaded, Disjoint: !g.oneIn(4), Params: []ir.Param{
		inputParam:  {Name: "in", Role: ir.Array, Type: ir.I64, Rank: 1},
		outputParam: {Name: "out", Role: ir.Array, Type: ir.I64, Rank: 1},
		wideParam:   {Name: "n", Type: ir.I64},
		narrowParam: {Name: "m", Type: ir.I32},
		localParam:  {Name: "local", Role: ir.Local, Bytes: 16},
	}}
	if !g.threaded {
		signature.Rank = 2
	}
	g.Builder = ir.NewBuilder(signature)
	g.At.File = "random.go"
	g.Emit(ir.Value{Op: ir.Clear, Param: localParam})
	for range 3 {
		g.variables = append(g.variables, ir.NewVar(ir.I64))
	}
	for range pick(g.rng, 0, 1, 3, 6, 6) {
		g.labels = append(g.labels, g.NewBlock())
	}

	for range 3 {
		g.statements(3)
	}
	for g.placed < len(g.labels) {
		g.label()
	}
	g.leave()
	return sample{kernel: g.Finish(), launch: g.launch(!signature.Disjoint), hasGoto: g.hasGoto}
}

func (g *generator) launch(aliased bool) roundtrip.Launch {
	launch := roundtrip.Launch{Aliased: aliased, Args: []ir.ArgFacts{
		inputParam:  {Extents: [ir.MaxRank]int{arrayLength}},
		outputParam: {Extents: [ir.MaxRank]int{arrayLength}},
		wideParam:   {Bits: g.number()},
		narrowParam: {Bits: ir.I32.Canon(g.number())},
	}}
	for block := range 2 {
		for thread := range roundtrip.BlockSize {
			launch.Indices = append(launch.Indices, [ir.MaxRank]int{thread, block})
		}
	}
	return launch
}

// number returns one that is small, or sometimes near the edge of a type.
func (g *generator) number() uint64 {
	if !g.oneIn(6) {
		return uint64(g.rng.IntN(8) - 1)
	}
	edge := pick[int64](g.rng, 1<<7, -1<<7, 1<<8, 1<<31, -1<<31, 1<<32, math.MinInt64)
	return uint64(edge + g.rng.Int64N(7) - 3)
}

func (g *generator) intType() ir.Type {
	return pick(g.rng, ir.I64, ir.I64, ir.I64, ir.I64, ir.I32, ir.I32, ir.U64, ir.U32, ir.I8, ir.U8)
}

func (g *generator) as(t ir.Type, v *ir.Value) *ir.Value {
	if v.Type == t {
		return v
	}
	return g.Op(ir.Convert, t, v)
}

// position returns an index or a place.
func (g *generator) position() *ir.Value {
	if g.threaded {
		place := pick[uint64](g.rng, ir.PlaceThread, ir.PlaceBlock, ir.PlaceBlock, ir.PlaceBlockSize)
		return g.Emit(ir.Value{Op: ir.Place, Type: ir.I64, Imm: place})
	}
	return g.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: g.rng.Uint64N(2)})
}

// leaf returns an integer of any type.
func (g *generator) leaf() *ir.Value {
	choice := g.rng.IntN(10)
	switch {
	case choice < 2 && (!g.calm || g.oneIn(3)):
		return g.position()
	case choice < 4:
		return g.Get(pick(g.rng, g.variables...))
	case choice < 6 && len(g.counters) > 0:
		return g.Get(pick(g.rng, g.counters[len(g.counters)-1], pick(g.rng, g.counters...)))
	case choice < 8:
		return g.Emit(pick(g.rng,
			ir.Value{Op: ir.Arg, Type: ir.I64, Param: wideParam},
			ir.Value{Op: ir.Arg, Type: ir.I32, Param: narrowParam},
			ir.Value{Op: ir.Extent, Type: ir.I64, Param: inputParam}))
	}
	return g.Const(g.intType(), g.number())
}

// expr returns an integer of type t with up to depth levels of operations.
func (g *generator) expr(t ir.Type, depth int) *ir.Value {
	if depth == 0 || g.oneIn(5) {
		return g.as(t, g.leaf())
	}
	op := pick(g.rng, ir.Add, ir.Add, ir.Sub, ir.Mul, ir.Mul, ir.Convert, ir.Convert, ir.Neg, ir.Not, ir.Shl, ir.Xor, ir.Min, ir.Load)
	switch op {
	case ir.Convert:
		return g.as(t, g.expr(g.intType(), depth))
	case ir.Load:
		return g.as(t, g.access(depth-1))
	case ir.Neg, ir.Not:
		return g.Op(op, t, g.expr(t, depth-1))
	case ir.Shl:
		return g.Op(op, t, g.expr(t, depth-1), g.Const(ir.U64, pick[uint64](g.rng, 1, 2, 7, 31, 32, 64)))
	}
	return g.Op(op, t, g.expr(t, depth-1), g.expr(t, depth-1))
}

// masked returns an I64 that has only the bits of a mask.
func (g *generator) masked(depth int, mask uint64) *ir.Value {
	return g.Op(ir.And, ir.I64, g.expr(ir.I64, depth), g.Const(ir.I64, mask))
}

// access returns an I64 from memory.
func (g *generator) access(depth int) *ir.Value {
	v := ir.Value{Op: ir.Load, Type: ir.I64, Param: pick(g.rng, inputParam, inputParam, inputParam, outputParam, localParam)}
	v.Args = []*ir.Value{g.operandFor(v.Param, depth)}
	if v.Param == outputParam && g.oneIn(2) {
		v.Op = ir.Atomic
		v.Text = "add"
		v.Args = append(v.Args, g.Const(ir.I64, 1))
	}
	return g.Emit(v)
}

// operandFor returns an index or an offset that is within a parameter.
func (g *generator) operandFor(param, depth int) *ir.Value {
	if param == localParam {
		return g.masked(depth, 8)
	}
	return g.masked(depth, arrayLength-1)
}

func (g *generator) condition() *ir.Value {
	if g.oneIn(2) {
		return g.Op(ir.Eq, ir.Bool, g.masked(1, pick[uint64](g.rng, 1, 2)), g.Const(ir.I64, 0))
	}
	t := g.intType()
	return g.Op(pick(g.rng, ir.Lt, ir.Le, ir.Ne), ir.Bool, g.expr(t, 1), g.expr(t, 0))
}

func (g *generator) statements(depth int) {
	for range 1 + g.rng.IntN(3) {
		g.At.Line++
		choices := []func(){g.assign, g.assign, g.assign, g.store, g.print, g.mayEnd}
		if depth > 0 {
			branch := func() { g.branch(depth - 1) }
			loop := func() { g.loop(depth - 1) }
			choices = append(choices, branch, branch, loop, loop)
		}
		if len(g.loops) > 0 {
			choices = append(choices, g.breakOrContinue, g.breakOrContinue)
		}
		if len(g.labels) > 0 {
			choices = append(choices, g.label, g.label, g.jumpToLabel, g.jumpToLabel)
		}
		pick(g.rng, choices...)()
	}
}

func (g *generator) assign() {
	g.Set(pick(g.rng, g.variables...), g.expr(ir.I64, g.rng.IntN(4)))
}

func (g *generator) store() {
	param := pick(g.rng, outputParam, outputParam, localParam)
	g.Emit(ir.Value{Op: ir.Store, Param: param, Args: []*ir.Value{g.operandFor(param, 1), g.expr(ir.I64, 2)}})
}

func (g *generator) print() {
	g.Emit(ir.Value{Op: ir.Print, Text: "%v", Args: []*ir.Value{g.expr(g.intType(), 3)}})
}

// leave prints the variables and returns.
func (g *generator) leave() {
	for _, x := range g.variables {
		g.Emit(ir.Value{Op: ir.Print, Text: "%v", Args: []*ir.Value{g.Get(x)}})
	}
	g.Op(ir.Return, ir.Void)
}

// leaveIf writes a branch with one side, which must end in a terminator. Writing goes on at the other.
func (g *generator) leaveIf(cond *ir.Value, leave func()) {
	leaves, stays := g.Branch(cond)
	g.Enter(leaves)
	leave()
	g.Enter(stays)
}

// mayEnd writes a check, or a return or panic that few threads come to.
func (g *generator) mayEnd() {
	if g.oneIn(3) {
		g.Op(ir.CheckIndex, ir.Void, g.masked(1, 15), g.Const(ir.I64, 15))
		return
	}
	isRare := g.Op(ir.Eq, ir.Bool, g.masked(1, 7), g.Const(ir.I64, 3))
	g.leaveIf(isRare, pick(g.rng, g.leave, func() { g.Emit(ir.Value{Op: ir.Panic, Text: "stop"}) }))
}

func (g *generator) branch(depth int) {
	then, otherwise := g.Branch(g.condition())
	end := g.NewBlock()
	for _, side := range []*ir.Block{then, otherwise} {
		g.Enter(side)
		if !g.oneIn(4) {
			g.statements(depth)
		}
		g.Jump(end)
	}
	g.Enter(end)
}

func (g *generator) breakOrContinue() {
	loop := pick(g.rng, g.loops...)
	g.leaveIf(g.condition(), func() {
		if g.oneIn(3) {
			g.statements(g.rng.IntN(2))
		}
		g.Jump(pick(g.rng, loop.end, loop.next))
	})
}

// label writes the next label, if any is left.
func (g *generator) label() {
	if g.placed < len(g.labels) {
		g.Jump(g.labels[g.placed])
		g.Enter(g.labels[g.placed])
		g.placed++
	}
}

// increment adds 1 to an I64 variable, and returns its former value.
func (g *generator) increment(x *ir.Var) *ir.Value {
	old := g.Get(x)
	g.Set(x, g.Op(ir.Add, ir.I64, old, g.Const(ir.I64, 1)))
	return old
}

func (g *generator) jumpToLabel() {
	g.hasGoto = true
	mayJump := g.Op(ir.Lt, ir.Bool, g.increment(ir.NewVar(ir.I64)), g.Const(ir.I64, 2))
	g.leaveIf(g.Op(ir.And, ir.Bool, mayJump, g.condition()), func() { g.Jump(pick(g.rng, g.labels...)) })
}

// loop writes one with a counter. The counter's test comes first or last, or the loop has another test.
func (g *generator) loop(depth int) {
	t := g.intType()
	counter, limit, passes := ir.NewVar(t), ir.NewVar(t), ir.NewVar(ir.I64)
	step := pick[int64](g.rng, 1, 1, 1, 2, 3, -1, -2)
	start := g.expr(t, 1)
	distance := g.Op(ir.Mul, t, g.as(t, g.masked(0, 3)), g.Const(t, uint64(step)))
	g.Set(counter, start)
	g.Set(limit, g.Op(ir.Add, t, start, g.Op(ir.Add, t, distance, g.Const(t, pick[uint64](g.rng, 0, 0, 0, 1)))))
	g.Set(passes, g.Const(ir.I64, 0))

	head := g.NewBlock()
	loop := openLoop{end: g.NewBlock(), next: g.NewBlock()}
	test := func() {
		goesOn := g.counterTest(g.Get(counter), g.Get(limit), step)
		if g.oneIn(8) {
			goesOn = g.Op(ir.And, ir.Bool, goesOn, g.condition())
		}
		g.goOnIf(goesOn, loop.end)
	}
	testsFirst := g.oneIn(2)
	g.Jump(head)
	g.Enter(head)
	g.Op(ir.CheckIndex, ir.Void, g.increment(passes), g.Const(ir.I64, maxPasses))
	if testsFirst {
		test()
	}

	g.counters = append(g.counters, counter)
	g.loops = append(g.loops, loop)
	g.statements(depth)
	g.loops = g.loops[:len(g.loops)-1]

	g.Jump(loop.next)
	g.Enter(loop.next)
	sumType := pick(g.rng, t, t, t, g.intType())
	if g.oneIn(10) {
		g.Set(pick(g.rng, limit, counter), g.expr(t, 1))
	}
	g.Set(counter, g.as(t, g.Op(ir.Add, sumType, g.as(sumType, g.Get(counter)), g.Const(sumType, uint64(step)))))
	if !testsFirst {
		test()
	}
	g.Jump(head)
	g.Enter(loop.end)
}

// counterTest compares a counter with its limit in a way that suits the step, sometimes in another type.
func (g *generator) counterTest(counter, limit *ir.Value, step int64) *ir.Value {
	t := pick(g.rng, counter.Type, counter.Type, g.intType())
	less, greater := g.as(t, counter), g.as(t, limit)
	if step < 0 {
		less, greater = greater, less
	}
	op := pick(g.rng, ir.Lt, ir.Lt, ir.Lt, ir.Lt, ir.Le, ir.Le, ir.Ne)
	if op != ir.Ne && g.oneIn(3) {
		return g.Op(ir.Not, ir.Bool, g.Op(op, ir.Bool, greater, less))
	}
	return g.Op(op, ir.Bool, less, greater)
}

// goOnIf jumps to end unless cond is true. Either of the branch's targets may be the one that leaves.
func (g *generator) goOnIf(cond *ir.Value, end *ir.Block) {
	if g.oneIn(2) {
		g.leaveIf(g.Op(ir.Not, ir.Bool, cond), func() { g.Jump(end) })
		return
	}
	stays, leaves := g.Branch(cond)
	g.Enter(leaves)
	g.Jump(end)
	g.Enter(stays)
}

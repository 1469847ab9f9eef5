package analysis_test

import (
	"math"
	"math/rand/v2"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// This file makes random kernels of integer arithmetic, guards, loops and checks.
// They print what they compute.

const scalarParams = 3 // which follow one array

type generator struct {
	*ir.Builder
	*rand.Rand
	values []*ir.Value // the I64s that dominate the next instruction
	vars   []*ir.Var
	bools  []*ir.Value // those that the kernel is passed, if any
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// edgy returns a number that is small, or sometimes near the limit of a type.
func edgy(r *rand.Rand) int {
	if r.IntN(5) > 0 {
		return r.IntN(12) - 2
	}
	return pick(r, 64, 128, -128, 256, 1<<15, 1<<16, 1<<31, -1<<31, 1<<32, 1<<62, math.MinInt) + r.IntN(7) - 3
}

func randomKernel(r *rand.Rand) (*ir.Kernel, error) { return newGenerator(r).finish() }

// newGenerator begins a kernel with its parameters.
func newGenerator(r *rand.Rand) *generator {
	g := &generator{
		Builder: ir.NewBuilder(&ir.Kernel{Name: "random", Rank: 1}),
		Rand:    r,
		vars:    []*ir.Var{ir.NewVar(ir.I64), ir.NewVar(ir.I64)},
	}
	array := g.Declare(ir.Param{Name: "x", Role: ir.Array, Type: ir.U8, Rank: 1})
	g.values = []*ir.Value{g.Op(ir.Index, ir.I64), g.Emit(ir.Value{Op: ir.Extent, Type: ir.I64, Param: array})}
	for range scalarParams {
		scalar := g.Declare(ir.Param{Name: "n", Type: ir.I64})
		g.values = append(g.values, g.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: scalar}))
	}
	return g
}

func (g *generator) finish() (*ir.Kernel, error) {
	g.statements(3)
	g.Op(ir.Return, ir.Void)
	return passes.Tidy(g.Finish())
}

func randomFacts(r *rand.Rand) ir.Facts {
	facts := ir.Facts{Args: make([]ir.ArgFacts, 1+scalarParams)}
	facts.Lo[0] = min(edgy(r), math.MaxInt-8)
	facts.Hi[0] = facts.Lo[0] + 1 + r.IntN(8)
	facts.Args[0].Extents[0] = edgy(r) & math.MaxInt
	for i := range scalarParams {
		facts.Args[1+i].Bits = uint64(edgy(r))
	}
	return facts
}

func (g *generator) operand() *ir.Value {
	switch g.IntN(8) {
	case 0:
		return g.Const(ir.I64, uint64(edgy(g.Rand)))
	case 1:
		return g.Get(pick(g.Rand, g.vars...))
	case 2, 3, 4:
		return g.values[len(g.values)-1-g.IntN(2)]
	}
	return pick(g.Rand, g.values...)
}

func (g *generator) intType() ir.Type {
	return pick(g.Rand, ir.I64, ir.I64, ir.I64, ir.I64, ir.I64, ir.U64, ir.U64, ir.I8, ir.U8, ir.I16, ir.I32, ir.U32)
}

func (g *generator) as(t ir.Type, v *ir.Value) *ir.Value { return g.Op(ir.Convert, t, v) }

func (g *generator) arithmetic() *ir.Value {
	t := g.intType()
	x, y := g.as(t, g.operand()), g.as(t, g.operand())
	op := pick(g.Rand,
		ir.Add, ir.Add, ir.Sub, ir.Sub, ir.Mul, ir.Div, ir.Rem, ir.And, ir.Or, ir.Xor,
		ir.Not, ir.Neg, ir.Shl, ir.Shr, ir.Min, ir.Max, ir.Select)
	switch op {
	case ir.Not, ir.Neg:
		return g.Op(op, t, x)
	case ir.Shl, ir.Shr:
		return g.Op(op, t, x, g.as(ir.U64, y))
	case ir.Select:
		return g.Op(op, t, g.comparison(g.operand()), x, y)
	case ir.Div, ir.Rem:
		g.Op(ir.CheckDivisor, ir.Void, y)
	}
	return g.Op(op, t, x, y)
}

// comparison also makes its operands the most likely ones for what follows.
func (g *generator) comparison(x *ir.Value) *ir.Value {
	if g.bools != nil && g.IntN(2) == 0 {
		return pick(g.Rand, g.bools...)
	}
	t := g.intType()
	operands := []*ir.Value{g.as(t, x), g.as(t, g.operand())}
	g.Shuffle(2, func(i, j int) { operands[i], operands[j] = operands[j], operands[i] })
	g.values = append(g.values, g.as(ir.I64, operands[0]), g.as(ir.I64, operands[1]))
	return g.Op(pick(g.Rand, ir.Lt, ir.Lt, ir.Le, ir.Le, ir.Eq, ir.Ne), ir.Bool, operands...)
}

func (g *generator) check() {
	x := g.operand()
	switch op := pick(g.Rand, ir.CheckIndex, ir.CheckIndex, ir.CheckSlice, ir.CheckShift, ir.CheckNil); op {
	case ir.CheckIndex:
		g.Op(op, ir.Void, g.as(pick(g.Rand, ir.I64, ir.U64), x), g.length(g.operand()))
	case ir.CheckSlice:
		limit := pick(g.Rand, g.operand(), g.Op(ir.Add, ir.I64, x, g.Const(ir.I64, uint64(edgy(g.Rand)))))
		g.Emit(ir.Value{Op: op, Text: "low", Args: []*ir.Value{x, g.length(limit)}})
	default:
		g.Op(op, ir.Void, x)
	}
}

// length makes sure that the limit of a check is not negative, as the compiler does.
func (g *generator) length(v *ir.Value) *ir.Value {
	g.Op(ir.CheckShift, ir.Void, v)
	return v
}

func (g *generator) statements(depth int) {
	defer func(outer int) { g.values = g.values[:outer] }(len(g.values))
	for range 1 + g.IntN(4) {
		g.At.Line++
		switch choice := g.IntN(10); {
		case choice < 2:
			g.check()
		case choice < 3:
			g.Set(pick(g.Rand, g.vars...), g.operand())
		case choice < 7 || depth == 0:
			v := g.as(ir.I64, g.arithmetic())
			g.values = append(g.values, v)
			g.Emit(ir.Value{Op: ir.Print, Text: "%v", Args: []*ir.Value{v}})
		case choice < 9:
			g.branch(depth - 1)
		default:
			g.loop(depth - 1)
		}
	}
}

func (g *generator) branch(depth int) {
	then, otherwise := g.Branch(g.comparison(g.operand()))
	end := g.NewBlock()
	for _, b := range []*ir.Block{then, otherwise} {
		g.Enter(b)
		g.statements(depth)
		g.Jump(end)
	}
	g.Enter(end)
}

// loop steps a counter that may wrap. A second one ends the loop after a few passes.
func (g *generator) loop(depth int) {
	t := g.intType()
	counter := ir.NewVar(t)
	passes := ir.NewVar(ir.I64)
	head := g.NewBlock()
	end := g.NewBlock()
	step := g.as(t, pick(g.Rand, g.Const(ir.I64, 1), g.Const(ir.I64, math.MaxUint64), g.operand()))
	outer := len(g.values)
	g.Set(counter, g.as(t, g.operand()))
	g.Set(passes, g.Const(ir.I64, 0))
	g.Jump(head)
	g.Enter(head)
	while := func(cond *ir.Value) {
		stay, leave := g.Branch(cond)
		g.Enter(leave)
		g.Jump(end)
		g.Enter(stay)
	}
	while(g.Op(ir.Lt, ir.Bool, g.Get(passes), g.Const(ir.I64, 5)))
	g.values = append(g.values, g.as(ir.I64, g.Get(counter)))
	testsFirst := g.IntN(2) == 0
	if testsFirst {
		while(g.comparison(g.as(ir.I64, g.Get(counter))))
	}
	g.statements(depth)
	g.Set(counter, g.Op(ir.Add, t, g.Get(counter), step))
	g.Set(passes, g.Op(ir.Add, ir.I64, g.Get(passes), g.Const(ir.I64, 1)))
	if !testsFirst {
		while(g.comparison(g.as(ir.I64, g.Get(counter))))
	}
	g.Jump(head)
	g.Enter(end)
	g.values = g.values[:outer]
}

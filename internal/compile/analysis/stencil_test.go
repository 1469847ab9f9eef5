package analysis_test

// This file makes random kernels of two indices that are rich in the arithmetic of indices: shifts, wrapping, clamping,
// tables, guards and loops over neighbours. They access three arrays, after the checks that Go would make.

import (
	"math/rand/v2"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// The parameters of those kernels.
const (
	lineParam  = iota // []int8, which is also their data
	gridParam         // a grid of int8
	pairsParam        // [][2]int8
	sizeParam         // the extent of the grid, mostly
	shiftParam        // a small number, mostly
	tableParam
)

var steps = [...]int8{-1, 0, 1, 2}

type stencilGenerator struct {
	generator
	indices []*ir.Value // those of the kernel, and the counters of the loops around the next instruction
}

func randomStencil(r *rand.Rand) (*ir.Kernel, error) {
	g := &stencilGenerator{generator: generator{
		Builder: ir.NewBuilder(&ir.Kernel{Name: "stencil", Rank: 2}),
		Rand:    r,
		vars:    []*ir.Var{ir.NewVar(ir.I64)},
	}}
	var table []byte
	for _, step := range steps {
		table = append(table, byte(step))
	}
	g.Declare(ir.Param{Name: "line", Role: ir.Array, Type: ir.I8, Rank: 1})
	g.Declare(ir.Param{Name: "grid", Role: ir.Array, Type: ir.I8, Rank: 2})
	g.Declare(ir.Param{Name: "pairs", Role: ir.Array, Bytes: 2, Rank: 1})
	g.Declare(ir.Param{Name: "size", Type: ir.I64})
	g.Declare(ir.Param{Name: "shift", Type: ir.I64})
	g.Declare(ir.Param{Name: "steps", Role: ir.Table, Bytes: len(table), Data: string(table)})
	for dim := range uint64(2) {
		g.indices = append(g.indices, g.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: dim}))
	}
	g.values = append(g.values, g.indices[0], g.indices[1], g.arg(sizeParam), g.arg(shiftParam))
	g.block(2)
	g.Op(ir.Return, ir.Void)
	return passes.Tidy(g.Finish())
}

func randomStencilFacts(r *rand.Rand) ir.Facts {
	size := pick(r, 1, 2, 5, 8, 8, 11)
	facts := ir.Facts{Args: make([]ir.ArgFacts, tableParam)}
	for dim := range 2 {
		facts.Lo[dim] = pick(r, 0, 0, 0, 1, -1)
		facts.Hi[dim] = max(facts.Lo[dim]+1, size-r.IntN(2))
		facts.Args[gridParam].Extents[dim] = size + pick(r, 0, 0, 2)
	}
	facts.Args[lineParam].Extents[0] = size*size + r.IntN(3)
	facts.Args[pairsParam].Extents[0] = 2 * size
	facts.Args[sizeParam].Bits = uint64(pick(r, size, size, size, size, edgy(r)))
	facts.Args[shiftParam].Bits = uint64(pick(r, 0, 1, 1, 2, edgy(r)))
	return facts
}

func (g *stencilGenerator) arg(param int) *ir.Value {
	return g.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: param})
}

func (g *stencilGenerator) number(n int) *ir.Value { return g.Const(ir.I64, uint64(n)) }

func (g *stencilGenerator) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return g.Op(op, ir.I64, args...)
}

// offset returns a small number, which may come from an argument, a table or data.
func (g *stencilGenerator) offset() *ir.Value {
	switch g.IntN(10) {
	case 0:
		return g.arg(shiftParam)
	case 1:
		at := g.op(ir.And, pick(g.Rand, g.indices...), g.number(len(steps)-1))
		return g.as(ir.I64, g.Emit(ir.Value{Op: ir.Load, Type: ir.I8, Param: tableParam, Args: []*ir.Value{at}}))
	case 2:
		return g.op(ir.Rem, g.datum(), g.number(2))
	case 3:
		return g.indices[len(g.indices)-1]
	}
	return g.number(g.IntN(5) - 2)
}

func (g *stencilGenerator) datum() *ir.Value {
	at := g.checked(lineParam, 0, g.op(ir.Max, g.indices[0], g.number(0)))
	return g.as(ir.I64, g.Emit(ir.Value{Op: ir.Load, Type: ir.I8, Param: lineParam, Args: []*ir.Value{at}}))
}

// index returns something that a stencil might use as one.
func (g *stencilGenerator) index(depth int) *ir.Value {
	if depth == 0 {
		return pick(g.Rand, g.indices...)
	}
	x, size := g.index(depth-1), g.arg(sizeParam)
	shifted := g.op(ir.Add, x, g.offset())
	last := g.op(ir.Sub, size, g.number(1))
	switch g.IntN(15) {
	case 0, 1:
		g.Op(ir.CheckDivisor, ir.Void, size)
		return g.op(ir.Rem, g.op(ir.Add, shifted, pick(g.Rand, size, size, g.number(0))), size)
	case 2:
		return g.op(ir.And, shifted, last)
	case 3, 4:
		return g.op(ir.Min, g.op(ir.Max, shifted, g.number(0)), last)
	case 5:
		return g.op(ir.Select, g.Op(ir.Lt, ir.Bool, shifted, g.number(0)), g.op(ir.Add, shifted, size), shifted)
	case 6:
		return g.op(ir.Sub, last, x)
	case 7:
		return g.op(ir.Add, g.op(ir.Mul, x, pick(g.Rand, size, g.number(2))), g.index(0))
	case 8:
		return g.op(pick(g.Rand, ir.Div, ir.Rem), shifted, g.number(1+g.IntN(8)))
	case 9:
		return g.op(pick(g.Rand, ir.Shl, ir.Shr), shifted, g.Const(ir.U64, uint64(g.IntN(3))))
	case 10:
		return g.as(ir.I64, g.as(g.intType(), shifted))
	case 11:
		g.values = append(g.values, shifted)
		return g.as(ir.I64, g.arithmetic())
	case 12:
		return g.Get(g.vars[0])
	}
	return shifted
}

func (g *stencilGenerator) checked(param, dim int, index *ir.Value) *ir.Value {
	g.Op(ir.CheckIndex, ir.Void, index, g.Emit(ir.Value{Op: ir.Extent, Type: ir.I64, Param: param, Imm: uint64(dim)}))
	return index
}

// location returns an array and the operands of one of its scalars.
func (g *stencilGenerator) location() (param int, operands []*ir.Value) {
	param = pick(g.Rand, lineParam, gridParam, gridParam, pairsParam)
	operands = append(operands, g.checked(param, 0, g.index(g.IntN(3))))
	switch param {
	case gridParam:
		operands = append(operands, g.checked(param, 1, g.index(g.IntN(2))))
	case pairsParam:
		operands = append(operands, g.op(ir.And, g.offset(), g.number(1)))
	}
	return param, operands
}

func (g *stencilGenerator) store(param int, operands []*ir.Value) {
	g.Emit(ir.Value{Op: ir.Store, Param: param, Args: append(operands[:len(operands):len(operands)], g.Const(ir.I8, uint64(g.IntN(100))))})
}

func (g *stencilGenerator) condition() *ir.Value {
	switch g.IntN(8) {
	case 0:
		return g.Op(ir.Lt, ir.Bool, g.datum(), g.number(0))
	case 1:
		return g.Op(pick(g.Rand, ir.And, ir.Or, ir.Xor), ir.Bool, g.condition(), g.condition())
	}
	t := g.intType()
	sides := []*ir.Value{g.as(t, g.index(g.IntN(2))), g.as(t, pick(g.Rand, g.offset(), g.arg(sizeParam), g.index(1)))}
	first := g.IntN(2)
	return g.Op(pick(g.Rand, ir.Lt, ir.Le, ir.Eq, ir.Ne), ir.Bool, sides[first], sides[1-first])
}

func (g *stencilGenerator) block(depth int) {
	defer func(outer int) { g.values = g.values[:outer] }(len(g.values))
	for range 1 + g.IntN(3) {
		g.At.Line++
		switch choice := g.IntN(10); {
		case choice < 2:
			param, operands := g.location()
			loaded := g.Emit(ir.Value{Op: ir.Load, Type: ir.I8, Param: param, Args: operands})
			g.Emit(ir.Value{Op: ir.Print, Text: "%v", Args: []*ir.Value{loaded}})
		case choice < 3:
			g.Set(g.vars[0], g.index(1))
		case choice < 5 || depth == 0:
			g.store(g.location())
		case choice < 8:
			g.ifElse(depth - 1)
		default:
			g.neighbours(depth - 1)
		}
	}
}

// ifElse branches. Its sides may store to the same place, and the first may end the kernel.
func (g *stencilGenerator) ifElse(depth int) {
	param, operands := g.location()
	bothStore := g.IntN(3) == 0
	then, otherwise := g.Branch(g.condition())
	end := g.NewBlock()
	for _, side := range []*ir.Block{then, otherwise} {
		g.Enter(side)
		if bothStore {
			g.store(param, operands)
		}
		g.block(depth)
		switch choice := g.IntN(12); {
		case side == then && choice == 0:
			g.Emit(ir.Value{Op: ir.Panic, Text: "no"})
		case side == then && choice < 3:
			g.Op(ir.Return, ir.Void)
		default:
			g.Jump(end)
		}
	}
	g.Enter(end)
}

// neighbours loops upwards or downwards over a few numbers around an index or around zero.
func (g *stencilGenerator) neighbours(depth int) {
	centre := pick(g.Rand, g.number(0), g.indices[0], g.indices[1])
	radius := g.op(ir.And, pick(g.Rand, g.arg(shiftParam), g.number(1), g.offset()), g.number(3))
	first, last := g.op(ir.Sub, centre, radius), g.op(ir.Add, centre, radius)
	if g.IntN(2) == 0 {
		first = g.op(ir.Max, first, g.number(0))
	}
	counter := ir.NewVar(ir.I64)
	goesUp, testsFirst := g.IntN(3) > 0, g.IntN(2) == 0
	start, step := first, 1
	if !goesUp {
		start, step = last, -1
	}
	head, end := g.NewBlock(), g.NewBlock()
	test := func() {
		low, high := g.Get(counter), last
		if !goesUp {
			low, high = first, g.Get(counter)
		}
		stay, leave := g.Branch(g.Op(ir.Le, ir.Bool, low, high))
		g.Enter(leave)
		g.Jump(end)
		g.Enter(stay)
	}
	g.Set(counter, start)
	g.Jump(head)
	g.Enter(head)
	if testsFirst {
		test()
	}
	g.indices = append(g.indices, g.Get(counter))
	g.block(depth)
	g.indices = g.indices[:len(g.indices)-1]
	g.Set(counter, g.op(ir.Add, g.Get(counter), g.number(step)))
	if !testsFirst {
		test()
	}
	g.Jump(head)
	g.Enter(end)
}

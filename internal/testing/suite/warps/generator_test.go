package warps

// This file makes random kernels that take a thread. Each part of one comes in two forms, which mean
// the same: a function that writes its IR, and a Go function that a thread of kernel.RunBlock runs.
//
// A thread has one variable, x, which starts as a hash of its rank. Every statement mixes something into it.

import (
	"math/rand/v2"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/kernel"
)

// The parameters of each kernel.
const (
	outParam     = iota // an element for each thread, to which it stores x
	culpritParam        // the rank of the one thread that may fault, or −1
)

const mixer = 0x2545f491

// A writer writes the IR of a kernel.
type writer struct {
	*region.Builder
	x    *ir.Var
	rank *ir.Value
}

func (w *writer) int(n int) *ir.Value { return w.Const(ir.I64, uint64(n)) }

// mix takes an integer into x.
func (w *writer) mix(v *ir.Value) {
	product := w.Op(ir.Mul, ir.I64, w.Get(w.x), w.int(mixer))
	w.Set(w.x, w.Op(ir.Add, ir.I64, product, w.Op(ir.Convert, ir.I64, v)))
}

// A thread runs a kernel as Go.
type thread struct {
	kernel.Thread
	x       int
	out     []int
	culprit int
	faulted *bool // set by the culprit, which then returns
}

func (t *thread) mix(v int) { t.x = t.x*mixer + v }

// An expression is an int or a bool.
type expression[T any] struct {
	write func(*writer) *ir.Value
	eval  func(*thread) T
}

type (
	number    = expression[int]
	condition = expression[bool]
)

// A statement's run reports whether the thread goes on.
type statement struct {
	write func(*writer)
	run   func(*thread) bool
}

var (
	rank  = number{func(w *writer) *ir.Value { return w.rank }, func(t *thread) int { return t.Rank() }}
	state = number{func(w *writer) *ir.Value { return w.Get(w.x) }, func(t *thread) int { return t.x }}
	lane  = apply(ir.And, rank, constant(kernel.WarpSize-1))
	noise = apply(ir.Shr, state, constant(20))

	culprit = number{
		func(w *writer) *ir.Value { return w.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: culpritParam}) },
		func(t *thread) int { return t.culprit },
	}
)

func constant(n int) number {
	return number{func(w *writer) *ir.Value { return w.int(n) }, func(*thread) int { return n }}
}

func apply(op ir.Op, x, y number) number {
	write := func(w *writer) *ir.Value {
		left, right := x.write(w), y.write(w)
		if op == ir.Shr {
			right = w.Op(ir.Convert, ir.U64, right)
		}
		return w.Op(op, ir.I64, left, right)
	}
	return number{write, func(t *thread) int { return int(ir.Apply(op, ir.I64, uint64(x.eval(t)), uint64(y.eval(t)))) }}
}

// compare takes Lt, Le or Eq.
func compare(op ir.Op, x, y number) condition {
	return condition{
		func(w *writer) *ir.Value { return w.Op(op, ir.Bool, x.write(w), y.write(w)) },
		func(t *thread) bool {
			left, right := x.eval(t), y.eval(t)
			return op != ir.Eq && left < right || op != ir.Lt && left == right
		},
	}
}

func ballot(vote condition) number {
	return number{
		func(w *writer) *ir.Value { return w.Op(ir.Convert, ir.I64, w.Op(ir.Ballot, ir.U32, vote.write(w))) },
		func(t *thread) int { return int(t.Ballot(vote.eval(t))) },
	}
}

// shuffled returns another lane's x, cut to a T, whose type in the IR is given.
func shuffled[T int32 | int](t ir.Type, from number) number {
	return number{
		func(w *writer) *ir.Value {
			return w.Op(ir.Convert, ir.I64, w.Op(ir.Shuffle, t, w.Op(ir.Convert, t, w.Get(w.x)), from.write(w)))
		},
		func(t *thread) int { return int(kernel.Shuffle(t.Thread, T(t.x), from.eval(t))) },
	}
}

// always returns a statement after which every thread goes on.
func always(write func(*writer), run func(*thread)) statement {
	return statement{write, func(t *thread) bool {
		run(t)
		return true
	}}
}

func mixing(v number) statement {
	return always(func(w *writer) { w.mix(v.write(w)) }, func(t *thread) { t.mix(v.eval(t)) })
}

var (
	barrier = always(func(w *writer) { w.Op(ir.Barrier, ir.Void) }, func(t *thread) { t.Barrier() })
	store   = always(
		func(w *writer) {
			w.Emit(ir.Value{Op: ir.Store, Param: outParam, Args: []*ir.Value{w.rank, w.Get(w.x)}})
		},
		func(t *thread) { t.out[t.Rank()] = t.x })
	exit = statement{func(w *writer) { w.Return() }, func(*thread) bool { return false }}

	// check makes the culprit divide by zero.
	check = statement{
		func(w *writer) { w.Op(ir.CheckDivisor, ir.Void, apply(ir.Sub, rank, culprit).write(w)) },
		func(t *thread) bool {
			if t.Rank() == t.culprit {
				*t.faulted = true
			}
			return t.Rank() != t.culprit
		},
	}

	// storeAndPanic makes the culprit panic, but not at once.
	storeAndPanic = ifElse(compare(ir.Eq, rank, culprit), sequence(store, panicking), sequence())
	panicking     = statement{
		func(w *writer) { w.Emit(ir.Value{Op: ir.Panic, Text: "culprit"}) },
		func(t *thread) bool {
			*t.faulted = true
			return false
		},
	}
)

func sequence(statements ...statement) statement {
	return statement{
		func(w *writer) {
			for _, s := range statements {
				s.write(w)
			}
		},
		func(t *thread) bool {
			for _, s := range statements {
				if !s.run(t) {
					return false
				}
			}
			return true
		},
	}
}

func ifElse(c condition, then, otherwise statement) statement {
	return statement{
		func(w *writer) { w.IfElse(c.write(w), func() { then.write(w) }, func() { otherwise.write(w) }) },
		func(t *thread) bool {
			if c.eval(t) {
				return then.run(t)
			}
			return otherwise.run(t)
		},
	}
}

func repeat(count number, body statement) statement {
	return statement{
		func(w *writer) {
			w.For(w.int(0), count.write(w), w.int(1), func(*ir.Value, *region.Label) { body.write(w) })
		},
		func(t *thread) bool {
			for range count.eval(t) {
				if !body.run(t) {
					return false
				}
			}
			return true
		},
	}
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// varying returns a condition on which the lanes of a warp are likely to differ.
func (g generator) varying() condition {
	bit := apply(ir.And, apply(ir.Shr, state, constant(g.IntN(64))), constant(1))
	return pick(g, compare(ir.Eq, bit, constant(g.IntN(2))), compare(ir.Lt, lane, constant(g.IntN(33))), compare(ir.Lt, constant(g.IntN(100)), rank))
}

// ofWarp returns a number that is the same in a warp, or one that only just fails to be.
func (g generator) ofWarp() number {
	return pick(g,
		culprit,
		ballot(g.varying()),
		apply(ir.Div, rank, constant(pick(g, 32, 32, 64, 48))),
		apply(ir.Shr, rank, constant(pick(g, 5, 5, 6, 4))),
		apply(ir.Shr, apply(ir.And, rank, constant(pick(g, 32, 96, -32, 48))), constant(4)))
}

// condition returns one that is usually the same in a warp.
func (g generator) condition() condition {
	bound := constant(pick(g, 31, 32, 63, 64))
	op := pick(g, ir.Lt, ir.Le)
	isEven := compare(ir.Eq, apply(ir.And, g.ofWarp(), constant(1)), constant(0))
	return pick(g, isEven, isEven, isEven, compare(op, rank, bound), compare(op, bound, rank), g.varying())
}

// source returns a lane to shuffle from, which may be out of range.
func (g generator) source() number {
	n := constant(g.IntN(40))
	return pick(g, n, apply(ir.Xor, lane, n), apply(ir.Or, lane, n), apply(ir.Add, lane, n), apply(ir.Sub, lane, n),
		apply(ir.And, noise, constant(pick(g, 31, 63, 1<<32+31))))
}

// statements returns a few, within which others are nested to some depth.
func (g generator) statements(depth int) statement {
	var list []statement
	for range 1 + g.IntN(2+depth) {
		list = append(list, g.statement(depth))
	}
	return sequence(list...)
}

func (g generator) statement(depth int) statement {
	nothing := sequence()
	switch choice := g.IntN(14); {
	case choice < 2 && depth > 0:
		return ifElse(g.condition(), g.statements(depth-1), pick(g, nothing, g.statements(depth-1)))
	case choice < 4 && depth > 0:
		return repeat(apply(ir.And, pick(g, g.ofWarp(), g.ofWarp(), g.ofWarp(), noise), constant(3)), g.statements(depth-1))
	case choice == 4:
		return sequence(store, ifElse(pick(g, g.varying(), g.condition()), exit, nothing))
	case choice == 5:
		storeInLoop := repeat(constant(40), store) // which is too long to unroll
		return ifElse(g.varying(), pick(g, store, check, sequence(mixing(rank), store, exit), sequence(storeInLoop, exit)), nothing)
	case choice == 6:
		return pick(g, check, storeAndPanic, repeat(apply(ir.And, noise, constant(7)), mixing(lane)))
	case choice < 9:
		return barrier
	case choice < 11:
		return mixing(ballot(g.varying()))
	}
	return mixing(pick(g, shuffled[int32](ir.I32, g.source()), shuffled[int](ir.I64, g.source())))
}

// body returns that of a whole kernel.
func (g generator) body() statement {
	return sequence(mixing(rank), mixing(lane), mixing(rank), g.statements(2), g.statements(2), store)
}

// kernelOf returns the IR of a kernel with some body.
func kernelOf(body statement) *ir.Kernel {
	signature := &ir.Kernel{Name: "random", Threaded: true, Params: []ir.Param{
		outParam:     {Name: "out", Role: ir.Array, Type: ir.I64, Rank: 1},
		culpritParam: {Name: "culprit", Role: ir.Scalar, Type: ir.I64},
	}}
	w := &writer{Builder: region.NewBuilder(signature), x: ir.NewVar(ir.I64)}
	place := func(quantity uint64, axis int) *ir.Value {
		return w.Emit(ir.Value{Op: ir.Place, Type: ir.I64, Imm: ir.PlaceAlong(quantity, axis)})
	}
	w.rank = place(ir.PlaceThread, ir.AxisZ)
	for _, axis := range []int{ir.AxisY, ir.AxisX} {
		w.rank = w.Op(ir.Add, ir.I64, w.Op(ir.Mul, ir.I64, w.rank, place(ir.PlaceBlockSize, axis)), place(ir.PlaceThread, axis))
	}
	body.write(w)
	return w.FinishGraph()
}

package randprog

// This file makes the statements that hold others.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid"
)

const maxDepth = 3

func (g *generator) statements(count, depth int) (list []statement) {
	nested := []func(int) statement{g.branch, g.branch, g.choice, g.loop, g.sweep, g.sweep, g.straight, g.nest, g.draining, g.once, g.child, g.named}
	for range count {
		switch {
		case g.loops == 0 && g.oneIn(80):
			list = append(list, unordered(g.fork()))
		case depth < maxDepth && g.oneIn(6):
			list = append(list, nested[g.IntN(len(nested))](depth+1))
		case !g.hostless && g.oneIn(3+3*depth):
			list = append(list, g.hostStatement())
		default:
			list = append(list, g.deviceStatement())
		}
	}
	return list
}

func (g *generator) body(depth int) statement { return sequence(g.statements(g.IntN(5), depth)...) }

func sequence(list ...statement) statement {
	return statement{
		block(list),
		func(w *world) braid.Op { return braid.Seq(w.ops(list)...) },
		func(r *Result) { runAll(r, list) },
	}
}

func (g *generator) named(depth int) statement {
	body := g.body(depth)
	return statement{"Named " + body.text, func(w *world) braid.Op { return body.op(w).Named("part") }, body.run}
}

// child puts statements in a chain of nodes.
func (g *generator) child(depth int) statement {
	list := g.statements(1+g.IntN(3), depth)
	return statement{
		"Child " + block(list),
		func(w *world) braid.Op {
			graph := braid.NewGraph(w.dev)
			last := graph.Root()
			for _, op := range w.ops(list) {
				last = last.Then(op)
			}
			return braid.Child(graph)
		},
		sequence(list...).run,
	}
}

func (g *generator) branch(depth int) statement {
	src, flag := g.scalar(), g.newFlag()
	then, otherwise := g.body(depth), g.body(depth)
	return statement{
		fmt.Sprintf("If %v %s otherwise %s", src, then.text, otherwise.text),
		func(w *world) braid.Op {
			return braid.Seq(decideOp(w.of(src), w.flags[flag]), braid.If(w.flags[flag], then.op(w), otherwise.op(w)))
		},
		func(r *Result) {
			decide(r.pointer(src), &r.flags[flag])
			if r.flags[flag] {
				then.run(r)
			} else {
				otherwise.run(r)
			}
		},
	}
}

// choice switches on an ordinary scalar, which its cases may change.
func (g *generator) choice(depth int) statement {
	src, index := g.scalar(), g.result()
	cases := []statement{g.body(depth), g.body(depth)}
	return statement{
		fmt.Sprintf("Switch %v from %v %s", index, src, block(cases)),
		func(w *world) braid.Op {
			return braid.Seq(chooseOp(w.of(src), w.of(index)), braid.Switch(w.of(index), w.ops(cases)...))
		},
		func(r *Result) {
			choose(r.pointer(src), r.pointer(index))
			if i := *r.pointer(index); 0 <= i && i < int64(len(cases)) {
				cases[i].run(r)
			}
		},
	}.writing(index)
}

func (g *generator) loop(depth int) statement {
	return g.repeating(func() statement { return g.body(depth) })
}

// straight is a loop of kernels, copies and fills alone.
func (g *generator) straight(int) statement {
	return g.repeating(g.straightBody)
}

func (g *generator) straightBody() statement {
	return sequence(g.deviceStatements(1 + g.IntN(6))...)
}

// nest is a loop around other loops and branches, none of which needs the host.
func (g *generator) nest(depth int) statement {
	wasHostless := g.hostless
	g.hostless = true
	defer func() { g.hostless = wasHostless }()
	return g.repeating(func() statement {
		inner := []func(int) statement{g.branch, g.choice, g.loop, g.sweep, g.straight}
		list := g.deviceStatements(g.IntN(2))
		for range 1 + g.IntN(2) {
			list = append(list, inner[g.IntN(len(inner))](depth+1))
			list = append(list, g.deviceStatements(g.IntN(2))...)
		}
		return sequence(list...)
	})
}

// once is a loop whose body leaves its condition alone. That is false, so the loop runs one pass.
func (g *generator) once(int) statement {
	flag := g.newFlag()
	g.loops++
	body := g.straightBody()
	g.loops--
	return statement{
		"Once " + body.text,
		func(w *world) braid.Op { return braid.DoWhile(w.flags[flag], body.op(w)) },
		body.run,
	}
}

func (g *generator) deviceStatements(count int) (list []statement) {
	for range count {
		list = append(list, g.deviceStatement())
	}
	return list
}

// sweep is a loop whose body copies a stencil's result back, perhaps keeping what
// was there in a third array, and perhaps setting some elements as for a boundary.
func (g *generator) sweep(depth int) statement {
	return g.repeating(func() statement {
		next, a := g.apart(1 + g.IntN(2))
		move := g.commit
		if g.oneIn(3) {
			move = copying
		}
		list := []statement{smoothing(next, a)}
		if a.rank == 2 {
			list[0] = g.relax(next, a)
		}
		if g.oneIn(3) {
			before := g.target(a, nil)
			if !before.overlaps(a) && !before.overlaps(next) {
				list = append(list, g.mix(next, before), move(before, a))
			}
		}
		list = append(list, move(a, next))
		if g.oneIn(3) {
			edge := a
			edge.size[g.IntN(a.rank)] = 1
			list = slices.Insert(list, g.IntN(len(list)+1), g.mix(edge, edge))
		}
		extra := g.deviceStatements
		if g.oneIn(3) {
			extra = func(count int) []statement { return g.statements(count, depth) }
		}
		return sequence(slices.Insert(list, g.IntN(len(list)+1), extra(g.IntN(2))...)...)
	})
}

// repeating returns a For, a Repeat, a While or a DoWhile of a few passes.
func (g *generator) repeating(makeBody func() statement) statement {
	limit := 1 + g.IntN(4)
	if g.loops == 0 && g.oneIn(3) {
		limit += 6
	}
	if g.oneIn(4) {
		return g.numbering(limit, makeBody)
	}
	return g.repeatingFor(limit, makeBody)
}

// repeatingFor returns a loop that runs limit passes, or now and then none.
func (g *generator) repeatingFor(limit int, makeBody func() statement) statement {
	g.loops++
	body := makeBody()
	g.loops--
	if g.oneIn(3) {
		if g.oneIn(10) {
			limit = 0
		}
		return statement{
			fmt.Sprintf("Repeat %d %s", limit, body.text),
			func(w *world) braid.Op { return braid.Repeat(limit, body.op(w)) },
			func(r *Result) {
				for range limit {
					body.run(r)
				}
			},
		}
	}
	src, passes, flag := g.scalar(), g.whole(g.newArray(0, made)), g.newFlag()
	number, fatalPass := g.faultPlaces, 1+g.IntN(limit)
	g.faultPlaces++
	name, loop, testFirst := "DoWhile", braid.DoWhile, g.oneIn(2)
	if testFirst {
		name, loop = "While", braid.While
	}
	counter, count := "tick", tickOp
	if g.oneIn(4) {
		counter, count = "tickInMemory", tickInMemoryOp
	}
	return sequence(filling(passes, 0), statement{
		fmt.Sprintf("%s %v, then %s %v < %d %s", name, src, counter, passes, limit, body.text),
		func(w *world) braid.Op {
			again, fatal := w.flags[flag], 0
			if w.faulty == number {
				fatal = fatalPass
			}
			return braid.Seq(decideOp(w.of(src), again), loop(again, body.op(w), count(w.of(passes), int64(limit), int64(fatal), again)))
		},
		func(r *Result) {
			again := &r.flags[flag]
			decide(r.pointer(src), again)
			*again = *again || !testFirst
			for *again {
				r.entered[number] = true
				body.run(r)
				tick(r.pointer(passes), int64(limit), 0, again)
			}
		},
	})
}

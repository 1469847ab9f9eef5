package region

// This file removes irreducible flow.
//
// A goto can give a cycle several entries, and no nest of loops has that shape. Such a cycle
// gets a new header, the dispatcher. Every edge to one of the entries, from outside the cycle
// or inside it, goes to the dispatcher instead, with the number of the entry that it meant:
//
//	   if c { goto b }              which = 0; if c { which = 1 }
//	a: A                            loop {
//	b: B                                if which == 0 { A; which = 1; continue }
//	   if d { goto a }                  B
//	                                    if d { which = 0; continue }
//	                                    break
//	                                }
//
// No instruction is copied: the kernel gains a block or two for each edge to an entry.
//
// The rewrite is always legal, and keeps SSA form. Each entry can be reached from outside
// without passing through the cycle. So a definition outside that dominates one block of the
// cycle dominates them all, and the dispatcher too; and a definition inside dominates a use
// only if it lies on every path from every entry.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Reducible returns a kernel that means the same as k, and whose every cycle is entered
// at one block. That is k itself if it has no other cycles.
func Reducible(k *ir.Kernel) *ir.Kernel {
	if _, isReducible := graphOf(k); isReducible {
		return k
	}
	return withDispatchers(k)
}

// withDispatchers returns a copy of k in which each cycle of several entries has a dispatcher.
func withDispatchers(k *ir.Kernel) *ir.Kernel {
	k = k.Clone()
	r := &reducer{edgesInto: map[*ir.Block][]edge{}, replace: ir.Substitution{}}
	for _, block := range k.Blocks {
		for i, target := range block.Terminator().Targets {
			r.edgesInto[target] = append(r.edgesInto[target], edge{from: block, index: i})
		}
	}
	r.reduce(k.Blocks)
	k.Order()
	r.replace.Apply(k)
	return k
}

// An edge is one of the targets of a block's terminator.
type edge struct {
	from  *ir.Block
	index int
}

// A reducer adds dispatchers to a kernel, in place.
type reducer struct {
	edgesInto map[*ir.Block][]edge // as they were before any dispatcher was added
	replace   ir.Substitution      // maps the parameters of entries to those of their dispatchers
}

// reduce gives one entry to each cycle that lies among some blocks, from the outermost inwards.
func (r *reducer) reduce(blocks []*ir.Block) {
	for _, cycle := range cyclesAmong(blocks) {
		inCycle := setOf(cycle)
		comesFromOutside := func(e edge) bool { return !inCycle[e.from] }
		var entries, rest []*ir.Block
		for _, block := range cycle {
			if slices.ContainsFunc(r.edgesInto[block], comesFromOutside) {
				entries = append(entries, block)
			} else {
				rest = append(rest, block)
			}
		}
		if len(entries) > 1 {
			r.addDispatcher(entries)
		}
		r.reduce(rest)
	}
}

// addDispatcher sends every edge that ends at one of the entries through one new block.
// Its first parameter is the number of the entry. The others stand in for the entries' own.
func (r *reducer) addDispatcher(entries []*ir.Block) {
	which := &ir.Value{Op: ir.Phi, Type: ir.U32}
	dispatcher := &ir.Block{Params: []*ir.Value{which}}
	slots := make([][]int, len(entries))
	for i, entry := range entries {
		slots[i] = r.moveParams(entry, dispatcher)
	}
	for i, entry := range entries {
		for _, e := range r.edgesInto[entry] {
			redirect(e, dispatcher, i, slots[i])
		}
	}

	test := dispatcher
	last := len(entries) - 1
	for i, entry := range entries[:last] {
		otherwise := entries[last]
		if i+1 < last {
			otherwise = new(ir.Block)
		}
		number := &ir.Value{Op: ir.Const, Type: ir.U32, Imm: uint64(i)}
		isMeant := &ir.Value{Op: ir.Eq, Type: ir.Bool, Args: []*ir.Value{which, number}}
		branch := &ir.Value{Op: ir.Branch, Args: []*ir.Value{isMeant}, Targets: []*ir.Block{entry, otherwise}}
		test.Instrs = []*ir.Value{number, isMeant, branch}
		test = otherwise
	}
}

// moveParams replaces the parameters of an entry by some of the dispatcher's, and returns
// the indices of those. Only one entry is meant at a time, so the entries share them.
func (r *reducer) moveParams(entry, dispatcher *ir.Block) (slots []int) {
	lastTaken := map[ir.Type]int{}
	for _, param := range entry.Params {
		slot := lastTaken[param.Type] + 1
		for slot < len(dispatcher.Params) && dispatcher.Params[slot].Type != param.Type {
			slot++
		}
		if slot == len(dispatcher.Params) {
			dispatcher.Params = append(dispatcher.Params, &ir.Value{Op: ir.Phi, Type: param.Type})
		}
		lastTaken[param.Type] = slot
		r.replace[param] = dispatcher.Params[slot]
		slots = append(slots, slot)
	}
	entry.Params = nil
	return slots
}

// redirect makes an edge end at a dispatcher. It passes the number of its entry,
// its former arguments in the given slots, and zero in the others.
func redirect(e edge, dispatcher *ir.Block, entry int, slots []int) {
	terminator := e.from.Terminator()
	args := make([]*ir.Value, len(dispatcher.Params))
	for i, slot := range slots {
		args[slot] = terminator.Args[i]
	}
	detour := new(ir.Block)
	for slot, param := range dispatcher.Params {
		if args[slot] == nil {
			args[slot] = &ir.Value{Op: ir.Const, Type: param.Type}
			detour.Instrs = append(detour.Instrs, args[slot])
		}
	}
	args[0].Imm = uint64(entry)
	detour.Instrs = append(detour.Instrs, &ir.Value{Op: ir.Jump, Args: args, Targets: []*ir.Block{dispatcher}})

	terminator.Targets[e.index] = detour
	if terminator.Op == ir.Jump {
		terminator.Args = nil
	}
}

// cyclesAmong returns the strongly connected components of several blocks in the graph
// that some blocks form. It is Tarjan's algorithm.
func cyclesAmong(blocks []*ir.Block) (cycles [][]*ir.Block) {
	pending := setOf(blocks)       // not yet in a finished component
	var stack []*ir.Block          // visited and pending
	depthOf := map[*ir.Block]int{} // a visited block's index in the stack

	// visit returns the least depth of a pending block that can be reached from block.
	var visit func(block *ir.Block) int
	visit = func(block *ir.Block) int {
		if depth, visited := depthOf[block]; visited {
			return depth
		}
		depth := len(stack)
		depthOf[block] = depth
		stack = append(stack, block)
		least := depth
		for _, target := range block.Terminator().Targets {
			if pending[target] {
				least = min(least, visit(target))
			}
		}
		if least == depth {
			component := stack[depth:]
			for _, member := range component {
				delete(pending, member)
			}
			if len(component) > 1 {
				cycles = append(cycles, slices.Clone(component))
			}
			stack = stack[:depth]
		}
		return least
	}
	for _, block := range blocks {
		if pending[block] {
			visit(block)
		}
	}
	return cycles
}

func setOf(blocks []*ir.Block) map[*ir.Block]bool {
	set := make(map[*ir.Block]bool, len(blocks))
	for _, block := range blocks {
		set[block] = true
	}
	return set
}

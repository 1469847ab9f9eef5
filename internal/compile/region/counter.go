package region

// This file finds the loops that become a For.
//
// It looks at each branch that can leave a loop and that every complete pass runs. Such a branch
// is the loop's test if it compares a parameter of the header with a value that is the same in every
// pass, and if every edge back to the header adds the same constant to that parameter:
//
//	b1(v1):
//		v2 = lt bool v1 v0
//		branch b2 b3 v2
//	b2:
//		v4 = add i64 v1 v3       v3 is a constant
//		jump b1 v4
//
// Specialising gives 32 bits to any of the counter, its sum and its test, and leaves the others
// with 64. So the search sees through conversions, and notes the narrowest type on the way.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A countedLoop holds what is known of a For before its body is written.
type countedLoop struct {
	node  *For
	index int     // of the counter among the header's parameters
	test  *vertex // ends with the test
	exit  *vertex // is where the test leaves to
}

// complete returns the For of a loop whose body has been written.
func (c *countedLoop) complete(loop *Loop) *For {
	c.node.Loop = *loop
	if c.node.Start == nil {
		c.node.Start = loop.Init[c.index]
	}
	return c.node
}

// A counterFinder looks for the counters of a kernel's loops.
type counterFinder struct {
	graph     []vertex
	homes     []*vertex // the block that defines each value, by its ID
	stability *stability
}

// findCounters sets the counted field of each loop that has a counter.
func findCounters(k *ir.Kernel, graph []vertex, loops []*naturalLoop) {
	if len(loops) == 0 {
		return
	}
	f := &counterFinder{graph: graph, homes: make([]*vertex, k.Values), stability: &stability{kernel: k}}
	for id, block := range k.Blocks {
		for _, v := range block.Params {
			f.homes[v.ID] = &graph[id]
		}
		for _, v := range block.Instrs {
			f.homes[v.ID] = &graph[id]
		}
	}
	for _, loop := range loops {
		loop.counted = f.bestTest(loop)
	}
	markEarlyExits(graph)
}

// bestTest returns the loop as a For, or nil. If several branches could
// be its test, it takes one that ends a range over an integer, or else the first.
func (f *counterFinder) bestTest(loop *naturalLoop) (best *countedLoop) {
	for v := loop.header.latchDominator; v != loop.header.dominator; v = v.dominator {
		if v.loop != loop || v.Terminator().Op != ir.Branch {
			continue
		}
		found := f.asTest(loop, v)
		if found == nil {
			continue
		}
		if found.node.TestsLast {
			return found
		}
		best = found
	}
	return best
}

// asTest returns the loop as a For whose test is the branch that ends v, or nil if it is not one.
func (f *counterFinder) asTest(loop *naturalLoop, v *vertex) *countedLoop {
	branch := v.Terminator()
	stay, exit := &f.graph[branch.Targets[0].ID], &f.graph[branch.Targets[1].ID]
	staysIfTrue := loop.has(stay)
	if !staysIfTrue {
		stay, exit = exit, stay
	}
	if loop.has(exit) || exit.onlyPanics() {
		return nil
	}
	comparison := branch.Args[0]
	for comparison.Op == ir.Not {
		comparison = comparison.Args[0]
		staysIfTrue = !staysIfTrue
	}
	if !comparison.Op.IsComparison() || !comparison.Args[0].Type.IsInt() {
		return nil
	}

	for side, tested := range comparison.Args {
		node, index := countingWith(tested, loop)
		if node == nil {
			continue
		}
		node.Limit = comparison.Args[1-side]
		relation, known := relationFor(comparison.Op, side == 0, staysIfTrue)
		if !known || !relation.suits(node.Step) || !f.isInvariant(node.Limit, loop) {
			continue
		}
		node.While = relation
		node.TestsLast = node.Offset == node.Step && f.onlySteps(stay, loop, node.Counter)
		return &countedLoop{node: node, index: index, test: v, exit: exit}
	}
	return nil
}

// countingWith starts a For whose test compares the value tested, and gives the index of its counter among the
// header's parameters. It returns nil unless that value is such a parameter plus a constant, and the loop steps it.
func countingWith(tested *ir.Value, loop *naturalLoop) (node *For, index int) {
	base, offset := splitConstant(beforeWidening(tested))
	base = beforeWidening(base)
	counter := base
	if base.Op == ir.Convert && hasAllValues(base.Args[0].Type, base.Type) {
		counter = base.Args[0]
	}
	index = slices.Index(loop.header.Params, counter)
	if index < 0 {
		return nil, 0
	}

	step, narrowest := stepOf(loop, index)
	if hasAllValues(narrowest, base.Type) {
		narrowest = base.Type
	}
	if step == 0 || !hasAllValues(base.Type, narrowest) {
		return nil, 0
	}
	return &For{Counter: counter, Start: commonStart(loop, index), Step: step, Type: narrowest, Offset: offset}, index
}

// relationFor returns the relation of a counter to its limit while a comparison keeps a loop
// going. It reports false if they must be equal, which they are for at most one pass.
func relationFor(op ir.Op, counterIsFirst, staysIfTrue bool) (Relation, bool) {
	if op == ir.Eq || op == ir.Ne {
		return Unequal, staysIfTrue == (op == ir.Ne)
	}
	// The negation of x < y is y <= x: it swaps the operands, and turns strictness round.
	isStrict := (op == ir.Lt) == staysIfTrue
	counterIsLess := counterIsFirst == staysIfTrue
	switch {
	case counterIsLess && isStrict:
		return Below, true
	case counterIsLess:
		return AtMost, true
	case isStrict:
		return Above, true
	}
	return AtLeast, true
}

// suits reports whether a step takes a counter towards the end of the relation.
func (r Relation) suits(step int64) bool {
	switch r {
	case Below, AtMost:
		return step > 0
	case Above, AtLeast:
		return step < 0
	}
	return step != 0
}

// stepOf returns the constant that every pass adds to a parameter of the
// header, and the type in which that sum wraps. The step is 0 if there is none.
func stepOf(loop *naturalLoop, index int) (step int64, t ir.Type) {
	for i, latch := range loop.header.latches {
		sum := beforeWidening(latch.Terminator().Args[index])
		added := addedTo(loop.header.Params[index], sum)
		if i > 0 && (added != step || sum.Type != t) {
			return 0, ir.Void
		}
		step = added
		t = sum.Type
	}
	return step, t
}

// addedTo returns the constant that a sum adds to a counter, modulo the
// size of the narrower of their types. It returns 0 if sum is anything else.
func addedTo(counter, sum *ir.Value) int64 {
	width := min(widthOf(counter.Type), widthOf(sum.Type))
	var added int64
	for v := sum; v != counter; {
		if !v.Type.IsInt() || widthOf(v.Type) < width {
			return 0
		}
		base, offset := splitConstant(v)
		if v.Op == ir.Convert {
			base = v.Args[0]
		}
		if base == v {
			return 0
		}
		v = base
		added += offset
	}
	return signExtended(uint64(added), width)
}

// commonStart returns the value that every way into a loop gives a parameter of its header, or nil if they differ.
func commonStart(loop *naturalLoop, index int) *ir.Value {
	start := loop.header.sources[0].Terminator().Args[index]
	for _, source := range loop.header.sources[1:] {
		if source.Terminator().Args[index] != start {
			return nil
		}
	}
	return start
}

// maxLimitInstrs is the most instructions in a loop that its limit may be computed
// from. Real limits take a few, and the bound keeps the time of the search linear.
const maxLimitInstrs = 64

// isInvariant reports whether a value is the same in every pass of a loop.
func (f *counterFinder) isInvariant(limit *ir.Value, loop *naturalLoop) bool {
	seen := 0
	for work := []*ir.Value{limit}; len(work) > 0; work = work[1:] {
		v := work[0]
		if !loop.has(f.homes[v.ID]) {
			continue
		}
		seen++
		if seen > maxLimitInstrs || !f.stability.isStable(v) {
			return false
		}
		work = append(work, v.Args...)
	}
	return true
}

// onlySteps reports whether the way from a block to the loop's next pass is
// straight, and does nothing but step the counter and convert values.
func (f *counterFinder) onlySteps(from *vertex, loop *naturalLoop, counter *ir.Value) bool {
	for v := from; v != loop.header; v = &f.graph[v.Terminator().Targets[0].ID] {
		for _, instr := range v.Instrs {
			doesNoWork := instr.Op == ir.Jump || instr.Op == ir.Const || instr.Op == ir.Convert
			if !doesNoWork && addedTo(counter, instr) == 0 {
				return false
			}
		}
	}
	return true
}

// markEarlyExits finds the counted loops that an edge other than the test's leaves.
func markEarlyExits(graph []vertex) {
	for id := range graph {
		from := &graph[id]
		for _, target := range from.Terminator().Targets {
			to := &graph[target.ID]
			if to.onlyPanics() {
				continue
			}
			for left := from.loop; left != nil && !left.has(to); left = left.parent {
				if left.counted != nil && left.counted.test != from {
					left.counted.node.ExitsEarly = true
				}
			}
		}
	}
}

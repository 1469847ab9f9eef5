package randkernel

// This file writes atomic operations. One on memory that the indices share drops its result, and leaves the same
// in any order. One whose result is used acts on what the index owns.

import (
	"fmt"
	"strings"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

var (
	// syncAtomicTypes are those of the counters that package sync/atomic takes.
	syncAtomicTypes = []scalar{int32Type, uint32Type, int64Type, uint64Type}
	// counterTypes are those of the counters in a [compare.Tally].
	counterTypes = append([]scalar{int8Type, uint8Type, int16Type, uint16Type, float32Type, float64Type}, syncAtomicTypes...)
)

// atomic writes one of the statements below.
func (g *generator) atomic() {
	choices := []func(){g.combine, g.combine, g.combine, g.addVector, g.combineSequentially, g.atomicWithResult, g.atomicWithResult}
	if !g.straight {
		choices = append(choices, g.addByRetrying, g.addUnderLock)
	}
	g.oneOf(choices...)
}

// title returns the name of a type as it stands within an exported name.
func (t scalar) title() string { return strings.ToUpper(t.name[:1]) + t.name[1:] }

// counter returns a pointer to the counter for a type and an operation, in some tally.
func (g *generator) counter(t scalar, operation string) string {
	return fmt.Sprintf("&tallies[%s].%s.%s", g.index(compare.LenTallies), t.title(), operation)
}

// addend returns an expression whose sums are exact in any order.
func (g *generator) addend(t scalar) string {
	if t.isInteger() {
		return g.expr(t, 1)
	}
	return fmt.Sprintf("(%s(%s&3) - 1)", t, g.leaf(int32Type))
}

// combining returns the name of an operation that combines a number of some type with an operand.
func (g *generator) combining(t scalar) string {
	if t.isInteger() {
		return pick(g, "Add", "Add", "Min", "Max", "And", "Or", "Xor")
	}
	return pick(g, "Add", "Min", "Max")
}

func (g *generator) combine() {
	t := pick(g, counterTypes...)
	operation := g.combining(t)
	operand := g.expr(t, 1)
	if operation == "Add" {
		operand = g.addend(t)
	}
	g.line("kernel.Atomic%s(%s, %s)", operation, g.counter(t, operation), operand)
}

func (g *generator) addVector() {
	x, z := g.addend(float32Type), g.addend(float32Type)
	g.line("kernel.AtomicAdd(&tallies[%s].Vector, [3]float32{%s, 1, %s})", g.index(compare.LenTallies), x, z)
}

func (g *generator) combineSequentially() {
	t := pick(g, syncAtomicTypes...)
	operation := pick(g, "Add", "And", "Or")
	g.line("atomic.%s%s(%s, %s)", operation, t.title(), g.counter(t, operation), g.expr(t, 1))
}

func (g *generator) addByRetrying() {
	t := pick(g, counterTypes...)
	g.line("addByRetrying(%s, %s)", g.counter(t, "Add"), g.addend(t))
}

// addUnderLock may fault while it holds the lock.
func (g *generator) addUnderLock() {
	tally := g.newName("p")
	g.line("%s := &tallies[%s]", tally, g.safeIndex(compare.LenTallies))
	g.line("%s.Acquire()", tally)
	g.line("%s.Guarded += uint64(c[%s])", tally, g.index(sliceC.length))
	g.line("%s.Release()", tally)
}

// atomicWithResult acts on an element of the index's own row, or on a variable.
func (g *generator) atomicWithResult() {
	target := variable{name: fmt.Sprintf("%s[%s]", ownRow.text, g.safeIndex(ownRow.length)), typ: ownRow.elem}
	if g.oneIn(3) {
		target = g.mutableNumber()
	}
	t := target.typ
	switch g.rng.IntN(5) {
	case 0:
		g.declare(t, "kernel.AtomicLoad(&%s)", target.name)
	case 1:
		g.declare(t, "kernel.AtomicSwap(&%s, %s)", target.name, g.expr(t, 1))
	case 2:
		expected := pick(g, target.name, g.leaf(t))
		g.declare(boolType, "kernel.AtomicCompareAndSwap(&%s, %s, %s)", target.name, expected, g.expr(t, 1))
	default:
		g.declare(t, "kernel.Atomic%s(&%s, %s)", g.combining(t), target.name, g.expr(t, 1))
	}
}

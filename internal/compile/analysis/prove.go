package analysis

// This file proves checks on the host, once for a whole launch, by interval
// analysis. Block parameters grow until nothing changes, and jump to the limit
// of their type when a loop keeps moving them; a last pass takes back what
// that overshot. Within a block, the comparisons that guard it narrow their
// operands, which is what bounds a loop counter.

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Proof says which of a kernel's checks cannot fail, and which of its I64
// values fit in 32 bits. It has a byte for each value so that it can be a map
// key. The empty proof shows nothing.
type Proof string

const (
	unknown = '.'
	passes  = '+'
	fits    = 'n'
)

func (p Proof) shows(v *ir.Value, fact byte) bool { return v.ID < len(p) && p[v.ID] == fact }

// Passes reports whether a check cannot fail.
func (p Proof) Passes(check *ir.Value) bool { return p.shows(check, passes) }

// Fits reports whether an I64 always fits in 32 bits.
func (p Proof) Fits(v *ir.Value) bool { return p.shows(v, fits) }

// Implies reports whether p shows all that q does, of the same kernel.
func (p Proof) Implies(q Proof) bool {
	for id := range len(q) {
		if q[id] != unknown && (id >= len(p) || p[id] != q[id]) {
			return false
		}
	}
	return true
}

// Prove returns what holds at every index of a launch.
func Prove(k *ir.Kernel, facts ir.Facts) Proof {
	p := prover{facts: facts, preds: k.Predecessors(), guards: findGuards(k), known: slices.Repeat([]interval{nothing}, k.Values)}
	for growing := k.HasLoops(); growing; {
		growing = false
		for _, b := range k.Blocks {
			growing = p.visit(b, true) || growing
		}
	}
	for _, b := range k.Blocks {
		p.visit(b, false)
	}
	proof := bytes.Repeat([]byte{unknown}, k.Values)
	for _, b := range k.Blocks {
		for _, v := range slices.Concat(b.Params, b.Instrs) {
			switch x := p.known[v.ID]; {
			case v.Op.IsCheck() && p.passes(v, p.guards[b.ID]):
				proof[v.ID] = passes
			case v.Type == ir.I64 && x.lo >= math.MinInt32 && x.hi <= math.MaxInt32:
				proof[v.ID] = fits
			}
		}
	}
	return Proof(proof)
}

// AssumePassing returns a proof of every check, for code that is known to be safe.
func AssumePassing(k *ir.Kernel) Proof { return Proof(strings.Repeat(string(passes), k.Values)) }

type prover struct {
	facts  ir.Facts
	preds  [][]*ir.Block
	guards []*guard
	known  []interval // by value ID; nothing until the value is reached
}

// visit recomputes the values of a block and reports whether any changed.
func (p *prover) visit(b *ir.Block, growing bool) (changed bool) {
	set := func(v *ir.Value, x interval) {
		changed = changed || x != p.known[v.ID]
		p.known[v.ID] = x
	}
	preds := p.preds[b.ID]
	for i, phi := range b.Params {
		x := nothing
		for _, pred := range preds {
			x = x.union(p.at(pred.Terminator().Args[i], p.guards[pred.ID]))
		}
		if old := p.known[phi.ID]; growing && !old.empty() && preds[len(preds)-1].ID >= b.ID {
			x = widen(old, x.union(old), anyOf(phi.Type))
		}
		set(phi, x)
	}
	for _, v := range b.Instrs {
		if v.Type != ir.Void {
			set(v, p.compute(v, p.guards[b.ID]))
		}
	}
	return changed
}

// widen moves each bound that changed to the limit of the type. It stops once
// just short of the limit, since a counter tested before its jump back is
// incremented again and must be seen not to wrap.
func widen(old, now, all interval) interval {
	if now.lo < old.lo {
		now.lo = min(now.lo, all.lo+1)
	}
	if now.hi > old.hi {
		now.hi = max(now.hi, all.hi-1)
	}
	return now
}

func (p *prover) compute(v *ir.Value, g *guard) interval {
	switch {
	case !v.Type.IsInt():
		return everything
	case v.Op == ir.Const:
		return exactly(int64(v.Imm))
	case v.Op == ir.Index:
		return interval{int64(p.facts.Lo[v.Imm]), int64(p.facts.Hi[v.Imm]) - 1}
	case v.Op == ir.Place:
		size := p.facts.Threads[v.Imm%3]
		if v.Imm/3%2 == 1 {
			size = p.facts.Hi[2-v.Imm%3]
		}
		if v.Imm < ir.PlaceBlockSize {
			return interval{0, int64(size) - 1}
		}
		return exactly(int64(size))
	case v.Op == ir.OnesCount, v.Op == ir.LeadingZeros:
		return interval{0, int64(8 * v.Type.Size())}
	case v.Op == ir.Arg && p.facts.Args != nil:
		return exactly(int64(p.facts.Args[v.Param].Bits))
	case v.Op == ir.Extent:
		return exactly(int64(p.facts.Args[v.Param].Extents[v.Imm]))
	case v.Op == ir.Select:
		return p.at(v.Args[1], g).union(p.at(v.Args[2], g))
	case !v.Op.IsArithmetic() || !v.Args[0].Type.IsInt():
		return anyOf(v.Type)
	}
	x, y := p.at(v.Args[0], g), p.at(v.Args[len(v.Args)-1], g)
	if x.empty() || y.empty() {
		return nothing
	}
	return bound(v.Op, v.Type, x, y)
}

// at returns the interval of v where the guards from g outwards hold.
func (p *prover) at(v *ir.Value, g *guard) interval {
	x := p.known[v.ID]
	for ; g != nil && !x.empty(); g = g.outer {
		if side := slices.Index(g.cond.Args, v); side >= 0 {
			x = narrow(x, p.known[g.cond.Args[1-side].ID], g, side == 0)
		}
	}
	return x
}

func (p *prover) passes(check *ir.Value, g *guard) bool {
	x, y := p.at(check.Args[0], g), p.at(check.Args[len(check.Args)-1], g)
	switch {
	case x.empty() || y.empty(): // never reached
		return true
	case check.Op == ir.CheckDivisor, check.Op == ir.CheckNil:
		return x.lo > 0 || x.hi < 0 || g.excludesZero(check.Args[0])
	case check.Op == ir.CheckShift:
		return x.lo >= 0
	case x.lo < 0:
		return false
	case x.hi < y.lo || g.orders(check.Args[0], check.Args[1]):
		return true
	case check.Op == ir.CheckIndex:
		return false
	}
	xBase, xOffset := check.Args[0].SplitOffset()
	yBase, yOffset := check.Args[1].SplitOffset()
	return x.hi <= y.lo || xBase == yBase && y.lo >= 0 && int64(yOffset-xOffset) >= 0 // as in s[i:i+4]
}

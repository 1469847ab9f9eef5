package cuda

// This file decides which compiled form of a kernel a launch runs.

import (
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

// A variant is all that a module's code depends on, besides its kernel. It holds
// classes of launches, never sizes or values.
type variant struct {
	ptx.Options
	proof    analysis.Proof
	disjoint bool
}

func (v variant) emit(k *ir.Kernel) *ptx.Module {
	return ptx.Emit(passes.Specialise(k, v.proof, v.disjoint), v.Options)
}

// serves reports whether v's code can run the launches that w describes.
func (v variant) serves(w variant) bool {
	implies := func(p, q bool) bool { return !p || q }
	return v.Lanes == w.Lanes && v.Threads == w.Threads && w.proof.Implies(v.proof) && implies(w.Loops, v.Loops) &&
		implies(v.Small, w.Small) && implies(v.Aligned, w.Aligned) && implies(v.disjoint, w.disjoint)
}

// maxTailored is how many variants of a kernel are made for the launch at hand.
// After that, each geometry gets at most one more, which assumes nothing.
const maxTailored = 5

// A repertoire is the variants of one kernel on one device.
type repertoire struct {
	mu       sync.Mutex
	variants []variant
}

// tailored returns the variant that assumes all that holds of a launch.
func tailored(l *plan.Launch, facts ir.Facts, t traits, s *shape) variant {
	return variant{
		Options: ptx.Options{Lanes: s.lanes, Threads: s.maxThreads(), Loops: s.loops, Roomy: s.roomy, Small: t.small && s.tiles <= ptx.SmallLimit, Aligned: t.aligned},
		proof:   analysis.Prove(l.Code.IR, facts), disjoint: t.disjoint,
	}
}

// choose returns how to run a launch that has some indices.
func (r *repertoire) choose(l *plan.Launch, facts ir.Facts, t traits, g gpu) (variant, shape) {
	s := g.shape(l, l.Code.Reductions > 0)
	best := tailored(l, facts, t, &s)
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.variants, best) {
		return best, s
	}
	if len(r.variants) >= maxTailored {
		if i := slices.IndexFunc(r.variants, func(v variant) bool { return v.serves(best) }); i >= 0 {
			return r.variants[i], s
		}
		best = variant{Options: ptx.Options{Lanes: s.lanes, Threads: best.Threads, Loops: true, Aligned: s.lanes.Vector > 1}}
	}
	r.variants = append(r.variants, best)
	return best, s
}

// traits is what a launch's arrays allow.
type traits struct{ small, aligned, disjoint bool }

func traitsOf(l *plan.Launch) traits {
	largest, addresses := 0, 0
	for dim := range l.Range.Rank {
		largest = max(largest, l.Range.Hi[dim], ^l.Range.Lo[dim])
	}
	for i, a := range l.Args {
		p := &l.Code.IR.Params[i]
		if p.Role != ir.Array || p.Operands() == 0 {
			continue
		}
		addresses |= a.View.Offset
		for dim := range p.Rank {
			if largest = max(largest, a.View.Extents[dim], a.View.Strides[dim]); dim < p.Rank-1 {
				addresses |= a.View.Strides[dim]
			}
		}
	}
	return traits{largest <= ptx.SmallLimit, addresses%ptx.VectorBytes == 0, l.Disjoint()}
}

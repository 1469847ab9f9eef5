package cuda

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

var hopper = gpu{multiprocessors: 132, threads: 2048, cacheBytes: 50 << 20}

// launchAt returns a launch over a range of some extents, on arrays of about that size.
func launchAt(t *testing.T, code *plan.Code, extents []int, r *rand.Rand) *plan.Launch {
	l := &plan.Launch{Code: code, Range: plan.Box{Rank: code.IR.Rank}}
	copy(l.Range.Hi[:], extents)
	if code.IR.Threaded {
		l.Range, l.Threads = plan.Box{Rank: 3, Hi: [3]int{1, 1, min(extents[0], math.MaxInt32)}}, [3]int{1 + r.IntN(ir.MaxThreads), 1, 1}
	}
	for _, p := range code.IR.Passed() {
		arg := plan.Arg{Bits: p.Type.Canon(uint64(extents[0]))}
		if p.Role != ir.Scalar {
			shape := slices.Repeat([]int{2}, p.Rank)
			for dim := range min(p.Rank, len(extents)) {
				shape[dim] = extents[dim] + r.IntN(2)
			}
			var err error
			if arg.View, err = plan.NewView(0, p.Size(), shape); err != nil {
				t.Fatal(err)
			}
		}
		l.Args = append(l.Args, arg)
	}
	return l
}

func TestAThousandSizesNeedFewVariants(t *testing.T) {
	const most = 8
	units, err := frontend.Compile("testdata/sizes", ".")
	if err != nil || len(units[0].Kernels) == 0 {
		t.Fatalf("found no kernels: %v", err)
	}
	for _, kernel := range units[0].Kernels {
		k := kernel.Instances[0].IR
		for _, order := range []string{"rising", "falling", "random"} {
			code, repertoire, r, variants := plan.NewCode(k, nil), new(repertoire), rand.New(rand.NewPCG(1, 2)), map[variant]bool{}
			for n := range 1000 {
				bits := 34 * map[string]float64{"rising": float64(n) / 1000, "falling": 1 - float64(n)/1000, "random": r.Float64()}[order]
				extents := make([]int, max(k.Rank, 1))
				for dim := range extents {
					share := bits
					if dim < len(extents)-1 {
						share *= r.Float64()
					}
					extents[dim], bits = int(math.Exp2(share))+r.IntN(3), bits-share
				}
				l := launchAt(t, code, extents, r)
				facts, traits := l.Facts(nil), traitsOf(l)
				v, s := repertoire.choose(l, facts, traits, hopper)
				variants[v] = true
				if !analysis.Prove(k, facts).Implies(v.proof) || v.Lanes != s.lanes || v.Threads < s.maxThreads() || s.loops && !v.Loops ||
					v.Aligned && !traits.aligned || v.Small && (!traits.small || s.tiles > ptx.SmallLimit) {
					t.Fatalf("%s at %v gets %+v, which assumes too much of %+v and %+v", k.Name, extents, v, traits, s)
				}
			}
			if len(variants) > most {
				t.Errorf("%s at %s sizes has %d variants, want at most %d", k.Name, order, len(variants), most)
			}
		}
	}
}

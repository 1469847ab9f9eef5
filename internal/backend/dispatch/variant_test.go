package dispatch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

var hopper = target.GPU(
	target.Properties{Multiprocessors: 132, ThreadsPerMultiprocessor: 2048, CacheBytes: 50 << 20},
	target.Capabilities{GridBarriers: true},
)

func newView(t *testing.T, elemBytes int, extents []int) *plan.View {
	t.Helper()
	v, err := plan.NewView(0, elemBytes, extents)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// launchAt returns a launch over a range of some extents, on arrays of about that size.
func launchAt(t *testing.T, code *plan.Code, extents []int, r *rand.Rand) *plan.Launch {
	l := &plan.Launch{Code: code, Range: plan.Box{Rank: code.IR.Rank}}
	copy(l.Range.Hi[:], extents)
	if code.IR.Threaded {
		l.Range = plan.Box{Rank: 3, Hi: [ir.MaxRank]int{1, 1, min(extents[0], math.MaxInt32)}}
		l.Threads = [3]int{1 + r.IntN(ir.MaxThreads), 1, 1}
	}
	for _, p := range code.IR.Passed() {
		arg := plan.Arg{Bits: p.Type.Canon(uint64(extents[0]))}
		if p.Role != ir.Scalar {
			shape := slices.Repeat([]int{2}, p.Rank)
			for dim := range min(p.Rank, len(extents)) {
				shape[dim] = extents[dim] + r.IntN(2)
			}
			arg.View = newView(t, p.Size(), shape)
		}
		l.Args = append(l.Args, arg)
	}
	return l
}

// randomExtents returns extents whose product is about 2 to the power of bits.
func randomExtents(rank int, bits float64, r *rand.Rand) []int {
	extents := make([]int, rank)
	for dim := range extents {
		share := bits
		if dim < rank-1 {
			share *= r.Float64()
		}
		extents[dim] = int(math.Exp2(share)) + r.IntN(3)
		bits -= share
	}
	return extents
}

// assumesTooMuch reports whether a dispatch has a variant that is wrong for its launch.
func assumesTooMuch(d *Dispatch, profile *Profile) bool {
	v, g := d.Key.variant, &d.geometry
	dropsNeededCheck := !analysis.Prove(d.code.IR, profile.facts).Implies(v.Proof)
	hasOtherThreads := v.shape.Batch != g.batch || v.shape.Threads < ThreadLimit(g.threads(), d.tuning)
	missesTiles := g.loops && !v.shape.Loops
	isMisaligned := v.shape.Aligned && !profile.arrays.aligned || v.shape.AlignedElements && !profile.arrays.alignedElements
	overflows := v.shape.Small && (!profile.arrays.small || g.tiles > schedule.SmallLimit)
	return dropsNeededCheck || hasOtherThreads || missesTiles || isMisaligned || overflows
}

func TestAThousandSizesNeedFewVariants(t *testing.T) {
	const (
		sizes       = 1000
		largestBits = 34
		most        = 8
		// A team's width follows the size in powers of two, and is never that of an earlier launch.
		mostWithTeams = 20
	)
	// Each order gives the nth size, as a share of the largest one's bits.
	orders := map[string]func(n int, r *rand.Rand) float64{
		"rising":  func(n int, _ *rand.Rand) float64 { return float64(n) / sizes },
		"falling": func(n int, _ *rand.Rand) float64 { return 1 - float64(n)/sizes },
		"random":  func(_ int, r *rand.Rand) float64 { return r.Float64() },
	}
	units, err := frontend.Compile("testdata/sizes", ".")
	if err != nil || len(units[0].Kernels) == 0 {
		t.Fatalf("found no kernels: %v", err)
	}
	for _, kernel := range units[0].Kernels {
		k := kernel.Instances[0].IR
		for order, shareOf := range orders {
			code := plan.NewCode(k, nil)
			r := rand.New(rand.NewPCG(1, 2))
			keys := map[Key]bool{}
			teamKeys := map[Key]bool{}
			var variants Variants
			var profile Profile
			for n := range sizes {
				extents := randomExtents(max(k.Rank, 1), largestBits*shareOf(n, r), r)
				l := launchAt(t, code, extents, r)
				profile.Set(l)
				d, err := ForLaunch(l, &profile, &variants, &hopper)
				if err != nil {
					t.Fatalf("%s at %v: %v", k.Name, extents, err)
				}
				if assumesTooMuch(&d, &profile) {
					t.Fatalf("%s at %v gets %+v, which assumes too much of %+v and %+v", k.Name, extents, d.Key, profile.arrays, d.geometry)
				}
				if d.geometry.team.Exists() {
					teamKeys[d.Key] = true
				} else {
					keys[d.Key] = true
				}
			}
			if len(keys) > most || len(teamKeys) > mostWithTeams {
				t.Errorf("%s at %s sizes has %d variants and %d more with teams, want at most %d and %d",
					k.Name, order, len(keys), len(teamKeys), most, mostWithTeams)
			}
		}
	}
}

func TestARepeatedLaunchAllocatesNothing(t *testing.T) {
	l := &plan.Launch{Code: storeOf(1), Args: []plan.Arg{{View: newView(t, 8, nil)}}}
	l.Args[0].View = l.Args[0].View.Packed(plan.Memory{Device: 1 << 20})
	var profile Profile
	profile.Set(l)
	first := profile.Clone()
	d, err := ForLaunch(l, &profile, new(Variants), &hopper)
	if err != nil {
		t.Fatal(err)
	}
	_, program := d.Schedule()

	var words []uint64
	allocations := testing.AllocsPerRun(10, func() {
		profile.Set(l)
		if !profile.Equal(&first) {
			t.Error("one launch has two profiles")
		}
		words = d.AppendWords(words[:0], program, l, 0, &Environment{LinkAddress: 1 << 10})
	})
	slices.Sort(words)
	if want := []uint64{1 << 10, 1 << 20}; allocations != 0 || !slices.Equal(words, want) {
		t.Errorf("the words are %v after %v allocations, want %v after none", words, allocations, want)
	}
}

func TestAVariantForWholeWarpsRunsNoShortOnes(t *testing.T) {
	var whole, short variant
	whole.shape.WholeWarps = true
	if whole.canRun(short) || whole.generalised().canRun(short) {
		t.Error("a variant for whole warps can run a launch with a short one")
	}
	if !whole.generalised().canRun(whole) {
		t.Error("a generalised variant cannot run its own launch")
	}
}

package analysis_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

var randomKernels = flag.Int("kernels", 2000, "random kernels to test the prover on")

func TestMain(m *testing.M) {
	passes.VerifyAfterEachPass()
	m.Run()
}

// A transcript is the world of a kernel that only prints.
type transcript struct {
	interp.World
	lines  []string
	passed passedStruct
}

func (t *transcript) Memory(param int, operands []uint64) []byte {
	return t.passed.Memory(param, operands)
}

func (t *transcript) Print(line string) { t.lines = append(t.lines, line) }

// observe returns what one index prints, followed by its fault.
func observe(k *ir.Kernel, facts ir.Facts, index int) []string {
	t := transcript{passed: structOf(facts)}
	if f := interp.New(k, facts.Args, &t).Run([ir.MaxRank]int{index}); f != nil {
		return append(t.lines, fmt.Sprint(f.Instr.Pos.Line, ": ", f.Reason))
	}
	return t.lines
}

func checks(k *ir.Kernel) (n int) {
	for v := range k.Instrs() {
		if v.Op.IsCheck() {
			n++
		}
	}
	return n
}

// eachRandomKernel calls test with so many kernels, each with its own source of launches.
func eachRandomKernel(t *testing.T, count int, test func(seed uint64, k *ir.Kernel, r *rand.Rand)) {
	for seed := range uint64(count) {
		r := rand.New(rand.NewPCG(seed, 0))
		k, err := randomKernel(r)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		test(seed, k, r)
	}
}

func TestProvedChecksNeverFail(t *testing.T) {
	var launches, faults, all, proved int
	eachRandomKernel(t, *randomKernels, func(seed uint64, k *ir.Kernel, r *rand.Rand) {
		for range 20 {
			facts := randomFacts(r)
			proof := analysis.Prove(k, facts)
			machine := interp.New(k, facts.Args, new(transcript))
			faulted := false
			for index := facts.Lo[0]; index < facts.Hi[0]; index++ {
				fault := machine.Run([ir.MaxRank]int{index})
				if fault == nil {
					continue
				}
				faulted = true
				if proof.Passes(fault.Instr) {
					t.Fatalf("seed %d: %v is proved, and fails at index %d of %+v in\n%v", seed, fault.Instr, index, facts, k)
				}
			}
			launches++
			if faulted {
				faults++
			}
			all += checks(k)
			for v := range k.Instrs() {
				if proof.Passes(v) {
					proved++
				}
			}
		}
	})
	if faults < launches/10 || faults > launches*9/10 || proved < all/4 {
		t.Errorf("%d of %d launches fault and %d of %d checks are proved, so this tests little", faults, launches, proved, all)
	}
}

// A wrong proof would lose a fault, or cut a value to 32 bits.
func TestSpecialisingChangesNothing(t *testing.T) {
	eachRandomKernel(t, *randomKernels/3, func(seed uint64, k *ir.Kernel, r *rand.Rand) {
		facts := randomFacts(r)
		special := passes.Specialise(k, analysis.Prove(k, facts), true)
		if err := special.Verify(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for index := facts.Lo[0]; index < facts.Hi[0]; index++ {
			if got, want := observe(special, facts, index), observe(k, facts, index); !slices.Equal(got, want) {
				t.Fatalf("seed %d, index %d of %+v: got %q, want %q from\n%v\nwhich becomes\n%v", seed, index, facts, got, want, k, special)
			}
		}
	})
}

// window reads x[j+by] for each j below its index, where that is not negative.
const window = `braid-ir 1
kernel "window" 1
array "x" f32 1
scalar "by" i64
b0:
	v0 = index i64 0
	v1 = extent i64 p0 0
	v2 = arg i64 p1
	v3 = const i64 0
	v4 = const i64 1
	jump b1 v3
b1:
	v5 = phi i64
	v6 = lt bool v5 v0
	branch b2 b5 v6
b2:
	v7 = add i64 v5 v2
	v8 = add i64 v5 v4
	v9 = lt bool v7 v3
	branch b3 b4 v9
b3:
	jump b1 v8
b4:
	checkindex v7 v1
	jump b1 v8
b5:
	return
`

func TestGuardedLoopIsProvedUpToTheLastElement(t *testing.T) {
	k, err := ir.Parse(window)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ hi, extent, by, checks int }{
		{101, 100, 0, 0}, {102, 100, 0, 1}, {101, 100, 1, 1}, {104, 100, -3, 0}, {1 << 40, 1 << 40, 1, 0}, {1 << 62, 100, 1<<63 - 1, 1},
	} {
		facts := ir.Facts{Hi: [ir.MaxRank]int{c.hi}, Args: []ir.ArgFacts{{Extents: [ir.MaxRank]int{c.extent}}, {Bits: uint64(c.by)}}}
		if got := checks(passes.Specialise(k, analysis.Prove(k, facts), false)); got != c.checks {
			t.Errorf("%+v leaves %d checks", c, got)
		}
	}
}

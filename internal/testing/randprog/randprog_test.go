package randprog

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var (
	count         = flag.Uint64("programs", 40, "how many random programs to run")
	first         = flag.Uint64("seed", 0, "the seed of the first")
	workers       = flag.Int("workers", runtime.GOMAXPROCS(0), "how many to run at a time")
	ways          = flag.String("ways", "stream,captured,graph,flow,recorded", "the ways in which to run each")
	interruptions = flag.Int("interruptions", 1, "at how many steps to cancel each, and in how many of its loops and counts to cause a fault")
)

// A checker runs a program on a device, and returns what is wrong.
type checker func(context.Context, *braid.Device, *Program) error

// forSeeds calls check for some seeds from the first on, on every device with the optimiser on and off.
func forSeeds(t *testing.T, seeds uint64, generate func(uint64) *Program, check checker) {
	OnAndOff(t, func(t *testing.T) {
		All(t, func(t *testing.T, dev *braid.Device) { forSeedsOn(t, dev, seeds, generate, check) })
	})
}

// forSeedsOn is forSeeds on one device.
func forSeedsOn(t *testing.T, dev *braid.Device, seeds uint64, generate func(uint64) *Program, check checker) {
	var (
		taken, passed atomic.Uint64
		all           sync.WaitGroup
	)
	try := func(p *Program) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := check(ctx, dev, p); err != nil {
			t.Errorf("-seed %d: %v\n%v", p.Seed, err, p)
			return
		}
		if n := passed.Add(1); n%500 == 0 {
			t.Logf("%d so far", n)
		}
	}
	for range *workers {
		all.Go(func() {
			for n := taken.Add(1); n <= seeds && !t.Failed(); n = taken.Add(1) {
				try(generate(*first + n - 1))
			}
		})
	}
	all.Wait()
	t.Logf("%d programs passed on %v", passed.Load(), dev)
	Eventually(t, "cancelled work to release its memory", func() bool {
		stats, err := dev.MemoryStats()
		OK(t, err)
		return stats.Live == 0
	})
}

// interrupt cancels a program at up to some of its steps, and makes it fault in as many of its loops and counts.
func interrupt(ctx context.Context, dev *braid.Device, p *Program, most int) error {
	random := rand.New(rand.NewPCG(p.Seed, 1))
	choose := func(n int) []int { return random.Perm(n)[:min(n, most)] }
	steps := choose(p.Steps())
	for _, step := range steps {
		if err := p.CancelFlow(ctx, dev, step); err != nil {
			return fmt.Errorf("as a flow: %w", err)
		}
	}
	return p.Interrupt(ctx, dev, steps, choose(p.FaultPlaces()))
}

// everyWay returns the check that each way of running a program gives its sequential result, and that it can be interrupted.
func everyWay(t *testing.T) checker {
	var chosen []Way
	for name := range strings.SplitSeq(*ways, ",") {
		i := slices.IndexFunc(Ways, func(w Way) bool { return w.Name == name })
		if i < 0 {
			t.Fatalf("-ways: there is no way %q", name)
		}
		chosen = append(chosen, Ways[i])
	}
	return func(ctx context.Context, dev *braid.Device, p *Program) error {
		want := p.Expected()
		for _, way := range chosen {
			got, err := way.Run(ctx, dev, p)
			if err == nil {
				err = got.Differs(want)
			}
			if err != nil {
				return fmt.Errorf("the %s way: %w", way.Name, err)
			}
		}
		return interrupt(ctx, dev, p, *interruptions)
	}
}

func TestEveryWayGivesTheSequentialResult(t *testing.T) { forSeeds(t, *count, Generate, everyWay(t)) }

// The CPU bands only large arrays, so this test lowers its thresholds.
func TestBandingGivesTheSequentialResult(t *testing.T) {
	for _, cores := range []int{1, 3} {
		t.Run(fmt.Sprint("cores=", cores), func(t *testing.T) {
			dev := Banding(t, cores, 1)
			banded := 0
			for n := range *count {
				OK(t, Generate(*first+n).AsOp(dev, func(op braid.Op) error {
					banded += strings.Count("\n"+Explain(t, dev, op), "\n"+string(optimise.Banded)+": ")
					return nil
				}))
			}
			t.Logf("%d loops and chains are banded", banded)
			if banded == 0 && *count >= 20 {
				t.Error("nothing is banded")
			}
			forSeedsOn(t, dev, *count, Generate, everyWay(t))
		})
	}
}

func TestInterruptingAtEveryStep(t *testing.T) {
	forSeeds(t, max(*count/20, 1), Generate, func(ctx context.Context, dev *braid.Device, p *Program) error {
		return interrupt(ctx, dev, p, math.MaxInt)
	})
}

// A stream may refuse a program that seems to carry a Temp from one Do to the next. If it
// runs it, a capture of the same calls gives the same result, or fails and says what to use.
func TestCapturingSharedTempsChangesNothing(t *testing.T) {
	var same, refusedCapture atomic.Int64
	forSeeds(t, *count, GenerateSharingTemps, func(ctx context.Context, dev *braid.Device, p *Program) error {
		want := p.Expected()
		got, err := Stream.Run(ctx, dev, p)
		if errors.Is(err, braid.ErrInvalid) && strings.Contains(err.Error(), "Temp") {
			return nil
		}
		if err == nil {
			err = got.Differs(want)
		}
		if err != nil {
			return fmt.Errorf("on a stream: %w", err)
		}
		got, err = Captured.Run(ctx, dev, p)
		if err != nil && strings.Contains(err.Error(), "MakeOn") {
			refusedCapture.Add(1)
			return nil
		}
		if err != nil {
			return fmt.Errorf("captured: %w", err)
		}
		same.Add(1)
		return got.Differs(want)
	})
	t.Logf("%d captures gave the stream's result, and %d failed", same.Load(), refusedCapture.Load())
	if *count >= 20 && same.Load() == 0 {
		t.Error("no capture ran")
	}
}

func TestEveryPassFires(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Each(t, func(t *testing.T, dev *braid.Device) {
		passes := []optimise.Outcome{optimise.Fused, optimise.Rotated}
		if RunsIR(dev) {
			passes = append(passes, optimise.Dropped, optimise.Folded, optimise.Persisted)
		}
		fired := map[optimise.Outcome]int{}
		nests, inOneBlock := 0, 0
		for n := range *count {
			OK(t, Generate(*first+n).AsOp(dev, func(op braid.Op) error {
				text := "\n" + Explain(t, dev, op)
				for _, pass := range passes {
					fired[pass] += strings.Count(text, "\n"+string(pass)+": ")
				}
				nests += strings.Count(text, "\npersistent: the nest at")
				inOneBlock += strings.Count(text, "in one block")
				return nil
			}))
		}
		t.Logf("in %d programs: %v, with %d nests, and %d loops or nests that use one block", *count, fired, nests, inOneBlock)
		if RunsIR(dev) && (nests == 0 || inOneBlock == 0) {
			t.Error("nothing is a nest, or nothing runs in one block")
		}
		for _, pass := range passes {
			if fired[pass] == 0 {
				t.Errorf("nothing is %s", pass)
			}
		}
	})
}

func TestProgramsHaveEveryKindOfStatement(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(100) {
		all.WriteString(Generate(seed).String())
	}
	const kinds = "combine accumulate keepOdd commit blend commitGrid dawdle smooth reverse relax dot least stir tally tallyEach scatter countIf " +
		"weigh stirWords setHalves setQuarter mixQuarters mixBits " +
		"Copy Fill Read Update Upload Download Host If Switch While DoWhile Once Repeat For reduceCount retire survive Child Unordered Named \t\tIf"
	for kind := range strings.SplitSeq(kinds, " ") {
		if !strings.Contains(all.String(), "\t"+kind+" ") {
			t.Errorf("no program has %q", kind)
		}
	}
	for _, kind := range []string{".Reshape[", ".Sub[", ".Reinterpret[", "gap 2", "dimensions 0:1", "dimensions 1:2", "dimensions 0:2", "narrow true", "or with -"} {
		if !strings.Contains(all.String(), kind) {
			t.Errorf("no program has a view or a prefix with %q", kind)
		}
	}
}

func TestDifferencesAreFound(t *testing.T) {
	want, got := Generate(7).Expected(), Generate(7).Expected()
	OK(t, got.Differs(want))
	got.Arrays[2][1]++
	if got.Differs(want) == nil {
		t.Error("a changed element is not noticed")
	}
}

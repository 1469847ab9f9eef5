package randstencil

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// These many programs are enough for every rewrite to fire. On a real GPU some rewrites seldom pay.
const (
	defaultPrograms = 120
	enoughOnAGPU    = 2000
)

// timeout turns a hang into a failure.
const timeout = time.Minute

var (
	programs = flag.Uint64("programs", defaultPrograms, "how many random programs to run")
	first    = flag.Uint64("first", 0, "the seed of the first")
	shard    = flag.String("shard", "0/1", "i/n runs every nth of the programs, starting with the one numbered i from 0")
	workers  = flag.Int("workers", runtime.GOMAXPROCS(0), "how many to run at a time")
	large    = flag.Bool("large", false, "use the sizes of a GPU on every device")

	multiprocessors = flag.Int("multiprocessors", 0, "block loops as if the GPU had so few, which gives small grids the tiles of large ones")
)

// A rewrite is known by the lines of Explain that have a prefix and mention a phrase.
type rewrite struct{ prefix, phrase string }

var rewrites = []rewrite{
	{"fused:", ""},
	{"fused:", "with guards"},
	{"recomputed:", ""},
	{"tiled:", ""},
	{"blocked:", "sweeps for each pass"},
	{"blocked:", "is a log"},
	{"rotated:", ""},
	{"rotated:", "border"},
	{"persistent:", ""},
	{"persistent: the nest at", ""},
	{"", "in one block"},
}

// bandRewrites are those that only the CPU makes.
var bandRewrites = []rewrite{
	{"banded: the loop at", "passes over"},
	{"banded: the loop at", "certain to be needed"},
	{"banded: the chain from", ""},
}

func (r rewrite) String() string { return strings.TrimSpace(r.prefix + " " + r.phrase) }

func (r rewrite) isIn(explanation string) bool {
	for line := range strings.Lines(explanation) {
		if strings.HasPrefix(line, r.prefix) && strings.Contains(line, r.phrase) && !strings.HasPrefix(line, "unchanged:") {
			return true
		}
	}
	return false
}

// A tally counts the programs that have passed.
type tally struct {
	all, faulted atomic.Uint64
	rewrites     []rewrite
	rewritten    []atomic.Uint64 // by rewrite
}

func (c *tally) add(p *Program) {
	c.all.Add(1)
	if p.Fault != nil {
		c.faulted.Add(1)
	}
	for i, r := range c.rewrites {
		if r.isIn(p.Explanation) {
			c.rewritten[i].Add(1)
		}
	}
}

func (c *tally) String() string {
	text := fmt.Sprintf("%d programs passed, %d of them with a fault; programs with each rewrite:", c.all.Load(), c.faulted.Load())
	for i, r := range c.rewrites {
		text += fmt.Sprintf("\n%6d  %v", c.rewritten[i].Load(), r)
	}
	return text
}

func (c *tally) expectEveryRewrite(t *testing.T) {
	t.Helper()
	for i, r := range c.rewrites {
		if c.rewritten[i].Load() == 0 {
			t.Errorf("Explain says %q of no program", r)
		}
	}
}

// openOracle returns the CPU with the optimiser off.
func openOracle(t *testing.T) *braid.Device {
	t.Helper()
	dev, err := braid.Open("cpu", braid.Optimise(false))
	OK(t, err)
	t.Cleanup(func() { OK(t, dev.Close()) })
	return dev
}

// seeds returns those that the flags ask for.
func seeds(t *testing.T) (chosen []uint64) {
	t.Helper()
	var part, parts uint64
	if _, err := fmt.Sscanf(*shard, "%d/%d", &part, &parts); err != nil || part >= parts {
		t.Fatalf("-shard %s: want i/n, with i below n", *shard)
	}
	n := *programs
	if testing.Short() && n == defaultPrograms {
		n /= 10
	}
	for i := part; i < n; i += parts {
		chosen = append(chosen, *first+i)
	}
	return chosen
}

// compare runs a program and its oracle, and returns how they differ.
func compare(ctx context.Context, p, oracle *Program) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := oracle.Run(ctx); err != nil {
		return fmt.Errorf("the oracle: %w", err)
	}
	if err := p.Run(ctx); err != nil {
		return err
	}
	return p.Differs(oracle)
}

// explain returns what the optimiser said of a program. A stream says nothing, so its program runs again as a graph.
func explain(ctx context.Context, p *Program, seed uint64, scale Scale) string {
	if p.way != asStreamWork {
		return p.Explanation
	}
	again := Build(p.dev, seed, scale)
	again.way = asOneNode
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := again.Run(ctx)
	return fmt.Sprintf("as a graph, whose error is %v:\n%s", err, again.Explanation)
}

// compareAll runs the program of each seed on a device, against its oracle on the CPU. It returns how many passed, and had each of some rewrites.
func compareAll(t *testing.T, dev, cpu *braid.Device, chosen []uint64, counted []rewrite) *tally {
	t.Helper()
	// More failures than this seldom have another cause.
	const maxFailures = 5
	scale, sizeFlag := Small, ""
	if *large || IsGPU(dev) {
		scale, sizeFlag = Large, " -large"
	}
	var (
		passed          = &tally{rewrites: counted, rewritten: make([]atomic.Uint64, len(counted))}
		taken, failures atomic.Int64
		all             sync.WaitGroup
	)
	try := func(seed uint64) {
		pprof.SetGoroutineLabels(pprof.WithLabels(t.Context(), pprof.Labels("seed", fmt.Sprint(seed))))
		p := Build(dev, seed, scale)
		if len(chosen) == 1 {
			t.Logf("\n%v", p) // before it runs, which may panic
		}
		if err := compare(t.Context(), p, BuildOracle(cpu, seed, scale)); err != nil {
			failures.Add(1)
			t.Errorf("-first %d -programs 1%s: %+v\n%v\n%s", seed, sizeFlag, err, p, explain(t.Context(), p, seed, scale))
			return
		}
		passed.add(p)
		if len(chosen) == 1 {
			t.Logf("\n%s", explain(t.Context(), p, seed, scale))
		}
	}
	for range *workers {
		all.Go(func() {
			for n := taken.Add(1); n <= int64(len(chosen)) && failures.Load() < maxFailures; n = taken.Add(1) {
				try(chosen[n-1])
			}
		})
	}
	all.Wait()
	t.Logf("on %v, %v", dev, passed)
	return passed
}

// labelPanics has a panic print the labels of its goroutine, so that one in the optimiser gives the seed.
func labelPanics(t *testing.T) { t.Setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1") }

func TestOptimisingChangesNoByte(t *testing.T) {
	labelPanics(t)
	chosen, cpu := seeds(t), openOracle(t)
	Each(t, func(t *testing.T, dev *braid.Device) {
		if *multiprocessors > 0 {
			BlockingOf(t, dev).Multiprocessors = *multiprocessors
		}
		passed := compareAll(t, dev, cpu, chosen, rewrites)
		areTooFew := len(chosen) < defaultPrograms || IsGPU(dev) && len(chosen) < enoughOnAGPU
		if !t.Failed() && !areTooFew && RunsIR(dev) && Optimising() {
			passed.expectEveryRewrite(t)
		}
	})
}

// The CPU bands only large grids, so this test lowers its thresholds.
func TestBandingChangesNoByte(t *testing.T) {
	labelPanics(t)
	chosen, cpu := seeds(t), openOracle(t)
	for _, cut := range []struct{ cores, bandBytes int }{{1, 1}, {1, 600}, {2, 100}, {5, 1}} {
		t.Run(fmt.Sprintf("cores=%d,band=%d", cut.cores, cut.bandBytes), func(t *testing.T) {
			passed := compareAll(t, Banding(t, cut.cores, cut.bandBytes), cpu, chosen, bandRewrites)
			if !t.Failed() && len(chosen) >= defaultPrograms {
				passed.expectEveryRewrite(t)
			}
		})
	}
}

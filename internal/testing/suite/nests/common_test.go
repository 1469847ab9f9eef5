package nests

// This file has the kernels and the helpers that the tests share.

import (
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/simgpu"
	"github.com/braid-gpu/braid/kernel"
)

// mirror makes each index need what another block has written.
//
//braid:kernel
func mirror(i kernel.Index, dst, src []int) { dst[i] += 3*src[len(src)-1-i] + 1 }

//braid:kernel
func accumulate(i kernel.Index, dst, src []int, by *int) { dst[i] = 5*dst[i] + src[i] + *by }

//braid:kernel
func smooth(i kernel.Index, next, x []int) { next[i] = x[i-1] + 3*x[i] + 7*x[i+1] }

type weights struct {
	of   [3]int16
	bias int
	_    [4]int // so that the rows of a few hundred stages do not fit in shared memory
}

//braid:kernel
func weigh(i kernel.Index, dst, src []int, w weights) {
	dst[i] += int(w.of[i%3])*src[len(src)-1-i] + w.bias
}

//braid:kernel
func sum(i kernel.Index, total *kernel.Sum[int], x []int) { total.Add(x[i]) }

//braid:kernel
func countOdd(i kernel.Index, count *int, x []int) { kernel.AtomicAdd(count, x[i]&1) }

//braid:kernel
func takeEnds(result *int, x []int) { *result += x[0] + x[len(x)-1] }

//braid:kernel
func setLast(x []int, value *int) { x[len(x)-1] += *value }

//braid:kernel
func mix(result, other *int) { *result = 3**result + *other>>1 + 1 }

//braid:kernel
func decide(flag *bool, from *int) { *flag = *from%3 != 0 }

// raise leaves a flag alone on some condition.
//
//braid:kernel
func raise(flag *bool, from *int) {
	if *from%3 != 0 {
		*flag = true
	}
}

//braid:kernel
func choose(index *int8, from *int) { *index = int8(*from % 4) }

//braid:kernel
func shorten(count *int, from *int, most int) { *count = int(uint(*from) % uint(most+1)) }

//braid:kernel
func tick(passes *int, limit int, again *bool) {
	*passes++
	*again = *passes < limit
}

// tickInMemory is tick for a condition that cannot be a scalar, as it is the last element of an argument.
//
//braid:kernel
func tickInMemory(passes *int, limit int, flags []bool) {
	*passes++
	flags[len(flags)-1] = *passes < limit
}

// creep goes out of range in its last index, once the offset is large enough.
//
//braid:kernel
func creep(i kernel.Index, x []int, offset *int) { x[i+*offset]++ }

//braid:kernel
func count(n *int) { *n++ }

// sizes holds numbers of indices that a device treats differently.
type sizes struct {
	tiny     int // one turn of any block
	small    int // few enough for the first block
	oneBlock int // several turns of a grid of one block
	large    int // several blocks
	wide     int // batches
}

func sizesOn(dev *braid.Device) sizes {
	if IsGPU(dev) {
		return sizes{tiny: 9, small: 200, oneBlock: 2000, large: 20_000, wide: 500_000}
	}
	return sizes{tiny: 9, small: 80, oneBlock: 90, large: 170, wide: 600}
}

// onGPUs runs a test with the optimiser on, on the GPU if there is one, and on a simulated one that looks for races in every launch.
func onGPUs(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Setenv("BRAID_OPT", "1")
	t.Run("simulated", func(t *testing.T) { test(t, simulated(t, func(*target.Target) {})) })
	GPU(t, func(t *testing.T, dev *braid.Device) {
		NeedsGridBarriers(t, dev)
		test(t, Unblocked(t, dev))
	})
}

// simulated returns a GPU of three multiprocessors whose target has been changed. It blocks no loop in time.
func simulated(t *testing.T, change func(*target.Target)) *braid.Device {
	t.Setenv("BRAID_OPT", "1")
	options := simgpu.Options{Target: TinyTarget(3), Seed: Seed(t), RaceChecks: math.MaxInt64}
	options.Target.Blocking = target.Blocking{}
	change(&options.Target)
	return Simulated(t, options)
}

// plainCPU returns the device whose results are right by definition.
func plainCPU(t *testing.T) *braid.Device {
	cpu, err := braid.Open("cpu", braid.Optimise(false))
	OK(t, err)
	t.Cleanup(func() { OK(t, cpu.Close()) })
	return cpu
}

func counting(t *testing.T, dev *braid.Device, n int) *braid.Array[int] {
	return Array(t, dev, Sequence(n, func(i int) int { return 1 + 7*i }))
}

// says requires that an explanation has each of some texts, or lacks one that starts with "no ".
func says(t *testing.T, explanation string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		text, mustLack := strings.CutPrefix(text, "no ")
		if strings.Contains(explanation, text) == mustLack {
			t.Errorf("%q is present=%v in:\n%s", text, mustLack, explanation)
		}
	}
}

// A program makes an op on a device, and returns the arrays that hold its results.
type program func(dev *braid.Device) (braid.Op, []*braid.Array[int])

// matchesCPU requires that a program gives the same results on a device as on the CPU, twice in a row. It returns the explanation.
func matchesCPU(t *testing.T, dev *braid.Device, build program) (explanation string) {
	t.Helper()
	resultsOn := func(dev *braid.Device) (results [][]int) {
		op, arrays := build(dev)
		e := Instantiate(t, GraphOf(dev, op))
		defer e.Close()
		var err error
		explanation, err = e.Explain()
		OK(t, err)
		OK(t, Launch(t, dev, e, 2))
		for _, a := range arrays {
			results = append(results, Get(t, dev, a))
		}
		return results
	}
	want := resultsOn(plainCPU(t))
	for i, got := range resultsOn(dev) {
		Equal(t, got, want[i])
	}
	return explanation
}

package optimiser

import (
	"fmt"
	"runtime"
	"testing"
	"weak"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// lowered returns the plan of some ops, before it is optimised.
func lowered(t testing.TB, ops ...braid.Op) *plan.Plan {
	t.Helper()
	task, _ := core.Op(braid.Seq(ops...)).Task()
	p, err := plan.Lower(task, 0)
	OK(t, err)
	return p
}

// pipeline returns kernels that fuse into one, which differs for each number below 1,024,
// and the factor by which they multiply x.
func pipeline(number int, x *braid.Array[int]) (op braid.Op, factor int) {
	factor = 1
	for bit := range 10 {
		if number>>bit&1 == 0 {
			op = braid.Seq(op, addOp(x.Range(), x, x))
			factor *= 2
		} else {
			op = braid.Seq(op, scaleOp(x.Range(), x, x, 3))
			factor *= 3
		}
	}
	return op, factor
}

func fusedPipeline(t *testing.T, cache *optimise.Cache, number int) *plan.Code {
	op, _ := pipeline(number, braid.Temp[int](4))
	p := optimise.Plan(lowered(t, op), new(target.CPU(target.Properties{}, target.Capabilities{})), cache, optimise.Options{})
	return p.Graph.Nodes[0].Task.(*plan.Launch).Code
}

func TestTheCacheKeepsOnlyRecentKernels(t *testing.T) {
	cache := new(optimise.Cache)
	often := fusedPipeline(t, cache, 0).ID
	once := weak.Make(fusedPipeline(t, cache, 1))
	seen := map[plan.CodeID]bool{}
	for number := 2; number <= optimise.CacheSize; number++ {
		seen[fusedPipeline(t, cache, number).ID] = true
		if fusedPipeline(t, cache, 0).ID != often {
			t.Fatalf("a kernel in constant use was evicted by pipeline %d", number)
		}
	}
	runtime.GC()
	if once.Value() != nil {
		t.Error("the least recently used kernel is still reachable")
	}
	if again := fusedPipeline(t, cache, 1).ID; seen[again] || again == often {
		t.Errorf("an evicted kernel came back with the ID %d of another", again)
	}

	recent := weak.Make(fusedPipeline(t, cache, 0))
	cache.Clear()
	runtime.GC()
	if recent.Value() != nil {
		t.Error("a kernel is still reachable from a cleared cache")
	}
	runtime.KeepAlive(cache)
}

// A new kernel may get the address of one that was collected. Overwriting the old one makes that certain.
func TestAKernelAtAnOldAddressIsFusedAnew(t *testing.T) {
	cache, x := new(optimise.Cache), braid.Temp[int](4)
	launch := Distinct(t, addOp(x.Range(), x, x))
	fuseTwice := func() plan.CodeID {
		p, err := plan.Lower(plan.Seq{launch, launch}, 0)
		OK(t, err)
		p = optimise.Plan(p, new(target.CPU(target.Properties{}, target.Capabilities{})), cache, optimise.Options{})
		fused := p.Graph.Nodes[len(p.Graph.Nodes)-1].Task.(*plan.Launch)
		if len(fused.Parts) != 2 {
			t.Fatalf("the launch has %d parts, want 2", len(fused.Parts))
		}
		return fused.Code.ID
	}
	first := fuseTwice()
	if fuseTwice() != first {
		t.Fatal("the fused kernel was not cached")
	}

	*launch.Code = *Distinct(t, addOp(x.Range(), x, x)).Code
	if fuseTwice() == first {
		t.Error("the new kernel got the fused kernel of the old one")
	}
}

// A new kernel may get the address of one that was evicted and collected. It must
// not then be mistaken for it, alone or as a stage of a folded or persistent kernel.
func TestKernelsStayRightAcrossEviction(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Each(t, func(t *testing.T, dev *braid.Device) {
		const passes = 8
		x, counted := Zeros[int](t, dev, 4), Zeros[int](t, dev)
		instantiate := func(number int) (e *braid.Exec, want int) {
			op, factor := pipeline(number, x)
			switch number % 8 {
			case 0:
				want = 1
				for range passes {
					want *= factor
				}
				return compile(t, dev, braid.Fill(x, 1), braid.Repeat(passes, op)), want
			case 1, 2:
				return compile(t, dev, braid.Fill(x, 1), op, countOp(x.View(braid.Span(3, 4))), countOp(counted)), factor
			}
			return compile(t, dev, braid.Fill(x, 1), op), factor
		}
		check := func(what string, e *braid.Exec, want int) {
			OK(t, Launch(t, dev, e, 1))
			if got := Get(t, dev, x)[0]; got != want {
				t.Fatalf("%s gives %d, want %d", what, got, want)
			}
		}
		kept, keptWant := instantiate(0)
		for n := range optimise.CacheSize + 100 {
			number := n % (optimise.CacheSize + 70) // the last ones were evicted before they come again
			e, want := instantiate(number)
			check(fmt.Sprint("pipeline ", number), e, want)
			OK(t, e.Close())
			if n%16 == 0 {
				runtime.GC()
			}
		}
		check("an executable whose kernel was evicted", kept, keptWant)
	})
}
